#include <algorithm>
#include <unordered_map>

#include "ir/text.h"
#include "support/format.h"

namespace shoal::ir {
namespace {

std::string quoted(std::string_view text) {
  std::string out = "\"";
  for (const unsigned char byte : text)
    out += byte < ' ' || byte == '"' || byte == '\\' ? format("\\{:02x}", byte) : std::string(1, char(byte));
  return out + '"';
}

std::string name(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, isNameByte);
  return plain ? std::string(text) : quoted(text);
}

template <class Items, class Show>
std::string list(const Items& items, Show show) {
  std::string out;
  for (const auto& item : items) out += (out.empty() ? "" : ", ") + show(item);
  return out;
}

std::string list(const Types& types) {
  return list(types, [](Type type) { return print(type); });
}

std::string shaped(Type type, Shape shape) {
  return (shape == Shape::Uniform ? "" : shape == Shape::Columns ? "columns " : "varying ") + print(type);
}

std::string constant(const Op& op) {
  switch (op.result()->type->kind) {
    case TypeInfo::Bool: return op.integer ? "true" : "false";
    case TypeInfo::Int: return std::to_string(op.integer);
    case TypeInfo::Real: return format("{}", op.real);
    default: return quoted(op.text);
  }
}

class FunctionPrinter {
 public:
  FunctionPrinter(std::string& out, bool withLocations) : out_(out), withLocations_(withLocations) {}

  void print(const Function& function) {
    size_t index = 0;
    const std::string results =
        list(function.results, [&](Type type) { return shaped(type, function.resultShapes[index++]); });
    out_ += format("\nfunc @{}({}) -> ({})", name(function.name), define(function.parameters()), results);
    if (function.role != Function::Role::Lane) out_ += format(" {}", kRoleNames[size_t(function.role)]);
    if (function.hint != Function::Hint::None) out_ += format(" {}", kHintNames[size_t(function.hint)]);
    if (function.vector) out_ += " vector";
    if (function.recursive) out_ += " recursive";
    place(function.where);
    body(function.body, 0);
    out_ += '\n';
  }

 private:
  std::string use(const Value* value) {
    return format("%{}", values_.try_emplace(value, values_.size()).first->second);
  }
  std::string label(const Op* op) {
    return format(" ^{}", labels_.try_emplace(op, labels_.size()).first->second);
  }

  std::string define(const Values& values) {
    return list(values, [&](const Value* value) {
      return use(value) + ": " + shaped(value->type, value->shape) + (value->owned ? " owned" : "");
    });
  }

  void place(Location where) {
    if (withLocations_ && where) out_ += format(" at {}:{}:{}", where.file, where.line, where.column);
  }

  void body(const Region& region, size_t indent) {
    out_ += " {\n";
    for (const Op* op : region.ops) print(*op, indent + 2);
    out_.append(indent, ' ') += '}';
  }

  void print(const Op& op, size_t indent) {
    out_.append(indent, ' ');
    if (!op.results.empty()) out_ += define(op.results) + " = ";
    out_ += info(op.code).name;
    if (!op.regions.empty()) out_ += label(&op);
    if (op.target) out_ += label(op.target);
    if (op.divergent) out_ += " divergent";
    if (op.callee) out_ += " @" + name(op.callee->name);
    if (op.code == Code::Const) {
      out_ += " " + constant(op);
    } else {
      if (op.integer) out_ += format(" #{}", op.integer);
      if (!op.text.empty()) out_ += " " + quoted(op.text);
    }
    if (!op.operands.empty()) out_ += " " + list(op.operands, [&](const Value* value) { return use(value); });
    place(op.where);
    for (const Region& region : op.regions) {
      if (&region != op.regions.data()) out_ += " else";
      if (!region.arguments.empty()) out_ += " (" + define(region.arguments) + ")";
      body(region, indent);
    }
    out_ += '\n';
  }

  std::string& out_;
  bool withLocations_;
  std::unordered_map<const Value*, size_t> values_;
  std::unordered_map<const Op*, size_t> labels_;
};

std::string describe(const Case& alternative) {
  std::string out = format("{}({})", name(alternative.name), list(alternative.fields));
  for (const auto& [method, function] : alternative.methods)
    out += format(" {} @{}", name(method), name(function->name));
  return out;
}

}  // namespace

std::string print(Type type) {
  if (type->kind == TypeInfo::Array) return "[" + list(type->element) + "]";
  return type->kind == TypeInfo::Sum ? "@" + name(type->name) : std::string(kScalarNames[type->kind]);
}

std::string print(const Module& module, bool withLocations) {
  std::string out;
  for (const TypeInfo* sum : module.sums())
    out += format("sum @{} {{ {} }}\n", name(sum->name), list(sum->cases, describe));
  if (!module.globals.empty()) out += format("globals ({})\n", list(module.globals));
  if (!module.variables.empty()) out += format("variables ({})\n", list(module.variables));
  if (module.lateVariables) out += format("late {}\n", module.lateVariables);
  if (module.init) out += format("init @{}\n", name(module.init->name));
  if (module.model) out += format("model @{}\n", name(module.model->name));
  for (const Function* function : module.functions) FunctionPrinter(out, withLocations).print(*function);
  return out;
}

}  // namespace shoal::ir
