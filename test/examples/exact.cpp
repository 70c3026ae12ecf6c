#include "test/examples/exact.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numbers>

#include "support/format.h"

namespace shoal::test::exact {
namespace {

using std::numbers::pi;

double normal(double x, double mean, double sd) {
  return std::exp(-std::pow((x - mean) / sd, 2) / 2) / (sd * std::sqrt(2 * pi));
}

// The midpoints of equal steps from `low` to `high`.
struct Grid {
  Grid(double low, double high, int count) : step((high - low) / count) {
    for (int i = 0; i < count; ++i) points.push_back(low + (i + 0.5) * step);
  }
  double step;
  std::vector<double> points;
};

// Adds up weighted outcomes, and normalises them.
class Tally {
 public:
  void add(double weight, const std::map<std::string, double>& numbers,
           const std::map<std::string, std::string>& labels = {}) {
    total_ += weight;
    for (const auto& [name, number] : numbers) sums_.means[name] += weight * number;
    for (const auto& [name, label] : labels) sums_.chances[name][label] += weight;
  }

  Posterior posterior() const {
    Posterior result = sums_;
    result.logEvidence = std::log(total_);
    for (auto& [name, mean] : result.means) mean /= total_;
    for (auto& [name, chances] : result.chances) {
      for (auto& [label, chance] : chances) chance /= total_;
    }
    return result;
  }

 private:
  double total_ = 0;
  Posterior sums_;
};

// The ages of an ultrametric tree's splits, with the root's last.
std::vector<double> splitAges(const std::string& newick) {
  std::vector<double> ages;
  double age = 0;  // of the top of what was read last
  for (size_t i = 0; i < newick.size(); ++i) {
    if (newick[i] == ',') age = 0;
    if (newick[i] == ':') age += std::strtod(&newick[i + 1], nullptr);
    if (newick[i] == ')') ages.push_back(age);
  }
  return ages;
}

bool scores(const std::array<int, 3>& tilts, double height) {
  constexpr double kBoards[3][2] = {{0, 1.5}, {0.9, 1.1}, {1.9, 0.6}};
  double x = 0, y = height, vx = 0, vy = 0;
  int passed = 0;
  for (int tick = 0; tick < 300; ++tick) {
    vy -= 0.098;
    x += vx / 100;
    y += vy / 100;
    if (y < 0) return passed == 3 && std::abs(x - 3.2) < 0.1;
    for (int i = 0; i < 3; ++i) {
      const double dx = x - kBoards[i][0], dy = y - kBoards[i][1];
      if (dx * dx + dy * dy >= 0.04) continue;
      const double nx = std::sin(tilts[i] * pi / 180), ny = std::cos(tilts[i] * pi / 180);
      const double speed = vx * nx + vy * ny;
      if (speed >= 0 || std::abs(dx * nx + dy * ny) >= 0.05) continue;
      vx -= 1.9 * speed * nx;
      vy -= 1.9 * speed * ny;
      if (i == passed) ++passed;
    }
  }
  return false;
}

}  // namespace

std::vector<double> numbersIn(const std::string& text) {
  std::vector<double> numbers;
  for (size_t i = 0; i < text.size();) {
    size_t length = 1;
    if (text.compare(i, 2, "NA") == 0) numbers.push_back(NAN);
    if (text[i] == '-' || (text[i] >= '0' && text[i] <= '9'))
      numbers.push_back(std::stod(text.substr(i, 32), &length));
    i += length;
  }
  return numbers;
}

// The likelihood of a reconstructed tree is that of Nee, May and Harvey (1994), without their conditioning.
Posterior birthDeath(const std::string& newick) {
  const std::vector<double> ages = splitAges(newick);
  const Grid births(0, 1.2, 120), deaths(0, 1.2, 480);  // which never coincide
  Tally tally;
  for (const double birth : births.points) {
    for (const double death : deaths.points) {
      const auto oneDescendant = [&](double age) {
        const double decay = std::exp((death - birth) * age);
        return decay * std::pow((birth - death) / (birth - death * decay), 2);
      };
      double weight = 25 * birth * std::exp(-5 * birth) * 100 * death * std::exp(-10 * death);
      for (const double age : ages) weight *= birth * oneDescendant(age);
      tally.add(weight * oneDescendant(ages.back()) * births.step * deaths.step,
                {{"birth", birth}, {"death", death}});
    }
  }
  return tally.posterior();
}

// Four thoughts deep, a choice is in proportion to one's own taste cubed, times the other's squared.
Posterior coordination() {
  const std::array<std::string, 3> places = {"Harbour", "Library", "Market"};
  const std::array<double, 3> ada = {5, 4, 1}, ben = {1, 4, 5};
  Tally tally;
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      tally.add(std::pow(ada[a] * ben[b], 3) * std::pow(ben[a] * ada[b], 2), {{"they_meet", a == b}},
                {{"ada_goes", places[a]}, {"ben_goes", places[b]}});
    }
  }
  Posterior result = tally.posterior();
  result.logEvidence = 0;  // only the nested queries observe
  return result;
}

