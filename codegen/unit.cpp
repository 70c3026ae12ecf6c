#include "codegen/unit.h"

#include "codegen/emitter.h"
#include "codegen/heat.h"
#include "rt/faults/escape.h"

namespace shoal::codegen {

using rt::Argument;

Layout::Layout(const ir::Types& leaves) : words(leaves.size()) {
  std::vector<bool> isReference;
  for (const ir::Type leaf : leaves) isReference.push_back(leaf->isReference());
  positions = storageOrder(isReference);
  references = llvm::count(isReference, true);
}

Unit::Unit(const ir::Module& source, llvm::Module& module, const Isa& isa, const Target& target)
    : source_(source),
      module_(module),
      context_(module.getContext()),
      isa_(isa),
      vectorize_(target.vectorize),
      haste_(target.haste),
      reach_(source) {
  auto* words = llvm::ArrayType::get(llvm::Type::getInt64Ty(context_), source.globals.size() + 1);
  globals_ = new llvm::GlobalVariable(module, words, false, llvm::GlobalValue::InternalLinkage,
                                      llvm::Constant::getNullValue(words), "model.globals");
}

llvm::GlobalVariable* Unit::emitProgram(const std::string& name) {
  std::vector<Argument> variables;
  for (const ir::Type type : source_.variables)
    variables.push_back(type->isReference() ? Argument::Objects : Argument::Numbers);
  llvm::Constant* fields = llvm::ConstantStruct::getAnon(
      {entry(*source_.init), entry(*source_.model), globals_, kinds(variables), number(32, variables.size()),
       number(32, source_.model->results.size()), number(32, source_.lateVariables)});
  const auto hot = hotFunctions(source_);
  while (!pending_.empty()) {
    const Pending next = pending_.back();
    pending_.pop_back();
    Emitter(*this, *next.source, next.function, next.vector, next.stages).emit();
    // Haste costs vector code a few percent, but scalar code more, and a chain reruns that without end.
    const bool isCold = next.vector && !hot.contains(next.source);
    if (haste_ == Haste::Everywhere || (haste_ == Haste::WhereCold && isCold)) hasten(*next.function);
  }
  return new llvm::GlobalVariable(module_, fields->getType(), true, llvm::GlobalValue::ExternalLinkage,
                                  fields, name);
}

llvm::Type* Unit::elementType(ir::Type type) const {
  switch (type->kind) {
    case ir::TypeInfo::Bool: return llvm::Type::getInt1Ty(context_);
    case ir::TypeInfo::Int: return llvm::Type::getInt64Ty(context_);
    case ir::TypeInfo::Real: return llvm::Type::getDoubleTy(context_);
    default: return llvm::PointerType::get(context_, 0);
  }
}

llvm::Type* Unit::typeIn(const ir::Function& function, bool vector, ir::Type type, ir::Shape shape) const {
  if (shape != ir::Shape::Varying) return elementType(type);
  if (function.role == ir::Function::Role::Host) return llvm::PointerType::get(context_, 0);
  return vector ? Gang::varyingType(isa_, elementType(type)) : elementType(type);
}

// Every name has a dot, so none can be that of an `extern` function.
llvm::Function* Unit::define(const std::string& name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Type*> parameters) {
  llvm::Function* function = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                                    llvm::GlobalValue::InternalLinkage, name, module_);
  function->setUWTableKind(llvm::UWTableKind::Sync);
  function->addDereferenceableParamAttr(0, sizeof(rt::Lane));
  function->addParamAttr(0, llvm::Attribute::getWithAlignment(context_, llvm::Align(alignof(rt::Lane))));
  // Scheduling for the particular CPU takes longer, and gains nothing where it reorders instructions itself.
  function->addFnAttr("tune-cpu", "generic");
  if (isa_.maskRegisters) function->addFnAttr("prefer-vector-width", "512");
  return function;
}

llvm::Function* Unit::function(const ir::Function& function, bool vector) {
  llvm::Function*& defined = functions_[{&function, vector}];
  if (defined) return defined;
  llvm::Type* pointer = llvm::PointerType::get(context_, 0);
  std::vector<llvm::Type*> parameters{pointer};
  if (vector)
    parameters.insert(parameters.end(), {pointer, llvm::Type::getInt64Ty(context_),
                                         Gang::varyingType(isa_, llvm::Type::getInt1Ty(context_))});
  for (const ir::Value* parameter : function.parameters())
    parameters.push_back(typeIn(function, vector, parameter->type, parameter->shape));
  std::vector<llvm::Type*> results;
  results.reserve(function.results.size());
  for (size_t i = 0; i < function.results.size(); ++i)
    results.push_back(typeIn(function, vector, function.results[i], function.resultShapes[i]));
  defined = define((vector ? "gang." : "fn.") + function.name, llvm::StructType::get(context_, results),
                   parameters);
  pending_.push_back({&function, defined, vector});
  return defined;
}

llvm::Function* Unit::entry(const ir::Function& function) {
  llvm::Function*& wrapper = entries_[&function];
  if (wrapper) return wrapper;
  llvm::Function* callee = this->function(function, false);
  llvm::Type* pointer = llvm::PointerType::get(context_, 0);
  wrapper = define("entry." + function.name, llvm::Type::getVoidTy(context_), {pointer, pointer, pointer});
  Writer out(wrapper);
  Regs arguments{wrapper->getArg(0)};
  for (unsigned i = 1; i < callee->arg_size(); ++i)
    arguments.push_back(
        out.load(callee->getArg(i)->getType(), out.word(wrapper->getArg(1), i - 1), Memory::Stack));
  Reg results = out.CreateCall(callee, arguments);
  for (unsigned i = 0; i < function.results.size(); ++i)
    out.store(out.CreateExtractValue(results, i), out.word(wrapper->getArg(2), i), Memory::Stack);
  out.CreateRetVoid();
  return wrapper = forRuntime(function, wrapper);
}

