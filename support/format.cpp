#define FMT_HEADER_ONLY
#include "support/format.h"

#include <fmt/format.h>

namespace shoal {

std::string formatPacked(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace shoal
