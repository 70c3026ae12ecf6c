// The wording that diagnostics share, and the advice that they give. An empty string is no advice.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/check/types.h"
#include "support/words.h"

namespace shoal::frontend {

// By spelling, and by what other languages call the same thing.
std::string suggestName(std::string_view name, const std::vector<std::string_view>& known);
std::string suggestType(std::string_view name, const std::vector<std::string_view>& known);
// A close spelling, or else the list of what there is.
std::string suggestAmong(std::string_view name, const std::vector<std::string>& known,
                         std::string_view plural);
std::string suggestConversion(Type found, Type expected);

std::string joined(const std::vector<std::string>& words);  // with commas

std::vector<std::string> textsOf(const ast::Nodes& nodes);
const ast::Node* firstRepeated(const ast::Nodes& nodes);  // by its text, `_` aside
Location startOf(const ast::Node& expression);

}  // namespace shoal::frontend
