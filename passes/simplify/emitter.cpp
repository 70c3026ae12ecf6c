#include "passes/simplify/emitter.h"

#include <bit>
#include <utility>

#include "ir/effects.h"
#include "passes/simplify/fold.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr size_t kLoopsCompared = 16;

bool onlyComputes(uint32_t traits, uint32_t fixed) {
  return (traits & ~(kMath | kRaises | kReads | fixed)) == 0;
}

// Whether a second evaluation can reuse the first.
bool isRepeatable(const Op& op, uint32_t fixed) {
  return !op.callee && op.code != Code::Invoke && onlyComputes(ownTraits(op), fixed);
}

}  // namespace

Emitter::Scope::Scope(Emitter& emitter, Region& region)
    : emitter_(emitter),
      outer_(std::exchange(emitter.region_, &region)),
      available_(emitter.availableLog_.size()),
      facts_(emitter.factLog_.size()),
      loops_(emitter.loops_.size()) {}

Emitter::Scope::~Scope() {
  emitter_.region_ = outer_;
  emitter_.loops_.resize(loops_);
  for (auto& log = emitter_.availableLog_; log.size() > available_; log.pop_back())
    emitter_.available_.erase(log.back());
  for (auto& log = emitter_.factLog_; log.size() > facts_; log.pop_back()) emitter_.facts_.erase(log.back());
}

size_t Emitter::Hash::operator()(const Op* op) const {
  size_t hash = size_t(op->code) + 131 * size_t(op->integer) + std::hash<double>{}(op->real);
  if (!op->text.empty()) hash += std::hash<std::string>{}(op->text);
  for (const Value* operand : op->operands) hash = hash * 1000003 + operand->id;
  return hash;
}

bool Emitter::Same::operator()(const Op* left, const Op* right) const {
  return left->code == right->code && left->integer == right->integer && left->callee == right->callee &&
         left->operands == right->operands &&
         std::bit_cast<int64_t>(left->real) == std::bit_cast<int64_t>(right->real) &&
         left->text == right->text && left->result()->type == right->result()->type;
}

Values Emitter::emit(Op* op) {
  if (op->code == Code::Const || op->code == Code::Null) {
    const auto [first, isNew] = available_.insert(op);
    if (isNew) constants_.push_back(op), op->where = {};
    return (*first)->results;
  }
  for (Value*& operand : op->operands) operand = resolve(operand);
  if (std::optional<Values> folded = fold(*this, *op)) return *std::move(folded);
  const uint32_t fixed = setsGlobals_ ? kPure : kGlobal;
  if (!op->results.empty() &&
      (op->code == Code::Call ? onlyComputes(effects_.of(op->callee), fixed) : isRepeatable(*op, fixed))) {
    const auto [first, isNew] = available_.insert(op);
    if (!isNew) return (*first)->results;
    availableLog_.push_back(op);
  }
  ++emitted_;
  append(op);
  return op->results;
}

const Op* Emitter::earlierLoop(Op* loop) {
  if (contains(loop, [](const Op* op) { return !isRepeatable(*op, kPure); }) || !escapesOf(loop).empty())
    return nullptr;
  for (size_t i = loops_.size() - std::min(loops_.size(), kLoopsCompared); i < loops_.size(); ++i)
    if (areAlike(*loops_[i], *loop)) return loops_[i];
  loops_.push_back(loop);
  return nullptr;
}

Value* Emitter::apply(Code code, Values operands, Location where) {
  const Types results = resultsBySignature(module, code, typesOf(operands)).value();
  return emit(module.newOp(code, where, std::move(operands), results))[0];
}

Value* Emitter::constant(Type type, int64_t integer, double real) {
  Op* op = module.newOp(Code::Const, {}, {}, {type});
  op->integer = integer;
  op->real = real;
  return emit(op)[0];
}

void Emitter::assume(const Value* condition, bool truth) {
  if (!facts_.try_emplace(condition, truth).second) return;
  factLog_.push_back(condition);
  if (const Op* both = definedBy(condition, truth ? Code::And : Code::Or))
    for (const Value* part : both->operands) assume(part, truth);
}

Value* Emitter::resolve(Value* value) {
  if (value->type->kind != TypeInfo::Bool) return value;
  const auto fact = facts_.find(value);
  return fact == facts_.end() ? value : boolean(fact->second);
}

}  // namespace shoal::passes
