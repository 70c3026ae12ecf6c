#include "passes/diagnose.h"

#include <algorithm>
#include <tuple>

#include "passes/diagnose/findings.h"
#include "passes/diagnose/tracer.h"

namespace shoal::passes {

Checks diagnose(const ir::Module& module) {
  using namespace provenance;
  const Graph graph = Tracer(module).run();
  Checks checks;
  findUnused(module, checks);
  findExactEquality(graph, checks);
  findPrematureInference(graph, module.schema, checks);
  findUsesOfData(graph, checks);
  for (uint32_t leaf = 0; leaf < graph.results.size(); ++leaf) {
    const ir::Op* op = graph[graph.results[leaf]].op;
    if (op && op->code == ir::Code::Sample && op->integer > 0 && op->results.size() == 1)
      checks.returnedParameters.push_back({uint32_t(op->integer - 1), leaf});
  }

  // A function is followed once for each call, and a generic one lowered once for each type.
  const auto key = [](const Diagnostic& warning) {
    return std::tie(warning.where.file, warning.where.line, warning.message);
  };
  std::ranges::sort(checks.warnings, {}, key);
  checks.warnings.erase(std::ranges::unique(checks.warnings, {}, key).begin(), checks.warnings.end());
  return checks;
}

}  // namespace shoal::passes
