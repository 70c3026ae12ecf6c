// fmt's formatting behind one function, so that fmt is compiled once and linked statically.
#pragma once

#include <fmt/core.h>

#include <string>

namespace shoal {

std::string formatPacked(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string format(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return formatPacked(pattern, fmt::make_format_args(arguments...));
}

}  // namespace shoal
