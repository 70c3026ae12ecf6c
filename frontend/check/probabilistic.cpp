// The statements that draw, weigh and report.
#include <cmath>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {

Node* Body::draw(Syntax syntax, const std::string& name, bool isParameter) {
  const At at(*this, startOf(syntax[0]));
  Node* dist = value(syntax[0]);
  const bool valid = requireDist(dist->type, where_, "the right side of '~'");
  if (valid && isParameter)
    program_.parameters.push_back({name, where_, types_.closed(dist->type->element())});
  const int64_t parameter = isParameter ? int64_t(program_.parameters.size()) : 0;
  if (syntax.children[1] == nullptr)
    return valid ? op(Code::Sample, dist->type->element(), {dist}, parameter, name) : faulty();
  Node* proposed = expect(syntax[1], valid ? dist->type : types_.faulty, "the proposal");
  if (!valid) return faulty();
  Nodes code;
  Variable* target = keep(dist, code);
  Variable* proposal = keep(proposed, code);
  const auto from = [&](Variable* source) {
    return op(Code::Sample, dist->type->element(), {read(source)}, parameter, name);
  };
  Nodes corrected;
  Variable* drawn = keep(from(proposal), corrected);
  const auto density = [&](Variable* under) {
    return invoke("logdraw", types_.real, {read(under), read(drawn)});
  };
  corrected.push_back(op(Code::Weigh, types_.unit,
                         {arithmetic(Code::Sub, density(target), density(proposal))}, 1,
                         isParameter ? name : ""));
  Node* guided = sequence(corrected, read(drawn));
  // Enumeration has no use for a proposal. But whether a real parameter is moved, and so how it is fixed,
  // must not differ between methods.
  Type scalar = drawn->type;
  while (scalar->kind == TypeInfo::Array) scalar = scalar->element();
  if (isParameter && scalar == types_.real) return sequence(code, guided);
  return sequence(code, choose(op(Code::Enumerating, types_.boolean), from(target), guided));
}

Node* Body::observation(Syntax syntax) {
  if (syntax.children[1] == nullptr) {
    Node* holds = expression(syntax[0]);
    if (!fits(holds, types_.boolean)) {
      return fail(startOf(syntax[0]),
                  format("'observe' without '~' needs a bool, but this is {}", nameOf(holds->type)),
                  "a value is observed under a distribution: observe y ~ Normal(0, 1);");
    }
    return op(Code::Weigh, types_.unit,
              {op(Code::Select, types_.real, {coerce(holds, types_.boolean), real(0), real(-INFINITY)})});
  }
  Node* given = expression(syntax[0]);
  Node* dist = value(syntax[1]);
  if (!requireDist(dist->type, startOf(syntax[1]), "the right side of '~'") || given->type->faulty())
    return nothing();

  // The value is one outcome, or optionals and arrays of them.
  const Type outcome = dist->type->element();
  std::vector<TypeInfo::Kind> layers;
  Type wanted = outcome;
  for (Type inner = given->type; !fits(given, wanted); inner = inner->element()) {
    if (inner->kind != TypeInfo::Optional && inner->kind != TypeInfo::Array) {
      return fail(startOf(syntax[0]),
                  format("cannot observe {} under a {}", nameOf(given->type), nameOf(dist->type)),
                  inner == types_.real && outcome == types_.integer ? "counts are declared as int"
                                                                    : suggestConversion(inner, outcome));
    }
    layers.insert(layers.begin(), inner->kind);
    wanted = outcome;
    for (const TypeInfo::Kind layer : layers) wanted = types_.intern({layer, {wanted}});
  }
  // An array of ints is widened element by element, not copied.
  Nodes code;
  Variable* observed = keep(
      given->type->open || layers.empty() || !widens(given->type, wanted) ? coerce(given, wanted) : given,
      code);
  const bool mayBeAbsent = !layers.empty() && layers.back() == TypeInfo::Optional;
  Nodes present;
  Variable* distribution = keep(dist, present);
  present.push_back(observeEach(mayBeAbsent ? content(observed) : read(observed), distribution));
  code.push_back(mayBeAbsent ? when(isPresent(observed), statements(present)) : statements(present));
  return statements(code);
}

Node* Body::observeEach(Node* observed, Variable* distribution) {
  const Type outcome = distribution->type->element();
  if (widens(observed->type, outcome))
    return op(Code::Observe, types_.unit, {read(distribution), coerce(observed, outcome)});
  Nodes code;
  Variable* whole = keep(observed, code);
  if (whole->type->kind == TypeInfo::Optional)
    return sequence(code, when(isPresent(whole), observeEach(content(whole), distribution)));
  return sequence(code, forEachIndex(length(whole), [&](Variable* index) {
                    return observeEach(load(read(whole), read(index)), distribution);
                  }));
}

Node* Body::track(Syntax syntax) {
  Node* given = expression(syntax[0]);
  if (given->type->faulty()) return nothing();
  const size_t index = program_.trackNamed(syntax.text, where_, types_.closed(given->type));
  const Program::Track first = program_.tracks[index];
  program_.requireReportable(first.type, startOf(syntax[0]), "a track");
  given = require(given, first.type, startOf(syntax[0]),
                  format("as on line {}, the track '{}'", first.where.line, first.name));
  return op(Code::Track, types_.unit, {boolean(true), given}, int64_t(index));
}

Node* Body::assertion(Syntax syntax) {
  Node* holds = expect(syntax[0], types_.boolean, "a condition");
  Nodes parts;
  if (!inLibrary(where_))
    parts.push_back(string(syntax.children.size() > 1 ? "assertion failed: " : "assertion failed"));
  for (const ast::Node* part : syntax.from(1)) parts.push_back(value(*part));
  Node* failure = raise(messageParts(parts));
  return holds->kind == Kind::Constant && holds->integer == 0 ? failure : choose(holds, nothing(), failure);
}

Node* Body::passert(Syntax syntax) {
  Nodes code;
  Variable* holds = keep(expect(syntax[0], types_.boolean, "a condition"), code);
  const auto fraction = [&](Syntax written, std::string_view what) {
    const At at(*this, startOf(written));
    Node* given = expect(written, types_.real, what);
    const std::string complaint = format("{} of 'passert' must be from 0 to 1, not ", what);
    if (given->kind == Kind::Constant && (given->real < 0 || given->real > 1)) {
      fail(where_, format("{}{}", complaint, given->real), "it is a fraction, such as 0.95");
    }
    Variable* kept = keep(given, code);
    Node* inRange = test(Code::And, test(Code::Le, real(0), read(kept)), test(Code::Le, read(kept), real(1)));
    code.push_back(choose(inRange, nothing(), raise({string(complaint), read(kept)})));
    return read(kept);
  };
  Node* probability = fraction(syntax[1], "the probability");
  Node* confidence = fraction(syntax[2], "the confidence");
  const Type type = types_.tuple({types_.boolean, types_.boolean, types_.real, types_.real});
  const int64_t state = program_.passertAt(where_, type);
  Node* failed = test(Code::Or, field(op(Code::GetVariable, type, {}, state), 1), negate(read(holds)));
  code.push_back(op(Code::SetVariable, types_.unit, {tuple({boolean(true), failed, probability, confidence})},
                    state, "passert"));
  return statements(code);
}

}  // namespace shoal::frontend
