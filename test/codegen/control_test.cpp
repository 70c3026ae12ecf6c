// Random nests of branches, loops, exits, calls, draws and deaths must do the same at every width.
#include <random>

#include "test/codegen/kit.h"

namespace shoal::codegen::test {
namespace {

// Writes functions from a varying int to a varying int, which hashes the path taken and the numbers drawn.
class RandomProgram {
 public:
  explicit RandomProgram(uint64_t seed, uint64_t kernelLength = 4) : random_(seed) {
    function("func @lone(%x: varying int, %u: int) -> (varying int)");
    callees_.emplace_back("lone");
    function("func @gang(%x: varying int, %u: int) -> (varying int) vector");
    callees_.emplace_back("gang");
    function("func @k(%x: varying int, %u: int) -> (varying int) kernel vector", kernelLength);
    text += launching({"int"}, "%u: int = const 5\n%x: varying int = widen %u", "%x, %u");
    text.insert(text.rfind("return"), "release %x\n");
  }

  std::string text;

 private:
  bool chance(unsigned in) { return random_() % in == 0; }
  std::string fresh() { return format("v{}", names_++); }
  void line(const std::string& words) { text += words + "\n"; }

  std::string value(const std::string& type, const std::string& op) {
    std::string name = "%" + fresh();
    line(format("{}: {} = {}", name, type, op));
    return name;
  }
  std::string number(uint64_t n) { return value("int", format("const {}", n)); }

  void function(const std::string& header, uint64_t length = 4) {
    line(header + " {");
    std::string x = "%x";
    for (; length > 0; --length) x = statement(x, "%u", 3);
    line("return " + x);
    line("}");
  }

  // True for about one in `in`, a power of two.
  std::string condition(const std::string& of, const std::string& shape, unsigned in) {
    const std::string shifted = value(shape + "int", format("shift_right {}, {}", of, number(random_() % 3)));
    const std::string low = value(shape + "int", format("and {}, {}", shifted, number(in - 1)));
    return value(shape + "bool", format("eq {}, {}", low, number(random_() % in)));
  }

  std::string drawn() { return value("varying int", "random_bits"); }

  std::string statements(std::string x, const std::string& u, int depth) {
    for (uint64_t left = random_() % 3; left > 0; --left) x = statement(x, u, depth - 1);
    return x;
  }

  std::string statement(const std::string& x, const std::string& u, int depth) {
    switch (random_() % (depth > 0 ? 11 : 5)) {
      case 0: return value("varying int", format("xor {}, {}", x, drawn()));
      case 1: {
        const std::string normal = value("varying real", "random_normal");
        return value("varying int",
                     format("wrap_add {}, {}", x, value("varying int", "real_bits " + normal)));
      }
      case 2: {
        const std::string dies = condition(drawn(), "varying ", 32);
        const std::string never = value("real", "const -inf"), less = value("real", "const -0.0625");
        line("weigh " + value("varying real", format("select {}, {}, {}", dies, never, less)));
        line("stop_if_dead");
        return x;
      }
      case 3:
        if (!callees_.empty()) {
          std::string result =
              value("varying int", format("call @{} {}, {}", callees_[random_() % callees_.size()], x, u));
          line("stop_if_dead");
          return result;
        }
        [[fallthrough]];
      case 4: return value("varying int", format("wrap_add {}, {}", x, u));
      case 5: return construct("block", "", [&] { arm(x, u, depth); });
      case 6: return loop(x, u, depth);
      case 7: return branch(condition(u, "", 2), x, u, depth);
      default: return branch(condition(chance(2) ? x : drawn(), "varying ", chance(2) ? 2 : 8), x, u, depth);
    }
  }

  template <class Fill>
  std::string construct(const std::string& op, const std::string& rest, Fill fill) {
    const std::string name = labels_.emplace_back(fresh());
    line(format("%{0}: varying int = {1} ^{0} {2} {{", name, op, rest));
    fill();
    line("}");
    labels_.pop_back();
    return "%" + name;
  }

  void arm(const std::string& x, const std::string& u, int depth) {
    const std::string result = statements(x, u, depth);
    line(format("exit ^{} {}", chance(3) ? labels_[random_() % labels_.size()] : labels_.back(),
                chance(6) ? u : result));
  }

  std::string branch(const std::string& test, const std::string& x, const std::string& u, int depth) {
    return construct("if", test, [&] {
      arm(x, u, depth);
      line("} else {");
      arm(x, u, depth);
    });
  }

