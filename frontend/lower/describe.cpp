#include "frontend/lower/describe.h"

namespace shoal::frontend {
namespace {

class Describer {
 public:
  Describer(Program& program, Schema& schema) : program_(program), schema_(schema) {}

  Schema::TypeId idOf(Type type) {
    const auto [entry, isNew] = ids_.try_emplace(type, Schema::TypeId(schema_.types.size()));
    if (isNew) add(type, type->written);
    return entry->second;
  }

  // A record literal's own order of fields takes precedence over its type's.
  Schema::TypeId idOfResult() {
    const Type type = program_.model->result;
    const Node* value = program_.lastReturn != nullptr ? program_.lastReturn->children.front() : nullptr;
    return value != nullptr && type->kind == TypeInfo::Record && value->kind == Node::Kind::Tuple
               ? add(type, value->slots)
               : idOf(type);
  }

 private:
  Schema::TypeId add(Type type, const std::vector<size_t>& order) {
    const auto id = Schema::TypeId(schema_.types.size());
    schema_.types.emplace_back();
    Schema::Type described{.kind = kindOf(type), .name = nameOf(type), .isMap = type->isMap()};
    if (type->kind == TypeInfo::Array || type->kind == TypeInfo::Optional)
      described.element = idOf(type->element());
    if (type->kind == TypeInfo::Tuple) described.fields = fieldsOf(type, {});
    if (type->kind == TypeInfo::Record) {
      const std::vector<Schema::Field> sorted = fieldsOf(type, type->names);
      for (const size_t field : order) described.fields.push_back(sorted[field]);
    }
    if (type->kind == TypeInfo::Sum) {
      for (const Case& each : program_.cases(type))
        described.cases.push_back({each.name, fieldsOf(each.fields, each.fieldNames)});
    }
    schema_.types[id] = std::move(described);
    return id;
  }

  std::vector<Schema::Field> fieldsOf(Type type, const std::vector<std::string>& names) {
    std::vector<Schema::Field> fields;
    fields.reserve(type->parts.size());
    for (size_t at = 0; at < type->parts.size(); ++at) {
      fields.push_back(
          {names.empty() ? "" : names[at], idOf(type->parts[at]), uint32_t(firstLeaf(type, at))});
    }
    return fields;
  }

  static Schema::Kind kindOf(Type type) {
    switch (type->kind) {
      case TypeInfo::Bool: return Schema::Kind::Bool;
      case TypeInfo::Int: return Schema::Kind::Int;
      case TypeInfo::Real: return Schema::Kind::Real;
      case TypeInfo::String: return Schema::Kind::String;
      case TypeInfo::Array: return Schema::Kind::Array;
      case TypeInfo::Optional: return Schema::Kind::Optional;
      case TypeInfo::Tuple: return Schema::Kind::Tuple;
      case TypeInfo::Record: return Schema::Kind::Record;
      case TypeInfo::Sum: return type->isEnum ? Schema::Kind::Enum : Schema::Kind::Sum;
      default: return Schema::Kind::Opaque;
    }
  }

  Program& program_;
  Schema& schema_;
  std::map<Type, Schema::TypeId> ids_;
};

}  // namespace

size_t leafCount(Type type) {
  if (type->kind == TypeInfo::Optional) return 1 + leafCount(type->element());
  return type->kind == TypeInfo::Tuple || type->kind == TypeInfo::Record ? firstLeaf(type, type->parts.size())
                                                                         : 1;
}

size_t firstLeaf(Type type, size_t field) {
  if (type->kind == TypeInfo::Optional) return field;
  size_t leaves = 0;
  for (size_t at = 0; at < field; ++at) leaves += leafCount(type->parts[at]);
  return leaves;
}

Schema describe(Program& program, const std::vector<SourceFile>& files) {
  Schema schema{.files = files};
  Describer describer(program, schema);
  uint32_t globals = 0;
  for (const Global* input : program.inputs) {
    schema.inputs.push_back({input->item->name, input->item->where, describer.idOf(input->type),
                             input->initializer != nullptr, globals});
    globals += 1 + leafCount(input->type);
  }
  for (const Program::Track& track : program.tracks)
    schema.tracks.push_back({track.name, track.where, describer.idOf(track.type)});
  for (const Program::Passert& passert : program.passerts) schema.passerts.push_back(passert.where);
  schema.result = describer.idOfResult();
  schema.returned = program.lastReturn != nullptr ? program.lastReturn->where : program.model->where;
  for (const auto& [name, where, type] : program.parameters)
    schema.parameters.push_back({name, where, describer.idOf(type)});
  return schema;
}

}  // namespace shoal::frontend
