#include "frontend/lower/module.h"

#include "frontend/check/forge.h"
#include "frontend/limits.h"
#include "frontend/lower/function.h"

namespace shoal::frontend {
namespace {

void append(ir::Types& types, const ir::Types& more) { types.insert(types.end(), more.begin(), more.end()); }

}  // namespace

Location placeInIr(Location where) { return inLibrary(where) ? Location() : where; }

ModuleLowering::ModuleLowering(Program& program, ir::Module& module, bool enumerates)
    : program(program), enumerates(enumerates), module_(&module) {}

void ModuleLowering::run() {
  for (const Global* input : program.inputs) {
    module_->globals.push_back(module_->boolType());
    firstGlobal(input);
  }
  module_->model = function(program.model);
  lowerInit();
  lowerPending();
}

ir::Function* ModuleLowering::link(std::string_view name, std::string_view method) {
  const Function* source = program.libraryFunction(std::string(name));
  ir::Function* lowered = function(source);
  if (!method.empty()) demand(source->result, std::string(method));
  if (method == "sample" && program.scoresDraws)
    for (const char* density : {"logpdf", "logdraw"}) demand(source->result, density);
  lowerPending();
  return lowered;
}

void ModuleLowering::lowerPending() {
  for (; !pending_.empty(); pending_.pop_front())
    lowerFunction(*this, *pending_.front(), *functions_[pending_.front()]);
  for (; !pendingSums_.empty(); pendingSums_.pop_front()) {
    const auto [type, sum] = pendingSums_.front();
    for (const Case& each : program.cases(type)) sum->cases.push_back({each.name, leaves(each.fields)});
  }
}

void ModuleLowering::lowerInit() {
  module_->init = module_->addFunction("init", {}, {});
  ir::Builder code(*module_, module_->init->body);
  for (const Global* global : program.initialized) {
    if (global->literal != nullptr) continue;
    code.where = global->item->where;
    const int64_t first = firstGlobal(global);
    const auto compute = [&](ir::Builder& into) {
      int64_t leaf = first;
      for (ir::Value* value : into.call(function(global->initializer), {})->results) {
        into.add(ir::Code::SetGlobal, {value})->integer = leaf++;
      }
    };
    if (global->item->kind == ast::Item::Kind::Data) {
      code.when(code.apply(ir::Code::Not, {code.value(ir::Code::Global, {}, module_->boolType(), first - 1)}),
                compute);
    } else {
      compute(code);
    }
  }
  code.where = {};
  code.add(ir::Code::Return);
}

const ir::Types& ModuleLowering::leaves(Type type) {
  const auto found = leaves_.find(type);
  return found != leaves_.end() ? found->second : leaves_[type] = flatten(type);
}

ir::Types ModuleLowering::leaves(const Types& types) {
  ir::Types all;
  for (const Type type : types) append(all, leaves(type));
  return all;
}

ir::Types ModuleLowering::flatten(Type type) {
  switch (type->kind) {
    case TypeInfo::Bool: return {module_->boolType()};
    case TypeInfo::Int: return {module_->intType()};
    case TypeInfo::Real: return {module_->realType()};
    case TypeInfo::String: return {module_->stringType()};
    case TypeInfo::Array: return {module_->arrayOf(leaves(type->element()))};
    case TypeInfo::Optional: return leaves({program.types.boolean, type->element()});
    case TypeInfo::Tuple:
    case TypeInfo::Record: return leaves(type->parts);
    case TypeInfo::Function:
    case TypeInfo::Dist: return {openSum(type).sum};
    case TypeInfo::Sum:
      if (type->isEnum) return {module_->intType()};
      return {pendingSums_.emplace_back(type, module_->addSum(nameOf(type))).second};
    default: throw std::logic_error("a type was left unknown");
  }
}

ir::Function* ModuleLowering::function(const Function* source) {
  ir::Function*& lowered = functions_[source];
  if (lowered != nullptr) return lowered;
  ir::Types parameters = leaves(typesOf(source->captures));
  append(parameters, leaves(typesOf(source->parameters)));
  ir::Types results = leaves(source->result);
  if (source == program.model) {
    for (const Program::Passert& passert : program.passerts)
      append(results, leaves(program.states[passert.state]));
  }
  lowered = module_->addFunction(source->name, parameters, results);
  lowered->where = placeInIr(source->where);
  lowered->hint = source->hint;
  pending_.push_back(source);
  return lowered;
}

int64_t ModuleLowering::firstGlobal(const Global* global) {
  const auto [entry, isNew] = globals_.try_emplace(global, module_->globals.size());
  if (isNew) append(module_->globals, leaves(global->type));
  return entry->second;
}

int64_t ModuleLowering::firstVariable(int64_t state) {
  const auto [entry, isNew] = variables_.try_emplace(state, module_->variables.size());
  if (isNew) append(module_->variables, leaves(program.states[state]));
  return entry->second;
}

ModuleLowering::OpenSum& ModuleLowering::openSum(Type type) {
  OpenSum& open = openSums_[type];
  if (open.sum == nullptr) open.sum = module_->addSum(nameOf(type));
  return open;
}

int64_t ModuleLowering::closureCase(Type type, const Function* closure) {
  if (const auto found = cases_.find(closure); found != cases_.end()) return found->second;
  std::string name = closure->name + "." + std::to_string(openSum(type).members.size());
  return cases_[closure] =
             addCase(type, {std::move(name), leaves(typesOf(closure->captures))}, closure, nullptr);
}

int64_t ModuleLowering::distributionCase(Instance* distribution) {
  if (const auto found = cases_.find(distribution); found != cases_.end()) return found->second;
  return cases_[distribution] =
             addCase(distribution->result, {distribution->item->name, leaves(distribution->parameters)},
                     nullptr, distribution);
}

int64_t ModuleLowering::addCase(Type type, ir::Case added, const Function* closure, Instance* distribution) {
  OpenSum& open = openSum(type);
  const size_t index = open.members.size();
  open.members.emplace_back(closure, distribution);
  open.sum->cases.push_back(std::move(added));
  for (const std::string& method : open.methods) implement(open, index, method);
  return int64_t(index);
}

void ModuleLowering::demand(Type type, const std::string& method) {
  OpenSum& open = openSum(type);
  if (!open.methods.insert(method).second) return;
  for (size_t index = 0; index < open.members.size(); ++index) implement(open, index, method);
}

void ModuleLowering::implement(OpenSum& open, size_t index, const std::string& method) {
  const auto [closure, distribution] = open.members[index];
  open.sum->cases[index].methods[method] =
      function(closure != nullptr ? closure : program.method(*distribution, method));
}

}  // namespace shoal::frontend
