// Each distribution by <random>, with its textbook density by <cmath>. What the standard library lacks is
// built from what it has. `plain-distributions` lists the cases as Shoal spells them, with `s` a number near
// 1. `plain-distributions CASE PARTICLES STEPS` prints seconds and the mean for each of the four timings.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "test/bench/plain/plain.h"

namespace plain {
namespace {

using std::exp, std::lgamma, std::log, std::log1p;
using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;

double first(double x) { return x; }
double first(const Vector& x) { return x[0]; }
double first(const Matrix& x) { return x[0][0]; }

// So that every mean exists.
double bounded(double x) { return std::min(std::abs(x), 500.0); }

double logBeta(double a, double b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }
double logChoose(double n, double k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); }
double logGamma(double x, double shape, double rate) {
  return shape * log(rate) - lgamma(shape) + (shape - 1) * log(x) - rate * x;
}
double logBinomial(double k, double n, double p) {
  return logChoose(n, k) + k * log(p) + (n - k) * log1p(-p);
}

// The lower Cholesky factor, and the sum of the logs of its diagonal.
Matrix cholesky(const Matrix& m) {
  Matrix root{};
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j <= i; ++j) {
      const double rest = m[i][j] - std::inner_product(&root[i][0], &root[i][j], &root[j][0], 0.0);
      root[i][j] = i == j ? std::sqrt(rest) : rest / root[j][j];
    }
  return root;
}
double logDiagonal(const Matrix& m) { return log(m[0][0] * m[1][1] * m[2][2]); }

Vector solve(const Matrix& lower, Vector x) {
  for (int i = 0; i < 3; ++i)
    x[i] = (x[i] - std::inner_product(&x[0], &x[i], &lower[i][0], 0.0)) / lower[i][i];
  return x;
}
double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}
Matrix gram(const Matrix& m) {
  Matrix product;
  for (int i = 0; i < 9; ++i) product[i / 3][i % 3] = dot(m[i / 3], m[i % 3]);
  return product;
}
Matrix covariance(double s) { return {{{2 * s, 0.5, 0.25}, {0.5, 1, 0.1}, {0.25, 0.1, 1}}}; }

// The part of the densities of Wishart(6, S) at X, and of InvWishart(6, X) at S, that they share.
double logBartlett(const Matrix& x, const Matrix& scale) {
  double trace = 0;
  for (int j = 0; j < 3; ++j) {
    const Vector column = solve(scale, {x[0][j], x[1][j], x[2][j]});
    trace += dot(column, column);
  }
  const double constant = 9 * M_LN2 + 1.5 * log(M_PI) + lgamma(3) + lgamma(2.5) + lgamma(2);
  return 6 * (logDiagonal(x) - logDiagonal(scale)) - 0.5 * trace - constant;
}

struct Bench {
  std::string_view wanted;
  int particles = 0;
  int steps = 0;
  Random random{1};
  std::normal_distribution<> standard;

  double normal() { return standard(random); }
  double gamma(double shape) { return std::gamma_distribution(shape)(random); }
  double beta(double a, double b) { return 1 / (1 + gamma(b) / gamma(a)); }
  int binomial(int n, double p) { return std::binomial_distribution(n, p)(random); }
  Matrix bartlett() {
    const auto chi = [&](double df) { return std::sqrt(2 * gamma(df / 2)); };
    return {{{chi(6), 0, 0}, {normal(), chi(5), 0}, {normal(), normal(), chi(4)}}};
  }

  // `atStep(s)` gives what each particle then does.
  template <class AtStep>
  void time(AtStep atStep) {
    std::vector<double> totals(particles);
    const Stopwatch stopwatch;
    for (int t = 0; t < steps; ++t) {
      auto each = atStep(1 + 1e-9 * t);
      for (int i = 0; i < particles; ++i) totals[i] += bounded(each(i));
    }
    const double seconds = stopwatch.seconds();
    std::printf("%.9f %.9g\n", seconds,
                std::accumulate(totals.begin(), totals.end(), 0.0) / particles / steps);
  }

