#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

const std::string kOptions = " --data y.json --seed 4 --json";

TEST_F(Shell, HelpHasExamples) {
  for (const std::string command : {"", "run", "build", "simulate", "emit", "check"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "\n  shoal " + command, output("shoal " + command + " --help"));
  }
  EXPECT_TRUE(output("shoal --version").starts_with("shoal 0."));
}

TEST_F(Shell, CheckLooksAtDataOnlyIfThereIsSome) {
  EXPECT_EQ(output("shoal check mean.ppl"), "mean.ppl: no errors in the model\n");
  EXPECT_EQ(output("shoal check mean.ppl --data y.json"), "mean.ppl: no errors in the model or its data\n");
  expectFailure("shoal check mean.ppl --set y=3", 1, "`y` must be [real]");
  expectFailure("shoal check mean.ppl --set noise=3", 1, "no data was given for `y");
}

TEST_F(Shell, EmitPrintsEachStage) {
  EXPECT_PRED_FORMAT2(IsSubstring, "noise", output("shoal emit mean.ppl --stage ast"));
  EXPECT_PRED_FORMAT2(IsSubstring, "observe", output("shoal emit mean.ppl --stage ir"));
  EXPECT_PRED_FORMAT2(IsSubstring, "checkpoint",
                      output("cd \"$SOURCE\"; shoal emit examples/volatility.ppl --stage checkpoint"));
  EXPECT_PRED_FORMAT2(IsSubstring, " x double>", output("shoal emit mean.ppl --stage llvm"));
  EXPECT_PRED_FORMAT2(IsSubstring, "zmm", output("shoal emit mean.ppl --stage asm --cpu x86-64-v4"));
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "ymm", output("shoal emit mean.ppl --stage asm --cpu x86-64"));
}

TEST_F(Shell, EmitShowsAVariantOnWhichTheStageActs) {
  write("walk.ppl",
        "data y: [real];\n"
        "model { var x = 0.0; for v in y { x ~ Cauchy(x, 1); observe v ~ Cauchy(x, 1); } return x; }\n");
  const auto emitted = [&](const std::string& stage) {
    return output("shoal emit walk.ppl --stage " + stage);
  };
  EXPECT_NE(emitted("probe"), emitted("rare"));
  EXPECT_EQ(emitted("conditional"), emitted("conditional --method pg"));
  EXPECT_NE(emitted("replay --method pg"), emitted("address --method pg"));
}

TEST_F(Shell, ABuiltExecutableNeedsOnlyGlibcAndAgreesWithTheJit) {
  const std::string vector = resultIn(output("shoal run mean.ppl" + kOptions));
  const std::string scalar = resultIn(output("shoal run mean.ppl --no-pass vectorize" + kOptions));
  EXPECT_EQ(output("shoal build mean.ppl -o mean && rm mean.ppl"), "");
  EXPECT_EQ(resultIn(output("env -i ./mean" + kOptions)), vector);
  EXPECT_EQ(resultIn(output("./mean --no-pass vectorize" + kOptions)), scalar);
  EXPECT_EQ(output(R"(ldd mean | sed -E '/linux-vdso|ld-linux|lib(c|m|mvec|dl|pthread)\.so/d')"), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "y: [real]", output("./mean --help"));
  expectFailure("./mean --particles 0", 2, "--particles");
  expectFailure("./mean --data y.json --set noise=-1", 1, "observe v ~ Normal(mu, noise)");
}

TEST_F(Shell, ABuiltExecutableHasEveryMethod) {
  write("dice.ppl", "model { let a ~ DiscreteUniform(1, 6); observe a > 2; return { a }; }");
  const std::string summary = output("shoal build dice.ppl -o dice && ./dice --method enumerate --json");
  EXPECT_NEAR(numberIn(summary, "mean", "a"), 4.5, 1e-9);
}

TEST_F(Shell, BuildLeavesItsInputsAlone) {
  const std::string source = read("mean.ppl");
  expectFailure("shoal build mean.ppl -o ./mean.ppl", 1, "mean.ppl");
  EXPECT_EQ(read("mean.ppl"), source);
  expectFailure("shoal build mean.ppl -o absent/mean", 1, "absent/mean");
}

