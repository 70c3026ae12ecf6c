// A loop that fills arrays, taken apart so that its iterations can be run where their elements are read.
#pragma once

#include "passes/lazy/hazards.h"
#include "passes/loops/indexes.h"

namespace shoal::passes {

class Producer {
 public:
  // An array whose elements are finished in order.
  struct Stream {
    size_t argument;
    size_t variable;
    Written written;
    bool grows;
  };

  // Nothing unless it is a range that always runs to its end, and has a stream among its results.
  static std::optional<Producer> from(Indexes& indexes, ir::Op* loop);

  const Stream* streamOf(const ir::Value* result) const;
  ir::Value* counter() const { return loop->regions[0].arguments[range.counter]; }
  // The loop's variables are its arguments other than the counter.
  ir::Values initial() const { return withoutCounter(loop->operands); }
  // Which variable each result is, if they are all different ones.
  std::optional<std::vector<size_t>> resultVariables() const;
  // Whether each iteration only makes its own element of each array.
  bool isIndependent() const;

  // One iteration. With `presized` it stores where it would have pushed.
  ir::Values step(ir::Builder& out, ir::Value* index, ir::Values variables, bool presized = false) const;
  // The iterations from `index` up to `bound`. The next index is the last of the values returned.
  ir::Values steps(ir::Builder& out, ir::Value* index, ir::Value* bound, const ir::Values& variables) const;
  // The loop itself, to run from `index` to its end.
  ir::Op* resume(ir::Value* index, ir::Values variables) const;

  ir::Op* loop;
  ir::CountedLoop range;

 private:
  Producer(Indexes& indexes, ir::Op* loop, ir::CountedLoop range)
      : loop(loop), range(range), indexes_(&indexes) {}

  const ir::Values& leaving() const { return range.test->regions[1].ops[0]->operands; }
  ir::Values withoutCounter(ir::Values arguments) const;
  ir::Values withCounter(ir::Value* index, ir::Values variables) const;

  Indexes* indexes_;
  std::unordered_map<const ir::Value*, Stream> streams_;
};

}  // namespace shoal::passes
