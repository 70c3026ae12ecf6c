#include "test/differential/generator.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "support/format.h"

namespace shoal::test {
namespace {

enum Type : uint8_t {
  kInt,
  kReal,
  kBool,
  kInts,
  kReals,
  kGrid,
  kRecord,
  kOptional,
  kList,
  kClosure,
  kDist,
  kText,
  kMap,
  kTypes
};

struct TypeText {
  const char* name;
  const char* checksum;  // of the value `$`
};
constexpr std::array<TypeText, kTypes> kTypeTexts{{
    {"int", "$"},
    {"real", "floor($ * 8)"},
    {"bool", "int($)"},
    {"[int]", "digest($)"},
    {"[real]", "digest([floor(e * 8) for e in $])"},
    {"[[real]]", "digest([floor(sum(row) * 8) + len(row) for row in $])"},
    {"Pair", "$.a + digest($.b)"},
    {"int?", "($ ?? 9)"},
    {"List", "total($)"},
    {"fn(int) -> int", "$(2)"},
    {"Dist<int>", "floor(mean($) * 64 + 0.31)"},
    {"string", "len($)"},
    {"Map<int, int>", "sum(values($)) + len($)"},
}};

constexpr const char* kPrelude = R"(data n: int = 3;
data series: [int] = [2, 0, 3];
type Pair = { a: int, b: [int] };
type List = Nil | Cons(head: int, tail: List);
fn digest(xs: [int]) -> int { return fold(xs, 1, fn(h: int, x: int) => (h * 5 + x) % 1009); }
fn total(l: List) -> int {
  match l { Nil => { return 0; } Cons(h, t) => { return h + 2 * total(t) % 101; } }
}
fn at<T>(xs: [T], i: int) -> T { return xs[i % len(xs)]; }
fn snap(x: real) -> real { return real(floor(x * 8) % 32) / 8; }
fn optional(has: bool, x: int) -> int? { if has { return x; } return none; }
fn single(k: int, v: int) -> Map<int, int> { let m: Map<int, int> = empty_map(); return insert(m, k, v); }
fn adder(c: int) -> fn(int) -> int { return fn(k: int) => (k + c) % 7; }
fn reader(xs: [int]) -> fn(int) -> int { return fn(k: int) => at(xs, k) % 7; }
fn outcome(state: int) -> { state: int, low: int } { return { state, low: state % 4 }; }
)";

class Generator {
 public:
  Generator(uint64_t seed, Draws draws)
      : random_(seed), enumerable_(draws == Draws::Enumerable), drawsLeft_(enumerable_ ? 8 : 200) {}

  std::string program() {
    std::string text = kPrelude;
    for (size_t count = below(4); count > 0; --count) text += function();
    context_ = {};
    variables_.clear();
    std::string body = "  let first ~ DiscreteUniform(0, 2);\n";
    variables_.push_back({"first", kInt, false});
    // Arrays of varying numbers have the most representations, so there are always some.
    for (const Type type : {kInts, kReals, kGrid})
      body += "  " + declaration(type, any(compounds(type), 2)) + "\n";
    body += statements(6 + below(8), 3);
    return text + "model {\n" + body + "  " + returned() + "\n}\n";
  }

 private:
  struct Variable {
    std::string name;
    Type type;
    bool assignable;
  };
  struct Function {
    std::string name;
    Type parameter;
    Type result;
    int draws;
    bool pure;
  };
  struct Context {
    std::optional<Type> result;  // none in the model
    int repeats = 1;             // how often this code may run
    int indent = 1;
    bool inLoop = false;
    bool pure = false;
  };

  size_t below(size_t bound) { return random_() % bound; }
  bool oneIn(size_t times) { return below(times) == 0; }
  Type anyType() { return Type(oneIn(3) ? below(kInts) : below(kTypes)); }
  std::string fresh() { return format("v{}", names_++); }

  bool spend(int draws) {
    if (context_.pure || draws * context_.repeats > drawsLeft_) return false;
    drawsLeft_ -= draws * context_.repeats;
    return true;
  }

