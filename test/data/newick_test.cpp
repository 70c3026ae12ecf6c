#include <gtest/gtest.h>

#include "test/data/read.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

const std::string kDated = "type T = L(age: real) | N(age: real, left: T, right: T);";

std::string newick(const std::string& declarations, const std::string& text) {
  return read(declarations, {{"t.nwk", text}});
}

TEST(Newick, FillsTheLibrarysTree) {
  EXPECT_EQ(
      newick("data t: Phylogeny;", "[&R] ('it''s (a)':1.5 [&rate=2,x],\r\n  Homo_sapiens : 2e0)root;\n"),
      R"json(t={"type":"Split","name":"root","age":2,"length":0,)json"
      R"json("left":{"type":"Tip","name":"it's (a)","age":0.5,"length":1.5},)json"
      R"json("right":{"type":"Tip","name":"Homo_sapiens","age":0,"length":2}})json");
}

TEST(Newick, FillsAUsersTreeAndForgivesRounding) {
  EXPECT_EQ(newick(kDated + "data t: T;", "((a:1,b:0.999999):2,c:3)"),
            R"(t={"type":"N","age":3,"left":{"type":"N","age":1,"left":{"type":"L","age":0},)"
            R"("right":{"type":"L","age":0}},"right":{"type":"L","age":0}})");
  EXPECT_EQ(newick("type T = C(label: string?, length: real?, children: [T]); data t: T;", "(a,:1,c);"),
            R"(t={"type":"C","label":null,"length":0,"children":[{"type":"C","label":"a","length":null,)"
            R"("children":[]},{"type":"C","label":null,"length":1,"children":[]},)"
            R"({"type":"C","label":"c","length":null,"children":[]}]})");
  EXPECT_EQ(
      newick("type T = L | N(a: T, b: T); data ts: [T];", "(,);\n(x,y);\n"),
      R"(ts=[{"type":"N","a":{"type":"L"},"b":{"type":"L"}},{"type":"N","a":{"type":"L"},"b":{"type":"L"}}])");
}

TEST(Newick, ReadsALadderOfAnyHeight) {
  constexpr int kTips = 200'000;
  std::string text = std::string(kTips, '(') + "a:1";
  for (int i = 0; i < kTips; ++i) text += ",b:1):1";
  // The tree is built before `last` is found to be missing.
  EXPECT_PRED_FORMAT2(IsSubstring, "no data was given for `last: int`",
                      newick(kDated + "data t: T; data last: int;", text));
}

TEST(Newick, NamesTheCauseOfARefusal) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"(a:1,b:1,c:1);", "t.nwk:1:1: this node has 3 children"},
      {"(a:1,b);", "t.nwk:1:6: this branch has no length"},
      {"(a:1,b:x);", "t.nwk:1:8: a branch's length must be a number"},
      {"((a:1,b:1):1;", "t.nwk:1:13: expected `,` or `)`"},
      {"(a:1,b:1));", "t.nwk:1:10: expected `;`"},
      {"(a:1,'b:1);", "t.nwk:1:6: this quote is never closed"},
      {"(a:1,b:1)[;", "t.nwk:1:10: this comment is never closed"},
      {"(a:1,b:1);\n(a:1,b:1);", "t.nwk:2:1: there are 2 trees"},
      {"#NEXUS\nbegin trees;", "NEXUS"},
  };
  for (const auto& [text, cause] : cases)
    EXPECT_PRED_FORMAT2(IsSubstring, cause, newick(kDated + "data t: T;", text));
  EXPECT_PRED_FORMAT2(IsSubstring, "no tree to fill", newick("data y: [real];", "(a,b);"));
  EXPECT_PRED_FORMAT2(IsSubstring, "--data s=", newick(kDated + "data s: T; data t: T;", "(a:1,b:1);"));
  EXPECT_PRED_FORMAT2(IsSubstring, "nothing for the field `rate`",
                      newick("type T = L(rate: real) | N(a: T, b: T); data t: T;", "(a,b);"));
}

}  // namespace
}  // namespace shoal::test
