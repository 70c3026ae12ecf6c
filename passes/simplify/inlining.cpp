#include "passes/simplify/inlining.h"

#include <algorithm>

#include "ir/structure.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr size_t kTiny = 16;
constexpr size_t kSmall = 80;
constexpr size_t kSmallInLibrary = 400;  // where arguments are often constant
constexpr size_t kDrawCost = 40;
constexpr size_t kLargeCaller = 4000;
constexpr size_t kHugeCaller = 20000;

bool mayInline(const Function& callee) { return !callee.recursive && callee.hint <= Function::Hint::Inline; }

}  // namespace

InliningPolicy::InliningPolicy(const Module& module) {
  for (const Function* function : module.functions)
    walk(function->body, [&](const Op* op) {
      if (op->callee) ++uses_[op->callee];
    });
  // A method's call sites cannot be counted before they are resolved.
  for (const TypeInfo* sum : module.sums())
    for (const Case& alternative : sum->cases)
      for (const auto& method : alternative.methods) uses_[method.second] += 2;
}

size_t InliningPolicy::cost(const Region& region) {
  size_t total = sizeOf(region);
  walk(region, [&](const Op* op) {
    if (op->code == Code::Call && mayInline(*op->callee) && pays(*op->callee)) total += cost(*op->callee);
    if (op->code == Code::Sample || op->code == Code::Observe || op->code == Code::Invoke) total += kDrawCost;
  });
  return total;
}

size_t InliningPolicy::cost(const Function& function) {
  if (const auto known = costs_.find(&function); known != costs_.end()) return known->second;
  return costs_[&function] = cost(function.body);
}

bool InliningPolicy::pays(const Function& callee) {
  return callee.hint == Function::Hint::Inline || uses_[&callee] == 1 ||
         cost(callee) <= (callee.where ? kSmall : kSmallInLibrary);
}

bool InliningPolicy::inlines(const Function& callee, const Values& arguments, size_t emitted) {
  if (!mayInline(callee)) return false;
  if (uses_[&callee] == 1 || cost(callee) <= kTiny) return true;
  // Otherwise the closure or distribution would be allocated, and its methods found at run time.
  const bool resolves = std::ranges::any_of(arguments, [](const Value* argument) {
    const Op* make = definedBy(argument, Code::Make);
    return make && !argument->type->cases[make->integer].methods.empty();
  });
  if (resolves || callee.hint == Function::Hint::Inline) return emitted < kHugeCaller;
  return emitted < kLargeCaller && pays(callee);
}

}  // namespace shoal::passes
