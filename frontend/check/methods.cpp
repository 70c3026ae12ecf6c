// The methods of distributions. A user's are all checked at once, and the library's when lowering asks for
// them.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using ast::Item;

const std::vector<std::string> kUsersMethods = {"check",  "sample",  "logpdf",   "mean",  "variance", "cdf",
                                                "logcdf", "logccdf", "quantile", "lower", "upper"};

std::string plainName(const Instance& distribution) {
  const std::string& name = distribution.item->name;
  return inLibrary(distribution.item->where) && name.starts_with('_') ? name.substr(1) : name;
}

}  // namespace

std::optional<MethodType> Program::methodType(std::string_view name, Type value) {
  if (name == "check") return {{{}, types.unit}};
  if (name == "sample" || name == "enumerate") return {{{}, value}};
  if (name == "logpdf" || name == "logdraw") return {{{value}, types.real}};
  if (name == "log_evidence") return {{{}, types.real}};
  if (name == "mean" || name == "variance") {
    const Type moment = value->faulty() ? value : types.moment(value);
    return moment != nullptr ? std::optional<MethodType>({{}, moment}) : std::nullopt;
  }
  if (!value->isScalar() && !value->faulty()) return {};
  if (name == "quantile") return {{{types.real}, value}};
  if (name == "logmass") return {{{types.tuple({types.real, types.real})}, types.real}};
  if (name == "divide") return {{{types.tuple(Types(4, types.real))}, value}};
  if (name == "lower" || name == "upper") return {{{}, types.real}};
  return {{{types.real}, types.real}};
}

Function* Program::declaredMethod(Instance& distribution, const Item& declared, const Origin& origin) {
  const Type value = distribution.result->faulty() ? types.faulty : distribution.result->element();
  const std::optional<MethodType> type = methodType(declared.name, value);
  if (!type) {
    if (distribution.typeArguments.empty()) {
      report(declared.where, format("a distribution of {} cannot have '{}'", nameOf(value), declared.name));
    }
    return nullptr;
  }
  Types parameters = distribution.parameters;
  parameters.insert(parameters.end(), type->parameters.begin(), type->parameters.end());
  Function* function =
      addFunction(plainName(distribution) + "." + declared.name, declared.where, parameters, type->result);
  function->origin = origin;
  return function;
}

void Program::requestMethods(Instance& distribution, const Origin& origin) {
  const Item& item = *distribution.item;
  const bool isUsers = !inLibrary(item.where);
  if (isUsers) userDistributions_.push_back(&distribution);
  for (const Item& member : item.members) {
    if (!isUsers && member.name != "check") continue;
    if (std::ranges::count(kUsersMethods, member.name) == 0) {
      report(member.where, format("a distribution has no method '{}'", member.name),
             suggestAmong(member.name, kUsersMethods, "methods"));
    } else if (member.kind != Item::Kind::Function || member.has("mem") || !member.typeParameters.empty()) {
      report(member.where, "a method cannot be extern, mem or generic");
    } else if (distribution.methods.contains(member.name)) {
      report(member.where, format("'{}' is declared twice", member.name));
    } else if (Function* function = declaredMethod(distribution, member, origin)) {
      distribution.methods[member.name] = function;
      if (member.name == "check") distribution.function = function;
    }
  }
  for (const std::string name : {"sample", "logpdf"}) {
    if (isUsers && std::ranges::count(item.members, name, &Item::name) == 0) {
      report(item.where, format("the distribution '{}' needs the method '{}'", item.name, name),
             "write fn sample() -> T { ... } and fn logpdf(x: T) -> real { ... }");
    }
  }
}

const Diagnostic* Program::failureOf(const Function* function) const {
  std::set<const Function*> seen{function};
  for (std::vector<const Function*> open{function}; !open.empty();) {
    const Function* next = open.back();
    open.pop_back();
    if (next->failure) return &*next->failure;
    for (const Function::Use& use : next->uses) {
      if (seen.insert(use.function).second) open.push_back(use.function);
    }
  }
  return nullptr;
}

// One that calls the library's default, or raises `complaint` if there is one.
Function* Program::substituteMethod(Instance& distribution, const std::string& name,
                                    const std::string& complaint) {
  Function* function = declaredMethod(distribution, {.where = {kMaxFiles}, .name = name}, {});
  within(function, [&] { Body(*this, {}).writeSubstitute(*function, distribution, name, complaint); });
  checkPending();
  return function;
}

Function* Program::method(Instance& distribution, const std::string& name) {
  if (const auto found = distribution.methods.find(name); found != distribution.methods.end())
    return found->second;
  const Item& item = *distribution.item;
  if (name == "enumerate" && !inLibrary(item.where)) return method(distribution, "sample");
  if (name == "logdraw" && inLibrary(item.where) && std::ranges::count(item.members, name, &Item::name) == 0)
    return method(distribution, "logpdf");
  tentative_ = true;
  std::string complaint = format("{} has no {}", plainName(distribution), name);
  Function* function = nullptr;
  if (const auto declared = std::ranges::find(item.members, name, &Item::name);
      declared != item.members.end()) {
    function = declaredMethod(distribution, *declared, {});
    within(function, [&] {
      Body(*this, {&item, distribution.typeArguments}).checkMethod(*function, distribution, *declared);
    });
    checkPending();
    complaint += format(" for values of type {}", nameOf(distribution.result->element()));
    const Diagnostic* failure = failureOf(function);
    if (failure != nullptr && (item.typeParameters.empty() || name == "sample")) {
      const Function* check = distribution.function;
      faults_.stop(
          check != nullptr ? check->origin.where : Location(),
          format("'{}' cannot be used with ({})", plainName(distribution), nameOf(distribution.parameters)),
          failure->message);
    }
  } else if (name == "enumerate") {
    complaint = format(
        "{} has infinitely many values, so it cannot be enumerated; use SMC instead (--method smc, or "
        "infer(particles: N))",
        plainName(distribution));
  } else if (!lookup("_default_" + name, {kMaxFiles}).empty()) {
    function = substituteMethod(distribution, name, {});
  }
  if (function == nullptr || failureOf(function) != nullptr)
    function = substituteMethod(distribution, name, complaint);
  return distribution.methods[name] = function;
}

}  // namespace shoal::frontend
