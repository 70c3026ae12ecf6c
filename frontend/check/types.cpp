#include "frontend/check/types.h"

#include <algorithm>
#include <numeric>

#include "frontend/limits.h"

namespace shoal::frontend {
namespace {

constexpr size_t kLongestName = 300;

void append(Type type, std::string& out);

void appendList(const Types& types, std::string& out) {
  for (size_t at = 0; at < types.size() && out.size() <= kLongestName; ++at) {
    out += at > 0 ? ", " : "";
    append(types[at], out);
  }
}

void append(Type type, std::string& out) {
  if (out.size() > kLongestName) return;
  const auto enclose = [&](std::string_view open, const Types& parts, std::string_view close) {
    appendList(parts, out += open);
    out += close;
  };
  switch (type->kind) {
    case TypeInfo::Faulty:
    case TypeInfo::Hole: out += '_'; break;
    case TypeInfo::Parameter: out += type->names.front(); break;
    case TypeInfo::Bool: out += "bool"; break;
    case TypeInfo::Int: out += "int"; break;
    case TypeInfo::Real: out += "real"; break;
    case TypeInfo::String: out += "string"; break;
    case TypeInfo::Array: enclose("[", type->parts, "]"); break;
    case TypeInfo::Tuple: enclose("(", type->parts, ")"); break;
    case TypeInfo::Dist: enclose("Dist<", type->parts, ">"); break;
    case TypeInfo::Optional:
      type->element()->kind == TypeInfo::Function ? enclose("(", type->parts, ")?")
                                                  : enclose("", type->parts, "?");
      break;
    case TypeInfo::Function:
      enclose("fn(", type->parameters(), ")");
      if (!type->element()->isUnit()) append(type->element(), out += " -> ");
      break;
    case TypeInfo::Record:
      for (const size_t field : type->written) {
        enclose((field == type->written.front() ? "{ " : ", ") + type->names[field] + ": ",
                {type->parts[field]}, "");
      }
      out += " }";
      break;
    case TypeInfo::Sum:
      out += type->sum->name;
      if (!type->parts.empty()) enclose("<", type->parts, ">");
  }
}

}  // namespace

size_t TypeInfo::fieldNamed(const std::string& name) const {
  const auto found = std::ranges::lower_bound(names, name);
  return found != names.end() && *found == name ? size_t(found - names.begin()) : parts.size();
}

Type TypeTable::intern(TypeInfo type) {
  type.size = 1;
  type.open = type.kind == TypeInfo::Hole;
  for (const Type part : type.parts) {
    if (part->faulty()) return part;
    type.size += part->size;
    type.open = type.open || part->open;
  }
  if (type.size > kMaxTypeParts) throw TypeTooLarge();
  const auto [entry, isNew] =
      all_.try_emplace({type.kind, type.parts, type.names, type.sum, type.index}, type);
  if (isNew && type.kind == TypeInfo::Sum) {
    entry->second.isEnum =
        std::ranges::all_of(type.sum->members, [](const ast::Item& each) { return each.parameters.empty(); });
  }
  return &entry->second;
}

Type TypeTable::function(Types parameters, Type result) {
  parameters.push_back(result);
  return intern({TypeInfo::Function, std::move(parameters)});
}

Type TypeTable::record(const std::vector<std::string>& names, const Types& fields) {
  std::vector<size_t> sorted(names.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](size_t at) -> const std::string& { return names[at]; });
  TypeInfo type{.kind = TypeInfo::Record, .written = sorted};
  for (const size_t at : sorted) {
    type.written[at] = type.parts.size();
    type.names.push_back(names[at]);
    type.parts.push_back(fields[at]);
  }
  return intern(std::move(type));
}

Type TypeTable::withParts(Type type, Types parts) {
  TypeInfo changed = *type;
  changed.parts = std::move(parts);
  return intern(std::move(changed));
}

Type TypeTable::join(Type left, Type right) {
  if (left == right || left->faulty() || right == hole) return left;
  if (right->faulty() || left == hole) return right;
  if (left->isNumber() && right->isNumber()) return real;
  if (right->kind == TypeInfo::Optional) std::swap(left, right);
  if (left->kind == TypeInfo::Optional && right->kind != TypeInfo::Optional) right = optional(right);
  if (!sameShape(left, right)) return nullptr;
  Types parts;
  for (size_t at = 0; at < left->parts.size(); ++at) {
    if (parts.emplace_back(join(left->parts[at], right->parts[at])) == nullptr) return nullptr;
  }
  return withParts(left, std::move(parts));
}

Type TypeTable::closed(Type type) {
  if (!type->open) return type;
  if (type == hole) return integer;
  Types parts;
  for (const Type part : type->parts) parts.push_back(closed(part));
  return withParts(type, std::move(parts));
}

Type TypeTable::moment(Type value) {
  if (value->isScalar()) return real;
  const Type element = value->kind == TypeInfo::Array ? moment(value->element()) : nullptr;
  return element != nullptr ? array(element) : nullptr;
}

bool sameShape(Type left, Type right) {
  return left->kind == right->kind && left->parts.size() == right->parts.size() &&
         left->names == right->names && left->sum == right->sum;
}

bool wraps(Type from, Type to) {
  for (; to->kind == TypeInfo::Optional; from = from->element(), to = to->element()) {
    if (from->kind != TypeInfo::Optional) return true;
  }
  return false;
}

bool widens(Type from, Type to) {
  if (from == to || from->faulty() || to->faulty() || from->kind == TypeInfo::Hole) return true;
  if (from->kind == TypeInfo::Int && to->kind == TypeInfo::Real) return true;
  if (wraps(from, to)) return widens(from, to->element());
  if (!sameShape(from, to) || from->kind == TypeInfo::Sum) return false;
  if (from->kind == TypeInfo::Function) {
    return !to->open && std::ranges::equal(to->parameters(), from->parameters(), widens) &&
           widens(from->element(), to->element());
  }
  if (from->kind == TypeInfo::Dist)
    return from->element()->kind == TypeInfo::Int && to->element()->isNumber();
  return std::ranges::equal(from->parts, to->parts, widens);
}

std::string nameOf(Type type) { return nameOf(Types{type}); }

std::string nameOf(const Types& types) {
  std::string out;
  appendList(types, out);
  if (out.size() > kLongestName) out.erase(out.find_last_of(" [(<", kLongestName) + 1).append("...");
  return out;
}

}  // namespace shoal::frontend