llvm::Function* Unit::forRuntime(const ir::Function& source, llvm::Function* code) {
  if ((reach_.of(source) & kRecurses) == 0) return code;
  llvm::Function* guard =
      define("guard." + source.name, code->getReturnType(), code->getFunctionType()->params());
  Writer out(guard);
  const auto argument = [&](unsigned i) -> Reg {
    return i < guard->arg_size() ? guard->getArg(i) : static_cast<Reg>(out.getInt64(0));
  };
  SHOAL_RUNTIME(out, shoal_enter_recursion, argument(0), argument(1), argument(2), argument(3), code);
  out.CreateRetVoid();
  return guard;
}

llvm::Constant* Unit::kernel(const ir::Function& function) {
  llvm::Constant*& described = kernels_[&function];
  if (described) return described;
  llvm::Type* pointer = llvm::PointerType::get(context_, 0);
  llvm::Type* integer = llvm::Type::getInt64Ty(context_);
  llvm::Function* run = define("kernel." + function.name, llvm::Type::getVoidTy(context_),
                               {pointer, pointer, integer, integer});
  const Stages& stages = stages_.emplace_back(function);
  const bool staged = !stages.functions.empty();
  pending_.push_back({&function, run, staged || (vectorize_ && function.vector), staged ? &stages : nullptr});

  std::vector<Argument> arguments;
  for (const ir::Value* parameter : function.parameters()) {
    const bool reference = parameter->type->isReference();
    if (parameter->shape != ir::Shape::Varying)
      arguments.push_back(reference ? Argument::Reference : Argument::Scalar);
    else if (reference)
      arguments.push_back(parameter->owned ? Argument::OwnedObjects : Argument::Objects);
    else
      arguments.push_back(Argument::Numbers);
  }
  for (const ir::Type result : function.results)
    arguments.push_back(result->isReference() ? Argument::Objects : Argument::Numbers);
  const uint32_t touches = reach_.of(function);
  const uint32_t flags = ((touches & kAddsWeight) != 0 ? rt::Kernel::kWeighs : 0) |
                         ((touches & kWantsCheckpoint) != 0 ? rt::Kernel::kCallsForCheckpoint : 0) |
                         ((touches & kPrints) != 0 ? rt::Kernel::kPrints : 0);
  return described =
             record({forRuntime(function, run), kinds(arguments), number(32, function.parameters().size()),
                     number(32, function.results.size()), number(32, flags)});
}

llvm::Function* Unit::stage(const ir::Function& function, const Stages* stages) {
  llvm::Type* pointer = llvm::PointerType::get(context_, 0);
  llvm::Function* run = define("stage." + function.name, llvm::Type::getInt1Ty(context_),
                               {pointer, pointer, llvm::Type::getInt64Ty(context_), pointer});
  pending_.push_back({&function, run, true, stages});
  return run;
}

llvm::Constant* Unit::query(const ir::Op& infer) {
  std::vector<Argument> captures;
  for (const ir::Value* capture : infer.callee->parameters())
    captures.push_back(capture->type->isReference() ? Argument::Reference : Argument::Scalar);
  const Layout layout(infer.callee->results[0]->element);
  return record({entry(*infer.callee), kinds(captures), number(32, captures.size()), number(16, layout.words),
                 number(16, layout.references), number(64, infer.integer), number(64, infer.where.packed())});
}

llvm::GlobalVariable* Unit::constant(llvm::Constant* value) {
  llvm::GlobalVariable*& global = constants_[value];
  if (global) return global;
  global = new llvm::GlobalVariable(module_, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value,
                                    "constant.");
  global->setAlignment(llvm::Align(8));
  return global;
}

llvm::Constant* Unit::record(llvm::ArrayRef<llvm::Constant*> fields) {
  return constant(llvm::ConstantStruct::getAnon(context_, fields));
}

llvm::Constant* Unit::number(unsigned bits, uint64_t value) const {
  return llvm::ConstantInt::get(context_, llvm::APInt(bits, value));
}

llvm::Constant* Unit::cString(const std::string& text) {
  return constant(llvm::ConstantDataArray::getString(context_, text));
}

llvm::Constant* Unit::kinds(const std::vector<Argument>& kinds) {
  std::string bytes;
  for (const Argument kind : kinds) bytes += char(kind);
  return cString(bytes);
}

llvm::Constant* Unit::object(rt::ObjectKind kind, uint32_t size, const std::string& payload) {
  static_assert(rt::kImmortal == 0);
  std::string header(sizeof(rt::Object), '\0');
  std::memcpy(&header[offsetof(rt::Object, size)], &size, sizeof size);
  header[offsetof(rt::Object, kind)] = char(kind);
  return cString(header + payload);
}

llvm::Constant* Unit::string(const std::string& text) {
  return object(rt::ObjectKind::String, text.size(), text);
}

llvm::Constant* Unit::emptyCase(uint32_t tag) { return object(rt::ObjectKind::Sum, tag, {}); }

}  // namespace shoal::codegen
