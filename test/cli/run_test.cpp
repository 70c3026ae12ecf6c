#include <cmath>
#include <numbers>

#include "support/format.h"
#include "support/machine.h"
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

const std::string kRun = "shoal run mean.ppl --data y.json ";

TEST_F(Shell, RunGivesTheConjugatePosterior) {
  // About 40,000 draws are effective, so each tolerance is five standard errors.
  const double evidence = -1.5 * std::log(2 * std::numbers::pi) - std::log(2.0) - (3.5 - 9.0 / 4) / 2;
  for (const std::string options :
       {"", "--method importance", "--no-pass lazy --no-pass marginalize --no-pass vectorize"}) {
    const std::string summary = output(format("{}--particles 1e5 --seed 1 --json {}", kRun, options));
    EXPECT_NEAR(numberIn(summary, "mean", "mu"), 0.75, 0.0125) << options;
    EXPECT_NEAR(numberIn(summary, "sd", "mu"), 0.5, 0.01) << options;
    EXPECT_NEAR(numberIn(summary, "log_evidence"), evidence, 0.02) << options;
    EXPECT_GT(numberIn(summary, "compile"), 0);
  }
}

TEST_F(Shell, TheReportedSeedRepeatsTheRun) {
  const std::string first = output(kRun + "--json --threads 1");
  const auto seed = int64_t(numberIn(first, "seed"));
  EXPECT_EQ(resultIn(output(format("{}--json --threads 3 --seed {}", kRun, seed))), resultIn(first));
  EXPECT_NE(numberIn(output(kRun + "--json"), "seed"), seed);
}

TEST_F(Shell, EveryWayToGiveDataAgrees) {
  write("y.csv", "day;Y\r\n1;0,5\r\n2;1,5\r\n3;1\r\n");
  const std::string expected = resultIn(output(kRun + "--json --seed 1"));
  for (const std::string data :
       {"--data y.csv", "--data - <y.json", "--data <(cat y.csv)", "--set 'y=[0.5, 1.5, 1]' --set noise=1"}) {
    EXPECT_EQ(resultIn(output("shoal run --json --seed 1 mean.ppl " + data)), expected) << data;
  }
  EXPECT_NE(resultIn(output(kRun + "--json --seed 1 --set noise=2")), expected);
}

TEST_F(Shell, AWrongCallExitsWithTwo) {
  const std::vector<std::pair<std::string, std::string>> calls = {
      {"shoal", "name a command"},
      {"shoal fly mean.ppl", "fly"},
      {"shoal run", "MODEL"},
      {"shoal build mean.ppl", "--output"},
      {"shoal build mean.ppl -o m --cpu z80", "z80"},
      {"shoal emit mean.ppl --stage link", "llvm or asm"},
      {kRun + "--particles 0", "from 1 to"},
      {kRun + "--particles -5", "from 1 to"},
      {kRun + "--particles 2.5", "whole number"},
      {kRun + "--particles 1e12", "from 1 to 1073741824"},
      {kRun + "--particles", "--particles"},
      {kRun + "--threads 0", "--threads"},
      {kRun + "--seed 18446744073709551616", "--seed"},
      {kRun + "--method magic", "smc"},
      {kRun + "--no-pass simplify", "lazy, marginalize or vectorize"},
      {kRun + "--set noise", "NAME=JSON"},
      {kRun + "--output draws.txt", ".jsonl"},
      {kRun + "--data - --data -", "only once"},
      {kRun + "--partciles 5", "--partciles"},
      {kRun + "more.json", "more.json"},
      {"shoal run mean.ppl y.json", "needs --data"},
  };
  for (const auto& [call, message] : calls) expectFailure(call, 2, message);
}

TEST_F(Shell, AFaultInTheModelOrItsDataExitsWithOne) {
  write("bad.json", "{\"y\": [1,\n \"x\"]}");
  write("typo.ppl", "model {\n  return nothing;\n}\n");
  expectFailure("shoal run absent.ppl", 1, "absent.ppl");
  expectFailure("shoal run typo.ppl", 1, "typo.ppl:2:10: error: ");
  expectFailure("shoal run mean.ppl", 1, "error: no data was given for `y: [real]`\ndata y: [real];\n");
  expectFailure("shoal run mean.ppl --data absent.json", 1, "cannot read absent.json");
  expectFailure("shoal run mean.ppl --data .", 1, "Is a directory");
  expectFailure("shoal run mean.ppl --data bad.json", 1, "bad.json:2:2: error: `y[1]` must be real");
  expectFailure(kRun + "--set nosie=1", 1, "no input `nosie`");
  expectFailure(kRun + "--set noise=-1", 1, "mean.ppl:5:");
  expectFailure("truncate -s 2G huge.json; shoal run mean.ppl --data huge.json", 1, "limit of 1 GiB");
}

