#include "passes/forward.h"

#include <cstdlib>
#include <utility>

#include "passes/loops/indexes.h"
#include "passes/loops/ranges.h"
#include "passes/loops/rows.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kLongestLag = 8;

// For one array of one loop.
class Forwarder {
 public:
  Forwarder(Indexes& indexes, Op* loop, size_t argument, const Updates& updates, Written written)
      : indexes_(indexes),
        loop_(loop),
        argument_(argument),
        updates_(updates),
        written_(std::move(written)) {}

  // The loads' results go into `replacements`.
  void run(Builder before, const CountedLoop& range, Substitution& replacements) {
    Region& body = loop_->regions[0];
    const Value* last = nextOf(*loop_)->operands[argument_];
    carries_ = true;
    if (!holdsElement(last)) {
      carries_ = false;
      holds_.clear();
    }
    findLoads(body, !updates_.opening.branch);
    if (lags_.empty()) return;

    // During an opening of n iterations the window turns once round, and so hands out the first n elements.
    int64_t size = carries_ ? updates_.opening.iterations : 0;
    const Affine first = indexes_.at(written_.first, body.arguments[range.counter], indexes_.of(range.from)) +
                         size * written_.stride;
    for (const auto& load : lags_) size = std::max(size, load.second);
    for (int64_t lag = 1; lag <= size; ++lag) {
      Values& carried = window_.emplace_back();
      for (Value* leaf : initial(before, loop_->operands[argument_], first - lag * written_.stride)) {
        loop_->operands.push_back(leaf);
        body.arguments.push_back(carried.emplace_back(before.module.newValue(leaf->type)));
      }
    }
    for (size_t i = 0; i < window_.size(); ++i)
      append(nextOf(*loop_)->operands, i == 0 ? element(before.module, last) : window_[i - 1]);
    replaceLoads(before.module, body, replacements);
  }

 private:
  static void append(Values& to, const Values& more) { to.insert(to.end(), more.begin(), more.end()); }

  Ops openingExits(const Op* op) const {
    const Opening& opening = updates_.opening;
    return op == opening.branch && carries_ ? exitsTo(op, op->regions[opening.arm]) : Ops{};
  }

  // Whether this iteration's element is at hand in a version of the array.
  bool holdsElement(const Value* version) {
    if (const auto known = holds_.find(version); known != holds_.end()) return known->second;
    const Op* def = version->def;
    if (!def || def->code == Code::Take || def->code == Code::Loop) return false;
    if (def->regions.empty()) return true;
    const Ops skipping = openingExits(def);
    return holds_[version] = std::ranges::all_of(exitsTo(def), [&](const Op* exit) {
             return std::ranges::count(skipping, exit) != 0 ||
                    holdsElement(exit->operands[positionOf(def->results, version)]);
           });
  }

  Values element(Module& module, const Value* version) {
    Op* def = version->def;
    if (def->regions.empty())
      return {def->operands.end() - ptrdiff_t(version->type->element.size()), def->operands.end()};
    if (const auto known = elements_.find(version); known != elements_.end()) return known->second;
    const Ops skipping = openingExits(def);
    for (Op* exit : exitsTo(def))
      append(exit->operands, std::ranges::count(skipping, exit) != 0
                                 ? window_.back()
                                 : element(module, exit->operands[positionOf(def->results, version)]));
    Values leaves;
    for (const Type type : version->type->element) leaves.emplace_back(module.newValue(type))->def = def;
    append(def->results, leaves);
    return elements_[version] = leaves;
  }

  // `open` says that the opening is over.
  void findLoads(const Region& region, bool open) {
    const Opening& opening = updates_.opening;
    for (const Op* op : region.ops) {
      for (size_t i = 0; i < op->regions.size(); ++i)
        findLoads(op->regions[i], open || (op == opening.branch && i != opening.arm));
      if (op->code != Code::Load || !updates_.versions.contains(op->operands[0])) continue;
      const int64_t lag =
          ((written_.first - indexes_.of(op->operands[1])) * written_.stride).asConstant().value_or(-1);
      const int64_t longest = !carries_ || !open ? 0 : opening.branch ? opening.iterations : kLongestLag;
      const bool placed = open || updates_.pushes == 0 || op->operands[0]->def == opening.branch;
      if (lag == 0 ? placed && holdsElement(op->operands[0]) : lag > 0 && lag <= longest) lags_[op] = lag;
    }
  }

