// The options of `shoal run` and of built executables, in groups that other commands share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rt/auto/goal.h"
#include "rt/cli/parser.h"
#include "rt/data/data.h"
#include "rt/debug/debugger.h"
#include "rt/inference.h"
#include "rt/output/reporter.h"

namespace shoal::rt {

struct RunOptions {
  DataOptions data;
  Settings settings;  // without the seed and the threads
  Goal goal;
  std::optional<uint64_t> seed;
  std::optional<int> threads;
  std::vector<std::string> libraries;
  OutputOptions output;
  double correlation = kDefaultCorrelation;
};

// The parser writes to `options`, which must outlive it.
void addDataOptions(Parser& parser, DataOptions& options);
void addCompileOptions(Parser& parser, Settings& settings);  // --method and --no-pass
void addSeedOption(Parser& parser, std::optional<uint64_t>& seed);
void addLinkOption(Parser& parser, std::vector<std::string>& libraries);
void addDebugOptions(Parser& parser, RunOptions& options);
void addRunOptions(Parser& parser, RunOptions& options);  // those, and all the rest

// The index of `value` among `names`. Throws UsageError.
size_t choose(const std::string& value, const std::vector<std::string_view>& names);
std::string alternatives(const std::vector<std::string_view>& names);  // "a, b or c"

}  // namespace shoal::rt
