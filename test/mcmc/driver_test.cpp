// What all chains share: starts, options, annealing, reports, progress and interruption.
#include <algorithm>

#include "test/mcmc/fixture.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

TEST_F(Chains, NameTheObservationIfNoStartSurvives) {
  write("m.ppl", "model {\n  let x ~ Uniform(0, 1);\n  observe sample(Uniform(0, x)) > 2;\n  return x;\n}");
  for (const char* method : {"pimh", "pmmh"}) {
    expectFailure(format("shoal run m.ppl --method {} --particles 10000 --threads 1", method), 1,
                  "m.ppl:3:3: error: every particle has weight zero");
  }
}

TEST_F(Chains, RetryARareStart) {
  const std::string model = "model { let x ~ Uniform(0, 1); observe x > 0.999; return { x }; }";
  for (const char* method : {"pmmh", "lmh"})
    expectMeans(run(model, format("--method {} --samples 4000", method)), {{"x", 0.9995}});
}

TEST_F(Chains, SearchForAStartThatPassesEveryConstraint) {
  const std::string summary = run(R"(
    model {
      let bits = [sample(Bernoulli(0.5)) for _ in 0..60];
      for i in 0..50 { observe bits[i]; }
      return { ones: count(bits), first: bits[0] };
    })",
                                  "--method lmh --samples 10000");
  expectMeans(summary, {{"ones", 55}});
  EXPECT_PRED_FORMAT2(IsSubstring, "`first` never changed", summary);
}

// With so little to go by, a walk would soon try a value at which the sd underflows.
TEST_F(Chains, TryNoValueThatThePriorAllButExcludes) {
  const std::string model =
      "model { for t in 0..100 { observe 0.1 ~ Normal(0, exp(sample(Normal(0, 3)))); } }";
  EXPECT_GT(numberIn(run(model, "--method lmh --samples 10000"), "acceptance_rate"), 0.2);
}

// Each start climbs the nearer slope, and only a warm chain can leave the poorer peak, whose draws must all
// change together.
TEST_F(Chains, AnnealOutOfALocalMode) {
  const std::string model = R"(
    model {
      let ones = count([sample(Bernoulli(0.5)) for _ in 0..30]);
      factor ones < 15 ? 9.0 * (15 - ones) : 3.0 * (ones - 15);
      return { best: ones < 15 };
    })";
  const std::string effort = "--method lmh --chains 40 --warmup 4000 --samples 10";
  EXPECT_LT(numberIn(run(model, effort), "mean", "best"), 0.9);
  EXPECT_GT(numberIn(run(model, effort + " --anneal"), "mean", "best"), 0.9);
}

TEST_F(Chains, ReportRatesAssertionsAndFiles) {
  const std::string summary = run("model { let x ~ Normal(0, 1); passert x < 3, 0.9, 0.95; return x; }",
                                  "--method pimh --chains 2 --samples 400 --warmup 0 --output d.csv");
  EXPECT_EQ(numberIn(summary, "acceptance_rate"), 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "\"holds\"", summary);
  EXPECT_EQ(output("grep -vc '^#' d_1.csv d_2.csv"), "d_1.csv:401\nd_2.csv:401\n");
}

// After t + 1 observations the odds of a fair coin are (5 / 9)^(t + 1).
TEST_F(Chains, TrackAndTraceTheFilterUnderEveryMethod) {
  const std::string model = R"(model {
    let fair ~ Bernoulli(0.5);
    for t in 0..3 { observe true ~ Bernoulli(fair ? 0.5 : 0.9); resample; track so_far = fair; }
    return { fair };
  })";
  for (const char* method : {"lmh --samples 4000", "pg --particles 5", "enumerate"}) {
    const std::string summary = run(model, format("--method {} --trace t.csv", method));
    expectMeans(summary, {{"so_far@0", 5.0 / 14}, {"so_far@2", 125.0 / 854}}, 2000);
    EXPECT_PRED_FORMAT2(IsSubstring, "\"warnings\": []", summary);
    EXPECT_PRED_FORMAT2(IsSubstring, "so_far.mean", read("t.csv"));
    EXPECT_GE(std::ranges::count(read("t.csv"), '\n'), 4);
  }
}

// With one particle a sweep is one draw from the prior, so the chain has two states and a known law.
TEST_F(Chains, AnnealTheWeightOfASweep) {
  const std::string model = "model { let good ~ Bernoulli(0.5); factor good ? 0 : -20; return { good }; }";
  for (const bool anneals : {false, true}) {
    double good = 0.5;
    for (int index = 0; index < 5; ++index) {
      const double power = anneals && index < 3 ? std::pow(0.001, 1 - index / 3.0) : 1;
      good += (1 - good) / 2 - good / 2 * std::exp(-20 * power);
    }
    const std::string summary =
        run(model, format("--method pimh --particles 1 --chains 1000 --repeat 4 --warmup 4 --samples 1 {}",
                          anneals ? "--anneal" : ""));
    EXPECT_NEAR(numberIn(summary, "mean", "good"), good, 4.5 * std::sqrt(good * (1 - good) / 4000));
    EXPECT_NEAR(numberIn(summary, "log_evidence"), std::log(0.5), 4.5 / std::sqrt(20000));
  }
}

