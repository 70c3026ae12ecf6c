// What a call's callee refers to, and its arguments.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using ast::Item;

bool isValue(const Item* item) {
  return item->kind == Item::Kind::Data || item->kind == Item::Kind::Constant;
}

bool changesArray(std::string_view name) { return name == "push" || name == "pop" || name == "remove"; }

}  // namespace

bool Body::isBuiltIn(Syntax name) {
  const std::string& text = name.text;
  if (inLibrary(name.where)) {
    if (text.starts_with("__") || text == "_lower" || text == "_upper" || text == "_enumerate" ||
        text == "_logdraw" || text == "_logmass" || text == "_divide")
      return true;
    return std::ranges::count(builtInNames(), text) > 0;
  }
  if (std::ranges::count(builtInNames(), text) == 0) return false;
  const Item* own = program_.usersItem(text);
  return own == nullptr || isValue(own);
}

// Whether it is the name of a function, distribution or case with fields. A variable that cannot be called
// does not hide a function from a call, so that `let mean = mean(xs);` leaves `mean(ys)` possible.
bool Body::namesFunction(Syntax syntax, bool called) {
  if (syntax.kind != ast::Kind::Name) return false;
  const auto hides = [&](Type type) { return !called || type->kind == TypeInfo::Function || type->faulty(); };
  const Variable* local = findLocal(syntax.text);
  if (local != nullptr && hides(local->type)) return false;
  if (const Item* own = inLibrary(syntax.where) ? nullptr : program_.usersItem(syntax.text)) {
    if (!isValue(own)) return called || own->kind != Item::Kind::Case || !own->parameters.empty();
    if (!called || (!program_.isBeingChecked(own) && hides(program_.global(own, syntax.where).type)))
      return false;
    if (syntax.text.starts_with('_')) return false;
  }
  if (isBuiltIn(syntax)) return true;
  const Items items = program_.callables(syntax.text, syntax.where);
  return !items.empty() && (called || items[0]->kind != Item::Kind::Case || !items[0]->parameters.empty());
}

Node* Body::callExpression(Syntax syntax) {
  if (!namesFunction(syntax[0], true)) return callValue(syntax);
  if (changesArray(syntax[0].text) && isBuiltIn(syntax[0])) return changeArray(syntax);
  std::vector<Location> places;
  for (const ast::Node* argument : syntax.from(1)) places.push_back(startOf(*argument));
  return callNamed(syntax[0], arguments(syntax), places);
}

Node* Body::callValue(Syntax syntax) {
  Nodes operands = {value(syntax[0])};
  const Type type = operands.front()->type;
  const size_t given = syntax.children.size() - 1;
  if (type->kind == TypeInfo::Function && type->parts.size() - 1 == given) {
    for (size_t at = 0; at < given; ++at)
      operands.push_back(expect(syntax[at + 1], type->parts[at], "the argument"));
    return invoke("call", type->element(), operands);
  }
  for (const ast::Node* argument : syntax.from(1)) expression(*argument, types_.faulty);
  if (type->faulty()) return faulty();
  if (type->kind == TypeInfo::Function) {
    return fail(where_, format("this {} takes {}, but is given {}", nameOf(type),
                               counted(type->parts.size() - 1, "argument"), given));
  }
  return fail(where_, format("only a function can be called, and this is {}", nameOf(type)),
              type->kind == TypeInfo::Array ? "an array is indexed as xs[i]"
              : type->isNumber()            ? "a product needs its '*'"
                                            : "");
}

// An argument that names a function comes last, since the others may decide which of its forms is meant.
Nodes Body::arguments(Syntax call) {
  const auto written = call.from(1);
  Items candidates = isBuiltIn(call[0]) ? Items() : program_.callables(call[0].text, call[0].where);
  std::erase_if(candidates, [&](const Item* item) { return item->parameters.size() != written.size(); });
  const Item* first = candidates.empty() ? nullptr : candidates.front();
  const bool generic = first != nullptr && !program_.ownerOf(first)->typeParameters.empty();

  Nodes given(written.size());
  std::vector<size_t> postponed;
  for (size_t at = 0; at < written.size(); ++at) {
    if (generic && namesFunction(*written[at], false)) {
      postponed.push_back(at);
    } else {
      given[at] = expression(*written[at],
                             first != nullptr && !generic ? program_.pattern(first).parameters[at] : nullptr);
    }
  }
  // Twice, because the function's result can widen its own parameter, as in fold(xs, 0, max).
  for (int round = 0; round < 2; ++round) {
    for (const size_t at : postponed) {
      const bool doomed = std::ranges::any_of(
          given, [](const Node* node) { return node != nullptr && node->type->faulty(); });
      given[at] =
          expression(*written[at], doomed ? types_.faulty
                                          : program_.instance(first, boundsFor(first, given)).parameters[at]);
    }
  }
  return given;
}

Node* Body::callNamed(Syntax name, const Nodes& given, const std::vector<Location>& places) {
  if (isBuiltIn(name)) {
    if (changesArray(name.text))
      return fail(name.where, format("'{}' changes a variable, so it can only be called", name.text));
    if (Node* node = builtIn(name.text, given)) return node;
  }
  return callItems(program_.callables(name.text, name.where), given, places);
}

}  // namespace shoal::frontend
