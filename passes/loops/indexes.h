// The ints and array lengths of one function as affine expressions, and how its loops write their arrays.
//
// Answers are remembered, so a pass may add operations and move them but must not change what a value means.
#pragma once

#include <algorithm>
#include <unordered_set>

#include "ir/builder.h"
#include "ir/structure.h"
#include "passes/loops/affine.h"

namespace shoal::passes {

// A counted loop whose test does nothing but leave it, with arguments of the loop or values from outside.
std::optional<ir::CountedLoop> asRange(const ir::Op& loop);

// The values that an operation defines inside itself.
std::unordered_set<const ir::Value*> definedIn(ir::Op* op);

// An `if` at the top of a loop's body that takes one arm in the first few iterations, and never again.
struct Opening {
  ir::Op* branch = nullptr;
  size_t arm = 0;
  int64_t iterations = 0;
};

// How an array gets from a loop's argument to its `next`, when that is only by stores and pushes.
struct Updates {
  std::unordered_map<const ir::Value*, int64_t>
      versions;        // each with the pushes made so far in the iteration
  ir::Ops stores;      // and takes
  int64_t pushes = 0;  // in each iteration
  Opening opening;     // whose arm leaves the array alone, if there is one
};

// Whether the versions have no use in the loop, besides becoming one another and its results, but the loads
// and lengths that `accepts` does.
bool isOnlyRead(const ir::Op& loop, const Updates& updates,
                const std::function<bool(const ir::Op&)>& accepts);

// The elements that an iteration writes: `first` and perhaps some beyond it in the direction of `stride`.
struct Written {
  Affine first;
  int64_t stride;
  bool single;
};

class Indexes {
 public:
  explicit Indexes(const ir::Function& function);
  // Must be called on each new loop, or on something that holds it.
  void learn(ir::Op* op);

  Affine of(ir::Value* value);
  Affine lengthOf(ir::Value* array);
  Affine positive(const Affine& value);  // max(value, 0)
  Affine trips(const ir::CountedLoop& range) { return positive(of(range.bound) - of(range.from)); }

  int64_t coefficient(const Affine& value, ir::Value* counter);
  Affine at(const Affine& value, ir::Value* counter, const Affine& replacement);
  ir::Values mentionedIn(const Affine& value) const;
  // These two may rely on the counters being inside their ranges.
  bool isNonNegative(Affine value);
  bool isInRange(const Affine& index, const Affine& length) {
    return isNonNegative(index) && isNonNegative(length - index - 1);
  }

  const std::optional<Updates>& updates(ir::Op* loop, size_t argument);
  std::optional<Written> written(ir::Op* loop, size_t argument);

  ir::Value* emit(ir::Builder& builder, const Affine& value);

 private:
  struct Atom {
    enum Kind : uint8_t { Number, Length, Positive } kind;
    ir::Value* value;
    Affine inner;
  };
  class Tracer;

  Affine atom(Atom::Kind kind, ir::Value* value, const Affine& inner = {});
  std::optional<Affine> evaluate(const ir::Op& op);
  std::optional<Affine> measure(ir::Value* array);
  std::optional<Affine> measureResult(ir::Op* construct, size_t result);
  Opening asOpening(ir::Op* branch, const ir::Op& loop);

  std::vector<Atom> atoms_;
  std::map<std::tuple<Atom::Kind, int64_t, Affine>, size_t> numbers_;
  std::unordered_map<const ir::Value*, Affine> known_;
  std::unordered_map<const ir::Value*, ir::Op*> loops_;  // by their arguments
  std::unordered_map<const ir::Value*, std::optional<Updates>> updates_;
};

// Stands in an array, or a carried value, for an element that is never read.
ir::Value* placeholder(ir::Builder& builder, ir::Type type);

ir::Value* isBetween(ir::Builder& builder, ir::Value* index, ir::Value* from, ir::Value* bound);

}  // namespace shoal::passes
