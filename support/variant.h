// The choices that are made at compile time. The JIT compiles the variants that a run asks for, and a built
// executable holds all of them.
#pragma once

#include <compare>
#include <cstdint>

namespace shoal {

struct Variant {
  enum class Form : uint8_t {
    Population,   // a host function and kernels
    Enumerated,   // one particle, each of whose draws is a choice
    Replay,       // one particle, each of whose draws goes through a trace (rt/chains/trace.h)
    Conditional,  // a population that logs its draws, and one of whose particles follows a trace
    Prior,        // one particle, which gives values to the moved parameters and does nothing else
    Simulated,    // one particle, whose observations of data draw that data anew
  };

  Form form = Form::Population;
  bool lazy = true;
  bool marginalize = true;
  bool vectorize = true;
  // The moved parameters (Schema::Parameter) are not drawn: they are uniform inputs, without their prior.
  bool binds = false;
  bool fixes = false;  // each other parameter is such an input if the run gives it a value
  // For `pgas`. Its Conditional and Replay variants both have it, so that they make the same draws.
  bool ancestors = false;
  bool probes = false;  // each observation of data also tells the runtime its index and its density

  bool hasPopulation() const { return form == Form::Population || form == Form::Conditional; }
  bool hasAddresses() const { return form == Form::Replay || form == Form::Conditional; }
  auto operator<=>(const Variant&) const = default;
};

}  // namespace shoal
