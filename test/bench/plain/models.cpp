// The models of ../wide in plain C++. `plain-models NAME PARTICLES STEPS` prints seconds and log evidence.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "test/bench/plain/filter.h"

namespace plain {
namespace {

// What is the same for all particles is computed once.
template <class Make>
auto tabulate(int count, Make make) {
  std::vector<decltype(make(0))> table(count);
  for (int i = 0; i < count; ++i) table[i] = make(i);
  return table;
}

void bearings(Filter& filter, int steps) {
  struct State {
    double x = 10, y = 5, vx = 0.5, vy = 0.2;
  };
  const auto angles = tabulate(steps, [](int t) { return std::atan2(5.2 + 0.2 * t, 10.5 + 0.5 * t); });
  const auto ranges = tabulate(steps, [](int t) { return std::hypot(5.2 + 0.2 * t, 10.5 + 0.5 * t); });
  std::normal_distribution noise(0.0, 0.05);
  filter.run(
      steps, true, [] { return State{}; },
      [&](State& s, int t) {
        s = {s.x + s.vx, s.y + s.vy, s.vx + noise(filter.random), s.vy + noise(filter.random)};
        return logNormal(angles[t], std::atan2(s.y, s.x), 0.05) +
               logNormal(ranges[t], std::sqrt(s.x * s.x + s.y * s.y), 1);
      });
}

void epidemic(Filter& filter, int steps) {
  struct State {
    double contact;
    int susceptible = 9980, infected = 20;
  };
  const auto cases = tabulate(steps, [&](int t) {
    return std::round(60 * std::exp(-square((t - 0.45 * steps) / (0.25 * steps)))) + 1;
  });
  const auto constants = tabulate(
      steps, [&](int t) { return std::lgamma(cases[t] + 5) - std::lgamma(5) - std::lgamma(cases[t] + 1); });
  const auto binomial = [&](int n, double p) { return std::binomial_distribution(n, p)(filter.random); };
  filter.run(
      steps, true, [&] { return State{0.3 + 0.04 * uniform(filter.random)}; },
      [&](State& s, int t) {
        const int fresh = binomial(s.susceptible, -std::expm1(-s.contact * (s.infected + 1) / 10000));
        s = {s.contact, s.susceptible - fresh, s.infected + fresh - binomial(s.infected, 0.2)};
        const double mean = 0.4 * fresh + 0.5;
        return constants[t] + 5 * std::log(5 / (mean + 5)) + cases[t] * std::log(mean / (mean + 5));
      });
}

// A formula is its nodes in prefix order, in one pool for all particles.
void formulas(Filter& filter, int steps) {
  enum Kind { kInput, kConstant, kSum, kProduct };
  struct Node {
    int kind;
    double value;
  };
  std::vector<Node> pool;
  std::discrete_distribution kinds{3.0, 3.0, 2.0, 1.0};
  std::normal_distribution constants(0.0, 2.0);
  const auto invent = [&] {
    const size_t root = pool.size();
    for (int open = 1; open > 0;) {
      const int kind = kinds(filter.random);
      pool.push_back({kind, kind == kConstant ? constants(filter.random) : 0});
      open += kind >= kSum ? 1 : -1;
    }
    return root;
  };
  const auto at = [&](const auto& self, size_t& next, double x) -> double {
    const Node node = pool[next++];
    if (node.kind < kSum) return node.kind == kInput ? x : node.value;
    const double a = self(self, next, x);
    const double b = self(self, next, x);
    return node.kind == kSum ? a + b : a * b;
  };
  filter.run(steps, false, invent, [&](size_t root, int t) {
    const double x = double(t) / steps;
    return logNormal(1 + x * x, at(at, root, x), 0.3);
  });
}

void gillespie(Filter& filter, int steps) {
  const auto counts = tabulate(steps, [](int t) { return 20 + 4 * std::sin(0.3 * t); });
  const auto wait = [&](int size) { return std::exponential_distribution(10 + 0.5 * size)(filter.random); };
  filter.run(
      steps, true, [] { return 20; },
      [&](int& size, int t) {
        for (double clock = wait(size); clock < 1; clock += wait(size))
          size += std::bernoulli_distribution(10 / (10 + 0.5 * size))(filter.random) ? 1 : -1;
        return logNormal(counts[t], size, 4);
      });
}

// All that the recursion has to remember is how many brackets are open. The last step is the sentence's end.
void grammar(Filter& filter, int steps) {
  std::bernoulli_distribution ends(0.55);
  filter.run(
      steps + 1, true, [] { return 0; },
      [&](int& open, int t) {
        open += ends(filter.random) ? -1 : 1;
        const int expected = t == steps ? -1 : 3 - std::abs(t % 6 - 2);
        return open == expected ? 0 : -HUGE_VAL;
      });
}

void hiddenMarkov(Filter& filter, int steps) {
  auto moves = tabulate(10, [](int i) {
    const auto row = tabulate(10, [&](int j) { return 1.0 / (1 + std::abs(i - j)); });
    return std::discrete_distribution(row.begin(), row.end());
  });
  const auto counts = tabulate(steps, [](int t) { return std::round(5 + 4 * std::sin(0.2 * t)); });
  const auto factorials = tabulate(steps, [&](int t) { return std::lgamma(counts[t] + 1); });
  filter.run(
      steps, true, [] { return 0; },
      [&](int& state, int t) {
        state = moves[state](filter.random);
        return counts[t] * std::log(state + 0.5) - (state + 0.5) - factorials[t];
      });
}

void ledger(Filter& filter, int steps) {
  const auto seen = tabulate(steps, [](int t) { return std::sin(0.1 * t); });
  filter.run(
      steps, true, [] { return std::vector{0.0}; },
      [&](std::vector<double>& entries, int t) {
        if (uniform(filter.random) < 0.7) entries.push_back(laplace(filter.random, entries.back(), 0.5));
        return logLaplace(seen[t], entries.back(), 1);
      });
}

void listener(Filter& filter, int steps) {
  filter.run(
      steps, false, [&] { return 4 * uniform(filter.random); },
      [](double care, int t) {
        std::array<double, 4> masses{};
        for (int word = 0; word < 4; ++word) masses[word] = std::exp(-care * std::abs(word - t % 2));
        return std::log(masses[t % 3] / std::accumulate(masses.begin(), masses.end(), 0.0));
      });
}

void logistic(Filter& filter, int steps) {
  using Vector = std::array<double, 3>;
  const auto rows = tabulate(steps, [](int i) { return Vector{1, std::sin(i), std::cos(3 * i)}; });
  const auto labels = tabulate(steps, [](int i) { return int(std::sin(i) + std::sin(7 * i) > 0); });
  std::normal_distribution prior(0.0, 2.0);
  filter.run(
      steps, false, [&] { return Vector{prior(filter.random), prior(filter.random), prior(filter.random)}; },
      [&](const Vector& w, int i) {
        return logBernoulliLogit(labels[i] != 0,
                                 std::inner_product(w.begin(), w.end(), rows[i].begin(), 0.0));
      });
}

void lorenz(Filter& filter, int steps) {
  constexpr int kSize = 40;
  using State = std::array<double, kSize>;
  std::normal_distribution noise;
  const auto start = [&] {
    State x;
    for (double& element : x) element = 2 + noise(filter.random);
    return x;
  };
  filter.run(steps, true, start, [&](State& next, int) {
    const State x = next;
    for (int i = 0; i < kSize; ++i) {
      const double flow = (x[(i + 1) % kSize] - x[(i + kSize - 2) % kSize]) * x[(i + kSize - 1) % kSize];
      next[i] = x[i] + 0.005 * (flow - x[i] + 8) + 0.2 * noise(filter.random);
    }
    double logLikelihood = 0;
    for (int i = 0; i < kSize; i += 10) logLikelihood += logNormal(4, next[i], 3);
    return logLikelihood;
  });
}

// Sticks are asked for in order, so a vector is memory enough. An atom is NaN until it is drawn.
void process(Filter& filter, int steps) {
  struct Cluster {
    double stick, atom;
  };
  const auto seen = tabulate(steps, [](int t) { return 3.0 * (t % 3) + std::sin(t); });
  std::cauchy_distribution atoms(0.0, 3.0);
  filter.run(
      steps, true, [] { return std::vector<Cluster>(); },
      [&](std::vector<Cluster>& clusters, int t) {
        for (size_t k = 0;; ++k) {
          if (k == clusters.size()) clusters.push_back({uniform(filter.random), NAN});
          if (uniform(filter.random) >= clusters[k].stick) continue;
          if (std::isnan(clusters[k].atom)) clusters[k].atom = atoms(filter.random);
          return logNormal(seen[t], clusters[k].atom, 1);
        }
      });
}

void regimes(Filter& filter, int steps) {
  struct State {
    double pull, x;
  };
  const auto seen = tabulate(steps, [](int t) { return std::sin(0.3 * t); });
  filter.run(
      steps, true, [&] { return State{uniform(filter.random) < 0.5 ? 0.95 : 0.8, 0}; },
      [&](State& s, int t) {
        s.x = laplace(filter.random, s.pull * s.x, 0.5);
        return logCauchy(seen[t], s.x, 0.5);
      });
}

constexpr std::pair<std::string_view, void (*)(Filter&, int)> kModels[] = {
    {"bearings", bearings},   {"epidemic", epidemic}, {"formulas", formulas},
    {"gillespie", gillespie}, {"grammar", grammar},   {"hidden_markov", hiddenMarkov},
    {"ledger", ledger},       {"listener", listener}, {"logistic", logistic},
    {"lorenz", lorenz},       {"process", process},   {"regimes", regimes}};

}  // namespace
}  // namespace plain

int main(int count, char** arguments) {
  for (const auto& [name, model] : plain::kModels) {
    if (count != 4 || name != arguments[1] || std::atoi(arguments[2]) < 1 || std::atoi(arguments[3]) < 1)
      continue;
    plain::Filter filter(std::atoi(arguments[2]));
    model(filter, std::atoi(arguments[3]));
    std::printf("%.9f %.6f\n", filter.seconds, filter.logEvidence);
    return 0;
  }
  std::fputs("usage: plain-models MODEL PARTICLES STEPS\n", stderr);
  return 2;
}
