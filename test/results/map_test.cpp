// A Map in a result or a track.
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using MapResults = Shell;
using testing::IsSubstring;

TEST_F(MapResults, SummariseEachKeyOverTheDrawsThatHaveIt) {
  write("m.ppl", R"(
    type Box = Empty | Full(items: Map<(int, real), bool>);
    model {
      let k ~ DiscreteUniform(9, 12);
      var m: Map<int, { twice: real }> = empty_map();
      for key in 9..=k { m = insert(m, key, { twice: 2.0 * k }); }
      var names: Map<string, [int]> = empty_map();
      names = insert(insert(names, "b", [k]), "a", [1, 2]);
      let none_yet: Map<(int, real), bool> = empty_map();
      return { m, names, box: Full(insert(insert(none_yet, (2, 0.5), true), (-1, 0.25), false)) };
    })");
  const std::string json = output("shoal run m.ppl --method enumerate --json --output d.jsonl");
  EXPECT_NEAR(numberIn(json, "mean", "m[9].twice"), 21, 1e-12);
  EXPECT_NEAR(numberIn(json, "mean", "m[11].twice"), 23, 1e-12);
  EXPECT_NEAR(numberIn(json, "present", "m[11].twice"), 0.5, 1e-12);
  EXPECT_NEAR(numberIn(json, "mean", R"(names[\"b\"][0])"), 10.5, 1e-12);
  EXPECT_LT(json.find("m[9]"), json.find("m[10]"));
  EXPECT_PRED_FORMAT2(IsSubstring,
                      R"({"m":[[9,{"twice":20}],[10,{"twice":20}]],"names":[["a",[1,2]],["b",[10]]],)"
                      R"("box":{"type":"Full","items":[[[-1,0.25],false],[[2,0.5],true]]}})",
                      read("d.jsonl"));
  const std::string sampled = output("shoal run m.ppl --method smc --particles 4000 --seed 1 --json");
  EXPECT_NEAR(numberIn(sampled, "present", "m[12].twice"), 0.25, 4.5 * 0.0068);
}

}  // namespace
}  // namespace shoal::test
