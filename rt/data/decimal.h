// Numbers as spreadsheets write them: with a decimal point or comma, and perhaps with grouped digits.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shoal::rt::data {

// The number as C writes it, if `text` is one where the decimal mark is `mark`: "1.234,5" gives "1234.5".
std::optional<std::string> plainNumber(std::string_view text, char mark);

}  // namespace shoal::rt::data
