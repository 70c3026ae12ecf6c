#include "passes/simplify/views.h"

#include <unordered_set>
#include <utility>

#include "ir/builder.h"
#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

bool reads(const Op& op) { return op.code == Code::Length || op.code == Code::Load; }

class Views {
 public:
  Views(Module& module, const Function& function) : module_(module) {
    walk(function.body, [&](const Op* op) {
      if (!reads(*op)) needed_.insert(op->operands.begin(), op->operands.end());
    });
  }

  void rewrite(Region& region) {
    for (Op* op : std::exchange(region.ops, {})) {
      Builder builder(module_, region, op->where);
      if (reads(*op) && lengths_.contains(op->operands[0])) {
        takeResults(read(builder, *op), op->results);
        continue;
      }
      for (Region& nested : op->regions) rewrite(nested);
      if (op->code == Code::Push && !needed_.contains(op->result()))
        lengths_[op->result()] = builder.value(Code::Length, {op->operands[0]}, module_.intType());
      region.ops.push_back(op);
    }
  }

 private:
  Op* read(Builder& builder, const Op& op) {
    const Values& pushed = op.operands[0]->def->operands;
    Value* last = lengths_[op.operands[0]];
    Op* length = builder.apply(Code::WrapAdd, {last, builder.integer(1)})->def;
    if (op.code == Code::Length) return length;

    Value* index = op.operands[1];
    builder.checkIndex(index, length->result());
    Op* branch = builder.branch(builder.apply(Code::Lt, {index, last}), typesOf(op.results));
    builder.inside(branch, 1).exit(branch, {pushed.begin() + 1, pushed.end()});
    Builder earlier = builder.inside(branch);
    earlier.exit(branch, earlier.add(Code::Load, {pushed[0], index}, typesOf(op.results))->results);
    return branch;
  }

  Module& module_;
  std::unordered_set<const Value*> needed_;
  Substitution lengths_;  // of the shorter array, for each push that is only read
};

}  // namespace

void readThroughPushes(Module& module, Function& function) { Views(module, function).rewrite(function.body); }

}  // namespace shoal::passes
