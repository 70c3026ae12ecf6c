// Programs just within each limit compile, and those past it are refused.
#include "frontend/limits.h"

#include <pthread.h>

#include "support/format.h"
#include "test/frontend/compile.h"

namespace shoal::test {
namespace {

using namespace frontend;

// On the stack that the frontend assumes.
std::string outcome(std::string text) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{256} << 20);
  const auto run = [](void* shared) -> void* {
    std::string& slot = *static_cast<std::string*>(shared);
    slot = firstFault(slot);
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, run, &text) != 0) return "no thread";
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return text;
}

std::string times(size_t count, std::string_view text) {
  std::string repeated;
  for (size_t at = 0; at < count; ++at) repeated += text;
  return repeated;
}

// `line` has {0} for its number and {1} for the next.
std::string numbered(size_t count, fmt::format_string<size_t&, size_t> line) {
  std::string lines;
  for (size_t at = 0; at < count; ++at) lines += shoal::format(line, at, at + 1);
  return lines;
}

void expectRefusal(std::string text, std::string_view words) {
  const std::string fault = outcome(std::move(text));
  EXPECT_NE(fault.find(words), std::string::npos) << fault;
}

TEST(Limits, Nesting) {
  const std::vector<std::string (*)(size_t)> shapes = {
      [](size_t n) { return "let x = " + times(n, "(") + "1" + times(n, ")") + ";"; },
      [](size_t n) { return "let x = " + times(n, "[") + "1" + times(n, "]") + ";"; },
      [](size_t n) { return "let x = " + times(n, "- ") + "1;"; },
      [](size_t n) { return "let x = 1" + times(n, "^1") + ";"; },
      [](size_t n) { return "let x = " + times(n, "true ? 1 : ") + "1;"; },
      [](size_t n) { return "let x = " + times(n, "none ?? ") + "1;"; },
      [](size_t n) { return "let x = " + times(n, "fn() => ") + "1;"; },
      [](size_t n) { return "let x: " + times(n, "[") + "int" + times(n, "]") + " = [];"; },
      [](size_t n) { return "var x = 0;" + times(n, "for i in 0..2 {") + "x += 1;" + times(n, "}"); },
      [](size_t n) { return "var x = 0; if true { }" + times(n, " else if x > 0 { x = 1; }"); },
  };
  for (const auto shape : shapes) {
    EXPECT_EQ(outcome("model {" + shape(kMaxNesting - 5) + "}"), "") << shape(2);
    expectRefusal("model {" + shape(5 * kMaxNesting) + "}", "nested more than");
  }
}

TEST(Limits, Chains) {
  EXPECT_EQ(outcome("model { return 1" + times(kMaxHeight - 5, " + 1") + "; }"), "");
  expectRefusal("model { return 1" + times(kMaxHeight, " + 1") + "; }", "chain has more than");
  expectRefusal("model { return x" + times(kMaxHeight, ".0") + "; }", "chain has more than");
  expectRefusal("model { match 1 {" + times(kMaxNesting + 1, "_ => { }") + "} }", "at most");
  EXPECT_EQ(outcome(numbered(2000, "let c{0} = c{1} + 1;") + "let c2000 = 0; model { }"), "");
  expectRefusal(numbered(20000, "let c{0} = c{1} + 1;") + "let c20000 = 0; model { }", "in a chain");
}

TEST(Limits, Types) {
  expectRefusal("model { let t0 = 1;" + numbered(40, "let t{1} = (t{0}, t{0});") + "}", "parts");
  expectRefusal("type N<T> = Z | S(a: N<[T]>, b: N<T?>); data n: N<int>; model { }", "grows without end");
  expectRefusal("fn f<T>(x: T) { f([x]); } model { f(1); }", "instantiated more than");
  expectRefusal("fn f<T>(x: T) { f([x]); f((x, 1)); } model { f(1); }", "instantiated more than");
}

TEST(Limits, Matches) {
  // Each arm ties a flag to its partner, so that every case of the first half leaves its own rows.
  constexpr size_t kPairs = 30;
  std::string arms;
  for (size_t pair = 0; pair < kPairs; ++pair) {
    for (const std::string_view flags : {"true,true", "true,false", "false,true", "false,false"}) {
      const std::vector<std::string> ends = split(flags, ",");
      arms += format("({}{}, {}{}, {}) => {{ }}", times(pair, "_,"), ends[0], times(kPairs - 1, "_,"),
                     ends[1], times(kPairs - 1 - pair, "_,"));
    }
  }
  const std::string start = "model { match (" + times(2 * kPairs, "true,") + ") {" + arms;
  expectRefusal(start + "} }", "too intricate");
  EXPECT_EQ(outcome(start + "_ => { } } }"), "");
}

TEST(Limits, SourceAndFaults) {
  expectRefusal("model { }" + std::string(kMaxSourceBytes, ' '), "MiB");
  EXPECT_EQ(faultsOf("model {" + numbered(100, "print(x{0});\n") + "}").size(), kMaxErrors);
}

}  // namespace
}  // namespace shoal::test
