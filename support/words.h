// Small pieces of text that messages and tables share.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "support/format.h"

namespace shoal {

// Of a byte of UTF-8.
inline bool startsCharacter(char byte) { return (byte & 0xC0) != 0x80; }
inline size_t charactersIn(std::string_view text) { return std::ranges::count_if(text, startsCharacter); }

// "1 argument", "2 arguments".
inline std::string counted(size_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace shoal
