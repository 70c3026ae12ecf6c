#include "ir/ir.h"

#include <array>

namespace shoal::ir {
namespace {

constexpr std::array kOps{
#define SHOAL_OP(code, name, signature, traits) OpInfo{name, signature, traits},
#include "ir/ops.def"
};

bool fits(char letter, TypeInfo::Kind kind) {
  switch (kind) {
    case TypeInfo::Bool: return letter == 'b' || letter == 'x' || letter == 'v';
    case TypeInfo::Int: return letter == 'i' || letter == 'x' || letter == 'n' || letter == 'v';
    case TypeInfo::Real: return letter == 'r' || letter == 'n' || letter == 'v';
    case TypeInfo::String: return letter == 's';
    default: return false;
  }
}

}  // namespace

const OpInfo& info(Code code) { return kOps[size_t(code)]; }

std::optional<Code> codeNamed(std::string_view name) {
  for (size_t i = 0; i < kOps.size(); ++i)
    if (kOps[i].name == name) return Code(i);
  return std::nullopt;
}

Module::Module() {
  for (const auto kind : {TypeInfo::Bool, TypeInfo::Int, TypeInfo::Real, TypeInfo::String})
    types_.push_back({kind});
}

Type Module::arrayOf(const Types& element) {
  Type& type = arrays_[element];
  if (!type) type = &types_.emplace_back(TypeInfo{TypeInfo::Array, element});
  return type;
}

std::string Module::uniqueName(std::string_view name) {
  uint32_t& uses = names_[std::string(name)];
  return uses++ == 0 ? std::string(name) : uniqueName(std::string(name) + "." + std::to_string(uses - 1));
}

TypeInfo* Module::addSum(std::string_view name) {
  return sums_.emplace_back(&types_.emplace_back(TypeInfo{TypeInfo::Sum, {}, uniqueName(name)}));
}

Function* Module::addFunction(std::string_view name, const Types& parameters, const Types& results) {
  Function& function = functionStore_.emplace_back();
  function.name = uniqueName(name);
  function.results = results;
  function.resultShapes.resize(results.size());
  for (const Type type : parameters) function.body.arguments.push_back(newValue(type));
  return functions.emplace_back(&function);
}

Value* Module::newValue(Type type, Shape shape) {
  return &values_.emplace_back(Value{type, uint32_t(values_.size()), nullptr, shape});
}

Op* Module::newOp(Code code, Location where, Values operands, const Types& results) {
  Op& op = ops_.emplace_back(Op{code, where, std::move(operands)});
  for (const Type type : results) op.results.emplace_back(newValue(type))->def = &op;
  return &op;
}

Types typesOf(const Values& values) {
  Types types;
  types.reserve(values.size());
  for (const Value* value : values) types.push_back(value->type);
  return types;
}

std::optional<Types> resultsBySignature(const Module& module, Code code, const Types& operands) {
  const std::string_view signature = info(code).signature;
  if (signature.find('>') != operands.size()) return std::nullopt;
  Type generic = nullptr;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!fits(signature[i], operands[i]->kind)) return std::nullopt;
    if (std::string_view("nxv").find(signature[i]) == std::string_view::npos) continue;
    if (generic && generic != operands[i]) return std::nullopt;
    generic = operands[i];
  }
  switch (signature.back()) {
    case '>': return Types{};
    case 'b': return Types{module.boolType()};
    case 'i': return Types{module.intType()};
    case 'r': return Types{module.realType()};
    default: return Types{generic};
  }
}

}  // namespace shoal::ir
