// The IR as text: docs/ir.md gives the syntax. Printing and parsing are inverses, apart from the schema.
#pragma once

#include <array>
#include <cctype>
#include <memory>
#include <string>
#include <string_view>

#include "ir/ir.h"

namespace shoal::ir {

constexpr std::array<std::string_view, 4> kScalarNames{"bool", "int", "real", "string"};
constexpr std::array<std::string_view, 4> kRoleNames{"lane", "host", "kernel", "stage"};
constexpr std::array<std::string_view, 4> kHintNames{"none", "inline", "outline", "lanewise"};

// What a name or a number may hold without quotes.
inline bool isNameByte(unsigned char byte) {
  return std::isalnum(byte) || byte == '_' || byte == '.' || byte == '-' || byte == '+' || byte >= 0x80;
}

std::string print(const Module& module, bool withLocations = false);
std::string print(Type type);

// Throws shoal::Error, placed in file 0.
std::unique_ptr<Module> parse(std::string_view text);

}  // namespace shoal::ir
