// The functions that the compiler itself provides, and the library's intrinsics.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {

std::span<const std::string_view> builtInNames() {
  static constexpr std::string_view kNames[] = {
      "len",    "push", "pop",      "remove", "str",    "print",   "mem",      "sample",
      "logpdf", "mean", "variance", "cdf",    "logcdf", "logccdf", "quantile", "log_evidence"};
  return kNames;
}

bool Body::takes(const std::string& name, size_t count, size_t given) {
  if (given != count)
    fail(where_, format("'{}' takes {}, but is given {}", name, counted(count, "argument"), given));
  return given == count;
}

bool Body::requireDist(Type type, Location where, std::string_view subject) {
  if (type->kind == TypeInfo::Dist || type->faulty()) return !type->faulty();
  fail(where, format("{} must be a distribution, but this is {}", subject, nameOf(type)),
       type->kind == TypeInfo::Function ? "give it its parameters, as in Normal(0, 1)"
       : type->kind == TypeInfo::Array  ? "Choice(xs) picks one element of an array"
                                        : "a value is bound with =");
  return false;
}

Node* Body::builtIn(const std::string& name, const Nodes& given) {
  if (std::ranges::any_of(given, &TypeInfo::faulty, &Node::type)) return faulty();
  if (name.starts_with("__")) return intrinsic(name.substr(2), given);
  if (name == "print") return print(given);
  if (name == "len" || name == "str" || name == "mem") {
    if (!takes(name, 1, given.size())) return faulty();
    Node* argument = settle(given.front());
    const Type type = argument->type;
    if (name == "str") return text(argument);
    if (name == "len") {
      if (type->kind == TypeInfo::Array) return op(Code::Length, types_.integer, {argument});
      if (Node* node = tryCall(program_.callables(name, {kMaxFiles}), {argument})) return node;
      return fail(where_, format("'len' takes an array, a string or a Map, but this is {}", nameOf(type)),
                  type->kind == TypeInfo::Optional ? suggestConversion(type, type->element()) : "");
    }
    if (type->kind != TypeInfo::Function)
      return fail(where_, format("'mem' takes a function, but this is {}", nameOf(type)));
    if (!requireKeys(type->parameters(), where_)) return faulty();
    return memoize(argument, inConstant_ && frames_.size() == 1 && frames_.back().loops.empty());
  }
  const bool onDist = !given.empty() && given.front()->type->kind == TypeInfo::Dist;
  if (!onDist && (name == "mean" || name == "variance")) return nullptr;
  return query(name, name.starts_with('_') ? name.substr(1) : name, given);
}

Node* Body::query(const std::string& name, const std::string& method, const Nodes& given) {
  if (!takes(name, 1 + program_.methodType(method, types_.real)->parameters.size(), given.size()))
    return faulty();
  Nodes operands = {settle(given.front())};
  const Type dist = operands.front()->type;
  if (!requireDist(dist, where_, format("the first argument of '{}'", name))) return faulty();
  if (method == "sample") return op(Code::Sample, dist->element(), operands);
  const std::optional<MethodType> type = program_.methodType(method, dist->element());
  if (!type)
    return fail(where_, format("a {} has no {}", nameOf(dist), method), "that needs values that are numbers");
  if (given.size() > 1) {
    Node* argument = given.back();
    if (method.ends_with("cdf") && argument->type == types_.boolean && dist->element() == types_.boolean) {
      argument = op(Code::Select, types_.real, {argument, real(1), real(0)});
    }
    operands.push_back(require(argument, type->parameters.front(), argument->where,
                               format("the second argument of '{}'", name)));
  }
  return invoke(method, type->result, operands);
}

Node* Body::print(const Nodes& given) {
  Nodes code;
  Nodes pieces;
  for (Node* argument : given) {
    if (!pieces.empty()) pieces.push_back(string(" "));
    pieces.push_back(text(read(keep(settle(argument), code))));
  }
  code.push_back(when(op(Code::Printing, types_.boolean), op(Code::Print, types_.unit, {join(pieces)})));
  return statements(code);
}

Node* Body::intrinsic(const std::string& name, const Nodes& given) {
  Nodes operands;
  for (Node* argument : given) operands.push_back(settle(argument));
  if (name == "raise") return raise(messageParts(operands));
  if (name == "reserve" || name == "hash") {
    if (!takes(name, 1, operands.size())) return faulty();
    if (name == "reserve")
      return op(Code::Reserve, types_.array(types_.hole),
                {require(operands[0], types_.integer, where_, "the room")});
    const Type opaque = program_.opaquePart(operands[0]->type, false);
    return opaque == nullptr ? hash(operands[0])
                             : fail(where_, format("a {} cannot be a key", nameOf(opaque)));
  }
  const std::optional<Code> code = ir::codeNamed(name);
  if (!code || ir::info(*code).signature == nullptr)
    return fail(where_, format("unknown operation '{}'", name));
  const std::string_view signature = ir::info(*code).signature;
  const size_t arrow = signature.find('>');
  if (!takes(name, arrow, operands.size())) return faulty();

  const auto fixed = [&](char letter) -> Type {
    return letter == 'b'   ? types_.boolean
           : letter == 'i' ? types_.integer
           : letter == 'r' ? types_.real
           : letter == 's' ? types_.string
                           : nullptr;
  };
  Type shared = types_.hole;
  for (size_t at = 0; at < arrow; ++at) {
    if (fixed(signature[at]) != nullptr) continue;
    shared = types_.join(shared, operands[at]->type);
    if (shared == nullptr || !shared->isScalar() ||
        shared == (signature[at] == 'n'   ? types_.boolean
                   : signature[at] == 'x' ? types_.real
                                          : nullptr)) {
      return inapplicable(name, operands);
    }
  }
  const auto typeOf = [&](char letter) { return fixed(letter) != nullptr ? fixed(letter) : shared; };
  for (size_t at = 0; at < arrow; ++at)
    operands[at] = require(operands[at], typeOf(signature[at]), where_, "the operand");
  return op(*code, signature.ends_with('>') ? types_.unit : typeOf(signature.back()), operands);
}

}  // namespace shoal::frontend
