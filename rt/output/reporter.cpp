#include "rt/output/reporter.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <list>
#include <mutex>
#include <optional>

#include "rt/bytes.h"
#include "rt/output/draws.h"
#include "rt/output/results.h"
#include "rt/output/trace.h"
#include "rt/output/wording.h"
#include "rt/summary/tracks.h"
#include "rt/summary/value_text.h"
#include "support/format.h"
#include "support/silence.h"

namespace shoal::rt {
namespace {

constexpr int kAssertionFails = 3;
constexpr int kUntrustworthy = 4;
constexpr int64_t kPlottedSweeps = 8;

bool isCsv(std::string_view path) { return path.ends_with(".csv"); }

std::vector<std::string> filesOf(const std::string& output, int64_t chains) {
  if (!isCsv(output) || chains <= 1) return {output};
  std::vector<std::string> paths;
  for (int64_t c = 1; c <= chains; ++c) {
    paths.push_back(std::string(output).insert(output.rfind('.'), format("_{}", c)));
  }
  return paths;
}

std::string asWarning(const Schema& schema, const Diagnostic& diagnostic) {
  const std::string place = placeOf(schema, diagnostic.where);
  return format("{}{}{}{}{}", place, place.empty() ? "" : ": ", diagnostic.message,
                diagnostic.hint.empty() ? "" : "; ", diagnostic.hint);
}

int statusOf(const Conclusion& conclusion) {
  int status = conclusion.unmet ? kUntrustworthy : 0;
  for (const Assertion& assertion : conclusion.summary.assertions) {
    if (assertion.verdict == Assertion::Verdict::Fails) return kAssertionFails;
    if (assertion.verdict != Assertion::Verdict::Holds) status = kUntrustworthy;
  }
  return status;
}

}  // namespace

struct Reporter::State {
  const Schema& schema;
  RunDescription run;
  std::FILE* out;
  Layouts layouts{schema};
  std::optional<Tracks> tracks;
  StepTrace trace;
  std::mutex mutex;  // for those two, while sweeps add to them

  // Returns the files that so many chains would write.
  std::vector<std::string> checkPaths(int64_t chains) const {
    std::vector<std::string> outputs;
    for (const std::string& output : run.output.draws) {
      std::ranges::move(filesOf(output, chains), std::back_inserter(outputs));
    }
    if (!run.output.trace.empty()) outputs.push_back(run.output.trace);
    if (!run.output.report.empty()) outputs.push_back(run.output.report);
    if (outputs.empty()) return outputs;
    std::vector<std::string> inputs = run.inputPaths;
    for (const SourceFile& file : schema.files) inputs.push_back(file.path);
    checkOutputs(outputs, inputs);
    return outputs;
  }

