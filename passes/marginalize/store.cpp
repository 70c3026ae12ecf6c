#include "passes/marginalize/store.h"

#include <algorithm>
#include <utility>

namespace shoal::passes::conjugate {

using namespace ir;
using Tier = Group::Tier;

Values Store::call(std::string_view name, const Values& arguments, std::string_view method) {
  return code_.call(library_(name, method), arguments)->results;
}

Types Store::beliefTypes(const Group& group) const {
  const Module& module = code_.module;
  if (group.blocks) return {code_.module.arrayOf({module.realType()}), module.intType(), module.intType()};
  if (group.ownScales) return {module.realType(), module.realType(), module.intType()};
  if (group.isGaussian()) return {module.realType(), module.realType()};
  Types types = ir::typesOf(group.draws[0]->make->operands);
  types.push_back(module.boolType());
  return types;
}

// Aliases come last, with their handles apart from their numbers, so that the handles can stay uniform.
const Types& Store::typesOf(GroupId id) {
  Types& types = types_[id];
  if (!types.empty()) return types;
  Module& module = code_.module;
  const Group& group = groups_[id];
  types = group.tier == Tier::Graph   ? library_(nameOf(id, "empty"), {})->results
          : group.tier == Tier::Table ? Types{module.arrayOf(beliefTypes(group))}
                                      : beliefTypes(group);
  if (group.aliased)
    types.insert(types.end(), {module.arrayOf({module.realType(), module.realType()}),
                               module.arrayOf({module.intType()})});
  return types;
}

Types Store::typesOf(const GroupSet& groups) {
  Types types;
  for (const GroupId id : groups) std::ranges::copy(typesOf(id), std::back_inserter(types));
  return types;
}

void Store::layOut(const GroupSet& groups) {
  offsets_.clear();
  size_t offset = 0;
  for (const GroupId id : groups) offsets_[id] = std::exchange(offset, offset + typesOf(id).size());
}

std::span<Value*> Store::leaves(GroupId id) {
  return std::span(code_.state).subspan(offsets_.at(id), typesOf(id).size());
}

Values Store::get(const GroupSet& groups) {
  Values values;
  for (const GroupId id : groups) std::ranges::copy(leaves(id), std::back_inserter(values));
  return values;
}

void Store::set(const GroupSet& groups, std::span<Value* const> values) {
  auto from = values.begin();
  for (const GroupId id : groups)
    for (Value*& leaf : leaves(id)) leaf = *from++;
}

Values Store::empty(const GroupSet& groups) {
  const auto zeros = [&](const Types& types) {
    Values values;
    for (const Type type : types) values.push_back(code_.zero(type));
    return values;
  };
  Values values;
  for (const GroupId id : groups) {
    if (groups_[id].tier == Tier::Graph) {
      values = std::move(values) + call(nameOf(id, "empty"), {});
      continue;
    }
    const size_t scalars = groups_[id].tier == Tier::Single ? beliefTypes(groups_[id]).size() : 0;
    for (size_t i = 0; const Type type : typesOf(id))
      values.push_back(i++ < scalars ? code_.zero(type) : code_.arrayOf(zeros(type->element)));
  }
  return values;
}

Values Store::read(GroupId id, Value* handle) {
  if (groups_[id].tier == Tier::Table) return code_.load(leaves(id)[0], handle);
  const std::span<Value*> belief = leaves(id).first(beliefTypes(groups_[id]).size());
  return {belief.begin(), belief.end()};
}

void Store::write(GroupId id, Value* handle, const Values& belief) {
  Value*& table = leaves(id)[0];
  if (groups_[id].tier == Tier::Table) {
    table = code_.value(Code::Store, Values{table, handle} + belief, table->type);
  } else {
    std::ranges::copy(belief, leaves(id).begin());
  }
}

Value* Store::add(GroupId id, const Values& belief) {
  if (groups_[id].tier == Tier::Single) {
    write(id, nullptr, belief);
    return code_.integer(1);
  }
  Value*& table = leaves(id)[0];
  Value* handle = code_.value(Code::Length, {table}, code_.module.intType());
  table = code_.push(table, belief);
  return handle;
}

std::string Store::nameOf(GroupId id, std::string_view verb) const {
  return std::string(groups_[id].blocks  ? "_blocks_"
                     : groups_[id].dense ? "_dense_"
                                         : "_graph_")
      .append(verb);
}

Values Store::change(GroupId id, std::string_view verb, const Values& arguments) {
  const std::span<Value*> own = leaves(id).first(groups_[id].blocks ? 1 : typesOf(id).size());
  const Values results = call(nameOf(id, verb), Values(own.begin(), own.end()) + arguments);
  const auto others = results.begin() + ptrdiff_t(own.size());
  std::copy(results.begin(), others, own.begin());
  return {others, results.end()};
}

Value* Store::addAlias(GroupId id, const Values& form) {
  const std::span<Value*> aliases = leaves(id).last(2);
  Value* index = code_.value(Code::Length, {aliases[1]}, code_.module.intType());
  aliases[0] = code_.push(aliases[0], {form[0]->type->isReference() ? code_.real(0) : form[0], form[1]});
  aliases[1] = code_.push(aliases[1], {form[2]});
  return index;
}

Values Store::readAlias(GroupId id, Value* index) {
  const std::span<Value*> aliases = leaves(id).last(2);
  const Values numbers = code_.load(aliases[0], index);
  return numbers + code_.load(aliases[1], index);
}

}  // namespace shoal::passes::conjugate
