// Appends operations to a region.
#pragma once

#include <functional>
#include <stdexcept>
#include <utility>

#include "ir/ir.h"

namespace shoal::ir {

class Builder {
 public:
  Builder(Module& module, Region& region, Location where = {})
      : module(module), where(where), region_(&region) {}

  Op* add(Code code, Values operands = {}, const Types& results = {}) {
    return region_->ops.emplace_back(module.newOp(code, where, std::move(operands), results));
  }
  // An operation with one result, and `integer` set.
  Value* value(Code code, Values operands, Type type, int64_t integer = 0);
  // An operation that has a signature and one result.
  Value* apply(Code code, Values operands);

  Value* boolean(bool truth) { return value(Code::Const, {}, module.boolType(), truth ? 1 : 0); }
  Value* integer(int64_t number) { return value(Code::Const, {}, module.intType(), number); }
  Value* real(double number);
  Value* string(std::string text);
  Value* zero(Type type);  // false, 0, 0.0 or null

  Op* call(Function* callee, Values arguments);
  // These three leave their regions empty: fill them through `inside`.
  Op* branch(Value* condition, const Types& results);
  Op* block(const Types& results);
  Op* loop(const Values& initial, const Types& results);
  void exit(Op* target, Values values = {}) { add(Code::Exit, std::move(values))->target = target; }
  // Runs what `fill` emits if `condition` holds. It may end its region.
  void when(Value* condition, const std::function<void(Builder&)>& fill);
  Values fields(Value* object, int64_t index);  // of a sum that is known to have that case
  // Ends the region with a choice among these cases of a sum, given their fields. `fill` must end its region.
  void forEachCase(Value* object, const std::vector<int64_t>& cases,
                   const std::function<void(Builder&, int64_t, Values)>& fill);

  // A loop from 0 up to `bound`. `body` maps the carried values to the next ones; the last are the results.
  Values countTo(Value* bound, const Values& carried,
                 const std::function<Values(Builder&, Value*, const Values&)>& body);
  // Raises as an array of that length would.
  void checkIndex(Value* index, Value* length);

  Builder inside(Op* op, size_t region = 0) const { return {module, op->regions[region], where}; }
  Region& region() const { return *region_; }
  void moveTo(Region& region) { region_ = &region; }
  bool ended() const { return !region_->ops.empty() && region_->ops.back()->has(kEnds); }

  Module& module;
  Location where;

 private:
  Region* region_;
};

// Emits a loop over from..bound. `body` gets the index and the variables, and returns their next values. The
// loop's results are the variables and then the index.
Op* emitRange(Builder& out, Value* from, Value* bound, Values variables,
              const std::function<Values(Builder&, Value*, Values)>& body);

// Makes `op` the definition of values that another operation used to define.
void takeResults(Op* op, const Values& results);

}  // namespace shoal::ir
