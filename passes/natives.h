// Calls of the runtime that carry one leaf. Each has three forms: NAME_int (also for a bool), NAME_real and
// NAME_object.
#pragma once

#include <string>

#include "ir/builder.h"

namespace shoal::passes {

inline ir::Op* callNative(ir::Builder& code, std::string name, ir::Values operands,
                          const ir::Types& results = {}) {
  ir::Op* op = code.add(ir::Code::Native, std::move(operands), results);
  op->text = std::move(name);
  return op;
}

inline std::string leafNative(const std::string& name, ir::Type type) {
  return name + (type->isReference() ? "_object" : type->kind == ir::TypeInfo::Real ? "_real" : "_int");
}

inline ir::Value* readLeaf(ir::Builder& code, const std::string& name, ir::Values operands, ir::Type type) {
  const bool isBool = type->kind == ir::TypeInfo::Bool;
  ir::Value* leaf =
      callNative(code, leafNative(name, type), std::move(operands), {isBool ? code.module.intType() : type})
          ->result();
  return isBool ? code.apply(ir::Code::Ne, {leaf, code.integer(0)}) : leaf;
}

// The value itself, unless it is a bool.
inline ir::Value* asWord(ir::Builder& code, ir::Value* leaf) {
  if (leaf->type->kind != ir::TypeInfo::Bool) return leaf;
  return code.apply(ir::Code::Select, {leaf, code.integer(1), code.integer(0)});
}

inline ir::Value* invokeReal(ir::Builder& code, std::string method, ir::Values operands) {
  ir::Op* op = code.add(ir::Code::Invoke, std::move(operands), {code.module.realType()});
  op->text = std::move(method);
  return op->result();
}

}  // namespace shoal::passes
