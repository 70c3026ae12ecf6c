// The names that a program and the library declare, and the types that they spell.
#include <algorithm>

#include "frontend/check/hints.h"
#include "frontend/check/program.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using ast::Item;

const std::vector<std::string_view> kBuiltInTypes = {"int", "real", "bool", "string", "Dist", "Map"};

bool isType(const Item* item) { return item->kind == Item::Kind::Alias || item->kind == Item::Kind::Sum; }

}  // namespace

void Program::declare(const Item& item) {
  if (item.kind == Item::Kind::Import || item.kind == Item::Kind::Model) return;
  const auto [entry, isNew] = (isType(&item) ? typeNames_ : values_).try_emplace(item.name, &item);
  if (!isNew) {
    const Location first = entry->second->where;
    report(item.where, format("'{}' is declared twice", item.name),
           format("the first is on line {}{}", first.line,
                  first.file == item.where.file ? "" : " of another file"));
  }
  if (item.kind != Item::Kind::Sum) return;
  for (const Item& member : item.members) {
    owners_[&member] = &item;
    declare(member);
  }
}

Items Program::lookup(const std::string& name, Location from) {
  if (!inLibrary(from)) {
    if (const Item* own = usersItem(name)) return {own};
    if (name.starts_with('_')) return {};
  }
  Items items = library_.find(name);
  std::erase_if(items, isType);
  if (!items.empty() || name.starts_with("__")) return items;
  const Item* owner = library_.ownerOfCase(name);
  if (owner == nullptr) return {};
  const Item* found = &*std::ranges::find(owner->members, name, &Item::name);
  owners_[found] = owner;
  return {found};
}

const Item* Program::usersItem(const std::string& name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : nullptr;
}

Items Program::callables(const std::string& name, Location from) {
  const auto isValue = [](const Item* item) {
    return item->kind == Item::Kind::Data || item->kind == Item::Kind::Constant;
  };
  Items items = lookup(name, from);
  if (!items.empty() && isValue(items.front())) items = library_.find(name);
  std::erase_if(items, [&](const Item* item) { return isValue(item) || isType(item); });
  return items;
}

std::vector<std::string_view> Program::visibleNames() const {
  std::vector<std::string_view> names = library_.publicNames();
  for (const auto& [name, item] : values_) names.push_back(name);
  return names;
}

const Item* Program::ownerOf(const Item* item) const {
  return item->kind == Item::Kind::Case ? owners_.at(item) : item;
}

const Item* Program::findType(const std::string& name, Location from) {
  if (!inLibrary(from)) {
    if (const auto found = typeNames_.find(name); found != typeNames_.end()) return found->second;
    if (name.starts_with('_')) return nullptr;
  }
  if (name != "Map" && std::ranges::count(kBuiltInTypes, name) > 0) return nullptr;
  const Items items = library_.find(name);
  const auto found = std::ranges::find_if(items, isType);
  return found != items.end() ? *found : nullptr;
}

Type Program::libraryType(const std::string& name, const Types& arguments) {
  return applyType(findType(name, {kMaxFiles}), arguments, {});
}

Type Program::resolve(const ast::Node& type, const TypeScope& scope) {
  const Nested nested(depth);
  enter(type.where);
  if (type.kind == ast::Kind::NamedType) return resolveNamed(type, scope);
  Types parts;
  for (const ast::Node* part : type.children) {
    parts.push_back(resolve(part->kind == ast::Kind::Field ? (*part)[0] : *part, scope));
  }
  switch (type.kind) {
    case ast::Kind::ArrayType: return types.array(parts.front());
    case ast::Kind::OptionalType: return types.optional(parts.front());
    case ast::Kind::TupleType: return types.tuple(parts);
    case ast::Kind::FunctionType: return types.intern({TypeInfo::Function, parts});
    default: break;
  }
  if (const ast::Node* repeated = firstRepeated(type.children)) {
    report(repeated->where, format("the field '{}' appears twice", repeated->text));
    return types.faulty;
  }
  return types.record(textsOf(type.children), parts);
}

