// The IR as text: docs/ir.md gives the syntax. Printing and parsing are inverses, apart from the schema.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ir/ir.h"

namespace shoal::ir {

std::string print(const Module& module, bool withLocations = false);
std::string print(Type type);

// Throws shoal::Error, placed in file 0.
std::unique_ptr<Module> parse(std::string_view text);

}  // namespace shoal::ir
