// `shoal simulate`. Most models here observe under Delta, so that the right answer is one text.
#include <algorithm>
#include <cmath>

#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

class Simulate : public Shell {
 protected:
  std::string command(const std::string& model, const std::string& data, const std::string& options = {}) {
    write("m.ppl", model);
    write("d.json", data);
    return "SHOAL_VERIFY=1 shoal simulate m.ppl --data d.json --seed 1 " + options;
  }

  // Without white space.
  std::string simulated(const std::string& model, const std::string& data, const std::string& options = {}) {
    const Finished finished = sh(command(model, data, options));
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.err, "");
    std::string json = finished.out;
    std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
    return json;
  }
};

TEST_F(Simulate, DataIsDrawnWhereverItIsObserved) {
  const std::string model = R"(
    type Colour = Red | Blue;
    type Tree = Leaf(size: int) | Node(left: Tree, right: Tree);
    data one: real; data whole: [[int]]; data gaps: [real?]; data tree: Tree; data x: [int];
    data rows: [{ at: int, seen: bool, word: string, colour: Colour }];
    data late: int = 0; data unused: int = 5;
    fn look(value: int, wanted: int) { observe value ~ Delta(wanted); }
    fn visit(t: Tree, depth: int) {
      match t { Leaf(size) => { look(size, depth); } Node(l, r) => { visit(l, depth + 1); visit(r, depth + 1); } }
    }
    model {
      observe one ~ Delta(2.5);
      observe whole ~ Delta(7);
      for gap in gaps { observe gap ~ Delta(1.5); }
      visit(tree, 0);
      let twice = fn(i: int) { look(x[i], 2 * i); };
      twice(1);
      observe reverse(x[2..4]) ~ Delta([8, 9]);
      for row in rows {
        observe row.seen ~ Bernoulli(row.at);
        observe (row.word, row.colour) ~ Delta((row.seen ? "yes" : "no", Blue));
      }
      observe late ~ Delta(len(rows[0].word));
    })";
  const std::string data = R"({"one": 0, "whole": [[0], [], [0, 0]], "gaps": [0, null, 0], "x": [1, 1, 1, 1],
    "tree": {"type": "Node", "left": {"type": "Leaf", "size": 0}, "right": {"type": "Leaf", "size": 9}},
    "rows": [{"at": 1, "seen": false, "word": "", "colour": "Red"}, {"at": 0, "seen": true, "word": "", "colour": "Red"}]})";
  EXPECT_EQ(simulated(model, data),
            R"({"one":2.5,"whole":[[7],[],[7,7]],"gaps":[1.5,null,1.5],)"
            R"("tree":{"type":"Node","left":{"type":"Leaf","size":1},"right":{"type":"Leaf","size":1}},)"
            R"("x":[1,2,9,8],"rows":[{"at":1,"seen":true,"word":"yes","colour":{"type":"Blue"}},)"
            R"({"at":0,"seen":false,"word":"no","colour":{"type":"Blue"}}],"late":3})");
}

TEST_F(Simulate, LaterUsesSeeTheNewValuesEvenThroughEarlierCopies) {
  const std::string model = R"(
    type List = Nil | Cons(head: int, tail: List);
    data y: [int]; data z: [int]; data list: List; data total: int;
    let lagged = [y[t - 1] for t in 1..len(y)];
    fn walk(series: [int]) { for t in 1..len(series) { observe series[t] ~ Delta(2 * series[t - 1]); } }
    model {
      walk(y);
      for t in 0..len(z) { observe z[t] ~ Delta(lagged[t] + 1); }
      observe list ~ Delta(Cons(y[2], Cons(z[0], Nil)));
      match list { Cons(head, _) => { observe total ~ Delta(head + sum(z)); } _ => { } }
      return { y, first: z[0] > 0 };
    })";
  EXPECT_EQ(
      simulated(model, R"({"y": [3, 0, 0], "z": [0, 0], "list": "Nil", "total": 0})", "--returned truth"),
      R"({"y":[3,6,12],"z":[4,7],"list":{"type":"Cons","head":12,"tail":{"type":"Cons","head":4,)"
      R"("tail":{"type":"Nil"}}},"total":23,"truth":{"y":[3,6,12],"first":true}})");
}

