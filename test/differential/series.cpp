#include "test/differential/series.h"

#include <random>
#include <vector>

#include "support/format.h"

namespace shoal::test {
namespace {

using Patterns = std::vector<const char*>;

constexpr const char* kPrelude = R"(data zero: int = 0;
data y: [int] = [1, 0, 2, 1, 1, 0];
fn digest(xs: [int]) -> int { return fold(xs, 1, fn(h: int, x: int) => (h * 5 + x) % 1009); }
fn coin(k: int) -> Dist<int> { return Binomial(1, (1 + k % 3) / 4); }
fn chain(count: int) -> [int] {
  var made: [int] = [];
  var last = 0;
  for i in 0..count { last = (last + sample(coin(last))) % 3; push(made, last); }
  return made;
}
fn grown(count: int) -> [int] {
  if count <= 0 { return []; }
  var made = grown(count - 1);
  push(made, count == 1 ? sample(coin(1)) : made[count - 2] + sample(coin(made[count - 2])));
  return made;
}
fn walk(from: int, count: int) -> [int] {
  if count <= 0 { return []; }
  let next = (from + sample(coin(from))) % 3;
  return concat([next], walk(next, count - 1));
}
type List = End | Link(head: int, tail: List);
fn linked(from: int, count: int) -> List {
  if count <= 0 { return End; }
  let next ~ coin(div(4, 1 + from));
  return Link(from + next, linked(next, count - 1));
}
fn listed(list: List) -> [int] {
  match list { End => { return []; } Link(head, tail) => { return concat([head], listed(tail)); } }
}
fn follow(list: List) {
  match list { End => {} Link(head, tail) => { observe 0.5 ~ Laplace(head, 2); follow(tail); } }
}
fn descend(xs: [int], i: int) { if i < len(xs) { observe 1 ~ Poisson(1 + xs[i]); descend(xs, i + 1); } }
fn judge(xs: [int]) { for x in xs { observe 0.5 ~ Laplace(x, 2); } }
)";

// In a pattern, @ is the new array or the one being read, & an older one, and # a digit. ` ends an index that
// is read, $E is a read of an element at i, $D a draw, and $O an observation of k. Each array holds n ints.
const Patterns kProducers{
    "var @ = fill(n, 0); for i in 0..n { @[i] = $D; }",
    "var @ = fill(n, 0); for i in 0..len(@) { @[i] = $D; total += @[i`]; }",
    "var @ = fill(n, 1); @[0] = sample(coin(#)); for i in 1..n { @[i] = @[i - 1`] + $D; }",
    "var @ = fill(n, 1); for i in 0..n { if i == 0 { @[i] = $D; } else { @[i] ~ coin(@[i - 1`]); } }",
    "var @ = fill(n, 1); for i in 0..n { if i > 0 { @[i] ~ coin(@[i - 1`]); } total += @[i`]; }",
    ("var @ = [1 + i for i in 0..n]; for i in 0..n { if i >= 2 { @[i] ~ coin(@[i - 1`] + 2 * @[i - 2`]); } "
     "factor -0.1 * @[i`]; }"),
    "var @ = [i for i in 0..n]; for i in 2..n { @[i] ~ coin(@[i - 2`] + @[i - 1`] * #); }",
    "var @ = fill(n, 2); for i in 1..=n - 1 { @[i] ~ coin(@[i - 1`]); }",
    "var @ = fill(n, 2); for i in 0..n - 1 { @[i + 1] ~ coin(@[i`]); }",
    "var @ = fill(n, 1); for i in 1..n { @[n - 1 - i] ~ coin(@[n - i`]); }",
    "var @ = fill(n, 0); for i in 0..n { @[n - 1 - i] = $D; }",
    "var @ = fill(n, 1); for i in 0..div(n, 2) { @[2 * i] = $D; @[2 * i + 1] = @[2 * i`] + 1; }",
    "var @ = fill(n, 2); for i in 0..n { if y[i] > 0 { @[i] = $D; } }",
    "var @ = fill(n, 0); var @i = 0; while @i < len(@) { let i = @i; @[i] = $D; @i += 1; }",
    "var @ = fill(n, 0); for i in 0..n { @[i] = $D; let k = @[i`]; $O }",
    "var @ = [sample(coin(#))]; for i in 1..n { push(@, sample(coin(@[i - 1`]))); }",
    "var @ = [#]; for i in 1..n { push(@, @[len(@) - 1`] + $D); }",
    "var @ = [#]; for i in 0..n { if i != 0 { push(@, @[i - 1`] + $D); } total += @[i`]; }",
    "let @ = [$D for i in 0..n];",
    "let @ ~ Iid(coin(#), n);",
    "let @ = chain(n);",
    "var @ = [#]; while len(@) < n { push(@, sample(coin(@[len(@) - 1`]))); }",
    "var @ = fill(n, 1); var @i = n - 2; while @i >= 0 { @[@i] ~ coin(@[@i + 1`]); @i -= 1; }",
    ("var @r = fill(n, fill(m + 1, 1)); for i in 1..n { for j in 0..min(m, 1) { @r[i][j] ~ coin(@r[i - "
     "1`][j]); @r[i][j + 1] += @r[i`][j]; } } let @ = [sum(r) % 3 for r in @r];"),
    "let @ = grown(n);",
    "let @ = walk(#, n);",
    "let @ = listed(linked(#, n));",
    "let @l = linked(#, n); follow(@l); let @ = listed(@l);",
    "var @: [int] = []; for i in 0..9 { if i >= n { break; } push(@, $D); }",
    "var @ = [#]; while true { if len(@) >= n { break; } let i = len(@); push(@, @[i - 1`] + $D); }",
    "let @ = [$D for i in 0..n + 1 if i != #][0..n];",
    ("var @ = [#]; for i in 1..n { if sample(Bernoulli(0.6)) { push(@, $D); } } "
     "while len(@) < n { push(@, 1); }"),
    "var @ = fill(n, 1); for i in 0..n { @[(i + #) % n] = $D; }",
    ("var @r = fill(2, fill(n, 1)); for i in 1..n { for j in 0..2 + zero { if j == 0 || i == 1 { @r[j][i] ~ "
     "coin(@r[j][i - 1`]); } } } "
     "for i in 0..n { for j in 0..2 { let k = @r[j][i`]; $O } } let @ = @r[0] + @r[1];"),
    "let @ = & * 2 + #;",
    "let @ = & + &;",
    ("var @r = fill(n, { a: 0, b: 1 }); for i in 1..n { @r[i].a ~ coin(@r[i - 1`].b); @r[i].b = @r[i`].a + "
     "1; "
     "} let @ = [r.a + r.b for r in @r];"),
    ("var @r = [[0, #]]; for i in 1..n { push(@r, [sample(coin(@r[i - 1`][1])), @r[i - 1`][0]]); } let @ = "
     "[sum(r) for r in @r];"),
    ("var @r = fill(n, [0, 1]); for i in 0..n { for j in 0..1 + zero { @r[i][j] = $D; } } let @ = [r[0] for "
     "r "
     "in @r];"),
};

const Patterns kBetween{
    "observe total % 3 != 1;",
    "observe sum(@) > 0;",
    "observe 1.0 ~ Normal(sum(@), 2);",
    "observe @[0`] != #;",
    "observe @[n - 1`] > 0;",
    "observe all([k > 0 for k in @]);",
    "total += len(@);",
    "extra ~ coin(#);",
    "extra ~ coin(@[0`]);",
    "assert sum(@) < 2 + # + #;",
    "let k ~ DiscreteUniform(0, 2); observe 1.0 ~ Normal(k + extra, 1);",
};

const Patterns kConsumers{
    "for i in 0..n { let k = $E; $O }",
    "for i in 0..n { let k = $E + &[i`]; $O }",
    "for i in 0..len(@) { let k = @[i`]; $O total += k; }",
    "for k in @ { $O }",
    "for i in 1..n { let k = @[i`] + 2 * @[i - 1`]; $O }",
    "for i in 1..=n { let k = @[i - 1`]; $O }",
    "for i in 0..n - 1 { let k = @[i + 1`]; $O }",
    "for i in 0..m { let k = $E; $O }",
    "for i in 0..n { let k = @[n - 1 - i`]; $O }",
    "for i in 0..n { let k = $E; if k > 1 { break; } $O }",
    "for i in 0..n { if y[i] == 0 { continue; } let k = $E; $O }",
    "for i in 0..n { for j in 0..y[i] { let k = $E + j; $O } }",
    "if n > 2 { for i in 0..n { let k = $E; $O } }",
    "var @c = n; while @c > 0 { @c -= 1; let k = @[@c`]; $O }",
    "var @c = 0; for i in 0..n { let k = @[@c`]; $O @c = (@c + k + 1) % n; }",
    "observe @ ~ Poisson(1 + extra);",
    "judge(@);",
    "descend(@, 0);",
    "for i in 0..n { let k = $E; $O track @seen = k; }",
    "observe @ ~ Iid(Poisson(1 + extra), m);",
    "factor sum([-0.3 * k for k in @]);",
    "var fine = true; for k in @ { fine = fine && k != #; } observe fine;",
};

const Patterns kElements{"@[i`]",
                         "@[i`]",
                         "@[i`]",
                         "@[i`] + @[0`]",
                         "@[(i * 3 + 1) % n`]",
                         "@[div(i, 2)`]",
                         "(y[i] > 0 ? @[i`] : 0)",
                         "(extra > 0 ? @[i`] : 1)"};
const Patterns kDraws{"sample(coin(#))", "sample(coin(i + extra))", "sample(coin(&[i`]))",
                      "int(sample(Bernoulli(0.3)))"};
const Patterns kObservations{
    "observe y[#] ~ Normal(k, 1.5);",
    "observe y[#] ~ Poisson(k);",
    "observe k != #;",
    "factor -0.2 * k;",
    "observe k > 0 || sample(Bernoulli(0.2));",
    "let z ~ Bernoulli(1 / (2 + k)); observe !(k == # && z);",
    "observe sample(Categorical([1, 1 + k, 2])) == # || (k > 1 && sample(Bernoulli(1 / (2 + k))));",
    "observe true ~ Bernoulli(k > 0 ? 0.9 : 0.2);",
    "observe 0.5 ~ Normal(0, k);",
    "factor -0.1 * div(6, k);",
    "observe k > 0; factor -0.1 * y[k + 3];",
    "let z ~ Categorical([1, 2, k]); observe 1.0 ~ Normal(z == 2 ? div(4, k) : z, 1);",
    "if sample(Bernoulli(0.3)) { observe 0.0 ~ Normal(k, 1); } else { observe k != 1; }",
};

class Generator {
 public:
  Generator(uint64_t seed, bool opaque) : random_(seed), opaque_(opaque) {}

