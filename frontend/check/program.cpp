// Checks a program's items, and each instance of a function that checked code calls.
#include "frontend/check/program.h"

#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/effects.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using ast::Item;
using Use = Function::Use;

constexpr size_t kMaxDepth = 3 * kMaxHeight;

}  // namespace

Program::Program(const Syntax& syntax) {
  const auto eachItem = [&](auto&& visit) {
    for (const auto& file : syntax) std::ranges::for_each(file->items, visit);
  };
  try {
    eachItem([&](const Item& item) { declare(item); });
    checkModel(syntax);
    eachItem([&](const Item& item) { checkItem(item); });
    checkPending();
  } catch (const TypeTooLarge&) {
    refuseLargeType();
  }
  faults_.throwIfAny();
  initialized = checkEffects(allGlobals_, userDistributions_, linked_, faults_);
  faults_.throwIfAny();
}

void Program::refuseLargeType() {
  faults_.stop(place_, format("a type here has more than {} parts, or grows without end", kMaxTypeParts),
               "keep many values in an array, and give a recursive call or type the same type arguments");
}

void Program::enter(Location where) {
  if (where && !inLibrary(where)) place_ = where;
  if (depth > kMaxDepth) {
    faults_.stop(place_, "too many definitions depend on one another in a chain",
                 "put each one before its first use");
  }
}

void Program::report(Location where, std::string message, std::string hint) {
  const Origin origin = current_ != nullptr ? current_->origin : Origin();
  if (!inLibrary(where)) {
    if (origin.called != nullptr && origin.where && !origin.called->typeArguments.empty()) {
      message += format(" (in {}<{}>, used on line {})", origin.called->item->name,
                        nameOf(origin.called->typeArguments), origin.where.line);
    }
    faults_.add(where, std::move(message), std::move(hint));
    return;
  }
  const std::string reason = format("{} (in the library, at {})", message, library_.placeOf(where));
  if (tentative_) {
    if (!current_->failure) current_->failure = {origin.where, reason};
  } else if (origin.called == nullptr) {
    faults_.add(place_, reason);
  } else {
    const std::string& name = origin.called->item->name;
    faults_.add(
        origin.where,
        format("{} cannot be used with ({})", name.starts_with('_') ? "this operation" : format("'{}'", name),
               nameOf(origin.called->parameters)),
        reason);
  }
}

Function* Program::addFunction(std::string name, Location where, const Types& parameters, Type result) {
  Function& function =
      functions_.emplace_back(Function{.name = std::move(name), .where = where, .result = result});
  for (const Type type : parameters)
    function.parameters.push_back(addVariable({type, Variable::Role::Parameter}));
  return &function;
}

void Program::checkModel(const Syntax& syntax) {
  for (const auto& file : syntax) {
    for (const Item& item : file->items) {
      if (item.kind != Item::Kind::Model) continue;
      if (model != nullptr) {
        report(item.where, "there is more than one 'model' block",
               "an imported file holds only declarations");
        continue;
      }
      model = addFunction("model", item.where, {}, nullptr);
      within(model, [&] { Body(*this, {}).checkModel(*model, *item.body); });
    }
  }
  if (model == nullptr) report({0, 1, 1}, "there is no 'model' block", "add one: model { ... }");
}

void Program::checkDistinct(const Item& item) {
  if (const ast::Node* repeated = firstRepeated(item.parameters)) {
    report(repeated->where, format("'{}' appears twice in '{}'", repeated->text, item.name));
  }
  if (std::set(item.typeParameters.begin(), item.typeParameters.end()).size() < item.typeParameters.size()) {
    report(item.where, format("two type parameters of '{}' have the same name", item.name));
  }
  for (const Item& member : item.members) checkDistinct(member);
}

void Program::checkItem(const Item& item) {
  enter(item.where);
  checkDistinct(item);
  // A generic item is checked here with types that fit anything, and again for each instance.
  const TypeScope unknown{&item, Types(item.typeParameters.size(), types.faulty)};
  switch (item.kind) {
    case Item::Kind::Data:
    case Item::Kind::Constant: {
      Global& declared = global(&item, item.where);
      allGlobals_.push_back(&declared);
      if (item.kind == Item::Kind::Data) {
        inputs.push_back(&declared);
        requireReportable(declared.type, item.type->where, "data", true);
      }
      if (item.type != nullptr && declared.initializer != nullptr) {
        within(declared.initializer, [&] { Body(*this, {}).checkInitializer(declared); });
      }
      break;
    }
    case Item::Kind::Alias: applyType(&item, unknown.arguments, item.where); break;
    case Item::Kind::Sum:
      for (const Item& member : item.members) types.tuple(parameterTypes(member, unknown));
      break;
    case Item::Kind::Function:
    case Item::Kind::Extern:
    case Item::Kind::Distribution: request(instance(&item, unknown.arguments), {}); break;
    default: break;
  }
}

Global& Program::global(const Item* item, Location use) {
  const auto [entry, isNew] = globals_.try_emplace(item, Global{item, types.faulty});
  Global& found = entry->second;
  if (inProgress_.contains(item)) report(use, format("'{}' is defined in terms of itself", item->name));
  if (!isNew) return found;
  if (item->body != nullptr) found.initializer = addFunction(item->name + ".value", item->where, {}, nullptr);
  if (item->type != nullptr) {
    found.type = resolve(*item->type, {});
  } else {
    inProgress_.insert(item);
    within(found.initializer, [&] { Body(*this, {}).checkInitializer(found); });
    inProgress_.erase(item);
  }
  return found;
}

