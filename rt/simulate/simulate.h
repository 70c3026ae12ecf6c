// `shoal simulate`: one forward run of a model, whose observations of data draw that data anew.
#pragma once

#include <string>
#include <vector>

#include "rt/data/data.h"

namespace shoal::rt {

struct Simulation {
  std::string json;  // an object with each input that was given or drawn
  std::vector<Diagnostic> warnings;
};

Variant simulatedVariant(bool fixes);

// Unless `returnedKey` is empty, the object also holds the model's return value under it. Throws Error.
Simulation simulate(Model& model, Data data, uint64_t seed, const std::string& returnedKey);

}  // namespace shoal::rt
