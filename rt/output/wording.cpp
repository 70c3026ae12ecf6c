#include "rt/output/wording.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "rt/summary/value_text.h"
#include "support/format.h"
#include "support/words.h"

namespace shoal::rt {
namespace {

constexpr int kMostDigits = 14;
constexpr int kExactDigits = 7;
constexpr int kWidestFixed = 10;  // digits either side of the point
constexpr int kDigitsOfUnknownError = 3;
constexpr double kRounding = 1e-12;  // of a log evidence

int exponentOf(double number) { return int(std::floor(std::log10(std::abs(number)))); }

std::string effortOf(const Outcome& outcome) {
  size_t draws = 0;
  for (const Draws& sweep : outcome.sweeps) draws += sweep.weights.size();
  if (draws == 0) return "no draws";
  if (outcome.chains) {
    return format("{} in {}, each after {} of warm-up", counted(draws, "draw"),
                  counted(outcome.sweeps.size(), "chain"), outcome.warmup);
  }
  if (outcome.method == Method::Enumerate) return counted(draws, "execution");
  const std::string particles = counted(outcome.particles, "particle");
  return outcome.sweeps.size() > 1 ? format("{} sweeps of {}", outcome.sweeps.size(), particles) : particles;
}

}  // namespace

std::string figure(double value, double error) {
  if (std::isnan(value)) return "-";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  if (error == 0) return format("{:.{}g}", value + 0.0, kExactDigits);
  if (!std::isfinite(error)) return format("{:.{}g}", value + 0.0, kDigitsOfUnknownError);
  const int first = value == 0 ? exponentOf(error) : std::max(exponentOf(value), exponentOf(error));
  const int last = std::max(exponentOf(error), first - kMostDigits + 1);
  const double unit = std::pow(10.0, last);
  const double rounded = unit > 0 ? std::round(value / unit) * unit + 0.0 : value;
  if (first < kWidestFixed && last >= -kWidestFixed) return format("{:.{}f}", rounded, std::max(0, -last));
  return rounded == 0 ? "0" : format("{:.{}e}", rounded, first - last);
}

std::string percentage(double probability, double ess, bool exact) {
  if (exact) return format("{:.4g}%", 100 * probability);
  const double error = std::sqrt(std::max(probability * (1 - probability), 1 / ess) / ess);
  return figure(100 * probability, std::min(100 * error, 1.0)) + "%";
}

std::string_view nameOf(Method method) {
  switch (method) {
    case Method::Auto: return "auto";
    case Method::Smc: return "smc";
    case Method::Importance: return "importance";
    case Method::Enumerate: return "enumerate";
    case Method::Pimh: return "pimh";
    case Method::Pmmh: return "pmmh";
    case Method::Lmh: return "lmh";
    case Method::Pg: return "pg";
    case Method::Pgas: return "pgas";
    case Method::Ipmcmc: return "ipmcmc";
  }
  return {};
}

std::string_view nameOf(Assertion::Verdict verdict) {
  switch (verdict) {
    case Assertion::Verdict::Holds: return "holds";
    case Assertion::Verdict::Fails: return "fails";
    case Assertion::Verdict::Undecided: return "undecided";
    case Assertion::Verdict::NeverReached: return "never reached";
  }
  return {};
}

std::string placeOf(const Schema& schema, Location where) {
  if (!where || where.file >= schema.files.size()) return {};
  return format("{}:{}", schema.files[where.file].path, where.line);
}

std::string commandLine(const std::vector<std::string>& words) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char c : word) line += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
    line += '\'';
  }
  return line;
}

std::vector<std::string> describeRun(const Results& results) {
  const Outcome& outcome = results.outcome;
  std::vector<std::string> lines{format("{}, {}, seed {}{}", nameOf(outcome.method), effortOf(outcome),
                                        results.run.seed,
                                        outcome.partial ? " (partial: stopped early)" : "")};
  if (outcome.logEvidence && outcome.logEvidenceError.value_or(0) > kRounding) {
    const double error = *outcome.logEvidenceError;
    lines.push_back(
        format("log evidence {} ± {}", figure(*outcome.logEvidence, error), figure(error, error)));
  } else if (outcome.logEvidence) {
    const bool exact = outcome.method == Method::Enumerate || outcome.logEvidenceError;
    const double evidence = std::abs(*outcome.logEvidence) < kRounding ? 0 : *outcome.logEvidence;
    lines.push_back("log evidence " + figure(evidence, exact ? 0 : 0.01));
  }
  std::map<std::string, std::string> rates;
  for (const Draws& chain : outcome.sweeps) {
    for (const auto& [name, rate] : chain.rates) rates[name] += format(" {:.2f}", rate);
  }
  for (const auto& [name, ofChains] : rates) lines.push_back(format("{} rate{}", name, ofChains));
  lines.push_back(format("compile {:.3f} s, inference {:.3f} s", results.compileSeconds, outcome.seconds));
  return lines;
}

std::string describe(const Schema& schema, const Assertion& assertion) {
  const std::string head = format("{}: passert", placeOf(schema, assertion.where));
  if (assertion.verdict == Assertion::Verdict::NeverReached) return head + " never reached";
  const double error = (assertion.high - assertion.low) / 20;
  const std::string interval = error == 0
                                   ? "exactly"
                                   : format("({} to {} with {:g}% confidence)", figure(assertion.low, error),
                                            figure(assertion.high, error), 100 * assertion.confidence);
  return format("{} {}: the probability is {} {}, and the claim is at least {}", head,
                nameOf(assertion.verdict), figure(assertion.estimate, error), interval, assertion.claim);
}

TableColumns::TableColumns(const Results& results)
    : rHat_(results.outcome.chains),
      present_(std::ranges::any_of(results.summary.variables,
                                   [](const Variable& variable) { return variable.present.has_value(); })),
      marks_(std::ranges::any_of(results.summary.variables, &Variable::unreliable)) {}

std::vector<std::string> TableColumns::headings() const {
  std::vector<std::string> row{"", "mean", "±", "sd", "5%", "50%", "95%", "ess"};
  if (rHat_) row.emplace_back("r_hat");
  if (present_) row.emplace_back("present");
  if (marks_) row.emplace_back();
  return row;
}

std::vector<std::string> TableColumns::cells(const Variable& variable) const {
  const double error = variable.mcse;
  // Heavy tails swell the error of the mean, but not that of a quantile. A normal's body is 3.3 sd wide.
  const double bodyError = (variable.q95 - variable.q05) / 3.3 / std::sqrt(variable.ess);
  const double quantileError = bodyError > 0 && bodyError < error / 2 ? bodyError : error;
  const auto quantile = [&](double value) {
    const bool whole = variable.kind != Variable::Kind::Real && std::isfinite(value);
    return whole ? format("{:.0f}", value) : figure(value, quantileError);
  };
  const bool exactInteger = variable.kind == Variable::Kind::Int && variable.sd == 0;
  std::vector<std::string> row{withoutControls(variable.name),
                               exactInteger ? quantile(variable.mean) : figure(variable.mean, error),
                               variable.exact ? "" : figure(error, error),
                               figure(variable.sd, error),
                               quantile(variable.q05),
                               quantile(variable.q50),
                               quantile(variable.q95),
                               variable.exact ? "exact" : format("{:.0f}", variable.ess)};
  if (rHat_) row.push_back(figure(variable.rHat, 0.005));
  if (present_) row.push_back(variable.present ? format("{:.3g}%", 100 * *variable.present) : "");
  if (marks_) row.emplace_back(variable.unreliable ? "unreliable" : "");
  return row;
}

}  // namespace shoal::rt