TEST_F(Shell, LinkProvidesExternFunctions) {
  write("triple.c", "double triple(double x) { return 3 * x; }");
  write("extern.ppl", "extern fn triple(x: real) -> real;\nmodel { return triple(2); }");
  output("clang-19 -shared -fPIC triple.c -o libtriple.so");
  expectFailure("shoal run extern.ppl", 1, "triple");
  EXPECT_EQ(numberIn(output("shoal run extern.ppl --link libtriple.so --json"), "mean", "value"), 6);
  EXPECT_EQ(
      numberIn(output("shoal build extern.ppl --link libtriple.so -o m && ./m --json"), "mean", "value"), 6);

  output(
      "mkdir moved; mv libtriple.so moved; sed s/3/4/ triple.c | clang-19 -shared -fPIC -xc - -o other.so");
  expectFailure("./m", 1, "cannot load the library");
  EXPECT_EQ(numberIn(output("./m --link other.so --json"), "mean", "value"), 8);
  EXPECT_PRED_FORMAT2(IsSubstring, "will need --link", sh("shoal build extern.ppl -o bare").err);
  expectFailure("./bare", 1, "no library defines the extern function 'triple'");
  EXPECT_EQ(numberIn(output("./bare --link moved/libtriple.so --json"), "mean", "value"), 6);
}

TEST_F(Shell, ThePackageWorksAwayFromTheCheckout) {
  output("cpack --config \"$BUILD\"/CPackConfig.cmake -B . && dpkg-deb --extract shoal_*.deb root");
  const std::string expected = resultIn(output("shoal run mean.ppl" + kOptions));
  EXPECT_EQ(resultIn(output("root/usr/bin/shoal run mean.ppl" + kOptions)), expected);
  EXPECT_EQ(resultIn(output("root/usr/bin/shoal build mean.ppl -o mean && ./mean" + kOptions)), expected);
  // So it was the packaged runtime that it linked, and not the checkout's.
  expectFailure("rm -r root/usr/lib && root/usr/bin/shoal build mean.ppl -o mean", 1, "error: ");
}

// On a copy of the launcher whose tools only say that they were called.
TEST_F(Shell, TheLauncherPreparesOnlyWhatIsNeeded) {
  write("a b/tools/packages.txt", "build: present absent\nlint: other\n");
  write("fake/dpkg-query", "echo installed present; echo config-files absent");
  write("fake/sudo", "exec \"$@\"");
  write("fake/apt-get", "echo apt-get \"$*\"");
  write("fake/cmake", "cd 'a b/build'; mkdir -p bin; touch build.ninja; cp /bin/cat bin/shoal");
  output(
      "cd 'a b'; mkdir codegen frontend grammar ir passes rt support; touch CMakeLists.txt ir/a.cpp\n"
      "cp \"$SOURCE\"/shoal .; cp \"$SOURCE\"/tools/prepare tools; cd ..; chmod +x fake/*; ln -s 'a b/shoal' "
      "link");
  const std::string launch = "echo input | PATH=$PWD/fake:$PATH ./link -";
  const Finished first = sh(launch);
  EXPECT_EQ(first.out, "input\n");
  EXPECT_TRUE(first.err.starts_with("Installing with apt-get: absent\n")) << first.err;
  EXPECT_PRED_FORMAT2(IsSubstring, "--no-install-recommends absent\n", first.err);
  EXPECT_EQ(sh(launch).err, "");
  write("fake/cmake", "echo broken source; exit 1");
  expectFailure("touch -d tomorrow 'a b/ir/a.cpp'; " + launch, 1, "broken source");
}

TEST_F(Shell, ABuildThatIsStoppedLeavesNothing) {
  write("c++", "#!/bin/sh\nkill -TERM $PPID\nexit 1\n");
  EXPECT_EQ(sh("chmod +x c++ && mkdir out && PATH=$PWD:$PATH shoal build mean.ppl -o out/mean").status,
            128 + 15);
  EXPECT_EQ(output("ls -A out"), "");
}

}  // namespace
}  // namespace shoal::test