  // `make(s)` gives a sampler, which the particles share if their parameters are the same.
  template <class Make, class Density>
  void add(std::string_view text, Make make, Density density) {
    if (wanted.empty()) std::printf("%.*s\n", int(text.size()), text.data());
    if (wanted != text) return;
    std::vector<double> own(particles);
    for (double& factor : own) factor = 0.9 + 0.2 * uniform(random);
    using Drawn = decltype(make(1)(random));
    std::vector<std::conditional_t<std::is_arithmetic_v<Drawn>, double, Drawn>> points(particles);
    for (auto& point : points) point = make(1)(random);
    time([&](double s) { return [this, d = make(s)](int) mutable { return first(d(random)); }; });
    time([&](double s) { return [&, s](int i) { return first(make(s * own[i])(random)); }; });
    time([&](double s) { return [&, s](int i) { return density(points[i], s); }; });
    time([&](double s) { return [&, s](int i) { return density(points[i], s * own[i]); }; });
  }

  // For a sampler that has nothing to set up.
  template <class Draw, class Density>
  void addPlain(std::string_view text, Draw draw, Density density) {
    add(text, [=](double s) { return [=](Random&) { return draw(s); }; }, density);
  }
};

void addReals(Bench& b) {
  const auto u = [&] { return uniform(b.random); };
  b.addPlain(
      "Normal(s, 2 * s)", [&](double s) { return s + 2 * s * b.normal(); },
      [](double x, double s) { return logNormal(x, s, 2 * s); });
  b.addPlain(
      "LogNormal(s, 0.5 * s)", [&](double s) { return exp(s + 0.5 * s * b.normal()); },
      [](double x, double s) { return logNormal(log(x), s, 0.5 * s) - log(x); });
  b.addPlain(
      "HalfNormal(s)", [&](double s) { return s * std::abs(b.normal()); },
      [](double x, double s) { return logNormal(x, 0, s) + M_LN2; });
  b.add(
      "Uniform(0, 2 * s)", [](double s) { return std::uniform_real_distribution(0.0, 2 * s); },
      [](double x, double s) { return x >= 0 && x <= 2 * s ? -log(2 * s) : -HUGE_VAL; });
  b.add(
      "Exponential(s)", [](double s) { return std::exponential_distribution(s); },
      [](double x, double s) { return log(s) - s * x; });
  b.add(
      "Gamma(2.5 * s, 2)", [](double s) { return std::gamma_distribution(2.5 * s, 0.5); },
      [](double x, double s) { return logGamma(x, 2.5 * s, 2); });
  b.add(
      "Gamma(0.4 * s, 2)", [](double s) { return std::gamma_distribution(0.4 * s, 0.5); },
      [](double x, double s) { return logGamma(x, 0.4 * s, 2); });
  b.add(
      "InvGamma(4 * s, 2)",
      [](double s) { return [d = std::gamma_distribution(4 * s)](Random& r) mutable { return 2 / d(r); }; },
      [](double x, double s) { return 4 * s * M_LN2 - lgamma(4 * s) - (4 * s + 1) * log(x) - 2 / x; });
  b.add(
      "ChiSquare(5 * s)", [](double s) { return std::chi_squared_distribution(5 * s); },
      [](double x, double s) { return logGamma(x, 2.5 * s, 0.5); });
  b.addPlain(
      "Beta(2 * s, 3)", [&](double s) { return b.beta(2 * s, 3); },
      [](double x, double s) { return (2 * s - 1) * log(x) + 2 * log1p(-x) - logBeta(2 * s, 3); });
  b.add(
      "StudentT(5 * s, 0, 1)", [](double s) { return std::student_t_distribution(5 * s); },
      [](double x, double s) {
        const double df = 5 * s;
        return lgamma((df + 1) / 2) - lgamma(df / 2) - 0.5 * log(df * M_PI) -
               (df + 1) / 2 * log1p(x * x / df);
      });
  b.add(
      "Cauchy(s, s)", [](double s) { return std::cauchy_distribution(s, s); },
      [](double x, double s) { return logCauchy(x, s, s); });
  b.addPlain(
      "HalfCauchy(s)", [=](double s) { return s * std::tan(M_PI_2 * u()); },
      [](double x, double s) { return logCauchy(x, 0, s) + M_LN2; });
  b.addPlain(
      "Laplace(s, s)", [&](double s) { return laplace(b.random, s, s); },
      [](double x, double s) { return logLaplace(x, s, s); });
  b.addPlain(
      "Logistic(s, s)", [=](double s) { return s + s * log(1 / u() - 1); },
      [](double x, double s) { return -(x - s) / s - 2 * log1p(exp(-(x - s) / s)) - log(s); });
  b.add(
      "Weibull(1.5 * s, 2)", [](double s) { return std::weibull_distribution(1.5 * s, 2.0); },
      [](double x, double s) { return log(1.5 * s / x) + 1.5 * s * log(x / 2) - std::pow(x / 2, 1.5 * s); });
  b.addPlain(
      "Pareto(1, 3 * s)", [=](double s) { return std::pow(u(), -1 / (3 * s)); },
      [](double x, double s) { return log(3 * s) - (3 * s + 1) * log(x); });
  b.add(
      "Gumbel(s, s)", [](double s) { return std::extreme_value_distribution(s, s); },
      [](double x, double s) { return (s - x) / s - exp((s - x) / s) - log(s); });
  b.addPlain(
      "VonMises(0, 2 * s)",  // Best and Fisher (1979)
      [=](double s) {
        const double kappa = 2 * s;
        const double tau = 1 + std::sqrt(1 + 4 * kappa * kappa);
        const double rho = (tau - std::sqrt(2 * tau)) / (2 * kappa);
        const double r = (1 + rho * rho) / (2 * rho);
        for (;;) {
          const double z = std::cos(M_PI * u());
          const double f = (1 + r * z) / (r + z);
          const double c = kappa * (r - f);
          if (const double v = u(); v < c * (2 - c) || v <= c * exp(1 - c))
            return std::copysign(std::acos(f), u() - 0.5);
        }
      },
      [](double x, double s) { return 2 * s * std::cos(x) - log(2 * M_PI * std::cyl_bessel_i(0, 2 * s)); });
  b.addPlain(
      "Truncated(Normal(s, 1), 0, inf)",
      [&](double s) {
        for (;;)
          if (const double x = s + b.normal(); x >= 0) return x;
      },
      [](double x, double s) { return logNormal(x, s, 1) - log(0.5 * std::erfc(-s * M_SQRT1_2)); });
  b.addPlain(
      "Mixture([s, 2], [Normal(0, s), Normal(3, 1)])",
      [&, u](double s) { return u() * (s + 2) < s ? s * b.normal() : 3 + b.normal(); },
      [](double x, double s) {
        return log((s * exp(logNormal(x, 0, s)) + 2 * exp(logNormal(x, 3, 1))) / (s + 2));
      });
}

