// Small things that the readers do with words and numbers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::rt::data {

// A decimal number, correctly rounded, or NaN, Inf or Infinity in any case. It may have a sign.
std::optional<double> parseReal(std::string_view text);

// Without the spaces, no-break spaces and tabs at its ends.
std::string_view trimmed(std::string_view text);

// The form in which headers are compared: lower case, with `_` for a space or a `.`.
std::string folded(std::string_view name);

// A piece of the user's data, made short and printable for a message.
std::string quoted(std::string_view text);

// "a, b, c", cut short if there are many.
std::string listed(const std::vector<std::string>& items);

}  // namespace shoal::rt::data