  std::string loop(const std::string& x, const std::string& u, int depth) {
    const std::string y = "%" + fresh(), i = "%" + fresh(), one = number(1);
    const std::string end = value("int", format("add {}, {}", u, number(3)));
    return construct("loop", format("{}, {} ({}: varying int, {}: int)", x, u, y, i), [&] {
      const std::string test = fresh(), done = value("bool", format("le {}, {}", end, i));
      line(format("if ^{0} {1} {{\nexit ^{2} {3}\n}} else {{\nexit ^{0}\n}}", test, done, labels_.back(), y));
      const std::string changed = statements(statement(y, i, depth - 1), i, depth);
      line(format("next {}, {}", changed, value("int", format("add {}, {}", i, one))));
    });
  }

  std::mt19937_64 random_;
  int names_ = 0;
  std::vector<std::string> labels_;
  std::vector<std::string> callees_;
};

TEST(Control, RandomProgramsAgreeAtEveryWidth) {
  for (uint64_t seed = 0; seed < 25 && !HasFailure(); ++seed)
    sampleEverywhere(RandomProgram(seed).text, 2001);
}

// Most machines cannot run this code, but all can check that it is generated.
TEST(Control, RandomProgramsCompileWithMaskRegisters) {
  for (uint64_t seed = 0; seed < 5; ++seed)
    EXPECT_NE(emitText(*parse(RandomProgram(seed).text), {"x86-64-v4"}, Text::Assembly).find("%k1"),
              std::string::npos);
}

TEST(Control, AKernelTooLargeToOptimiseAgreesToo) {
  const std::string text = RandomProgram(1, 100).text;
  ASSERT_NE(emitText(*parse(text), {"x86-64"}, Text::Llvm).find("optnone"), std::string::npos);
  sampleEverywhere(text, 20001);
}

// Lanes whose draw is below the bound take `arm`. In them %i is 0, and in the rest it is the greatest int.
std::string guarding(const std::string& arm, const char* bound = "0.5") {
  std::string host = launching({"int"}, "%z: int = const 0\n%a: [int] = array_of #1 %z", "%a");
  host.insert(host.rfind("return"), "release %a\n");
  return host + format(R"(
    func @k(%a: [int]) -> (varying int) kernel vector {{
      %u: varying real = random_uniform
      %bound: real = const {}
      %c: varying bool = lt %u, %bound
      %zero: int = const 0
      %one: int = const 1
      %most: int = const 9223372036854775807
      %i: varying int = select %c, %zero, %most
      %r: varying int = if ^test %c {{
        {}
      }} else {{
        exit ^test %zero
      }}
      return %r
    }})",
                       bound, arm);
}

TEST(Control, InactiveLanesNeitherLoadNorRaise) {
  for (const char* op : {"load %a, %i", "add %i, %one", "mul %i, %most"})
    sampleEverywhere(guarding(format("%x: varying int = {}\nexit ^test %x", op)));
}

TEST(Control, UniformCodeRunsOnlyForActiveLanes) {
  const std::string arm = "%x: int = add %most, %one at 0:4:1\nexit ^test %x";
  sampleEverywhere(guarding(arm, "0"));
  expectFault(guarding(arm), 4, "integer overflow: 9223372036854775807 + 1");
}

TEST(Control, RaisesWithTheValuesOfAnActiveLane) {
  const std::string arm = "%s: string = const \" and \"\nraise %i, %s, %c, %s, %bound at 0:6:1";
  sampleEverywhere(guarding(arm, "0"));
  expectFault(guarding(arm, "0.125"), 6, "0 and true and 0.125");
}

std::string weighing(const std::string& amount) {
  return guarding(format("%w: real = const {}\nweigh %w at 0:3:1\nstop_if_dead\nexit ^test %one", amount),
                  "2");
}

TEST(Control, WeightsThatAreNotFinite) {
  expectFault(weighing("nan"), 3, "the log weight is NaN");
  expectFault(weighing("inf"), 3, "the log weight is +inf");
  expectFault(weighing("-inf"), 3, "every particle has weight zero after this observation");
}

TEST(Control, LibraryCodeIsBlamedOnItsCallerEvenAfterACallback) {
  expectFault(guarding("call @library %i at 0:5:1\nexit ^test %one") + R"(
    func @library(%x: varying int) -> () vector {
      call @callback %x
      %y: varying int = mod %x, %x
      return
    }
    func @callback(%x: varying int) -> () {
      %s: string = native "int_text" %x at 0:8:1
      release %s
      return
    })",
              5, "division by zero");
}

TEST(Control, EndlessRecursionIsAFault) {
  expectFault(guarding("call @down %i at 0:5:1\nexit ^test %one") + R"(
    func @down(%x: varying int) -> () recursive {
      call @down %x at 0:7:1
      return
    })",
              7, "the recursion is too deep");
}

}  // namespace
}  // namespace shoal::codegen::test
