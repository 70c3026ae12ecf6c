// Heap values, columns, particle variables and C functions.
#include <cmath>

#include "test/codegen/kit.h"

namespace shoal::codegen::test {
namespace {

TEST(Objects, AnUpdateLeavesOtherHoldersAlone) {
  // The array grows past the length at which a shared one becomes a trie.
  const Sample sample = sampleEverywhere(launching({"int", "int", "int"}) + R"(
    func @k() -> (varying int, varying int, varying int) kernel {
      %zero: int = const 0
      %one: int = const 1
      %n: int = const 100
      %empty: varying [int, string] = reserve %zero
      %full: varying [int, string] = loop ^l %zero, %empty (%i: int, %a: varying [int, string]) {
        %done: bool = le %n, %i
        if ^t %done {
          exit ^l %a
        } else {
          exit ^t
        }
        %s: varying string = native "int_text" %i
        %b: varying [int, string] = push %a, %i, %s
        %j: int = add %i, %one
        next %j, %b
      }
      retain %full
      %holed: varying [int, string], %k: varying int, %text: varying string = take %full, %one
      %refilled: varying [int, string] = store %holed, %one, %n, %text
      %constant: string = const "new"
      %changed: varying [int, string] = store %refilled, %zero, %n, %constant
      %shorter: varying [int, string] = pop %changed
      %old: varying int, %s1: varying string = load %full, %one
      %new: varying int, %s2: varying string = load %shorter, %one
      %length: varying int = length %shorter
      release %full
      release %shorter
      return %old, %new, %length
    })");
  EXPECT_EQ(sample.leaves[0].back(), 1);
  EXPECT_EQ(sample.leaves[1].back(), 100);
  EXPECT_EQ(sample.leaves[2].back(), 99);
}

TEST(Objects, AGangReadsSumsThatAnotherKernelMade) {
  const Sample sample = sampleEverywhere(R"(
    sum @Maybe { None(), Some(real, string, bool) }
    model @main
    func @main() -> (varying real, varying real) host {
      %u: varying real, %m: varying @Maybe = launch @make
      %v: varying real = launch @read %m
      launch @drop %m
      return %u, %v
    }
    func @make() -> (varying real, varying @Maybe) kernel {
      %u: varying real = random_uniform
      %half: real = const 0.5
      %c: varying bool = lt %u, %half
      %m: varying @Maybe = if ^t %c {
        %s: string = const "text"
        %some: varying @Maybe = make #1 %u, %s, %c
        exit ^t %some
      } else {
        %none: @Maybe = make #0
        exit ^t %none
      }
      return %u, %m
    }
    func @read(%m: varying @Maybe) -> (varying real) kernel vector {
      %tag: varying int = tag %m
      %one: int = const 1
      %absent: real = const -1
      %c: varying bool = eq %tag, %one
      %v: varying real = if ^t %c {
        %u: varying real, %s: varying string, %b: varying bool = fields #1 %m
        %w: varying real = select %b, %u, %absent
        exit ^t %w
      } else {
        exit ^t %absent
      }
      return %v
    }
    func @drop(%m: varying @Maybe owned) -> () kernel {
      release %m
      return
    })");
  for (size_t i = 0; i < sample.size(); ++i)
    ASSERT_EQ(sample.real(1, i), sample.real(0, i) < 0.5 ? sample.real(0, i) : -1);
}

TEST(Objects, ColumnsAndVariablesFollowTheirParticlesThroughResampling) {
  // An array this long is brought up to date only as the kernel reads it.
  const Sample sample = sampleEverywhere(R"(
    variables (real)
    model @main
    func @main() -> (varying real, varying real, varying real, varying real) host {
      %zero: int = const 0
      %one: int = const 1
      %n: int = const 70
      %empty: columns [real] = reserve %n
      %path: columns [real] = loop ^l %zero, %empty (%i: int, %a: columns [real]) {
        %done: bool = le %n, %i
        if ^t %done {
          exit ^l %a
        } else {
          exit ^t
        }
        %x: varying real = launch @step %i
        %b: columns [real] = push %a, %x
        checkpoint #1
        %j: int = add %i, %one
        next %j, %b
      }
      %first: varying real, %kept: varying real, %any: varying real, %index: varying real = launch @read %path
      release %path
      return %first, %kept, %any, %index
    }
    func @step(%i: int) -> (varying real) kernel vector {
      %u: varying real = random_uniform
      %whole: real = to_real %i
      %x: varying real = add %whole, %u
      %old: varying real = get_variable #0
      %zero: int = const 0
      %starts: bool = eq %i, %zero
      %new: varying real = select %starts, %x, %old
      set_variable #0 %new
      weigh %u
      return %x
    }
    func @read(%path: columns [real]) -> (varying real, varying real, varying real, varying real) kernel vector {
      %zero: int = const 0
      %first: varying real = load %path, %zero
      %kept: varying real = get_variable #0
      %bits: varying int = random_bits
      %n: int = length %path
      %i: varying int = mod %bits, %n
      %any: varying real = load %path, %i
      %index: varying real = to_real %i
      return %first, %kept, %any, %index
    })");
  EXPECT_EQ(sample.leaves[0], sample.leaves[1]);
  for (size_t i = 0; i < sample.size(); ++i) ASSERT_EQ(std::floor(sample.real(2, i)), sample.real(3, i));
}

std::string callingC(const std::string& name) {
  return launching({"real", "real", "int"}) + format(R"(
    func @k() -> (varying real, varying real, varying int) kernel vector {{
      %u: varying real = random_uniform
      %y: varying real = extern "{}" %u at 0:2:1
      %s: string = const "seven.."
      %n: int = extern "strlen" %s
      return %u, %y, %n
    }})",
                                                     name);
}

TEST(Extern, CallsTheCLibrary) {
  const Sample sample = sampleEverywhere(callingC("cbrt"));
  for (size_t i = 0; i < sample.size(); ++i) ASSERT_EQ(sample.real(1, i), std::cbrt(sample.real(0, i)));
  EXPECT_EQ(sample.leaves[2].back(), 7);
}

TEST(Extern, RefusesWhatIsNoFunction) {
  expectFault(callingC("absent"), 2, "no library defines the extern function 'absent'");
  expectFault(callingC("shoal_free"), 2, "no library defines the extern function 'shoal_free'");
  expectFault(callingC("stdout"), 2, "the extern 'stdout' is a variable, not a function");
  EXPECT_THROW(Jit({"./absent.so"}), Error);
}

}  // namespace
}  // namespace shoal::codegen::test