void Program::requireReportable(Type type, Location where, std::string_view what, bool mapsToo) {
  if (const Type part = opaquePart(type, mapsToo)) {
    report(where, format("{} cannot hold a {}", what, nameOf(part)),
           part->kind == TypeInfo::Dist  ? "use a draw from it, or its mean"
           : part->kind == TypeInfo::Sum ? "use arrays of its keys and values"
                                         : "");
  }
}

int64_t Program::addState(Type type) {
  states.push_back(type);
  return int64_t(states.size()) - 1;
}

size_t Program::trackNamed(const std::string& name, Location where, Type type) {
  const auto [entry, isNew] = trackIndex_.try_emplace(name, tracks.size());
  if (isNew) tracks.push_back({name, where, type});
  return entry->second;
}

int64_t Program::passertAt(Location where, Type type) {
  const auto [entry, isNew] = passertStates_.try_emplace(where.packed(), states.size());
  if (isNew) {
    const auto before = [&](const Passert& other) { return other.where.packed() < where.packed(); };
    passerts.insert(std::ranges::partition_point(passerts, before), {where, addState(type)});
  }
  return entry->second;
}

// Requests all that the function's code refers to, and records it.
void Program::link(Function& function, const Origin& origin) {
  if (!linked_.insert(&function).second || function.body == nullptr) return;
  link(function, *function.body, origin);
}

void Program::link(Function& function, const Node& node, const Origin& origin) {
  for (const Node* child : node.children) link(function, *child, origin);
  const bool isUsers = node.where && !inLibrary(node.where);
  if (node.function != nullptr) {
    const bool nests = node.code == ir::Code::InferExact || node.code == ir::Code::InferSmc;
    const Use::Kind kind = node.kind == Node::Kind::Closure ? Use::Kind::Closes
                           : nests                          ? Use::Kind::Infers
                                                            : Use::Kind::Calls;
    function.uses.push_back({kind, node.function, node.where});
    infers = infers || nests;
    infersExactly = infersExactly || node.code == ir::Code::InferExact;
    link(*node.function, origin);
  }
  if (node.kind == Node::Kind::Op && (node.code == ir::Code::Invoke || effectOf(node) != 0)) {
    function.operations.push_back(&node);
  }
  if (node.global != nullptr && node.global->initializer != nullptr) {
    function.uses.push_back({Use::Kind::Reads, node.global->initializer, node.where});
  }
  if (node.kind != Node::Kind::Call || node.instance == nullptr) return;
  Instance& called = *node.instance;
  if (called.item->kind == Item::Kind::Case || std::ranges::any_of(called.typeArguments, &TypeInfo::open))
    return;
  Origin next = isUsers ? Origin{node.where, &called, origin.depth} : origin;
  next.depth = called.typeArguments.empty() ? 0 : origin.depth + 1;
  request(called, next);
  if (called.function != nullptr) function.uses.push_back({Use::Kind::Calls, called.function, node.where});
  if (inLibrary(called.item->where)) return;
  for (const auto& [name, method] : called.methods)
    function.uses.push_back({Use::Kind::Reads, method, node.where});
}

void Program::request(Instance& instance, Origin origin) {
  if (std::exchange(instance.requested, true)) return;
  const Item& item = *instance.item;
  if (origin.depth > kMaxInstantiationDepth ||
      (!item.typeParameters.empty() && ++genericInstances_ > kMaxInstances)) {
    faults_.stop(origin.where,
                 format("generic functions are instantiated more than {} deep, or more than {} times",
                        kMaxInstantiationDepth, kMaxInstances),
                 format("does '{}' call itself with ever larger types?", item.name));
  }
  if (item.kind == Item::Kind::Distribution) {
    requestMethods(instance, origin);
  } else {
    instance.function = addFunction(item.name, item.where, instance.parameters, instance.result);
    instance.function->origin = origin;
  }
  pending_.emplace_back(&instance, origin);
}

Function* Program::libraryFunction(const std::string& name) {
  Instance& found = instance(lookup(name, {kMaxFiles}).at(0), {});
  tentative_ = true;
  request(found, {});
  checkPending();
  if (const Diagnostic* failure = failureOf(found.function)) faults_.stop({}, failure->message);
  return found.function;
}

void Program::checkPending() {
  while (!pending_.empty()) {
    const auto [next, origin] = pending_.front();
    pending_.pop_front();
    const Item& item = *next->item;
    const TypeScope scope{&item, next->typeArguments};
    enter(origin.where);
    if (item.kind != Item::Kind::Distribution) {
      within(next->function, [&] { Body(*this, scope).checkFunction(*next->function, item); });
      continue;
    }
    for (const Item& member : item.members) {
      const auto method = next->methods.find(member.name);
      if (method == next->methods.end() || method->second->where != member.where) continue;
      within(method->second, [&] { Body(*this, scope).checkMethod(*method->second, *next, member); });
    }
  }
}

}  // namespace shoal::frontend