template <size_t Size>
void addCategorical(Bench& b, std::string_view text) {
  const auto weights = [](double s) {
    std::array<double, Size> made;
    for (size_t k = 0; k < Size; ++k) made[k] = s + double(k);
    return made;
  };
  // The standard one allocates, so a scan stands in where each particle has weights of its own.
  b.add(
      text,
      [=](double s) {
        return [all = weights(s), shared = std::discrete_distribution(), uses = 0](Random& random) mutable {
          if (++uses == 2) shared = {all.begin(), all.end()};
          return uses == 1 ? categorical(random, all) : shared(random);
        };
      },
      [=](double k, double s) {
        const auto all = weights(s);
        return log(all[size_t(k)] / std::accumulate(all.begin(), all.end(), 0.0));
      });
}

void addCounts(Bench& b) {
  b.add(
      "Bernoulli(0.3 * s)", [](double s) { return std::bernoulli_distribution(0.3 * s); },
      [](double x, double s) { return log(x != 0 ? 0.3 * s : 1 - 0.3 * s); });
  b.add(
      "BernoulliLogit(s)", [](double s) { return std::bernoulli_distribution(1 / (1 + exp(-s))); },
      [](double x, double s) { return logBernoulliLogit(x != 0, s); });
  b.add(
      "Binomial(20, 0.3 * s)", [](double s) { return std::binomial_distribution(20, 0.3 * s); },
      [](double k, double s) { return logBinomial(k, 20, 0.3 * s); });
  b.add(
      "Binomial(1000, 0.3 * s)", [](double s) { return std::binomial_distribution(1000, 0.3 * s); },
      [](double k, double s) { return logBinomial(k, 1000, 0.3 * s); });
  b.add(
      "Poisson(3 * s)", [](double s) { return std::poisson_distribution(3 * s); },
      [](double k, double s) { return logPoisson(k, 3 * s); });
  b.add(
      "Poisson(200 * s)", [](double s) { return std::poisson_distribution(200 * s); },
      [](double k, double s) { return logPoisson(k, 200 * s); });
  b.add(
      "NegBinomial(6 * s, 4)",
      [](double s) { return std::negative_binomial_distribution(4, 4 / (4 + 6 * s)); },
      [](double k, double s) { return logNegBinomial(k, 6 * s, 4); });
  b.add(
      "Geometric(0.3 * s)", [](double s) { return std::geometric_distribution(0.3 * s); },
      [](double k, double s) { return log(0.3 * s) + k * log1p(-0.3 * s); });
  b.addPlain(
      "BetaBinomial(20, 2 * s, 3)", [&](double s) { return b.binomial(20, b.beta(2 * s, 3)); },
      [](double k, double s) { return logChoose(20, k) + logBeta(k + 2 * s, 23 - k) - logBeta(2 * s, 3); });
  b.addPlain(
      "Hypergeometric(20, round(100 * s), 150)",  // one item at a time
      [&](double s) {
        const double good = std::round(100 * s);
        int k = 0;
        for (int i = 0; i < 20; ++i) k += uniform(b.random) * (good + 150 - i) < good - k ? 1 : 0;
        return k;
      },
      [](double k, double s) {
        const double good = std::round(100 * s);
        return logChoose(good, k) + logChoose(150, 20 - k) - logChoose(good + 150, 20);
      });
  b.add(
      "DiscreteUniform(0, round(9 * s))",
      [](double s) { return std::uniform_int_distribution(0, int(std::round(9 * s))); },
      [](double k, double s) {
        return k >= 0 && k <= std::round(9 * s) ? -log(std::round(9 * s) + 1) : -HUGE_VAL;
      });
  addCategorical<4>(b, "Categorical([s + k for k in 0..4])");
  addCategorical<100>(b, "Categorical([s + k for k in 0..100])");
}

