// Each operation on operands drawn from a table of awkward ones, against the same in C++.
#include <cmath>
#include <functional>

#include "test/codegen/kit.h"

namespace shoal::codegen::test {
namespace {

using Numbers = std::vector<std::string>;

const Numbers kSmall{"0",  "1",          "-1",          "7",          "-7",
                     "64", "2147483647", "-2147483648", "2147483648", "-3037000499"};
const Numbers kDivisors{"1", "2", "-2", "7", "-7", "2147483647", "-2147483648", "4294967297"};
const Numbers kAnyInt{"0",
                      "-1",
                      "5",
                      "-2147483649",
                      "9007199254740993",
                      "9223372036854775807",
                      "-9223372036854775808",
                      "63",
                      "-14",
                      "2147483647"};
const Numbers kFinite{"0",    "-0",           "0.5",           "-0.5", "-1",
                      "7.25", "4294967296.5", "-4294967297.5", "9e18", "-9e18"};
const Numbers kAnyReal{"0",   "-0",   "0.3",    "-0.3", "1",    "-2", "7.25",
                       "710", "-800", "1e-310", "inf",  "-inf", "nan"};

// Returns x, y and the operation on them, or on x alone if there is no table for y.
std::string applying(const std::string& op, const std::string& type, const std::string& result,
                     const Numbers& xs, const Numbers& ys) {
  std::string prelude, body;
  for (const auto& [name, table] : {std::pair{"x", xs}, {"y", ys.empty() ? xs : ys}}) {
    std::string names;
    for (size_t i = 0; i < table.size(); ++i) {
      prelude += format("%{}{}: {} = const {}\n", name, i, type, table[i]);
      names += format("{}%{}{}", i == 0 ? "" : ", ", name, i);
    }
    prelude += format("%{}s: [{}] = array_of #{} {}\n", name, type, table.size(), names);
    body += format(R"(%{0}bits: varying int = random_bits
                      %{0}n: int = length %{0}s
                      %{0}i: varying int = mod %{0}bits, %{0}n
                      %{0}: varying {1} = load %{0}s, %{0}i
                   )",
                   name, type);
  }
  std::string host = launching({type, type, result}, prelude, "%xs, %ys");
  host.insert(host.rfind("return"), "release %xs\nrelease %ys\n");
  return host + format(R"(
    func @k(%xs: [{0}], %ys: [{0}]) -> (varying {0}, varying {0}, varying {1}) kernel vector {{
      {2}
      %z: varying {1} = {3} %x {4} at 0:9:1
      return %x, %y, %z
    }})",
                       type, result, body, op, ys.empty() ? "" : ", %y");
}

void expectInts(const std::string& op, const Numbers& xs, const Numbers& ys,
                const std::function<int64_t(int64_t, int64_t)>& expected, const std::string& result = "int") {
  const Sample sample = sampleEverywhere(applying(op, "int", result, xs, ys), 1001);
  for (size_t i = 0; i < sample.size(); ++i) {
    const int64_t x = sample.leaves[0][i], y = sample.leaves[1][i];
    ASSERT_EQ(sample.leaves[2][i], expected(x, y)) << op << " " << x << " " << y;
  }
}

void expectReals(const std::string& op, bool binary, const std::function<double(double, double)>& expected) {
  for (const Target& target : targets()) {
    const Sample sample =
        Compiled(applying(op, "real", "real", kAnyReal, binary ? kAnyReal : Numbers{}), target).sample(1501);
    for (size_t i = 0; i < sample.size(); ++i) {
      const double x = sample.real(0, i), y = sample.real(1, i), got = sample.real(2, i),
                   want = expected(x, y);
      ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want)) ||
                  (std::isfinite(want) && std::abs(got - want) <= 1e-15 * std::abs(want) + 1e-322))
          << nameOf(target) << ": " << op << " " << x << " " << y << " gave " << got;
    }
  }
}

int64_t floorDiv(int64_t x, int64_t y) { return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0); }

