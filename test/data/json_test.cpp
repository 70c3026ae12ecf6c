#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <cmath>

#include "support/format.h"
#include "test/data/read.h"

namespace shoal::test {
namespace {

const std::string kTree =
    "type Tree = Leaf(age: real) | Node(age: real, left: Tree, right: Tree); data t: Tree;";

std::string json(const std::string& declarations, const std::string& text) {
  return read(declarations, {{"d.json", text}});
}

TEST(Json, ReadsScalarsAndContainers) {
  EXPECT_EQ(json("data n: int; data x: real; data b: bool; data s: string;",
                 R"({"s": "\u03bb\n", "b": true, "x": 2, "n": -9223372036854775808})"),
            R"(n=-9223372036854775808 x=2 b=true s="λ\n")");
  EXPECT_EQ(json("data x: real; data n: int;", R"({"x": -0, "n": -0})"), "x=-0 n=0");
  EXPECT_EQ(json("data m: [[int]];", R"({"m": [[1, 2], [], [3]]})"), "m=[[1,2],[],[3]]");
  EXPECT_EQ(
      json(
          "data r: [{ z: real, s: string, p: (int, [bool])?, a: int }];",
          R"({"r": [{"a": 1, "s": "x", "z": 0.5, "p": [7, [true]]}, {"z": 1, "s": "", "a": 2, "more": 0}]})"),
      R"(r=[{"z":0.5,"s":"x","p":[7,[true]],"a":1},{"z":1,"s":"","p":null,"a":2}])");
}

TEST(Json, ReadsWhatStanPythonAndRWrite) {
  EXPECT_EQ(json("data n: int; data b: [bool]; data t: (int, real);",
                 "\uFEFF{\"N\": 5, \"n\": 3.0, \"b\": [0, 1, 1.0], \"t\": {\"2\": 0.5, \"1\": 4}}"),
            "n=3 b=[false,true,true] t=[4,0.5]");
  EXPECT_EQ(json("data y: [real];", R"({"y": ["NaN", "Inf", "-Inf", "+inf", NaN, -Infinity, 1e-400]})"),
            R"(y=["NaN","Inf","-Inf","Inf","NaN","-Inf",0])");
  EXPECT_EQ(json("data y: [real?]; data k: int?;", R"({"y": [1, null, "NA"]})"), "y=[1,null,null] k=null");
}

TEST(Json, FindsTheTypeKeyAnywhere) {
  EXPECT_EQ(json(kTree, R"({"t": {"left": {"age": 1, "type": "Leaf"}, "age": 2, "type": "Node",
                                  "right": {"type": "Leaf", "age": 0}}})"),
            R"(t={"type":"Node","age":2,"left":{"type":"Leaf","age":1},"right":{"type":"Leaf","age":0}})");
  EXPECT_EQ(json("type C = Red | Blue; data c: [C]; data same: bool;",
                 R"({"c": ["Blue", {"type": "Red"}], "same": true})"),
            R"(c=[{"type":"Blue"},{"type":"Red"}] same=true)");
}

TEST(Json, PlacesAndExplainsAMismatch) {
  EXPECT_EQ(json("data m: [[int]];", "{\"m\": [[1],\n  [2, 2.5]]}"),
            "d.json:2:7: `m[1][1]` must be int for the model, but the data has the number 2.5 (declare it as "
            "`real` to allow fractions)");
  EXPECT_EQ(json("data y: [real];", R"({"λ": 0, "y": [null]})"),
            "d.json:1:16: `y[0]` must be real for the model, but the data has no value (if values may be "
            "missing, declare them as `real?`)");
  EXPECT_EQ(json(kTree, R"({"t": {"type": "Node", "age": 1, "right": {"type": "Leaf", "age": 0},
"left": {"type": "Leaf"}}})"),
            "d.json:2:9: `t.left` lacks the field `age: real`");
  const std::vector<std::vector<std::string>> cases = {
      {kTree, R"({"t": {"type": "Tip"}})", R"(one of "Leaf", "Node")"},
      {kTree, R"({"t": {"age": 0}})", R"(no "type" key)"},
      {kTree, R"({"t": "Leaf"})", "write an object"},
      {"data b: bool;", R"({"b": 2})", "the number 2"},
      {"data n: int;", R"({"n": 9223372036854775808})", "64 bits"},
      {"data n: int;", R"({"n": NaN})", "must be int"},
      {"data x: real;", R"({"x": "1.5"})", "without quotes"},
      {"data x: real;", R"({"x": 9e308})", "too large"},
      {"data x: real;", R"({"x": 1, "x": 2})", "d.json:1:10: the key \"x\" appears twice"},
      {"data x: real;", R"({"x": 1} 2)", "d.json:1:10: this is not valid JSON"},
      {"data x: real;", R"({"x": 1)", "ends too soon"},
      {"data x: real;", R"({"x": [1]})", "auto_unbox"},
      {"data y: [real];", R"({"y": {"0": 1}})", "pandas"},
      {"data x: real;", R"({"x": 1,})", "no comma after a last item"},
      {"data x: real;", "[1]", "--data NAME="},
      {"data x: real;", " \n", "is empty"},
      {"data x: real;", std::string("{\0\"\0", 4), "not UTF-8"},
      {"data s: string;", "{\"s\": \"caf\xE9\"}", "not UTF-8"},
      {"data t: (int, int);", R"({"t": [1, 2, 3]})", "an array of 2"},
      {"data r: { size: int? };", R"({"r": {"Size": 1}})", "`r.Size` is spelled `size`"},
  };
  for (const auto& each : cases) EXPECT_PRED_FORMAT2(testing::IsSubstring, each[2], json(each[0], each[1]));
}

