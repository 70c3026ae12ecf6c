// Which random programs a test runs.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

namespace shoal::test {

// The first `usual` seeds, or those that SHOAL_PROGRAMS=FIRST:COUNT chooses.
inline auto seeds(int usual) {
  const char* chosen = std::getenv("SHOAL_PROGRAMS");
  const std::string range = chosen ? chosen : "0:" + std::to_string(usual);
  const int first = std::stoi(range);
  return testing::Range(first, first + std::stoi(range.substr(range.find(':') + 1)));
}

}  // namespace shoal::test
