#include "test/differential/conjugate.h"

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "support/format.h"

namespace shoal::test {
namespace {

// In these patterns @ is the parent and & the child.
struct Family {
  const char* type;
  const char* prior;
  const char* constant;
  const char* child;
  const char* observed;
  const char* childAsReal = "real(&)";
  const char* asReal = "@";
};

constexpr const char* kVector = "[real]";
const std::array<Family, kConjugatePairs> kFamilies{{
    {"real", "Beta(2, 3)", "0.3", "Bernoulli(@)", "true"},
    {"real", "Beta(1.5, 2)", "0.6", "Binomial(4, @)", "3"},
    {"real", "Beta(6, 3)", "0.5", "Geometric(@)", "1"},
    {"real", "Gamma(3, 2)", "0.7", "Poisson(1.5 * @)", "2"},
    {"real", "Gamma(7, 3)", "1.2", "Exponential(@ / 2)", "0.8", "&"},
    {"real", "Gamma(6, 4)", "2.0", "Normal(0.2, 1 / sqrt(2 * @))", "0.9", "&"},
    {"real", "InvGamma(7, 5)", "0.9", "Normal(-0.3, sqrt(@))", "0.8", "&"},
    {"real", "Normal(0.5, 1)", "0.4", "Normal(1 - 0.7 * @, 0.9)", "0.2", "&"},
    {"real", "Normal(0.5, 1)", "0.4", "Normal(@ + sample(Normal(@ / 2, 0.5)), 1.2)", "1.4", "&"},
    {kVector, "Dirichlet([1, 2, 1.5])", "[0.2, 0.3, 0.5]", "Categorical(@)", "2", "real(&)", "@[2]"},
    {kVector, "Dirichlet([2, 1, 3])", "[0.4, 0.3, 0.3]", "Multinomial(3, @)", "[1, 0, 2]", "real(&[0])",
     "@[0]"},
    {kVector, "MvNormal([0, 1], [[1, 0.4], [0.4, 0.8]])", "[0.3, 0.6]",
     "MvNormal([[1, 0.5], [-1, 1]] @@ @, [[1.5, -0.3], [-0.3, 1]])", "[0.9, 0.4]", "&[1]", "@[0]"},
    {kVector, "MvNormal([0, 1], [[1, 0.4], [0.4, 0.8]])", "[0.3, 0.6]", "Normal([1, 0.5] @@ @, 1)", "1.1",
     "&", "@[1]"},
    {"[[real]]", "InvWishart(12, [[9, 2], [2, 7]])", "[[1.0, 0.2], [0.2, 0.9]]", "MvNormal([0, 0.5], @)",
     "[0.9, -0.4]", "&[0] + &[1]", "@[0][1]"},
    {"[[real]]", "InvWishart(12, [[9, 2], [2, 7]])", "[[1.0, 0.2], [0.2, 0.9]]",
     "MvNormal([0, 0.5], 3 * @ / 2)", "[0.9, -0.4]", "&[0] + &[1]", "@[1][1]"},
    {"real", "Gamma(7, 5)", "1.3", "MvNormal([0, 0.5], [[1, 0.3], [0.3, 2]] / @)", "[0.9, -0.4]",
     "&[0] - &[1]"},
    {"real", "InvGamma(8, 6)", "0.8", "MvNormal([0, 0.5], diag([@, 2 * @]))", "[0.7, 1.4]", "&[1]"},
    {"real", "InvGamma(8, 6)", "0.8", "MvNormal([0.2], [[(2 * sqrt(@))^2]])", "[0.7]", "&[0]"},
}};

// Each defines `it`, an expression for a parent. T is its type, D its prior and K a constant.
struct Route {
  const char* items;
  const char* setup;
  const char* it;
};

const std::vector<Route> kRoutes{
    {"", "let p ~ $D;", "p"},
    {"", "let r = { inner: (1, sample($D)), other: 2.0 };", "r.inner.1"},
    {"", "let ps = [sample($D) for _ in 0..n];", "ps[sample(DiscreteUniform(0, 1))]"},
    {"", "let ps = [sample($D) for _ in 0..n];", "ps[turn % n]"},
    {"", "var ps = fill(n, $K); ps[sample(DiscreteUniform(0, 1))] ~ $D;", "ps[turn % n]"},
    {"", "var p = $K; if sample(Bernoulli(0.6)) { p ~ $D; }", "p"},
    {"", "let p ~ $D; let q ~ $D;", "(sample(Bernoulli(0.4)) ? p : q)"},
    {"mem fn cell(k: int) -> $T { return sample($D); }", "", "cell(sample(DiscreteUniform(0, 1)))"},
    {"mem fn cell(k: int) -> $T { return sample($D); }\nmem fn level(k: int) -> real { return "
     "sample(Normal(0, 1)); }",
     "observe 0.3 ~ Normal(level(0), 1);", "cell(turn % 2)"},
    {"let prior = $D;", "let p ~ prior;", "p"},
    {"", "let cell = mem(fn(k: int) => sample($D));", "cell(turn % 2)"},
    {"fn down(x: $T, k: int) -> $T { return k == 0 ? x : down(x, k - 1); }", "let p ~ $D;",
     "down(p, sample(Binomial(2, 0.5)))"},
    {"type Chain = End | Link(x: $T, rest: Chain);\n"
     "fn nth(c: Chain, k: int) -> $T { match c { End => { return $K; } Link(x, r) => { return k == 0 ? x : "
     "nth(r, k - 1); "
     "} } }",
     "var chain = End; for _ in 0..n { chain = Link(sample($D), chain); }", "nth(chain, turn % 3)"},
    {"", "let p ~ $D; let fs = [fn() => p, fn() => $K];", "fs[turn % n]()"},
    {"", "var maybe: [$T]? = none; if sample(Bernoulli(0.7)) { maybe = [sample($D) for _ in 0..n]; }",
     "(maybe ?? [$K])[0]"},
    {"", "var p ~ $D; var old = p; for _ in 1..n { old = p; p ~ $D; }", "(turn % n == 0 ? p : old)"},
    {"", "var p ~ $D; for _ in 0..n { observe $Y ~ $P; p ~ $D; }", "p"},
};

// C is a child of `it`, Y a value for it, X a real function of the child c, and R one of `it`. M says
// that a child matches Y, if it is discrete.
const std::vector<const char*> kSteps{
    "observe $Y ~ $C;",
    "if n > 0 { let c ~ $C; b += $X; }",
    "for _ in 0..n { observe $Y ~ $C; turn += 1; }",
    "if sample(Bernoulli(0.5)) { observe $Y ~ $C; }",
    "while sample(Bernoulli(0.3)) { let c ~ $C; b += 0.5 * $X; turn += 1; }",
    "if n > 0 { let c ~ $C; factor -0.2 * abs($X); }",
    "b += sin($R);",
    "if sample(Bernoulli(0.4)) { factor cos($R); }",
    "for k in 0..n { observe $Y ~ $C; if k == 0 { b += cos($R); } }",
    "track seen = $R;",
    "resample;",
    "if sample(Bernoulli(0.5)) || $M { b += 1; }",
    "observe sample(Bernoulli(0.3)) || $M;",
};

// Doubling `mark` gives the character itself.
std::string filled(std::string_view pattern, char mark, std::string_view with) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool isDoubled = pattern[i] == mark && pattern.substr(i + 1).starts_with(mark);
    text += pattern[i] == mark && !isDoubled ? with : pattern.substr(i, 1);
    i += isDoubled ? 1 : 0;
  }
  return text;
}