TEST_F(Simulate, ConditionsProposalsAndQueriesKeepTheirMeaning) {
  const std::string model = R"(
    data y: [int]; data hint: int;
    model {
      let die ~ DiscreteUniform(1, 100);
      observe die == 37;
      observe y[0] ~ Delta(die);
      let sure ~ Poisson(0) via Poisson(50 + y[1]);
      observe y[1] ~ Delta(sure);
      let guess = infer { let k ~ DiscreteUniform(0, 9); observe hint ~ Delta(k + 1); return k; };
      observe y[2] ~ guess;
      track level = die;
    })";
  EXPECT_EQ(simulated(model, R"({"y": [1, 1, 1], "hint": 5})"), R"({"y":[37,0,4],"hint":5})");
}

TEST_F(Simulate, ItsOutputRecoversTheFixedParameter) {
  output("(echo y; printf '0\\n%.0s' {1..2500}) > zeros.csv");
  const std::string simulate = "shoal simulate mean.ppl --data zeros.csv --fix mu=3 --set noise=2";
  const std::string first = output(simulate + " --seed 1 | tee fake.json");
  EXPECT_EQ(output(simulate + " --seed 1"), first);
  const Finished unseeded = sh(simulate);
  EXPECT_NE(unseeded.out, first);
  EXPECT_EQ(output(simulate + unseeded.err.substr(unseeded.err.find(" --seed"))), unseeded.out);

  write("moments.ppl",
        "data y: [real]; data noise: real; model { return { m: mean(y), v: variance(y), noise }; }");
  const std::string summary = output("shoal run moments.ppl --data fake.json --json");
  // Five standard errors.
  EXPECT_NEAR(numberIn(summary, "mean", "m"), 3, 5 * 2 / 50.0);
  EXPECT_NEAR(numberIn(summary, "mean", "v"), 4, 5 * 4 * std::sqrt(2.0) / 50);
  EXPECT_EQ(numberIn(summary, "mean", "noise"), 2);
}

TEST_F(Simulate, AUseBeforeTheDrawGetsAWarning) {
  const Finished finished = sh(
      command("data y: [{ a: real }];\nlet centre = 2 * y[1].a;\nmodel {\nobserve y[1].a ~ Delta(centre); }",
              R"({"y": [{"a": 1}, {"a": 4}]})"));
  EXPECT_PRED_FORMAT2(IsSubstring, R"([{"a":1},{"a":8}])", finished.out);
  EXPECT_EQ(finished.err,
            "m.ppl:2: warning: this uses the given value of `y[1].a`, since line 4 draws it only later\n");
}

TEST_F(Simulate, WhatCannotBeDrawnIsAnErrorAtItsPlace) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"observe log(y[0]) ~ Normal(0, 1);", "what it observes is not data"},
      {"observe y ~ Normal(0, 1); observe y[1] ~ Normal(0, 1);", "`y[1]`: it is observed twice"},
      {"observe y ~ Dirichlet([1, 1, 1]);", "the data has 2 elements, but the draw has 3"},
      {"factor -y[0]^2;", "cannot simulate a `factor`"},
      {"observe sample(Uniform(0, 1)) > y[1];", "runs met this condition"},
      {"return y[0];", "nothing to simulate"},
  };
  for (const auto& [statement, message] : cases) {
    const std::string call =
        command(format("data y: [real]; model {{\n{}\n}}", statement), R"({"y": [1, 2]})");
    const Finished finished = sh(call);
    EXPECT_EQ(finished.status, 1) << statement;
    EXPECT_EQ(finished.out, "");
    EXPECT_TRUE(finished.err.starts_with("m.ppl:2:")) << finished.err;
    EXPECT_PRED_FORMAT2(IsSubstring, message, finished.err);
  }
}

}  // namespace
}  // namespace shoal::test
