#include "rt/auto/advice.h"

#include <algorithm>
#include <cmath>

#include "rt/output/wording.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

using Words = std::vector<std::string>;

Words withoutMethodAndEffort(const Study& study) {
  std::vector<std::string_view> dropped{"--method", "--particles", "--repeat", "--samples",
                                        "--thin",   "--warmup",    "--chains", "--max-time"};
  if (!study.schema().nestsParticles) dropped.emplace_back("--target-ess");
  const Words& words = study.run().command;
  Words kept;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    if (i == 0 || std::ranges::count(dropped, std::string_view(words[i]).substr(0, equals)) == 0) {
      kept.push_back(words[i]);
    } else if (equals == std::string::npos) {
      ++i;
    }
  }
  return kept;
}

// With the effort left to Shoal.
std::string commandUsing(const Study& study, Method method, double targetEss) {
  Words words = withoutMethodAndEffort(study);
  words.insert(words.end(), {"--method", std::string(nameOf(method))});
  const auto statesEss = [](const std::string& word) { return word.starts_with("--target-ess"); };
  if (method != Method::Auto && std::ranges::none_of(words, statesEss))
    words.insert(words.end(), {"--target-ess", format("{}", targetEss)});
  return commandLine(words);
}

std::string explain(Doubt doubt) {
  switch (doubt) {
    case Doubt::None: break;
    case Doubt::FewReplicates: return "too few sweeps or chains were finished to check one against another";
    case Doubt::SweepsDisagree: return "the sweeps disagree so much that a few of them hold all the weight";
    case Doubt::HeavyWeights: return "the weights have a heavy tail, so the draws miss part of the posterior";
    case Doubt::MethodsDisagree: return "the chains disagree with smc, so they may have missed a mode";
    case Doubt::UnsettledQuery: return "a nested query fell short of its goal";
  }
  return {};
}

void warnOfShortfalls(Conclusion& conclusion) {
  const double target = conclusion.settings.targetEss;
  for (const Series& series : groupIntoSeries(conclusion.summary.variables)) {
    std::vector<const Variable*> lacking;
    std::vector<const Variable*> heavy;
    for (const Variable* variable : series.members) {
      if (isRare(*variable)) continue;
      if (shortfallOf(*variable, target) > 1) lacking.push_back(variable);
      if (variable->heavyTailed) heavy.push_back(variable);
    }
    if (!lacking.empty()) {
      const Variable& worst = *std::ranges::max(
          lacking, {}, [&](const Variable* variable) { return shortfallOf(*variable, target); });
      conclusion.outcome.warnings.push_back(
          {worst.where,
           format("`{}`{} is unreliable: {}", worst.name, andOthers(series, lacking.size()),
                  worst.rHat >= kGreatestRHat
                      ? format("its R-hat is {:.3f}, not under {}", worst.rHat, kGreatestRHat)
                      : format("its ESS is {:.0f}, short of {}", std::floor(worst.ess), target))});
    }
    if (!heavy.empty()) {
      conclusion.unmet = true;
      conclusion.outcome.warnings.push_back(
          {heavy.front()->where,
           format("the mean of `{}`{} is unreliable: its tail is so heavy that it may have no mean or no "
                  "variance",
                  heavy.front()->name, andOthers(series, heavy.size())),
           "use its quantiles, or return its logarithm or the event that matters"});
    }
  }
}

std::string adviceFor(const Study& study, const Conclusion& conclusion, const Halt& halt) {
  const Settings& settings = conclusion.settings;
  std::string advice;
  if (halt.cause != Halt::Cause::Size) {
    const double seconds = std::max(2 * halt.secondsNeeded, 4 * halt.seconds);
    advice = format("allow more time with --max-time {}, or ", figure(seconds, seconds));
  }
  advice += "ask for less with a lower --target-ess";
  const Schema& schema = study.schema();
  if (conclusion.outcome.chains) {
    constexpr double kRHatOfModes = 1.2;
    const auto apart = [](const Variable& variable) {
      return variable.rHat > kRHatOfModes && !isRare(variable);
    };
    if (std::ranges::none_of(conclusion.summary.variables, apart)) return advice;
    return advice +
           "; the chains may be in separate modes: if those differ only in their labels, return what does "
           "not depend on them";
  }
  const bool filters = !schema.tracks.empty() || !study.run().output.trace.empty();
  if (filters && !conclusion.summary.variables.empty() &&
      conclusion.summary.variables.front().name.find('@') == std::string::npos) {
    const Method method =
        chainMethodsFor(schema, settings, halt.course, conclusion.summary.variables).front();
    return format("{}; tracks and --trace need smc, but for the returned values try: {}", advice,
                  commandUsing(study, method, settings.targetEss));
  }
  if (const std::string place = placeOf(schema, halt.course.costliest(schema)); !place.empty())
    advice += format(
        "; most particles are lost at {}, where a proposal (`via`) or a wider likelihood would help", place);
  return advice;
}

