// Everything between an inference method's Outcome and the user: the summary on standard output, the files
// that were asked for, and the exit status.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "rt/output/conclusion.h"
#include "support/diagnostic.h"
#include "support/schema.h"

namespace shoal::rt {

struct OutputOptions {
  bool json = false;
  std::vector<std::string> draws;  // each --output: FILE.csv or FILE.jsonl
  std::string trace;               // empty if not wanted
  std::string report;
};

struct RunDescription {
  OutputOptions output;
  std::vector<std::string> inputPaths;  // files that the run reads; the schema's source files are added
  std::vector<std::string> command;     // the words that repeat the run, seed included; the program first
  uint64_t seed = 0;
  // Each number of chains that the run may end with. Above 1, FILE.csv stands for FILE_1.csv, FILE_2.csv, ...
  std::vector<int64_t> chains{1};
  bool oneSweep = false;           // a promise that there is no --repeat, which makes tracks cheaper to keep
  std::vector<std::string> fixed;  // the parameters that --fix holds
  bool writes = true;              // false on the MPI ranks after the first, which only observe
};

class Reporter {
 public:
  // Throws Error if an output cannot be written, is an input, or is another output. It leaves no file behind.
  // The schema must outlive the reporter.
  Reporter(const Schema& schema, RunDescription run, std::FILE* out = stdout);
  ~Reporter();

  const RunDescription& run() const;

  // For the run whose Outcome goes to `conclude`. Another call forgets what earlier observers were told.
  Observers observers();

  // Summarises, with `look` as for `summarize`. Throws Error for a NaN in the result.
  Conclusion conclude(Outcome outcome, int look = 0);

  // Writes the files and prints. Returns 0, 3 if a `passert` fails, or 4 if one is undecided or the goal is
  // unmet. Throws Error for a failed write.
  int finish(const Conclusion& conclusion, double compileSeconds, std::vector<Diagnostic> warnings = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shoal::rt
