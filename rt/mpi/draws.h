// Carries draws from one rank to another. Objects that they share stay shared, so a message is no larger than
// the memory that it stands for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "rt/inference.h"

namespace shoal::rt {

std::string packDraws(const Schema& schema, std::span<Draws> sweeps);  // which it does not change
std::vector<Draws> unpackDraws(const Schema& schema, const std::string& message);

}  // namespace shoal::rt