Posterior mixture(const std::vector<double>& lengths) {
  constexpr double kConcentration = 0.3, kNoise = 1.5 * 1.5;
  struct Group {
    double size = 0, mean = 20, variance = 64;  // of its centre
  };
  Tally tally;
  using Groups = std::vector<Group>;
  const std::function<void(size_t, Groups, double)> seat = [&](size_t fish, Groups groups, double weight) {
    groups.emplace_back();
    double next = 0;
    for (size_t i = 0; i < groups.size(); ++i) {
      const auto [size, mean, variance] = groups[i];
      const double chance = (size > 0 ? size : kConcentration) / (double(fish) + kConcentration);
      next += chance * mean;
      if (fish == lengths.size()) continue;
      Groups joined = groups;
      const double gain = variance / (variance + kNoise);
      joined[i] = {size + 1, mean + gain * (lengths[fish] - mean), gain * kNoise};
      if (size > 0) joined.pop_back();
      seat(fish + 1, joined, weight * chance * normal(lengths[fish], mean, std::sqrt(variance + kNoise)));
    }
    if (fish == lengths.size()) tally.add(weight, {{"groups", groups.size() - 1}, {"next_fish", next}});
  };
  seat(0, {}, 1);
  return tally.posterior();
}

Posterior obstacleCourse() {
  const Grid heights(1.92, 2.08, 800);
  Tally tally;
  for (int course = 0; course < 729; ++course) {
    const std::array<int, 3> tilts = {course / 81 * 5, course / 9 % 9 * 5, course % 9 * 5};
    double chance = 0;
    for (const double height : heights.points) {
      if (scores(tilts, height)) chance += normal(height, 2, 0.02) * heights.step;
    }
    tally.add(std::pow(chance, 5) / 729, {{"next_ball_scores", chance}},
              {{"tilts", format("[{}, {}, {}]", tilts[0], tilts[1], tilts[2])}});
  }
  return tally.posterior();
}

// Given the two shared parameters, each count is negative binomial and each rate a gamma.
Posterior pumps(const std::string& csv) {
  const std::vector<double> cells = numbersIn(csv);
  const Grid logs(-5, 5, 100);
  Tally tally;
  for (const double u : logs.points) {
    for (const double v : logs.points) {
      const double typical = std::exp(u), shape = std::exp(v), rate = shape / typical;
      double weight = normal(u, 0, 1) * normal(v, 0, 1) * logs.step * logs.step;
      std::map<std::string, double> means = {{"typical", typical},
                                             {"likeness", shape},
                                             {"new_pump_lasts_a_year", std::pow(rate / (rate + 1), shape)}};
      for (size_t i = 0; i < cells.size(); i += 2) {
        const double years = cells[i], failures = cells[i + 1], p = rate / (rate + years);
        weight *= std::exp(std::lgamma(shape + failures) - std::lgamma(shape) - std::lgamma(failures + 1) +
                           shape * std::log(p) + failures * std::log1p(-p));
        means[format("rates[{}]", i / 2)] = (shape + failures) / (rate + years);
      }
      tally.add(weight, means);
    }
  }
  return tally.posterior();
}

