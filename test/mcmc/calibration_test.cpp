// Simulation-based calibration (Talts and others 2018): over data drawn from the model, the posterior
// probability that a quantity is below its true value is uniform.
#include <algorithm>

#include "rt/chains/random.h"
#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

constexpr int kDatasets = 60;

// Kolmogorov's distance from the uniform distribution.
double distance(std::vector<double> ranks) {
  std::ranges::sort(ranks);
  double greatest = 0;
  const auto count = double(ranks.size());
  for (size_t i = 0; i < ranks.size(); ++i)
    greatest = std::max({greatest, ranks[i] - double(i) / count, double(i + 1) / count - ranks[i]});
  return greatest;
}

TEST_F(Chains, AreCalibratedAndRepeatableInABuiltExecutable) {
  const std::string model = R"(
    data y: [real];
    data truth: [real];
    model {
      let noise ~ LogNormal(-0.5, 0.7);
      var x = 0.0;
      for v in y {
        x ~ Normal(0.8 * x, 1);
        observe v ~ Normal(x, noise);
      }
      return { noise: noise < truth[0], state: x < truth[1] };
    })";
  write("m.ppl", model);
  output("shoal build m.ppl -o m");
  rt::Random random(1);
  for (int set = 0; set < kDatasets; ++set) {
    const double noise = std::exp(-0.5 + 0.7 * random.normal());
    double x = 0;
    std::string ys;
    for (int t = 0; t < 6; ++t) {
      x = 0.8 * x + random.normal();
      ys += format("{}{}", t == 0 ? "" : ",", x + noise * random.normal());
    }
    write(format("{}.json", set), format(R"({{"y": [{}], "truth": [{}, {}]}})", ys, noise, x));
  }

  for (const std::string& method : kChainMethods) {
    const std::string effort =
        format("--method {} --particles 16 --chains 2 --samples {}", method, method == "lmh" ? 3000 : 200);
    output(
        format("for i in $(seq 0 {}); do ./m {} {} --data $i.json --seed $i --threads 1 --json > $i.out || "
               "exit; done",
               kDatasets - 1, effort, options));
    for (const char* name : {"noise", "state"}) {
      std::vector<double> ranks(kDatasets);
      for (int set = 0; set < kDatasets; ++set)
        ranks[set] = numberIn(read(format("{}.out", set)), "mean", name);
      EXPECT_LT(distance(ranks), 1.95 / std::sqrt(kDatasets)) << method << " " << name;  // p = 0.001
    }
  }

  const auto variables = [](const std::string& summary) {
    const size_t start = summary.find("\"variables\"");
    return summary.substr(start, summary.find("\"warnings\"") - start);
  };
  for (const char* arguments : {"--method pmmh", "--method lmh", "--method pimh --fix noise=0.5"}) {
    const std::string call = format("{} --data 0.json --samples 100", arguments);
    EXPECT_EQ(variables(run(model, call)),
              variables(output(format("./m {} {} --json --seed 1 --threads 3", call, options))));
  }
}

}  // namespace
}  // namespace shoal::test
