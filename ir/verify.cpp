#include "ir/verify.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_set>

#include "ir/text.h"
#include "support/format.h"

namespace shoal::ir {
namespace {

Types operator+(Types left, const Types& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string show(const Types& types) {
  std::string out;
  for (const Type type : types) out += (out.empty() ? "" : ", ") + print(type);
  return "(" + out + ")";
}

class Verifier {
 public:
  Verifier(const Module& module, const Function& function) : module_(module), function_(function) {}

  void run() {
    require(function_.results.size() == function_.resultShapes.size(), "each result needs a shape");
    region(function_.body);
  }

 private:
  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    const std::string place = op_ ? format(", '{}' of line {}", info(op_->code).name, op_->where.line) : "";
    throw std::logic_error(format("invalid IR in @{}{}: {}", function_.name, place, rule));
  }

  void define(const Values& values, const Op* def) {
    for (const Value* value : values) {
      require(value->def == def, "a value must know its definition");
      require(defined_.insert(value).second, "a value is defined twice");
      require(value->shape != Shape::Columns || value->type->kind == TypeInfo::Array,
              "only arrays are columns");
      visible_.insert(value);
    }
  }

  void region(const Region& region) {
    require(!region.ops.empty(), "a region is empty");
    define(region.arguments, nullptr);
    for (const Op* op : region.ops) {
      op_ = op;
      require(op->has(kEnds) == (op == region.ops.back()), "a region must end in its only terminator");
      for (const Value* operand : op->operands)
        require(visible_.contains(operand), "an operand is out of scope");
      require(op->regions.size() == regionCount(op->code), "wrong number of regions");
      require(!op->divergent || function_.role != Function::Role::Host || !launches(), "host code diverges");
      types(*op);
      enclosing_.push_back(op);
      for (const Region& nested : op->regions) this->region(nested);
      enclosing_.pop_back();
      define(op->results, op);
    }
    for (const Value* argument : region.arguments) visible_.erase(argument);
    for (const Op* op : region.ops)
      for (const Value* result : op->results) visible_.erase(result);
  }

  // Whether kernels have been split off yet.
  bool launches() const {
    return std::ranges::any_of(module_.functions,
                               [](auto* other) { return other->role == Function::Role::Kernel; });
  }

  static size_t regionCount(Code code) {
    return code == Code::If ? 2 : code == Code::Block || code == Code::Loop;
  }

  void expect(const Types& operands, const Types& results) const {
    if (typesOf(op_->operands) == operands && typesOf(op_->results) == results) return;
    require(false, format("expected {} > {}, found {} > {}", show(operands), show(results),
                          show(typesOf(op_->operands)), show(typesOf(op_->results))));
  }

  Type first(const Values& values, std::optional<TypeInfo::Kind> kind = {}) const {
    require(!values.empty() && (!kind || values[0]->type->kind == *kind),
            "a value is missing or of the wrong kind");
    return values[0]->type;
  }

  template <class Items>
  const auto& indexed(const Items& items) const {
    require(size_t(op_->integer) < items.size(), "its number is out of range");
    return items[op_->integer];
  }

  const Function& callee() const {
    require(std::ranges::count(module_.functions, op_->callee) == 1, "the callee is not in the module");
    return *op_->callee;
  }

  void methods(Type sum, std::string_view name, const Types& arguments, const Types& results) const {
    for (const Case& alternative : sum->cases) {
      const auto method = alternative.methods.find(name);
      require(method != alternative.methods.end() &&
                  typesOf(method->second->parameters()) == alternative.fields + arguments &&
                  method->second->results == results,
              format("the case {} has no fitting method {}", alternative.name, name));
    }
  }

  void arrayTypes(const Op& op) const {
    const Type index = module_.intType();
    const Type array = first(op.code == Code::ArrayOf || op.code == Code::Reserve ? op.results : op.operands,
                             TypeInfo::Array);
    const Types& element = array->element;
    switch (op.code) {
      case Code::Reserve: return expect({index}, {array});
      case Code::Length: return expect({array}, {index});
      case Code::Load: return expect({array, index}, element);
      case Code::Store: return expect(Types{array, index} + element, {array});
      case Code::Take: return expect({array, index}, Types{array} + element);
      case Code::Push: return expect(Types{array} + element, {array});
      case Code::Pop: return expect({array}, {array});
      default: {
        Types all;
        for (int64_t i = 0; i < op.integer; ++i) all = std::move(all) + element;
        return expect(all, {array});
      }
    }
  }

  void types(const Op& op) const {
    const Types operands = typesOf(op.operands);
    const Types results = typesOf(op.results);
    const Types rest(operands.begin() + !operands.empty(), operands.end());
    const Type integer = module_.intType();
    const Type boolean = module_.boolType();
    const Type real = module_.realType();
    if (info(op.code).signature)
      return require(resultsBySignature(module_, op.code, operands) == results,
                     "it does not fit its signature");
    if (op.code >= Code::ArrayOf && op.code <= Code::Pop) return arrayTypes(op);
    switch (op.code) {
      case Code::Const:
        return require(first(op.results)->kind <= TypeInfo::String, "no constant has this type");
      case Code::Null: return require(first(op.results)->isReference(), "only a reference can be null");
      case Code::Make: return expect(indexed(first(op.results, TypeInfo::Sum)->cases).fields, {results[0]});
      case Code::Tag: return expect({first(op.operands, TypeInfo::Sum)}, {integer});
      case Code::Fields: {
        const Type sum = first(op.operands, TypeInfo::Sum);
        return expect({sum}, indexed(sum->cases).fields);
      }
      case Code::If: return expect({boolean}, results);
      case Code::Loop: return expect(typesOf(op.regions[0].arguments), results);
      case Code::Exit:
        require(std::ranges::count(enclosing_, op.target) == 1, "its target does not enclose it");
        return expect(typesOf(op.target->results), {});
      case Code::Next:
        require(!enclosing_.empty() && enclosing_.back()->code == Code::Loop,
                "it must end a loop's own region");
        return expect(typesOf(enclosing_.back()->operands), {});
      case Code::Return:
        require(enclosing_.empty(), "it must end the function's own region");
        return expect(function_.results, {});
      case Code::Raise:
        return require(
            std::ranges::all_of(operands, [](Type type) { return type->kind <= TypeInfo::String; }),
            "a message is made of strings and scalars");
      case Code::Call:
      case Code::Launch: return expect(typesOf(callee().parameters()), callee().results);
      case Code::HandOver: {
        Types varying;
        for (const Value* parameter : callee().parameters())
          if (parameter->shape == Shape::Varying) varying.push_back(parameter->type);
        require(callee().role == Function::Role::Stage, "only a stage takes particles over");
        return expect(varying, {});
      }
      case Code::Save: return expect(Types{integer} + rest, {});
      case Code::Restore: return expect({integer}, results);
      case Code::CallOuter: return expect(Types{integer} + typesOf(callee().parameters()), callee().results);
      case Code::InferExact:
      case Code::InferSmc:
        require(results.size() == 3 && results[1]->element == Types{real}, "it gives an array of weights");
        return expect(Types(op.code == Code::InferSmc, integer) + typesOf(callee().parameters()),
                      callee().results + Types{results[1], real});
      case Code::Invoke: return methods(first(op.operands, TypeInfo::Sum), op.text, rest, results);
      case Code::Sample:
        return methods(first(op.operands, TypeInfo::Sum), "sample", rest == Types{integer} ? Types{} : rest,
                       results);
      case Code::Observe: return methods(first(op.operands, TypeInfo::Sum), "logpdf", rest, {real});
      case Code::Global: return expect({}, {indexed(module_.globals)});
      case Code::SetGlobal: return expect({indexed(module_.globals)}, {});
      case Code::GetVariable: return expect(Types(!operands.empty(), integer), {indexed(module_.variables)});
      case Code::TakeVariable: return expect({}, {indexed(module_.variables)});
      case Code::SetVariable:
        return expect(Types{indexed(module_.variables)} + Types(!rest.empty(), integer), {});
      case Code::Depth: return expect({}, {integer});
      case Code::Any: return expect({boolean}, {boolean});
      case Code::Track: return expect(Types{boolean} + rest, {});
      case Code::Widen: return expect({first(op.results)}, results);
      case Code::Retain:
      case Code::Release:
      case Code::StopIfDead:
        return require(
            std::ranges::all_of(op.operands, [&](auto* value) { return isReference(function_, value); }),
            "only references are counted");
      default: return;
    }
  }

  const Module& module_;
  const Function& function_;
  const Op* op_ = nullptr;
  std::vector<const Op*> enclosing_;
  std::unordered_set<const Value*> defined_;
  std::unordered_set<const Value*> visible_;
};

}  // namespace

void verify(const Module& module) {
  for (const Function* function : module.functions) Verifier(module, *function).run();
}

}  // namespace shoal::ir