Posterior seeds(const std::string& csv) {
  const std::vector<double> cells = numbersIn(csv);
  const Grid halfways(0, 300, 200), logWidths(2, 5, 100);
  Tally tally;
  for (const double halfway : halfways.points) {
    for (const double logWidth : logWidths.points) {
      const double width = std::exp(logWidth);
      const auto chance = [&](double salt) { return 1 / (1 + std::exp((salt - halfway) / width)); };
      double weight = halfways.step / 300 * normal(logWidth, std::log(30), 1) * logWidths.step;
      for (size_t i = 0; i < cells.size(); i += 3) {
        const double p = chance(cells[i]), n = cells[i + 1], k = cells[i + 2];
        if (std::isnan(k)) continue;
        weight *= std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1)) *
                  std::pow(p, k) * std::pow(1 - p, n - k);
      }
      tally.add(
          weight,
          {{"halfway", halfway}, {"width", width}, {"curve[5]", chance(100)}, {"field", 200 * chance(60)}});
    }
  }
  return tally.posterior();
}

// Extends keys digit by digit, and drops those that have fallen behind the best by a factor of e^40.
Posterior sideChannel(const std::string& json) {
  constexpr unsigned kScramble[] = {2, 3, 4, 13, 9, 1, 6, 7, 0, 15, 10, 14, 12, 5, 11, 8};
  constexpr size_t kRounds = 8, kRow = kRounds + 1;
  const std::vector<double> cells = numbersIn(json);
  struct Guess {
    std::string key;
    std::vector<unsigned> states;
    double weight = 1;
  };
  std::vector<Guess> guesses(1);
  for (size_t i = 0; i < cells.size(); i += kRow) guesses[0].states.push_back(unsigned(cells[i]));
  for (size_t round = 0; round < kRounds; ++round) {
    std::vector<Guess> longer;
    double best = 0;
    for (const Guess& guess : guesses) {
      for (unsigned digit = 0; digit < 16; ++digit) {
        Guess next{format("{}{:X}", guess.key, digit), guess.states, guess.weight / 16};
        for (size_t i = 0; i < next.states.size(); ++i) {
          next.states[i] = kScramble[(next.states[i] + digit) % 16];
          next.weight *= normal(cells[i * kRow + 1 + round], std::popcount(next.states[i]), 1);
        }
        best = std::max(best, next.weight);
        longer.push_back(next);
      }
    }
    std::erase_if(longer, [&](const Guess& guess) { return guess.weight < best * std::exp(-40); });
    guesses = longer;
  }
  Tally tally;
  for (const Guess& guess : guesses) tally.add(guess.weight, {}, {{"key", guess.key}});
  return tally.posterior();
}

// A filter on a grid.
Posterior volatility(const std::string& json) {
  constexpr double kUsual = 0.55, kPersistence = 0.96, kShock = 0.09;
  const Grid grid(-2, 2, 80);
  const auto nextDay = [&](const std::vector<double>& today) {
    std::vector<double> masses(today.size());
    for (size_t to = 0; to < today.size(); ++to) {
      for (size_t from = 0; from < today.size(); ++from)
        masses[to] +=
            today[from] * normal(grid.points[to], kPersistence * grid.points[from], kShock) * grid.step;
    }
    return masses;
  };
  std::vector<double> masses;
  for (const double x : grid.points)
    masses.push_back(normal(x, 0, kShock / std::sqrt(1 - kPersistence * kPersistence)) * grid.step);
  for (const double change : numbersIn(json)) {
    masses = nextDay(masses);
    for (size_t i = 0; i < masses.size(); ++i)
      masses[i] *= normal(change, 0, kUsual * std::exp(grid.points[i]));
  }
  Tally tally;
  for (size_t i = 0; i < masses.size(); ++i) {
    double falls = 0;
    for (const double x : grid.points) {
      falls += normal(x, kPersistence * grid.points[i], kShock) * grid.step *
               std::erfc(1 / (kUsual * std::exp(x) * std::sqrt(2))) / 2;
    }
    tally.add(masses[i],
              {{"today", kUsual * std::exp(grid.points[i])}, {"tomorrow", 0}, {"falls_one_percent", falls}});
  }
  return tally.posterior();
}

}  // namespace shoal::test::exact
