// Random well-typed programs that raise no error, for tests that compare two ways of running one.
//
// A program mixes uniform and varying values of every kind of type under every kind of control, and returns a
// checksum of its variables as `state`, with `low` = state % 4. Its reals are small multiples of 1/8, so
// that no rounding reaches the checksum.
#pragma once

#include <cstdint>
#include <string>

namespace shoal::test {

enum class Draws : uint8_t {
  Enumerable,  // few and finite
  Any,
};

std::string randomProgram(uint64_t seed, Draws draws);

}  // namespace shoal::test