  std::string program() {
    const size_t length = below(8) == 0 ? 1 : 3 + below(2);
    std::string text =
        format("data n: int = {};\ndata m: int = {};\n{}", length, length + below(3) - 1, kPrelude);
    text += "model {\n  var total = 0;\n  var extra = 0;\n  let a0 = y[0..n];\n";
    for (size_t count = 1 + below(3); count > 0; --count) {
      text += "  " + any(kProducers, arrays_) + "\n";
      ++arrays_;
      if (below(3) == 0) text += scoped(kBetween);
    }
    if (below(3) == 0) text += scoped(kBetween);
    for (size_t count = below(3) == 0 ? 2 : 1; count > 0; --count) text += scoped(kConsumers);
    text += "  let state = digest([total, extra";
    for (size_t array = 1; array < arrays_; ++array) text += format(", digest(a{})", array);
    return text + "]);\n  return { state, low: state % 4 };\n}\n";
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }

  std::string scoped(const Patterns& patterns) {
    const size_t array = below(3) == 0 ? 1 + below(arrays_ - 1) : arrays_ - 1;
    return "  if true { " + any(patterns, array) + " }\n";
  }

  std::string any(const Patterns& patterns, size_t array) {
    std::string text;
    for (const char* at = patterns[below(patterns.size())]; *at != 0; ++at) {
      switch (*at) {
        case '@': text += format("a{}", array); break;
        case '&': text += format("a{}", below(arrays_)); break;
        case '#': text += char('0' + below(4)); break;
        case '`': text += opaque_ ? " + zero" : ""; break;
        case '$':
          ++at;
          text += any(*at == 'E' ? kElements : *at == 'D' ? kDraws : kObservations, array);
          break;
        default: text += *at;
      }
    }
    return text;
  }

  std::mt19937_64 random_;
  bool opaque_;
  size_t arrays_ = 1;
};

}  // namespace

std::string randomSeries(uint64_t seed, bool opaque) { return Generator(seed, opaque).program(); }

}  // namespace shoal::test