void addArrays(Bench& b) {
  b.addPlain(
      "Dirichlet([2 * s, 3, 4])",
      [&](double s) {
        const Vector x{b.gamma(2 * s), b.gamma(3), b.gamma(4)};
        const double total = x[0] + x[1] + x[2];
        return Vector{x[0] / total, x[1] / total, x[2] / total};
      },
      [](const Vector& x, double s) {
        return lgamma(2 * s + 7) - lgamma(2 * s) - log(12) + (2 * s - 1) * log(x[0]) + 2 * log(x[1]) +
               3 * log(x[2]);
      });
  b.addPlain(
      "Multinomial(20, [s, 2, 3])",
      [&](double s) {
        const int one = b.binomial(20, s / (s + 5));
        const int two = b.binomial(20 - one, 0.4);
        return Vector{double(one), double(two), double(20 - one - two)};
      },
      [](const Vector& x, double s) {
        return lgamma(21) - lgamma(x[0] + 1) - lgamma(x[1] + 1) - lgamma(x[2] + 1) + x[0] * log(s) +
               x[1] * M_LN2 + x[2] * log(3) - 20 * log(s + 5);
      });
  b.add(
      "MvNormal([s, 0, 0], covariance(s))",
      [&](double s) {
        return [&, s, root = cholesky(covariance(s))](Random&) {
          const Vector z{b.normal(), b.normal(), b.normal()};
          return Vector{s + dot(root[0], z), dot(root[1], z), dot(root[2], z)};
        };
      },
      [](const Vector& x, double s) {
        const Matrix root = cholesky(covariance(s));
        const Vector z = solve(root, {x[0] - s, x[1], x[2]});
        return -0.5 * dot(z, z) - logDiagonal(root) - 3 * kLogSqrtTwoPi;
      });
  b.add(
      "Wishart(6, covariance(s))",
      [&](double s) {
        return [&, root = cholesky(covariance(s))](Random&) {
          const Matrix a = b.bartlett();
          Matrix product;
          for (int i = 0; i < 9; ++i)
            product[i / 3][i % 3] = dot(root[i / 3], {a[0][i % 3], a[1][i % 3], a[2][i % 3]});
          return gram(product);
        };
      },
      [](const Matrix& x, double s) {
        const Matrix root = cholesky(x);
        return logBartlett(root, cholesky(covariance(s))) - 4 * logDiagonal(root);
      });
  b.add(
      "InvWishart(6, covariance(s))",
      [&](double s) {
        return [&, root = cholesky(covariance(s))](Random&) {
          const Matrix a = b.bartlett();
          return gram({solve(a, root[0]), solve(a, root[1]), solve(a, root[2])});
        };
      },
      [](const Matrix& x, double s) {
        const Matrix root = cholesky(x);
        return logBartlett(cholesky(covariance(s)), root) - 4 * logDiagonal(root);
      });
}

}  // namespace
}  // namespace plain

int main(int count, char** arguments) {
  plain::Bench bench;
  if (count == 4) bench = {arguments[1], std::atoi(arguments[2]), std::atoi(arguments[3])};
  plain::addReals(bench);
  plain::addCounts(bench);
  plain::addArrays(bench);
}