  void replaceLoads(Module& module, Region& region, Substitution& replacements) {
    Ops kept;
    for (Op* op : region.ops) {
      for (Region& nested : op->regions) replaceLoads(module, nested, replacements);
      const auto found = lags_.find(op);
      if (found == lags_.end()) {
        kept.push_back(op);
        continue;
      }
      Value* array = op->operands[0];
      const int64_t lag = found->second;
      const bool wasWritten = lag == 0 && !updates_.opening.branch;
      if (!wasWritten && !indexes_.isInRange(indexes_.of(op->operands[1]), indexes_.lengthOf(array))) {
        Region check;
        Builder builder(module, check, op->where);
        builder.checkIndex(op->operands[1], builder.value(Code::Length, {array}, module.intType()));
        kept.insert(kept.end(), check.ops.begin(), check.ops.end());
      }
      const Values leaves = lag == 0 ? element(module, array) : window_[lag - 1];
      for (size_t i = 0; i < leaves.size(); ++i) replacements[op->results[i]] = leaves[i];
    }
    region.ops = std::move(kept);
  }

  // An element as the loop is entered, taken from where it was written if that can be seen.
  Values initial(Builder& builder, Value* array, const Affine& index) {
    const Types& types = array->type->element;
    const auto width = ptrdiff_t(types.size());
    const auto absent = [&](Builder& in) {
      Values leaves;
      for (const Type type : types) leaves.push_back(placeholder(in, type));
      return leaves;
    };
    const std::optional<int64_t> fixed = index.asConstant();
    if (fixed && *fixed < 0) return absent(builder);
    for (const Op* def = array->def; def; def = def->operands[0]->def) {
      if (def->code == Code::ArrayOf && fixed && *fixed < def->integer)
        return {def->operands.begin() + *fixed * width, def->operands.begin() + (*fixed + 1) * width};
      if (def->code != Code::Store && def->code != Code::Push) break;
      const Affine place =
          def->code == Code::Store ? indexes_.of(def->operands[1]) : indexes_.lengthOf(def->operands[0]);
      if (place == index) return {def->operands.end() - width, def->operands.end()};
      if (!(place - index).asConstant()) break;
    }
    Value* place = indexes_.emit(builder, index);
    Value* length = builder.value(Code::Length, {array}, builder.module.intType());
    Op* branch = builder.branch(isBetween(builder, place, builder.integer(0), length), types);
    Builder inside = builder.inside(branch);
    inside.exit(branch, inside.add(Code::Load, {array, place}, types)->results);
    Builder outside = builder.inside(branch, 1);
    outside.exit(branch, absent(outside));
    return branch->results;
  }

  Indexes& indexes_;
  Op* loop_;
  size_t argument_;
  const Updates& updates_;
  Written written_;
  bool carries_ = false;  // whether each iteration ends with its element at hand
  std::unordered_map<const Value*, bool> holds_;
  std::unordered_map<const Op*, int64_t> lags_;
  std::vector<Values> window_;  // the elements of the iterations before, latest first
  std::unordered_map<const Value*, Values> elements_;
};

void forward(Module& module, Indexes& indexes, Region& region, Substitution& replacements) {
  Ops rebuilt;
  for (Op* op : region.ops) {
    const std::optional<CountedLoop> range = asRange(*op);
    Region before;
    for (size_t i = 0, arguments = range ? op->operands.size() : 0; i < arguments; ++i) {
      const std::optional<Written> written = indexes.written(op, i);
      if (written && written->single && std::abs(written->stride) == 1)
        Forwarder(indexes, op, i, *indexes.updates(op, i), *written)
            .run({module, before, op->where}, *range, replacements);
    }
    rebuilt.insert(rebuilt.end(), before.ops.begin(), before.ops.end());
    rebuilt.push_back(op);
    for (Region& nested : op->regions) forward(module, indexes, nested, replacements);
  }
  region.ops = std::move(rebuilt);
}

}  // namespace

void forwardElements(Module& module) {
  for (Function* function : module.functions) {
    if (function == module.init) continue;
    normalizeRanges(module, function->body);
    extractRows(module, *function);
    Indexes indexes(*function);
    Substitution replacements;
    forward(module, indexes, function->body, replacements);
    substitute(function->body, replacements);
  }
}

}  // namespace shoal::passes
