// Real ranks on this machine. MPICH must be installed; the same tests run under Open MPI if that is too.
#include <algorithm>

#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

class Mpi : public Shell, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "openmpi" && sh("command -v mpirun.openmpi").status != 0) GTEST_SKIP();
    // Its draws have columns, strings, shared lists, and arrays long enough to become tries.
    write("walk.ppl", R"(
      type List = Nil | Cons(head: string, tail: List);
      data y: [real];
      model {
        let scale ~ HalfNormal(1);
        var x = [0.0];
        var words = Nil;
        var marks = fill(100 + sample(Poisson(2)), 0);
        for t in 0..len(y) {
          push(x, sample(Normal(x[t], scale)));
          words = Cons(x[t + 1] > x[t] ? "up" : "down", words);
          marks[sample(DiscreteUniform(0, 99))] += 1;
          observe y[t] ~ StudentT(4, x[t + 1], 0.2);
          track level = x[t + 1];
        }
        print("once");
        return { scale, x, words, marks };
      })");
  }

  // Both keep to shared memory and loopback.
  std::string mpirun(int ranks) const {
    if (GetParam() == "mpich") return format("UCX_TLS=self,sm timeout 100 mpirun.mpich -n {} ", ranks);
    return format(
        "timeout 100 mpirun.openmpi --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader "
        "--mca oob_tcp_if_include lo -n {} ",
        ranks);
  }

  // All that a run prints and writes, apart from its times.
  std::string everything(const std::string& command) const {
    const Finished finished = sh(
        "rm -rf out; mkdir out; " + command +
        " --json --output out/d.jsonl --output out/d.csv --trace out/t.csv --report out/r.html >out/summary"
        " || test $? = 4 && cat out/* | sed -E 's/\"seconds\": *\\{[^}]*\\}//; s/[0-9.e-]+ "
        "(m?s|seconds)\\b//g'");
    EXPECT_EQ(finished.status, 0) << command << "\n" << finished.err;
    return finished.out + finished.err;
  }
};

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST_P(Mpi, RanksGiveTheResultOfOneProcess) {
  for (const auto& [ranks, options] : std::vector<std::pair<int, std::string>>{
           {2, "--method smc --particles 20 --repeat 37"},  // in two rounds
           {3, "--method pimh --particles 10 --samples 20 --chains 4"},
           {3, "--method lmh --samples 20 --chains 2"},  // one rank has nothing to do
           {2, "--target-ess 50"},                       // `auto`, which decides from several runs
       }) {
    const std::string run = "shoal run walk.ppl --data y.json --seed 5 --threads 1 " + options;
    const std::string alone = everything(run);
    EXPECT_EQ(occurrences(alone, "once\n"), 1) << options;
    EXPECT_TRUE(everything(mpirun(ranks) + run) == alone) << options;
  }
}

TEST_P(Mpi, ABuiltExecutableAgreesOnASeedAndSharesStandardInput) {
  write("dice.ppl",
        "data n: int; model { let a ~ DiscreteUniform(1, n); observe 1 ~ Poisson(a); return { a }; }");
  output("shoal build dice.ppl -o dice");
  const std::string options =
      "./dice --data - --json --method importance --no-pass lazy --repeat 4 <<<'{\"n\": 6}'";
  const std::string spread = output(mpirun(2) + options);
  EXPECT_EQ(occurrences(spread, "\"seed\":"), 1);
  EXPECT_EQ(resultIn(output(format("{} --seed {}", options, int64_t(numberIn(spread, "seed"))))),
            resultIn(spread));
  const std::string exact = "./dice --set n=6 --json --method enumerate";
  EXPECT_EQ(resultIn(output(mpirun(2) + exact)), resultIn(output(exact)));
}

TEST_P(Mpi, AFailureOnOneRankEndsAllAndWritesNothing) {
  // The chains would run for hours, but on rank 1 `trouble` gives 0 or kills the process.
  write("trouble.c", R"(
    #include <signal.h>
    #include <stdlib.h>
    double trouble(double x) {
      const char* rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
      if (atoi(rank) == 1 && getenv("KILL")) raise(SIGKILL);
      return atoi(rank) != 1;
    })");
  write("trouble.ppl",
        "extern fn trouble(x: real) -> real;\nmodel { let x ~ Normal(0, 1);\nassert trouble(x) > 0; return "
        "x; }");
  output("clang-19 -shared -fPIC trouble.c -o trouble.so; mkdir out; echo old > out/d.jsonl");
  const std::string run =
      "shoal run trouble.ppl --link trouble.so --method pimh --warmup 1e9 --chains 2 --output out/d.jsonl";

  const Finished failed = sh(mpirun(2) + run);
  EXPECT_EQ(failed.status, 1);
  EXPECT_EQ(occurrences(failed.err, "trouble.ppl:3:1: error: assertion failed"), 1) << failed.err;

  const int killed = sh("KILL=1 " + mpirun(2) + run).status;
  EXPECT_TRUE(killed != 0 && killed != 124) << killed;

  const Finished lost = sh(mpirun(1) + run + " : -n 1 shoal run absent.ppl");
  EXPECT_EQ(lost.status, 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "absent.ppl", lost.err);
  EXPECT_PRED_FORMAT2(IsSubstring, "on MPI rank 1", lost.err);
  EXPECT_EQ(output("ls -A out; cat out/*"), "d.jsonl\nold\n");
}

TEST_P(Mpi, AllRanksRunOutOfTimeTogether) {
  const Finished finished =
      sh(mpirun(2) + "shoal run walk.ppl --data y.json --target-ess 1e8 --max-time 0.5 --json");
  EXPECT_EQ(finished.status, 4) << finished.err;
  EXPECT_EQ(occurrences(finished.out, "\"seed\":"), 1);
  EXPECT_EQ(occurrences(finished.out, "interrupted"), 0);
}

TEST_P(Mpi, AWrongCallIsReportedOnce) {
  const Finished wrong = sh(mpirun(2) + "shoal run mean.ppl --particles 0");
  EXPECT_EQ(wrong.status, 2);
  EXPECT_EQ(occurrences(wrong.err, "error: "), 1) << wrong.err;
  const std::string run = "shoal run mean.ppl --data y.json --method smc --seed ";
  expectFailure(mpirun(1) + run + "1 : -n 1 " + run + "2", 1, "different models or options");
}

INSTANTIATE_TEST_SUITE_P(, Mpi, testing::Values("mpich", "openmpi"),
                         [](const auto& test) { return test.param; });

TEST_F(Shell, ARankWithoutMpiRefusesToRunUnlessToldTo) {
  const std::string run = " shoal run mean.ppl --data y.json --method smc";
  expectFailure("PMI_SIZE=2 SHOAL_MPI=./absent.so" + run, 1, "MPI cannot be loaded");
  EXPECT_PRED_FORMAT2(IsSubstring, "mu", output("PMI_SIZE=2 SHOAL_MPI=off" + run));
}

}  // namespace
}  // namespace shoal::test