std::string describe(const Halt& halt) {
  std::string tried;
  for (const Method method : halt.tried)
    tried += format("{}{}", tried.empty() ? " (tried " : ", ", nameOf(method));
  if (!tried.empty()) tried += ')';
  switch (halt.cause) {
    case Halt::Cause::Time: return format("within {} s{}", halt.seconds, tried);
    case Halt::Cause::Size: return "with the most effort that the options and the memory allow" + tried;
    case Halt::Cause::Interruption: return "before the interruption" + tried;
  }
  return {};
}

}  // namespace

bool isWalked(const Schema& schema, const Settings& settings, size_t parameter) {
  return schema.parameters[parameter].moved &&
         !(parameter < settings.fixed.size() && settings.fixed[parameter]);
}

std::vector<Method> chainMethodsFor(const Schema& schema, const Settings& settings, const Course& course,
                                    const std::vector<Variable>& variables) {
  bool moves = false;
  bool returned = false;
  bool collapses = false;
  for (size_t index = 0; index < schema.parameters.size(); ++index) {
    const Schema::Parameter& parameter = schema.parameters[index];
    if (!isWalked(schema, settings, index)) continue;
    moves = true;
    for (const Variable& variable : variables) {
      if (rootOf(variable) != parameter.name) continue;
      returned = true;
      collapses |= shortfallOf(variable, settings.targetEss) > 1;
    }
  }
  const bool observesLate = course.checkpoints() <= 1;
  if (observesLate) return moves ? std::vector{Method::Pmmh, Method::Lmh} : std::vector{Method::Lmh};
  if (!moves) return {Method::Pgas, Method::Lmh};
  // Parameters that survive where other variables collapse have been marginalised.
  if (returned && !collapses) return {Method::Pgas, Method::Pmmh, Method::Lmh};
  return {Method::Pmmh, Method::Pgas, Method::Lmh};
}

Words commandRepeating(const Study& study, const Settings& settings) {
  Words words = withoutMethodAndEffort(study);
  const auto add = [&](const char* option, int64_t count) {
    words.insert(words.end(), {option, std::to_string(count)});
  };
  words.insert(words.end(), {"--method", std::string(nameOf(settings.method))});
  if (settings.particles) add("--particles", *settings.particles);
  if (settings.repeat > 1) add("--repeat", settings.repeat);
  if (!runsChains(settings.method)) return words;
  add("--chains", settings.chains);
  add("--samples", settings.samples);
  if (settings.thin > 1) add("--thin", settings.thin);
  if (settings.warmup) add("--warmup", *settings.warmup);
  return words;
}

Remedies remediesFor(Study& study, const Conclusion& conclusion, const Budget& budget) {
  const Settings& settings = conclusion.settings;
  const std::vector<Variable>& variables = conclusion.summary.variables;
  if (conclusion.outcome.chains)
    return {.forChains = commandUsing(study, settings.method, settings.targetEss)};
  if (std::ranges::none_of(variables, &Variable::collapsed)) return {};
  const Course course = study.survey(settings, budget);
  const Method method = chainMethodsFor(study.schema(), settings, course, variables).front();
  // Resampling may be all that a series needs.
  const bool neverResampled = settings.method == Method::Importance && method == Method::Pgas;
  return {.cause = course.costliest(study.schema()),
          .forReturned = commandUsing(study, neverResampled ? Method::Auto : method, settings.targetEss),
          .forTracks = commandUsing(study, Method::Auto, settings.targetEss)};
}

void passVerdict(const Study& study, Conclusion& conclusion, const Appraisal& appraisal, const Halt& halt) {
  const bool doubtful = appraisal.doubt != Doubt::None;
  const bool lacking = appraisal.shortfall() > 1;
  std::vector<Diagnostic>& warnings = conclusion.outcome.warnings;
  conclusion.judged = true;
  conclusion.unmet = lacking || doubtful;
  for (Variable& variable : conclusion.summary.variables) {
    variable.unreliable = (doubtful && !variable.exact) || variable.heavyTailed ||
                          shortfallOf(variable, conclusion.settings.targetEss) > 1;
  }
  warnOfShortfalls(conclusion);
  if (appraisal.ofEvidence > 1) {
    warnings.push_back({{},
                        format("the log evidence is unreliable: its standard error is {:.2f}, not under {}",
                               *conclusion.outcome.logEvidenceError, kGreatestEvidenceError)});
  }
  if (doubtful) warnings.push_back({{}, "every estimate is unreliable: " + explain(appraisal.doubt)});
  if (lacking) warnings.insert(warnings.end(), halt.refusals.begin(), halt.refusals.end());
  if (lacking)
    warnings.push_back(
        {{}, "no trustworthy answer was reached " + describe(halt), adviceFor(study, conclusion, halt)});

  for (Assertion& assertion : conclusion.summary.assertions) {
    if (assertion.verdict == Assertion::Verdict::NeverReached) continue;
    if (doubtful && assertion.low < assertion.high) {
      assertion.verdict = Assertion::Verdict::Undecided;
    } else if (assertion.verdict == Assertion::Verdict::Undecided && !lacking) {
      warnings.push_back(
          {assertion.where, "the passert could not be decided " + describe(halt),
           "the probability is very near the claim: state one that leaves room, or a lower confidence"});
    }
  }
}

}  // namespace shoal::rt