TEST(Arithmetic, CheckedInts) {
  expectInts("add", kSmall, kSmall, std::plus());
  expectInts("sub", kSmall, kSmall, std::minus());
  expectInts("mul", kSmall, kSmall, std::multiplies());
  expectInts("abs", kSmall, {}, [](int64_t x, int64_t) { return std::abs(x); });
  expectInts("floor_div", kAnyInt, kDivisors, floorDiv);
  expectInts("mod", kAnyInt, kDivisors, [](int64_t x, int64_t y) { return (x % y + y) % y; });
  expectInts("mod", kAnyInt, {"-1"}, [](int64_t, int64_t) { return 0; });
}

TEST(Arithmetic, UncheckedInts) {
  expectInts("wrap_mul", kAnyInt, kAnyInt, [](uint64_t x, uint64_t y) { return x * y; });
  expectInts("shift_left", kAnyInt, kAnyInt, [](uint64_t x, uint64_t y) { return x << y % 64; });
  expectInts("shift_right", kAnyInt, kAnyInt, [](uint64_t x, uint64_t y) { return x >> y % 64; });
  expectInts("count_bits", kAnyInt, {}, [](uint64_t x, uint64_t) { return std::popcount(x); });
  expectInts("min", kAnyInt, kAnyInt, [](int64_t x, int64_t y) { return std::min(x, y); });
  expectInts("le", kAnyInt, kAnyInt, std::less_equal(), "bool");
  expectInts(
      "to_real", kAnyInt, {}, [](int64_t x, int64_t) { return std::bit_cast<int64_t>(double(x)); }, "real");
}

TEST(Arithmetic, Truncates) {
  const Sample sample = sampleEverywhere(applying("truncate", "real", "int", kFinite, {}));
  for (size_t i = 0; i < sample.size(); ++i) ASSERT_EQ(sample.leaves[2][i], int64_t(sample.real(0, i)));
}

TEST(Arithmetic, RealsAreIeee) {
  const auto either = [](double x, double y, double chosen) {
    return std::isnan(x) || std::isnan(y) ? NAN : chosen;
  };
  expectReals("min", true, [&](double x, double y) { return either(x, y, std::min(x, y)); });
  expectReals("max", true, [&](double x, double y) { return either(x, y, std::max(x, y)); });
  expectReals("div", true, std::divides());
  expectReals("pow", true, [](double x, double y) { return std::pow(x, y); });
  expectReals("atan2", true, [](double x, double y) { return std::atan2(x, y); });
  expectReals("mod", true, [](double x, double y) {
    const double rest = std::fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  });
  using Function = double (*)(double);
  for (const auto& each : std::vector<std::pair<std::string, Function>>{{"sqrt", std::sqrt},
                                                                        {"floor", std::floor},
                                                                        {"exp", std::exp},
                                                                        {"expm1", std::expm1},
                                                                        {"log", std::log},
                                                                        {"log1p", std::log1p},
                                                                        {"sin", std::sin},
                                                                        {"cos", std::cos},
                                                                        {"tan", std::tan},
                                                                        {"acos", std::acos},
                                                                        {"atan", std::atan},
                                                                        {"tanh", std::tanh},
                                                                        {"erfc", std::erfc},
                                                                        {"lgamma", std::lgamma}})
    expectReals(each.first, false, [&](double x, double) { return each.second(x); });
}

TEST(Arithmetic, FaultsNameTheOffendingLane) {
  const std::string most = "9223372036854775807", least = "-9223372036854775808";
  const auto fault = [](const std::string& op, const std::string& x, const Numbers& ys,
                        const std::string& message) {
    expectFault(applying(op, "int", "int", {"0", "0", "0", "0", x}, ys), 9, message);
  };
  fault("add", most, {"1"}, "integer overflow: " + most + " + 1");
  fault("sub", least, {"1"}, "integer overflow: " + least + " - 1");
  fault("mul", "4294967296", {"2147483648"}, "integer overflow: 4294967296 * 2147483648");
  fault("neg", least, {}, "integer overflow: -(" + least + ")");
  fault("floor_div", least, {"-1"}, "integer overflow: div(" + least + ", -1)");
  fault("mod", "3", {"1", "2", "0"}, "division by zero");
}

}  // namespace
}  // namespace shoal::codegen::test
