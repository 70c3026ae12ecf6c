// From the text of one file to its syntax tree.
#pragma once

#include <memory>
#include <string_view>

#include "frontend/faults.h"
#include "frontend/syntax/ast.h"

namespace shoal::frontend {

// `text` is valid UTF-8, and `file` its number in locations. Gives an empty file if it finds a fault.
std::unique_ptr<ast::File> parse(std::string_view text, uint32_t file, Faults& faults);

}  // namespace shoal::frontend
