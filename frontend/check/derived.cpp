// Equality and hashing, which follow from the structure of a type. Arrays and sums get a function each.
#include "frontend/check/operations.h"
#include "frontend/limits.h"
#include "rt/abi.h"

namespace shoal::frontend {

Function* Operations::derive(const std::string& job, const Types& parameters, Type result,
                             const std::function<Node*(Function&)>& write) {
  Types key = parameters;
  key.push_back(result);
  Function*& function = program_.derived[{job, key}];
  if (function != nullptr) return function;
  const Nested nested(program_.depth);
  program_.enter(where_);
  const At at(*this, {kMaxFiles});
  function = program_.addFunction(job, where_, parameters, result);
  function->body = returns(write(*function));
  return function;
}

Node* Operations::equal(Node* left, Node* right) {
  const Type type = left->type;
  if (type->faulty()) return left;
  if (type->isScalar() || type->isEnum) return test(Code::Eq, left, right);
  if (type == types_.string)
    return test(Code::Eq, native("string_compare", types_.integer, {left, right}), integer(0));
  if (type->kind == TypeInfo::Array || type->kind == TypeInfo::Sum) {
    const auto write = [&](Function& function) {
      return equalParts(function.parameters[0], function.parameters[1]);
    };
    return call(derive("equal", {type, type}, types_.boolean, write), {left, right});
  }
  Nodes code;
  Variable* first = keep(left, code);
  Node* same = equalParts(first, keep(right, code));
  return sequence(code, same);
}

Node* Operations::equalParts(Variable* left, Variable* right) {
  switch (left->type->kind) {
    case TypeInfo::Array: {
      Node* elements = forEachIndex(length(left), [&](Variable* index) {
        return when(negate(equal(load(read(left), read(index)), load(read(right), read(index)))),
                    returns(boolean(false)));
      });
      return sequence({when(test(Code::Ne, length(left), length(right)), returns(boolean(false))), elements},
                      boolean(true));
    }
    case TypeInfo::Sum:
      return all(Nodes{test(Code::Eq, tag(read(left)), tag(read(right))), byCase(left, [&](size_t index) {
                         return equal(caseFields(read(left), index), caseFields(read(right), index));
                       })});
    case TypeInfo::Optional:
      return choose(test(Code::And, isPresent(left), isPresent(right)), equal(content(left), content(right)),
                    test(Code::Eq, isPresent(left), isPresent(right)));
    default: break;
  }
  Nodes fields;
  for (size_t at = 0; at < left->type->parts.size(); ++at)
    fields.push_back(equal(field(read(left), at), field(read(right), at)));
  return all(fields);
}

Node* Operations::hash(Node* value) {
  const auto write = [&](Function& function) {
    // The finaliser of SplitMix64 (Steele, Lea and Flood 2014).
    Nodes code;
    Node* mixed =
        arithmetic(Code::WrapAdd, hashParts(function.parameters.front()), integer(int64_t(rt::kSlotStride)));
    for (const auto& [shift, factor] : {std::pair(30, rt::kMixFirst), {27, rt::kMixSecond}, {31, 1}}) {
      Variable* bits = keep(mixed, code);
      mixed = arithmetic(Code::Xor, read(bits), arithmetic(Code::ShiftRight, read(bits), integer(shift)));
      if (factor != 1) mixed = arithmetic(Code::WrapMul, mixed, integer(int64_t(factor)));
    }
    return sequence(code, mixed);
  };
  return value->type->faulty() ? value : call(derive("hash", {value->type}, types_.integer, write), {value});
}

Node* Operations::hashParts(Variable* value) {
  const auto combine = [&](Node* earlier, Node* part) {
    return arithmetic(Code::WrapAdd, arithmetic(Code::WrapMul, earlier, integer(int64_t(rt::kDrawStride))),
                      hash(part));
  };
  const Type type = value->type;
  switch (type->kind) {
    case TypeInfo::Int: return read(value);
    case TypeInfo::Bool: return op(Code::Select, types_.integer, {read(value), integer(1), integer(0)});
    case TypeInfo::Real:  // 0.0 and -0.0 are equal
      return op(Code::Select, types_.integer,
                {test(Code::Eq, read(value), real(0)), integer(0),
                 op(Code::RealBits, types_.integer, {read(value)})});
    case TypeInfo::String: return native("string_hash", types_.integer, {read(value)});
    case TypeInfo::Optional: return choose(isPresent(value), hash(content(value)), integer(0));
    case TypeInfo::Sum:
      if (type->isEnum) return tag(read(value));
      return byCase(value, [&](size_t index) {
        return combine(integer(int64_t(index)), caseFields(read(value), index));
      });
    case TypeInfo::Array: {
      Nodes code;
      Variable* total = keep(length(value), code);
      code.push_back(forEachIndex(length(value), [&](Variable* index) {
        return assign(total, combine(read(total), load(read(value), read(index))));
      }));
      return sequence(code, read(total));
    }
    default: break;
  }
  Node* total = integer(0);
  for (size_t at = 0; at < type->parts.size(); ++at) total = combine(total, field(read(value), at));
  return total;
}

}  // namespace shoal::frontend