  std::optional<Variable> pick(const std::function<bool(const Variable&)>& fits) {
    std::vector<Variable> found;
    std::ranges::copy_if(variables_, std::back_inserter(found), fits);
    return found.empty() ? std::nullopt : std::optional(found[below(found.size())]);
  }

  // Fills a pattern from left to right: $K is an expression of the K-th type (A is the 10th), and # a digit.
  std::string expand(std::string_view pattern, int depth) {
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == '$') {
        const char code = pattern[++i];
        text += expression(Type(code >= 'A' ? code - 'A' + 10 : code - '0'), depth - 1);
      } else {
        text += pattern[i] == '#' ? char('0' + below(5)) : pattern[i];
      }
    }
    return text;
  }

  std::string any(const std::vector<const char*>& patterns, int depth) {
    return expand(patterns[below(patterns.size())], depth);
  }

  static std::vector<const char*> leaves(Type type) {
    switch (type) {
      case kInt: return {"#", "n", "series[# % n]"};
      case kReal: return {"#.5", "#.0", "real(n)"};
      case kBool: return {"true", "false", "(n > #)"};
      case kInts: return {"[#, #]", "series", "fill(n, #)", "fill(40, #)"};
      case kReals: return {"[#.5]", "fill(n, #.0)"};
      case kGrid: return {"[[#.0, #.5], [#.0]]", "fill(2, fill(n, #.5))"};
      case kRecord: return {"({ a: #, b: [#] })"};
      case kOptional: return {"optional(false, #)", "optional(true, #)"};
      case kList: return {"Nil", "Cons(#, Nil)"};
      case kClosure: return {"(fn(k: int) => (k + #) % 7)"};
      case kDist: return {"DiscreteUniform(0, 1)", "Categorical([1, 1 + #])"};
      case kText: return {"\"a\"", "\"\""};
      default: return {"single(#, #)"};
    }
  }

  static std::vector<const char*> compounds(Type type) {
    switch (type) {
      case kInt:
        return {"(($0 + $0) % 7)", "(($0 * $0 + #) % 5)", "div($0, 1 + $0)",
                "at($3, $0)",      "(len($3) % 5)",       "$6.a",
                "($7 ?? $0)",      "(total($8) % 7)",     "$9($0)",
                "int($2)",         "(floor($1) % 4)",     "(get($C, $0) ?? #)",
                "max($0, $0)",     "(sum($3) % 7)"};
      case kReal:
        return {"snap($1 + $1)",      "snap($1 * $0)", "at($4, $0)",
                "at(at($5, $0), $0)", "real($0)",      "snap(sum($4))"};
      case kBool:
        return {"($0 < $0)",  "($1 >= $1)",   "($2 && $2)", "($2 || $2)", "!$2",
                "($3 == $3)", "($7 == none)", "($8 != $8)", "($B == $B)"};
      case kInts:
        return {"[$0, $0]",    "fill(1 + $0 % 3, $0)",   "$6.b",
                "reverse($3)", "concat([$0], $3[0..1])", "map($3, $9)",
                "sort($3)"};
      case kReals: return {"[$1, $1, $1]", "fill(n, $1)", "at($5, $0)", "[snap(e + 0.5) for e in $4]"};
      case kGrid: return {"[$4, $4]", "fill(2, $4)"};
      case kRecord: return {"({ a: $0, b: $3 })"};
      case kOptional: return {"optional($2, $0)", "get($C, $0)"};
      case kList: return {"Cons($0, $8)"};
      case kClosure: return {"adder($0)", "reader($3)"};
      case kDist:
        return {"Binomial(1, (1 + $0 % 3) / 4)", "Categorical([1 + $1, 1 + $1])", "Choice([$0, $0])"};
      case kText: return {"str($0)", "(str($2) + \"x\")"};
      default: return {"insert($C, $0, $0)", "erase($C, $0)"};
    }
  }

  std::optional<std::string> draw(Type type, int depth) {
    if (type > kBool || !spend(1)) return std::nullopt;
    if (!enumerable_ && oneIn(2))
      return any({std::array{"(sample(Poisson($1 * 9)) % 7)", "snap(sample(Normal($1, 1)))",
                             "(sample(Gamma(1 + $1, 2)) > 1)"}[type]},
                 depth);
    return any(
        {std::array{"sample($A)", "sample(Choice([$1, #.5]))", "sample(Bernoulli((1 + $0 % 3) / 4))"}[type]},
        depth);
  }

  std::optional<std::string> call(Type type, int depth) {
    for (const Function& function : functions_) {
      if (function.result != type || oneIn(3) || !(function.pure || spend(function.draws))) continue;
      const std::string argument = expression(function.parameter, depth - 1);
      return format("{}({}, {})", function.name, argument, expand("$0 % 2", depth));
    }
    return std::nullopt;
  }

  std::string expression(Type type, int depth) {
    if (depth > 0) {
      std::optional<std::string> special = oneIn(6)   ? draw(type, depth)
                                           : oneIn(3) ? call(type, depth)
                                                      : std::nullopt;
      if (special) return *std::move(special);
      if (oneIn(10)) return expand(format("($2 ? ${0:X} : ${0:X})", int(type)), depth);
      if (oneIn(2)) return any(compounds(type), depth);
    }
    const std::optional<Variable> variable = pick([&](const Variable& v) { return v.type == type; });
    return variable && !oneIn(8) ? variable->name : any(leaves(type), depth);
  }

  std::string returned() {
    if (context_.result) return format("return {};", expression(*context_.result, 2));
    std::string parts = "0";
    for (const Variable& variable : variables_) {
      parts += ", ";
      for (const char* at = kTypeTexts[variable.type].checksum; *at; ++at)
        parts += *at == '$' ? variable.name : std::string(1, *at);
    }
    return format("return outcome(digest([{}]));", parts);
  }

  std::string block(int depth, const std::vector<Variable>& bound = {}, int repeats = 0,
                    const std::string& last = {}) {
    const Context outer = context_;
    const size_t visible = variables_.size();
    variables_.insert(variables_.end(), bound.begin(), bound.end());
    context_.inLoop |= repeats > 0;
    context_.repeats *= std::max(repeats, 1);
    ++context_.indent;
    std::string text = "{\n" + statements(1 + below(3), depth - 1);
    if (!last.empty()) text += indent() + (last == "return" ? returned() : last) + "\n";
    context_ = outer;
    variables_.resize(visible);
    return text + indent() + "}";
  }

  std::string declaration() {
    const Type type = anyType();
    return declaration(type, expression(type, 2));
  }

  std::string declaration(Type type, const std::string& value) {
    variables_.push_back({fresh(), type, !oneIn(6)});
    const Variable& added = variables_.back();
    return format("{} {}: {} = {};", added.assignable ? "var" : "let", added.name, kTypeTexts[type].name,
                  value);
  }

  std::string update() {
    const std::optional<Variable> place = pick([](const Variable& v) { return v.assignable; });
    if (!place) return declaration();
    std::vector<const char*> patterns;
    if (place->type == kInts)
      patterns = {"@[$0 % len(@)] = $0;", "push(@, $0);", "if len(@) > 1 { let _ = pop(@); }", "@[0] += $0;"};
    if (place->type == kReals) patterns = {"@[$0 % len(@)] = $1;", "push(@, $1);", "@[len(@) - 1] = $1;"};
    if (place->type == kGrid) patterns = {"@[$0 % 2][0] = $1;", "push(@[# % 2], $1);", "@[1] = $4;"};
    if (place->type == kRecord) patterns = {"@.a = $0;", "push(@.b, $0);", "@.b[0] = $0;"};
    if (patterns.empty() || oneIn(4)) return format("{} = {};", place->name, expression(place->type, 2));
    std::string text;
    for (const char letter : any(patterns, 2)) text += letter == '@' ? place->name : std::string(1, letter);
    return text;
  }

  std::string weight() {
    if (context_.pure) return update();
    return any({"factor -0.1 * ($0 % 4);", "observe 1.0 ~ Normal($1, 4);", "observe $2 ~ Bernoulli(0.6);",
                "resample;", "observe $7 ~ Geometric(0.05);", "observe $0 != # || $2;"},
               2);
  }

  std::string loop(int depth) {
    const std::string name = fresh();
    if (oneIn(4)) {
      const std::string head =
          format("var {0} = {1}; while {0} > 0 {{ {0} -= 1; if true ", name, expand("$0 % 3", 2));
      return head + block(depth, {{name, kInt, false}}, 2) + " }";
    }
    const std::string range = any({"0..n", "series", "0..$0 % 4", "1..=2", "[$0, $0]"}, 2);
    return format("for {} in {} ", name, range) + block(depth, {{name, kInt, false}}, 3);
  }

  std::string branch(int depth) {
    if (oneIn(5)) {
      const std::string head = fresh();
      const std::string tail = fresh();
      std::string text = expand("match $8 { Nil => ", 2);
      text += block(depth);
      return text + format(" Cons({}, {}) => ", head, tail) +
             block(depth, {{head, kInt, false}, {tail, kList, false}}) + " }";
    }
    std::vector<Variable> bound;
    if (oneIn(5)) bound.push_back({fresh(), kInt, false});
    std::string text = expand(bound.empty() ? "if $2 " : "if let " + bound[0].name + " = $7 ", 3);
    const char* last = context_.inLoop && oneIn(3) ? (oneIn(2) ? "break;" : "continue;")
                       : oneIn(8)                  ? "return"
                                                   : "";
    text += block(depth, bound, 0, last);
    return oneIn(2) ? text + " else " + block(depth) : text;
  }

  // A memory or a nested query, which is exact and so the same under every method.
  std::string nested() {
    if (!spend(2)) return declaration();
    const std::string name = fresh();
    const std::string text =
        oneIn(2) ? format("let m{0} = mem(fn(k: int) => k + sample(DiscreteUniform(0, 1))); let {0} = {1};",
                          name, expand(format("m{0}($0 % 2) + m{0}($0 % 2)", name), 1))
                 : format("let {} = {};", name,
                          expand("sample(infer { let k ~ DiscreteUniform(0, 3); factor 0.5 * k * $1; return "
                                 "(k + $0) % 2; })",
                                 1));
    variables_.push_back({name, kInt, false});
    return text;
  }

  std::string indent() const {
    return std::string(size_t(2 * context_.indent), ' ');
  }  // NOLINT(*-braced-init-list)

  std::string statements(size_t count, int depth) {
    std::string text;
    for (; count > 0; --count) {
      const size_t kind = below(depth > 0 ? 40 : 26);
      text += indent();
      text += kind < 9    ? declaration()
              : kind < 20 ? update()
              : kind < 25 ? weight()
              : kind < 26 ? nested()
              : kind < 33 ? loop(depth)
                          : branch(depth);
      text += '\n';
    }
    return text;
  }

  // Its second argument is 0 or 1, and bounds its recursion.
  std::string function() {
    Function made{fresh(), anyType(), anyType(), 0, oneIn(3)};
    const bool recursive = oneIn(2);
    const int budget = std::exchange(drawsLeft_, enumerable_ ? 3 : 12);
    made.draws = drawsLeft_;
    context_ = {made.result, recursive ? 2 : 1, 1, false, made.pure};
    variables_ = {{"p", made.parameter, false}, {"room", kInt, false}};
    std::string body = statements(1 + below(3), 2);
    if (recursive) {
      const std::string otherwise = expression(made.result, 1);
      const std::string argument = expression(made.parameter, 1);
      body += format("  let inner = room > 0 ? {}({}, room - 1) : {};\n", made.name, argument, otherwise);
      variables_.push_back({"inner", made.result, false});
    }
    body += statements(below(3), 1);
    body += "  " + returned();
    made.draws -= std::exchange(drawsLeft_, budget);
    functions_.push_back(made);
    return format("fn {}(p: {}, room: int) -> {} {{\n{}\n}}\n", made.name, kTypeTexts[made.parameter].name,
                  kTypeTexts[made.result].name, body);
  }

  std::mt19937_64 random_;
  bool enumerable_;
  int drawsLeft_;
  int names_ = 0;
  Context context_;
  std::vector<Variable> variables_;
  std::vector<Function> functions_;
};

}  // namespace

std::string randomProgram(uint64_t seed, Draws draws) { return Generator(seed, draws).program(); }

}  // namespace shoal::test
