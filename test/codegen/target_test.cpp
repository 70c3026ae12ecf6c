#include "rt/built/image.h"
#include "test/codegen/kit.h"

namespace shoal::codegen::test {
namespace {

std::string textFor(const Target& target, Text text = Text::Assembly) {
  return emitText(*parse(launching({"real"}) + R"(
    func @k() -> (varying real) kernel vector {
      %x: varying real = random_normal
      %y: varying real = call @f %x
      return %y
    }
    func @f(%x: varying real) -> (varying real) vector {
      %y: varying real = tanh %x
      return %y
    })"),
                  target, text);
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

TEST(Target, EachInstructionSetHasItsOwnMath) {
  EXPECT_PRED2(has, textFor({"x86-64"}), "_ZGVbN2v_tanh");
  EXPECT_PRED2(has, textFor({"x86-64-v3"}), "_ZGVdN4v_tanh");
  EXPECT_PRED2(has, textFor({"x86-64-v4"}), "_ZGVeN8v_tanh");
  EXPECT_FALSE(has(textFor({"x86-64"}), "ymm"));
  EXPECT_FALSE(has(textFor({"x86-64-v3", false}), "_ZGV"));
}

TEST(Target, AFunctionIsEmittedOnlyAtTheWidthOfItsCallers) {
  const std::string text = textFor({}, Text::Llvm);
  EXPECT_PRED2(has, text, "@gang.f(");
  EXPECT_FALSE(has(text, "@fn.f("));
}

TEST(Target, OnlyAKernelThatNoLoopLaunchesIsHastened) {
  EXPECT_PRED2(has, textFor({}, Text::Llvm), "optnone");
  const auto looping = parse(R"(
    model @main
    func @main() -> () host {
      loop ^l () {
        launch @k
        next
      }
      unreachable
    }
    func @k() -> () kernel vector {
      %x: varying real = random_normal
      weigh %x
      return
    })");
  EXPECT_FALSE(has(emitText(*looping, {}, Text::Llvm), "optnone"));
}

TEST(Target, RefusesUnknownCpus) {
  EXPECT_FALSE(isKnownCpu("i386"));
  EXPECT_THROW(textFor({"abacus"}), Error);
  // No CPU has both of these.
  EXPECT_NE(rt::missingFeature({"xop", "avx512f"}), "");
}

TEST(Image, SurvivesSerialisation) {
  rt::Image image{{}, {}, {{Variant::Form::Enumerated, false}}, "znver3", {"avx2"}};
  image.schema.files = {{"m.ppl", std::string("a\0b", 3)}};
  image.schema.types = {{.kind = Schema::Kind::Sum, .cases = {{"Leaf", {{"age", 7, 2}}}}}};
  const rt::Image copy = rt::deserialize(rt::serialize(image).data());
  EXPECT_EQ(copy.variants, image.variants);
  EXPECT_EQ(copy.features, image.features);
  EXPECT_EQ(copy.schema.files[0].text, image.schema.files[0].text);
  EXPECT_EQ(copy.schema.types[0].cases[0].fields[0].firstLeaf, 2U);
}

}  // namespace
}  // namespace shoal::codegen::test