TEST(Json, DeepNestingDoesNotOverflowTheStack) {
  constexpr int kDepth = 300'000;
  std::string text = R"({"l": )";
  for (int i = 0; i < kDepth; ++i) text += R"({"tail": )";
  text += R"({"type": "Nil"})";
  for (int i = 0; i < kDepth; ++i) text += R"(, "type": "Cons"})";
  // The list is built before `last` is found to be missing.
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "no data was given for `last: int`",
                      json("type L = Nil | Cons(tail: L); data l: L; data last: int;", text + "}"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "ends too soon",
                      json("data l: [int];", std::string(kDepth, '[')));
}

TEST(Sources, SetOverridesFilesAndLaterFilesEarlierOnes) {
  EXPECT_EQ(read("data a: int; data b: int; data c: int = 9;", {{"1.json", R"({"a": "bad", "b": 1})"}},
                 {.assignments = {"a=1", "a=2"}}),
            "a=2 b=1");
  EXPECT_EQ(read("data a: int;", {{"1.json", R"({"a": 1})"}, {"2.json", R"({"a": 2})"}}),
            "a=2 warning: `a` is in both 1.json and 2.json; the later file is used");
  EXPECT_EQ(read("data a: [int];", {{"a=1.json", "[1, 2]"}}), "a=[1,2]");
  EXPECT_EQ(read("data a: [int];", {{"b=1.json", "[1, 2]"}}),
            "--data: the model has no input `b` (its inputs are `a`)");
}

TEST(Sources, NamesWhatIsMissingOrUnknown) {
  EXPECT_EQ(read("data a: int;\ndata y: [real];", {{"d.json", R"({"a": 1, "x": []})"}}),
            "m.ppl:2:6: no data was given for `y: [real]` (the model does not read \"x\" in d.json)");
  EXPECT_EQ(read("data a: int = 1;", {}, {.assignments = {"b=1"}}),
            "--set: the model has no input `b` (its inputs are `a`)");
  EXPECT_EQ(read("data a: int; data rho: real = 1;", {{"d.json", R"({"a": 1, "Rho": 2})"}}),
            "a=1 warning: \"Rho\" in d.json is not read, since this input is spelled `rho`");
}

RC_GTEST_PROP(Json, ReadsEveryRealExactly, (const std::vector<uint64_t>& patterns)) {
  std::string shortest;
  std::string longest;
  for (const uint64_t pattern : patterns) {
    const auto value = std::bit_cast<double>(rt::mix(pattern + 1));
    if (!std::isfinite(value)) continue;
    shortest += format("{},", value);
    longest += format("{:.30e},", value);
  }
  const std::string outcome = json("data y: [real];", format("{{\"y\": [{}0]}}", longest));
  RC_ASSERT(outcome == json("data y: [real];", format("{{\"y\": [{}0]}}", shortest)));
  const char* at = outcome.c_str() + 2;
  for (const uint64_t pattern : patterns) {
    if (!std::isfinite(std::bit_cast<double>(rt::mix(pattern + 1)))) continue;
    RC_ASSERT(std::bit_cast<uint64_t>(std::strtod(at + 1, const_cast<char**>(&at))) == rt::mix(pattern + 1));
  }
}

}  // namespace
}  // namespace shoal::test