Type Program::resolveNamed(const ast::Node& type, const TypeScope& scope) {
  const std::string& name = type.text;
  Types arguments;
  for (const ast::Node* argument : type.children) arguments.push_back(resolve(*argument, scope));
  const auto takes = [&](size_t count) {
    if (arguments.size() == count) return true;
    report(type.where,
           format("'{}' takes {}, but is given {}", name, counted(count, "type argument"), arguments.size()),
           count > 0 ? format("they stand in angle brackets, as in {}<{}>", name,
                              count > 1 ? "string, real" : "real")
                     : "");
    return false;
  };
  std::vector<std::string_view> known = kBuiltInTypes;
  if (scope.item != nullptr) {
    const std::vector<std::string>& parameters = scope.item->typeParameters;
    if (const auto found = std::ranges::find(parameters, name); found != parameters.end()) {
      return takes(0) ? scope.arguments[found - parameters.begin()] : types.faulty;
    }
    known.insert(known.end(), parameters.begin(), parameters.end());
  }
  if (const Item* item = findType(name, type.where)) {
    return takes(item->typeParameters.size()) ? applyType(item, arguments, type.where) : types.faulty;
  }
  for (const Type simple : {types.integer, types.real, types.boolean, types.string}) {
    if (name == nameOf(simple)) return takes(0) ? simple : types.faulty;
  }
  if (name == "Dist") return takes(1) ? types.dist(arguments.front()) : types.faulty;
  if (inLibrary(type.where) && name == "_") return types.hole;
  if (inLibrary(type.where) && name == "_Moment" && takes(1)) {
    if (const Type moment = types.moment(arguments.front())) return moment;
    Type inner = arguments.front();
    while (inner->kind == TypeInfo::Array) inner = inner->element();
    return inner->kind == TypeInfo::Parameter || inner->open ? types.hole : types.faulty;
  }
  for (const auto& [declared, item] : typeNames_) known.push_back(declared);
  report(type.where, format("unknown type '{}'", name), suggestType(name, known));
  return types.faulty;
}

Type Program::applyType(const Item* item, const Types& arguments, Location where) {
  if (item->kind == Item::Kind::Sum)
    return types.intern({.kind = TypeInfo::Sum, .parts = arguments, .sum = item});
  if (const auto found = aliases_.find({item, arguments}); found != aliases_.end()) return found->second;
  if (!inProgress_.insert(item).second) {
    report(where, format("the type '{}' is defined in terms of itself", item->name),
           "only a sum type can be recursive: type List = Nil | Cons(head: real, tail: List);");
    return types.faulty;
  }
  const Type type = resolve(*item->type, {item, arguments});
  inProgress_.erase(item);
  return aliases_[{item, arguments}] = type;
}

Types Program::parameterTypes(const Item& item, const TypeScope& scope) {
  Types resolved;
  for (const ast::Node* parameter : item.parameters) resolved.push_back(resolve((*parameter)[0], scope));
  return resolved;
}

const std::vector<Case>& Program::cases(Type sum) {
  if (const auto found = cases_.find(sum); found != cases_.end()) return found->second;
  if (!sum->parts.empty() && ++genericInstances_ > kMaxInstances) refuseLargeType();
  std::vector<Case> all;
  all.reserve(sum->sum->members.size());
  for (const Item& member : sum->sum->members) {
    all.push_back({member.name, textsOf(member.parameters),
                   types.tuple(parameterTypes(member, {sum->sum, sum->parts}))});
  }
  return cases_[sum] = std::move(all);
}

Instance& Program::instance(const Item* item, const Types& typeArguments) {
  if (const auto found = instances_.find({item, typeArguments}); found != instances_.end())
    return found->second;
  const TypeScope scope{ownerOf(item), typeArguments};
  Type result = item->type != nullptr ? resolve(*item->type, scope) : types.unit;
  if (item->kind == Item::Kind::Distribution) result = types.dist(result);
  if (item->kind == Item::Kind::Case) result = applyType(scope.item, typeArguments, item->where);
  return instances_[{item, typeArguments}] = {item, typeArguments, parameterTypes(*item, scope), result};
}

Instance& Program::pattern(const Item* item) {
  Types parameters;
  for (const std::string& name : ownerOf(item)->typeParameters) {
    parameters.push_back(
        types.intern({.kind = TypeInfo::Parameter, .names = {name}, .index = parameters.size()}));
  }
  return instance(item, parameters);
}

Type Program::opaquePart(Type type, bool mapsToo) {
  if (const auto found = opaqueParts_.find({type, mapsToo}); found != opaqueParts_.end())
    return found->second;
  std::set<Type> seen{type};
  for (Types open{type}; !open.empty();) {
    const Type part = open.back();
    open.pop_back();
    if (part->kind == TypeInfo::Function || part->kind == TypeInfo::Dist || (mapsToo && part->isMap())) {
      return opaqueParts_[{type, mapsToo}] = part;
    }
    const auto visit = [&](Type inner) {
      const auto known = opaqueParts_.find({inner, mapsToo});
      if ((known == opaqueParts_.end() || known->second != nullptr) && seen.insert(inner).second)
        open.push_back(inner);
    };
    if (part->kind != TypeInfo::Sum) {
      std::ranges::for_each(part->parts, visit);
    } else {
      for (const Case& each : cases(part)) visit(each.fields);
    }
  }
  for (const Type part : seen) opaqueParts_[{part, mapsToo}] = nullptr;
  return nullptr;
}

}  // namespace shoal::frontend