constexpr size_t kStates = 4;
using Vector = std::array<double, kStates + 1>;  // the last is scratch

class LinearWriter {
 public:
  LinearWriter(uint64_t seed, bool branches)
      : random_(seed), branches_(branches), inArray_(seed % 2 == 0), states_(seed % 5 == 0 ? 1 : kStates) {}

  LinearProgram write() {
    constexpr int kRounds = 200;
    std::string source = format("data rounds: int = {};\nmodel {{\n", kRounds);
    if (inArray_) source += "var x = [sample(Normal(0, 1)) for _ in 0..div(rounds, 50)];\n";
    for (size_t i = 0; i < states_; ++i) {
      if (!inArray_) source += format("var x{} ~ Normal(0, 1);\n", i);
      covariance_.at(i).at(i) = 1;
    }
    const bool keepsPath = below(3) == 0;
    source += "var path = [0.0];\nfor t in 0..rounds {\n";
    std::vector<Statement> body(3 + below(5));
    for (Statement& statement : body) source += text(statement = randomStatement(Kind(below(4))));
    // Every state is observed, so none is left to be drawn.
    for (size_t i = 0; i < states_; ++i) {
      Vector only{};
      only.at(i) = 1;
      source += text(body.emplace_back(kObserve, i, only, 0.0, 2.0));
    }
    if (keepsPath) source += format("push(path, {});\n", name(states_ - 1));
    source += format("}}\nreturn {{ a: {}, b: path[div(len(path), 2)] }};\n}}\n", name(0));
    for (int t = 0; t < kRounds; ++t)
      for (const Statement& statement : body) run(statement, t);
    return {source, logEvidence_, mean_[0], std::sqrt(std::max(covariance_[0][0], 0.0))};
  }

 private:
  enum Kind : uint8_t { kDraw, kAssign, kObserve, kObserveTwice };
  struct Statement {
    Kind kind;
    size_t target;
    Vector weights;
    double offset, sd;
  };

  size_t below(size_t bound) { return random_() % bound; }
  std::string name(size_t i) const { return inArray_ ? format("x[{}]", i) : format("x{}", i); }

  Statement randomStatement(Kind kind) {
    Statement statement{kind, below(states_), {}, double(below(5)) / 4 - 0.5, double(1 + below(4)) / 2};
    for (size_t terms = 1 + below(3); terms > 0; --terms)
      statement.weights.at(below(states_)) = (double(below(11)) - 5) / 10;
    // A term near the others' rounding must not be solved for.
    if (below(3) == 0) statement.weights.at(below(states_)) = std::pow(10.0, -double(13 + below(6)));
    // No value is overwritten unread, for then its draw would be made, and the evidence would be an estimate.
    if (statement.weights.at(statement.target) == 0) statement.weights.at(statement.target) = 0.3;
    return statement;
  }

