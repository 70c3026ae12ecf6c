#include <cmath>

#include "rt/output/results.h"
#include "rt/output/wording.h"
#include "rt/summary/value_text.h"

namespace shoal::rt {
namespace {

// An object or an array, closed at the end of its scope. With an indent it has an item on each line.
class Items {
 public:
  Items(std::string& out, std::string_view brackets, size_t indent = 0)
      : out_(out), close_(brackets.back()), indent_(indent) {
    out_ += brackets.front();
  }
  Items(const Items&) = delete;
  ~Items() {
    if (indent_ > 0 && !empty_) out_.append(1, '\n').append(indent_ - 2, ' ');
    out_ += close_;
  }

  std::string& next() {
    if (!empty_) out_ += indent_ > 0 ? "," : ", ";
    if (indent_ > 0) out_.append(1, '\n').append(indent_, ' ');
    empty_ = false;
    return out_;
  }
  std::string& key(std::string_view name) {
    appendJsonString(next(), name);
    return out_ += ": ";
  }
  void number(std::string_view name, double value) {
    key(name);
    if (std::isnan(value)) {
      out_ += "null";
    } else {
      appendJsonNumber(out_, value);
    }
  }
  void string(std::string_view name, std::string_view text) { appendJsonString(key(name), text); }

 private:
  std::string& out_;
  char close_;
  size_t indent_;
  bool empty_ = true;
};

void writeVariable(std::string& out, const Variable& variable, bool chains) {
  Items fields(out, "{}");
  fields.number("mean", variable.mean);
  fields.number("sd", variable.sd);
  fields.number("q05", variable.q05);
  fields.number("q50", variable.q50);
  fields.number("q95", variable.q95);
  fields.number("ess", variable.ess);
  fields.number("mcse", variable.kind == Variable::Kind::Category ? kNoFigure : variable.mcse);
  if (chains) fields.number("r_hat", variable.rHat);
  if (variable.exact) fields.key("exact") += "true";
  if (variable.unreliable) fields.key("unreliable") += "true";
  if (variable.present) fields.number("present", *variable.present);
  if (variable.kind == Variable::Kind::Real) return;
  Items values(fields.key("values"), "[]");
  for (const ProbableValue& value : variable.values) {
    Items entry(values.next(), "{}");
    entry.key("value") += value.json.empty() ? "null" : value.json;
    if (value.json.empty()) entry.string("starts", value.label);
    entry.number("p", value.probability);
  }
}

void writeAssertion(std::string& out, const Schema& schema, const Assertion& assertion) {
  Items fields(out, "{}");
  fields.string("where", placeOf(schema, assertion.where));
  fields.string("verdict", nameOf(assertion.verdict));
  fields.number("claim", assertion.claim);
  fields.number("confidence", assertion.confidence);
  fields.number("estimate", assertion.estimate);
  fields.number("low", assertion.low);
  fields.number("high", assertion.high);
  fields.number("ess", assertion.ess);
  fields.number("reached", assertion.reached);
}

void writeRun(Items& top, const Results& results) {
  const Outcome& outcome = results.outcome;
  top.string("method", nameOf(outcome.method));
  top.key("seed") += std::to_string(results.run.seed);
  if (outcome.method != Method::Enumerate) top.key("particles") += std::to_string(outcome.particles);
  if (!outcome.chains && outcome.method != Method::Enumerate)
    top.key("repeat") += std::to_string(results.conclusion.settings.repeat);
  if (results.conclusion.judged || results.conclusion.unmet)
    top.key("reliable") += results.conclusion.unmet ? "false" : "true";
  if (outcome.partial) top.key("partial") += "true";
  if (outcome.chains) {
    top.key("warmup") += std::to_string(outcome.warmup);
    top.key("thin") += std::to_string(results.conclusion.settings.thin);
    Items chains(top.key("chains"), "[]", 4);
    for (const Draws& chain : outcome.sweeps) {
      Items fields(chains.next(), "{}");
      fields.key("draws") += std::to_string(chain.weights.size());
      for (const auto& [name, rate] : chain.rates) fields.number(name + "_rate", rate);
    }
  }
  if (!results.conclusion.rounds.empty()) {
    Items rounds(top.key("rounds"), "[]", 4);
    for (const Conclusion::Round& round : results.conclusion.rounds) {
      Items fields(rounds.next(), "{}");
      fields.string("method", nameOf(round.method));
      fields.key("particles") += std::to_string(round.particles);
      fields.number("size", round.size);
      fields.number("shortfall", round.shortfall);
    }
  }
  top.number("log_evidence", outcome.logEvidence.value_or(kNoFigure));
  if (outcome.logEvidenceError) top.number("log_evidence_se", *outcome.logEvidenceError);
  top.string("command", commandLine(results.command()));
  Items seconds(top.key("seconds"), "{}");
  seconds.number("compile", results.compileSeconds);
  seconds.number("inference", outcome.seconds);
}

void writeResults(std::string& out, const Results& results) {
  Items top(out, "{}", 2);
  writeRun(top, results);
  {
    Items variables(top.key("variables"), "{}", 4);
    for (const Variable& variable : results.summary.variables) {
      writeVariable(variables.key(variable.name), variable, results.outcome.chains);
    }
  }
  if (!results.summary.assertions.empty()) {
    Items assertions(top.key("passerts"), "[]", 4);
    for (const Assertion& each : results.summary.assertions)
      writeAssertion(assertions.next(), results.schema, each);
  }
  Items warnings(top.key("warnings"), "[]", 4);
  for (const std::string& warning : results.warnings) appendJsonString(warnings.next(), warning);
}

}  // namespace

std::string asJson(const Results& results) {
  std::string out;
  writeResults(out, results);
  return out += '\n';
}

}  // namespace shoal::rt
