// Runs m.ppl with no option that bears on inference.
#pragma once

#include <string>

#include "test/cli/shell.h"

namespace shoal::test {

// The prior puts next to nothing where the posterior is, and `a` is Exponential(0.15).
constexpr const char* kHeavyWeights =
    "model { let x ~ Laplace(0, 1); factor 0.85 * abs(x); return { a: abs(x) }; }";

class Auto : public Shell {
 protected:
  // The time is ample, so that a busy machine changes no result.
  Finished run(const std::string& model, const std::string& options = {}) const {
    write("m.ppl", model);
    return sh("shoal run m.ppl --seed 1 --threads 1 --max-time 600 " + options);
  }

  std::string answer(const std::string& model, const std::string& method,
                     const std::string& options = {}) const {
    const Finished finished = run(model, "--json " + options);
    EXPECT_EQ(finished.status, 0) << finished.err << finished.out;
    expectHas(finished.out, R"("method": ")" + method + '"');
    return finished.out;
  }

  static void expectHas(const std::string& text, const std::string& part) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text);
  }
  static void expectMean(const std::string& summary, const std::string& name, double exact) {
    EXPECT_NEAR(numberIn(summary, "mean", name), exact, 4 * numberIn(summary, "mcse", name)) << name;
    EXPECT_GE(numberIn(summary, "ess", name), 400) << name;
  }
};

}  // namespace shoal::test