TEST_F(Shell, AnOutputThatFailsIsAnErrorAndNoSignal) {
  expectFailure(kRun + ">/dev/full", 1, "No space left");
  expectFailure("shoal emit mean.ppl --stage ir >/dev/full", 1, "No space left");
  expectFailure("exec 3> >(true); wait $!; " + kRun + ">&3", 1, "Broken pipe");
  expectFailure("ulimit -f 1; " + kRun + "--output draws.csv", 1, "draws.csv");
  EXPECT_FALSE(has("draws.csv"));
  write("y.csv", "y\n1\n");
  expectFailure("shoal run mean.ppl --data y.csv --output ./y.csv", 1, "y.csv");
  expectFailure("shoal run mean.ppl --data - --output y.csv < y.csv", 1, "y.csv: it is standard input");
  EXPECT_EQ(read("y.csv"), "y\n1\n");
  // `auto` might choose chains.
  expectFailure("cp y.csv d_8.csv; shoal run mean.ppl --data d_8.csv --output d.csv", 1, "the input d_8.csv");
}

TEST_F(Shell, ThereMayBeMoreChainsThanDescriptors) {
  EXPECT_PRED_FORMAT2(
      IsSubstring, "\nwrote d_1.csv, d_2.csv,",
      output("ulimit -n 32; " + kRun + "--method lmh --chains 40 --samples 5 --output d.csv"));
  EXPECT_TRUE(has("d_40.csv"));
}

TEST_F(Shell, AMapsKeysBreakNeitherThePageNorTheTrace) {
  write("map.ppl", R"(
    fn of<K>(ks: [K], v: real) -> Map<K, real> {
      var m: Map<K, real> = empty_map();
      for k in ks { m = insert(m, k, v); }
      return m;
    }
    model {
      let z ~ Normal(0, 1);
      track t = of([(1, 2)], z);
      return { near: of([2001, 2002, 2005], z), far: of([1, 2, 3000000000], z),
               odd: of(["@1", "@2", "@99999999999999999999"], z) };
    })");
  output("shoal run map.ppl --method smc --particles 50 --trace t.csv --report r.html");
  EXPECT_PRED_FORMAT2(IsSubstring, R"(resampled,"t[(1, 2)].mean","t[(1, 2)].sd",)", read("t.csv"));
  EXPECT_PRED_FORMAT2(IsSubstring, "<b>near[]</b>", read("r.html"));
  EXPECT_PRED_FORMAT2(IsSubstring, "<b>far[3000000000]</b>", read("r.html"));
}

TEST_F(Shell, RunningOutOfMemoryIsAnErrorAndNoSignal) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "sanitizers need more address space than the cap";
#endif
  const std::string capped = "ulimit -v 1000000; ulimit -t 60; ";
  write("grow.ppl",
        "model {\n  var xs = [sample(Poisson(3))];\n  while xs[0] >= 0 { push(xs, 1); }\n  return "
        "len(xs);\n}\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "mu", output(capped + kRun + "--threads 2"));
  expectFailure(capped + kRun + "--threads 2 --particles 1e8", 1, "memory");
  expectFailure(capped + "shoal run grow.ppl --threads 2", 1, "memory");
  expectFailure("ulimit -v 600000; (echo y; yes 1 || true) | shoal check mean.ppl --data /dev/stdin", 1,
                "memory");
}

TEST_F(Shell, AControlGroupsLimitIsTheLeastOnTheWayToTheRoot) {
  write("cpu.max", "max 100000\n");
  write("a/cpu.max", "250000 100000\n");
  write("a/b/cpu.max", "800000 100000\n");
  write("cpu/cpu.cfs_quota_us", "50000\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  write("a/memory.max", "max\n");
  write("a/b/memory.max", "4096\n");
  write("memory/box/memory.limit_in_bytes", "8192\n");
  const ControlGroup unified("0::/a/b\n", path());
  EXPECT_EQ(unified.cpus(), 2.5);
  EXPECT_EQ(unified.bytes(), 4096);
  const ControlGroup older("6:memory:/box/1\n5:cpuset:/\n4:cpu,cpuacct:/box/1\n0::/a\n", path());
  EXPECT_EQ(older.cpus(), 0.5);
  EXPECT_EQ(older.bytes(), 8192);
  EXPECT_EQ(ControlGroup("0::/\n", path()).cpus(), INFINITY);
  EXPECT_EQ(ControlGroup("", path()).bytes(), INFINITY);
}

}  // namespace
}  // namespace shoal::test