  std::string text(const Statement& statement) const {
    const std::string once = plainText(statement);
    return branches_ ? format("if sample(Bernoulli(0.5)) {{ {0} }} else {{ {0} }}\n", once) : once;
  }

  std::string plainText(const Statement& statement) const {
    std::string mean = format("{:.2f}", statement.offset);
    for (size_t i = 0; i < states_; ++i)
      if (statement.weights.at(i) != 0) mean += format(" + {} * {}", statement.weights.at(i), name(i));
    const double variance = statement.sd * statement.sd;
    switch (statement.kind) {
      case kDraw: return format("{} ~ Normal({}, {});\n", name(statement.target), mean, statement.sd);
      case kAssign: return format("{} = {};\n", name(statement.target), mean);
      case kObserve: return format("observe sin(t) ~ Normal({}, {});\n", mean, statement.sd);
      case kObserveTwice: break;
    }
    return format("observe [sin(t), cos(t)] ~ MvNormal([{0}, {0}], [[{1}, {2}], [{2}, {1}]]);\n", mean,
                  variance, variance / 2);
  }

  // Sets a state to the statement's mean, plus noise.
  void assign(size_t target, const Statement& statement, double variance) {
    Vector cross{};
    double mean = statement.offset;
    for (size_t i = 0; i < kStates; ++i) {
      mean += statement.weights.at(i) * mean_.at(i);
      for (size_t j = 0; j < kStates; ++j) cross.at(j) += statement.weights.at(i) * covariance_.at(i).at(j);
    }
    for (size_t i = 0; i < kStates; ++i) {
      variance += statement.weights.at(i) * cross.at(i);
      covariance_.at(i).at(target) = covariance_.at(target).at(i) = cross.at(i);
    }
    mean_.at(target) = mean;
    covariance_.at(target).at(target) = variance;
  }

  void weigh(double miss, double variance) {
    logEvidence_ -= 0.5 * (miss * miss / variance + std::log(2 * std::numbers::pi * variance));
  }

  void observe(const Statement& statement, double value, double variance) {
    assign(kStates, statement, variance);
    const Vector cross = covariance_.back();
    const double miss = value - mean_.back();
    weigh(miss, cross.back());
    for (size_t i = 0; i < kStates; ++i) {
      mean_.at(i) += cross.at(i) * miss / cross.back();
      for (size_t j = 0; j < kStates; ++j)
        covariance_.at(i).at(j) -= cross.at(i) * cross.at(j) / cross.back();
    }
  }

  void run(const Statement& statement, int t) {
    const double variance = statement.sd * statement.sd;
    if (statement.kind == kObserve) return observe(statement, std::sin(t), variance);
    if (statement.kind != kObserveTwice)
      return assign(statement.target, statement, statement.kind == kDraw ? variance : 0);
    // The pair's average and difference are independent, and the change to them has a Jacobian of 1.
    observe(statement, (std::sin(t) + std::cos(t)) / 2, 0.75 * variance);
    weigh(std::sin(t) - std::cos(t), variance);
  }

  std::mt19937_64 random_;
  bool branches_;
  bool inArray_;
  size_t states_;
  Vector mean_{};
  std::array<Vector, kStates + 1> covariance_{};
  double logEvidence_ = 0;
};

}  // namespace

std::string randomConjugate(uint64_t seed) {
  std::mt19937_64 random(seed);
  const bool isPlain = seed < kConjugatePairs;
  const Family& family = kFamilies.at(seed % kConjugatePairs);
  const Route& route = kRoutes[isPlain ? 0 : seed % kRoutes.size()];
  std::string steps = isPlain ? format("{}\n{}\n", kSteps[0], kSteps[1]) : "";
  for (size_t count = isPlain ? 0 : 1 + random() % 4; count > 0; --count)
    steps += format("{} turn += 1;\n", kSteps[random() % kSteps.size()]);
  const std::string pattern = format(
      "data n: int = 2;\n{}\nmodel {{\nvar turn = 0;\nvar b = 0.0;\n{}\n{}{}\nreturn {{ a: $R, b }};\n}}\n",
      route.items, route.setup, steps, kSteps[0]);

  constexpr std::string_view kMarks = "TDKYCPXRM";
  const std::array<std::string, kMarks.size()> meanings{
      family.type,
      family.prior,
      family.constant,
      family.observed,
      filled(family.child, '@', route.it),
      filled(family.child, '@', "p"),
      filled(family.childAsReal, '&', "c"),
      filled(family.asReal, '@', route.it),
      std::string_view(family.childAsReal) == "real(&)" ? "sample($C) == $Y" : "true"};
  std::string source = pattern;
  for (size_t at = source.find('$'); at != std::string::npos; at = source.find('$', at))
    source.replace(at, 2, meanings.at(kMarks.find(source[at + 1])));
  return source;
}

LinearProgram randomLinear(uint64_t seed, bool branches) { return LinearWriter(seed, branches).write(); }

}  // namespace shoal::test
