// Reads and parses a model's file and all that it imports, each file once.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/syntax/ast.h"

namespace shoal::frontend {

using Syntax = std::vector<std::unique_ptr<ast::File>>;  // one for each source file

// `files` is as for frontend::check. Throws the faults of all the files.
Syntax parseSources(const std::string& path, std::vector<SourceFile>& files);

}  // namespace shoal::frontend
