// The choices that are made at compile time. The JIT compiles the variants that a run asks for, and a built
// executable holds all of them.
#pragma once

#include <compare>
#include <cstdint>

namespace shoal {

struct Variant {
  enum class Form : uint8_t {
    Population,  // a host function and kernels
    Enumerated,  // one particle, each of whose draws is a choice
  };

  Form form = Form::Population;
  bool lazy = true;
  bool marginalize = true;
  bool vectorize = true;

  auto operator<=>(const Variant&) const = default;
};

}  // namespace shoal