TEST_F(Chains, SayThatOneParticleCannotMove) {
  const std::string summary = run("model { var x ~ Normal(0, 1); observe 1.0 ~ Cauchy(x, 1); return { x }; }",
                                  "--method pg --particles 1");
  EXPECT_PRED_FORMAT2(IsSubstring, "\"r_hat\": \"Inf\"", summary);
  EXPECT_PRED_FORMAT2(IsSubstring, "one particle", summary);
}

TEST_F(Chains, RefuseOptionsOfOtherMethods) {
  expectFailure("shoal run mean.ppl --data y.json --method pmmh --anneal", 2, "lmh or pimh");
  expectFailure("shoal run mean.ppl --data y.json --method smc --samples 5", 2, "runs chains");
  expectFailure("shoal run mean.ppl --data y.json --method lmh --samples 1e9", 1, "draws");
  expectFailure("shoal run mean.ppl --data y.json --method enumerate", 1,
                "mean.ppl:4:12: error: Normal has infinitely many values");
}

// The model prints as the run starts, and the signal follows that. A job in the background would ignore it.
TEST_F(Chains, StopCleanlyAtCtrlC) {
  write("m.ppl", R"(data steps: int;
    model {
      print("started");
      var x = 0.0;
      for t in 0..steps { x ~ Normal(x, 1); observe 0.0 ~ Cauchy(x, 1); }
      return x;
    })");
  const auto interrupted = [&](const std::string& arguments) {
    return sh(format(
        ": > log; env --default-signal=INT shoal run m.ppl --threads 1 --json {} 2> log &\n"
        "until [ -s log ]; do sleep 0.02; done; sleep 0.3; kill -INT $!; wait $!; s=$?; cat log >&2; exit $s",
        arguments));
  };
  for (const char* arguments : {"--method pimh --warmup 0 --samples 1e7", "--repeat 1e6 --particles 100"}) {
    const Finished finished = interrupted(format("--set steps=100 {}", arguments));
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_PRED_FORMAT2(IsSubstring, "\"partial\": true", finished.out);
  }
  const Finished single = interrupted("--set steps=1000000000");
  EXPECT_EQ(single.status, 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "interrupted before there were any draws", single.err);
}

// The time budget asks for a stop as Ctrl-C does.
TEST_F(Chains, StopInsideCodeThatHasNoCheckpoint) {
  const std::string endless =
      "fn slow(n: int) -> int { return n < 2 ? n : slow(n - 1) + slow(n - 2); }\n"
      "fn spin(n: int) -> int { var k = n; while k >= 0 { k = (k + 1) % 7; } return k; }\n";
  const std::pair<const char*, const char*> cases[] = {
      {"let n = spin(0); model { return n; }", "smc"},
      {"model { return spin(sample(Poisson(1))); }", "smc"},
      {"model { return slow(80 + sample(Poisson(1))); }", "lmh"},
      {"model { var x = 0.0; for t in 0..1_000_000_000_000 { x += sample(Cauchy(0, 1)); } return x; }",
       "smc"},
      {"model { return mean(infer(particles: 8) { return spin(sample(Poisson(1))); }); }", "pg"},
      {"model { return spin(sample(DiscreteUniform(0, 1))); }", "enumerate"}};
  for (const auto& [model, method] : cases) {
    write("m.ppl", endless + model);
    const Finished finished =
        sh(format("timeout 60 shoal run m.ppl --threads 2 --method {} --max-time 0.3", method));
    EXPECT_EQ(finished.status, 4) << model << finished.err;
  }
}

// `script` gives the run a terminal, and types Ctrl-C there once the bar has appeared.
TEST_F(Chains, ShowProgressOnATerminal) {
  sh(": > screen; (for i in $(seq 600); do grep -q % screen && break; sleep 0.05; done; printf '\\003') |"
     " env --default-signal=INT script -qfc 'exec shoal run mean.ppl --data y.json --threads 1 --method lmh "
     "--warmup 1e9' screen");
  EXPECT_PRED_FORMAT2(IsSubstring, "%, ", read("screen"));
  EXPECT_PRED_FORMAT2(IsSubstring, "interrupted", read("screen"));
}

}  // namespace
}  // namespace shoal::test
