// The searches that `diagnose` makes, each in a file of its own.
#pragma once

#include "passes/diagnose/graph.h"
#include "support/checks.h"

namespace shoal::passes::provenance {

void findUnused(const ir::Module& module, Checks& checks);
void findExactEquality(const Graph& graph, Checks& checks);
void findPrematureInference(const Graph& graph, const Schema& schema, Checks& checks);
void findUsesOfData(const Graph& graph, Checks& checks);  // the pairs, and the observations

}  // namespace shoal::passes::provenance
