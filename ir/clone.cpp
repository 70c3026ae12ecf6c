#include "ir/clone.h"

namespace shoal::ir {

void Cloner::map(const Values& from, const Values& to) {
  for (size_t i = 0; i < from.size(); ++i) map(from[i], to[i]);
}

Value* Cloner::operator[](Value* value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? value : found->second;
}

Values Cloner::operator[](const Values& values) const {
  Values mapped = values;
  for (Value*& value : mapped) value = (*this)[value];
  return mapped;
}

Op* Cloner::operator[](Op* target) const {
  const auto found = targets_.find(target);
  return found == targets_.end() ? target : found->second;
}

Values Cloner::fresh(const Values& values, Op* def) {
  Values copies;
  copies.reserve(values.size());
  for (const Value* value : values) {
    Value* copy = copies.emplace_back(module_.newValue(value->type, value->shape));
    copy->def = def;
    map(value, copy);
  }
  return copies;
}

Op* Cloner::shell(const Op& op) {
  Op* copy = module_.newOp(op.code, op.where, (*this)[op.operands], {});
  copy->results = fresh(op.results, copy);
  copy->target = op.target ? (*this)[op.target] : nullptr;
  copy->callee = op.callee;
  copy->integer = op.integer;
  copy->real = op.real;
  copy->text = op.text;
  copy->divergent = op.divergent;
  for (const Region& region : op.regions) copy->regions.push_back({fresh(region.arguments, nullptr)});
  if (!op.regions.empty()) map(&op, copy);
  return copy;
}

Op* Cloner::clone(const Op& op) {
  Op* copy = shell(op);
  for (size_t i = 0; i < op.regions.size(); ++i) cloneInto(copy->regions[i], op.regions[i]);
  return copy;
}

void Cloner::cloneInto(Region& to, const Region& from) {
  for (const Op* op : from.ops) to.ops.push_back(clone(*op));
}

Function* Cloner::clone(const Function& function) {
  Function* copy = module_.addFunction(function.name, {}, {});
  std::string name = std::move(copy->name);
  *copy = function;
  copy->name = std::move(name);
  copy->body = {fresh(function.parameters(), nullptr)};
  cloneInto(copy->body, function.body);
  return copy;
}

}  // namespace shoal::ir