  // No file appears until all of them have been written. Returns their paths.
  std::vector<std::string> writeFiles(const Results& results) const {
    const StepTrace& steps = results.conclusion.trace;
    const int64_t chains = results.outcome.chains ? int64_t(results.outcome.sweeps.size()) : 1;
    std::vector<std::string> written = checkPaths(chains);  // again, since links may have changed
    const HeldSignals held;
    std::list<StagedFile> staged;
    for (const std::string& output : run.output.draws) {
      const std::vector<std::string> paths = filesOf(output, chains);
      if (isCsv(output)) {
        writeStanCsv([&](size_t chain) -> StagedFile& { return staged.emplace_back(paths[chain]); }, results);
      } else {
        writeJsonLines(staged.emplace_back(output), results);
      }
    }
    if (!run.output.trace.empty()) steps.writeCsv(staged.emplace_back(run.output.trace), schema);
    if (!run.output.report.empty()) {
      staged.emplace_back(run.output.report).text() = asPage(results, steps.stepsOfSweeps(kPlottedSweeps));
    }
    for (StagedFile& file : staged) file.close();
    for (StagedFile& file : staged) file.commit();
    return written;
  }
};

Reporter::Reporter(const Schema& schema, RunDescription run, std::FILE* out)
    : state_(new State{schema, std::move(run), out}) {
  if (!state_->run.writes) return;
  for (const int64_t chains : state_->run.chains) state_->checkPaths(chains);
}

Reporter::~Reporter() = default;

const RunDescription& Reporter::run() const { return state_->run; }

Observers Reporter::observers() {
  State& state = *state_;
  state.tracks.emplace(state.layouts, state.run.oneSweep);
  state.trace = {};
  const bool tracing = !state.run.output.trace.empty();
  Observers observers;
  if (tracing || !state.run.output.report.empty()) {
    observers.step = [&state, tracing](int64_t sweep, const Step& step) {
      const std::lock_guard lock(state.mutex);
      if (tracing || sweep < kPlottedSweeps) state.trace.addStep(sweep, step);
    };
  }
  if (!state.schema.tracks.empty()) {
    const auto add = [&state, tracing](int64_t sweep, size_t track, Tracks::SweepVisit visit) {
      const std::lock_guard lock(state.mutex);
      if (tracing) state.trace.addVisit(sweep, track, state.schema.tracks[track].where, visit.variables);
      state.tracks->add(sweep, track, std::move(visit));
    };
    observers.track = [&state, add](int64_t sweep, size_t track, const Draws& draws) {
      add(sweep, track, state.tracks->summarize(track, draws));
    };
    observers.summarizeTrack = [&state](size_t track, const Draws& draws) {
      return bytes::pack(state.tracks->summarize(track, draws));
    };
    observers.addTrack = [add](int64_t sweep, size_t track, std::string_view summary) {
      add(sweep, track, bytes::unpack<Tracks::SweepVisit>(summary));
    };
  }
  return observers;
}

Conclusion Reporter::conclude(Outcome outcome, int look) {
  State& state = *state_;
  Conclusion conclusion{.outcome = std::move(outcome), .trace = std::move(state.trace)};
  conclusion.summary = summarize(state.schema, conclusion.outcome, look);
  std::vector<Variable>& variables = conclusion.summary.variables;
  if (state.tracks) {
    std::ranges::move(state.tracks->finish(), std::back_inserter(variables));
  }
  for (Variable& variable : variables) {
    // A fixed parameter may be held by each particle, but its one value is no collapse.
    if (variable.sd == 0 && std::ranges::count(state.run.fixed, rootOf(variable)) != 0) {
      variable.exact = true;
      variable.collapsed = false;
      variable.mcse = 0;
    }
    // A model that draws nothing runs as one particle, which stands for all that were asked for.
    if (variable.exact) variable.ess = std::max(variable.ess, double(conclusion.outcome.particles));
  }
  return conclusion;
}

int Reporter::finish(const Conclusion& conclusion, double compileSeconds, std::vector<Diagnostic> warnings) {
  State& state = *state_;
  const Schema& schema = state.schema;
  const Outcome& outcome = conclusion.outcome;
  const std::vector<Variable>& variables = conclusion.summary.variables;
  Results results{
      schema, state.run, conclusion, outcome, conclusion.summary, compileSeconds, groupIntoSeries(variables)};

  if (!conclusion.judged) {
    for (const Diagnostic& warning : warnOfUnreliable(results.series, conclusion.remedies))
      warnings.push_back(warning);
  }
  std::ranges::copy(outcome.warnings, std::back_inserter(warnings));
  // Its rate of acceptance does not show that one draw never changes, and R-hat cannot.
  const auto still = std::ranges::find_if(variables, [](const Variable& variable) {
    return variable.sd == 0 && !variable.exact && variable.name.find('[') == std::string::npos;
  });
  if (outcome.method == Method::Lmh && still != variables.end()) {
    warnings.push_back({still->where, format("`{}` never changed", still->name),
                        "unless it is certain, the chains are stuck: use --method pg"});
  }
  if (std::ranges::any_of(state.run.output.draws, isCsv) && csvLeavesOut(schema, schema.result)) {
    warnings.push_back({schema.returned, "the CSV file leaves out strings, maps and cases with fields",
                        "FILE.jsonl holds them"});
  }
  for (const Diagnostic& warning : withoutSilenced(std::move(warnings), schema.files))
    results.warnings.push_back(asWarning(schema, warning));

  if (!outcome.sweeps.empty()) results.files = state.writeFiles(results);
  const std::string text = state.run.output.json ? asJson(results) : asTable(results);
  if (std::fwrite(text.data(), 1, text.size(), state.out) != text.size() || std::fflush(state.out) != 0) {
    throw Error({}, format("cannot write the summary: {}", std::strerror(errno)));
  }
  return statusOf(conclusion);
}

}  // namespace shoal::rt
