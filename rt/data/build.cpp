#include "rt/data/build.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "rt/data/json.h"
#include "rt/data/text.h"
#include "rt/heap/heap.h"
#include "support/format.h"

namespace shoal::rt::data {
namespace {

using NodeId = Document::NodeId;
using Found = Document::Kind;
using Kind = Schema::Kind;

// Where the leaves of a value go: leaf i is words[order[i]]. They start as zero, which is `none`.
struct Slots {
  Word* words;
  const uint32_t* order;

  Word& first() const { return words[*order]; }
  Slots from(uint32_t leaf) const { return {words, order + leaf}; }
};

struct Layout {
  explicit Layout(const std::vector<bool>& leaves)
      : order(storageOrder(leaves)), references(uint32_t(std::count(leaves.begin(), leaves.end(), true))) {}
  uint32_t words() const { return uint32_t(order.size()); }

  std::vector<uint32_t> order;
  uint32_t references;
};

class Builder {
 public:
  Builder(const Schema& schema, const Schema::Input& input, const Document& document, NodeId root)
      : schema_(schema), input_(input), document_(document), root_(root) {}

  void run(Word* leaves) {
    std::vector<uint32_t> order(schema_.leaves(input_.type).size());
    std::iota(order.begin(), order.end(), 0);
    std::fill_n(leaves, order.size(), Word{});
    fill(root_, input_.type, {leaves, order.data()});
    // Only sum types can be recursive, so putting them off keeps the stack as shallow as the type.
    for (std::vector<Pending> level; !pending_.empty(); level.clear()) {
      level.swap(pending_);
      for (const Pending& sum : level) sum.slot->object = makeSum(sum.node, *sum.type);
    }
  }

 private:
  struct Pending {
    NodeId node;
    const Schema::Type* type;
    Word* slot;
  };

  [[noreturn]] void fail(NodeId node, const std::string& problem, std::string hint = {}) const {
    document_.source.fail(document_[node].offset,
                          format("`{}{}` {}", input_.name, document_.path(root_, node), problem),
                          std::move(hint));
  }

  [[noreturn]] void mismatch(NodeId node, const Schema::Type& type, std::string hint = {}) const {
    const Document::Node& found = document_[node];
    if (found.kind == Found::Null) {
      hint = format("if values may be missing, declare them as `{}?`", type.name);
    } else if (found.kind == Found::Array && found.content.count == 1 && type.kind <= Kind::String) {
      hint = "R's jsonlite leaves the brackets out with auto_unbox = TRUE";
    } else if (found.kind == Found::Object && type.kind == Kind::Array && document_.find(node, "0")) {
      hint = "from pandas, save the table with to_csv, or with to_dict(\"list\") as JSON";
    }
    fail(node, format("must be {} for the model, but the data has {}", type.name, document_.describe(node)),
         std::move(hint));
  }

  void fill(NodeId node, Schema::TypeId id, Slots slots) {
    const Schema::Type& type = schema_.types[id];
    switch (type.kind) {
      case Kind::Bool: slots.first().integer = asBool(node, type); break;
      case Kind::Int: slots.first().integer = asInt(node, type); break;
      case Kind::Real: slots.first().real = asReal(node, type); break;
      case Kind::String: slots.first().object = makeText(node, type); break;
      case Kind::Array: slots.first().object = makeArray(node, type); break;
      case Kind::Tuple: fillTuple(node, type, slots); break;
      case Kind::Record:
        if (document_[node].kind != Found::Object) mismatch(node, type, "a record is written as an object");
        fillFields(node, type.fields, slots);
        break;
      case Kind::Optional:
        if (isMissing(node, type)) break;
        slots.first().integer = 1;
        fill(node, type.element, slots.from(1));
        break;
      case Kind::Enum: slots.first().integer = caseOf(node, type); break;
      case Kind::Sum: pending_.push_back({node, &type, &slots.first()}); break;
      case Kind::Opaque: fail(node, format("is a {}, which cannot be given as data", type.name));
    }
  }

  // R's jsonlite writes a missing number as "NA".
  bool isMissing(NodeId node, const Schema::Type& optional) const {
    return document_[node].kind == Found::Null ||
           (schema_.types[optional.element].kind <= Kind::Real && document_[node].kind == Found::String &&
            document_.text(node) == "NA");
  }

  int64_t asBool(NodeId node, const Schema::Type& type) const {
    const Document::Node& found = document_[node];
    if (found.kind == Found::Bool) return found.integer;
    if (found.kind == Found::Int && (found.integer == 0 || found.integer == 1)) return found.integer;
    if (found.kind == Found::Real && (found.real == 0 || found.real == 1)) return int64_t(found.real);
    mismatch(node, type, "a bool is true, false, 1 or 0");
  }

  int64_t asInt(NodeId node, const Schema::Type& type) const {
    const Document::Node& found = document_[node];
    if (found.kind == Found::Int) return found.integer;
    if (found.kind != Found::Real) mismatch(node, type);
    if (found.real != std::floor(found.real)) mismatch(node, type, "declare it as `real` to allow fractions");
    if (std::abs(found.real) >= 0x1p53) {
      mismatch(node, type, "an int has 64 bits, and from 2^53 on must be written in digits alone");
    }
    return int64_t(found.real);
  }

  double asReal(NodeId node, const Schema::Type& type) const {
    const Document::Node& found = document_[node];
    if (found.kind == Found::Real) return found.real;
    if (found.kind == Found::Int) return double(found.integer);
    const auto spelled = found.kind == Found::String ? parseReal(document_.text(node)) : std::nullopt;
    if (spelled && !std::isfinite(*spelled)) return *spelled;
    mismatch(node, type, spelled ? "write the number without quotes" : "");
  }

  Object* makeText(NodeId node, const Schema::Type& type) const {
    if (document_[node].kind != Found::String) mismatch(node, type);
    if (!isUtf8(document_.text(node))) fail(node, "is not UTF-8 text", "save the file as UTF-8");
    Object* text = makeString(document_.text(node));
    shoal_make_immortal(text);
    return text;
  }

  Object* makeArray(NodeId node, const Schema::Type& type) {
    const bool inColumns = document_[node].kind == Found::Columns;
    if (document_[node].kind != Found::Array && !inColumns) mismatch(node, type);
    auto known = layouts_.find(&type);
    if (known == layouts_.end()) known = layouts_.emplace(&type, schema_.leaves(type.element)).first;
    const Layout& layout = known->second;
    const uint32_t length = document_[inColumns ? document_.members(node).front().value : node].content.count;
    Array* array = shoal_array_new(length, layout.words(), layout.references, ObjectKind::Array);
    shoal_make_immortal(array);
    array->used = length;
    Word* words = inlineWords(array);
    std::fill_n(words, size_t{length} * layout.words(), Word{});
    const Slots first{words, layout.order.data()};
    if (!inColumns) {
      fillEach(node, type.element, first, layout.words());
      return array;
    }
    for (const Schema::Field& field : schema_.types[type.element].fields) {
      if (const std::optional<NodeId> column = document_.find(node, field.name)) {
        fillEach(*column, field.type, first.from(field.firstLeaf), layout.words());
      } else if (const Schema::Type& lacking = schema_.types[field.type]; lacking.kind != Kind::Optional) {
        fail(node, format("has the field `{}: {}`, which a table cannot fill", field.name, lacking.name));
      }
    }
    return array;
  }

  void fillEach(NodeId array, Schema::TypeId type, Slots slots, size_t stride) {
    for (NodeId element = array + 1; element < document_.next(array); element = document_.next(element)) {
      fill(element, type, slots);
      slots.words += stride;
    }
  }

  Object* makeSum(NodeId node, const Schema::Type& type) {
    const uint32_t tag = caseOf(node, type);
    const Schema::Case& chosen = type.cases[tag];
    auto known = layouts_.find(&chosen);
    if (known == layouts_.end()) known = layouts_.emplace(&chosen, schema_.leaves(chosen.fields)).first;
    const Layout& layout = known->second;
    Object* sum = shoal_sum_new(tag, layout.words(), layout.references);
    Word* words = fieldsOf(sum);
    std::fill_n(words, layout.words(), Word{});
    shoal_make_immortal(sum);
    fillFields(node, chosen.fields, {words, layout.order.data()});
    return sum;
  }

  // A case without fields may also be written as its name alone.
  uint32_t caseOf(NodeId node, const Schema::Type& type) const {
    if (type.cases.front().name.starts_with('_')) {
      fail(node, format("is a {}, which cannot be given as data", type.name));
    }
    const bool isObject = document_[node].kind == Found::Object;
    const std::optional<NodeId> name = isObject ? document_.find(node, "type") : node;
    const bool named = name && document_[*name].kind == Found::String;
    for (uint32_t tag = 0; named && tag < type.cases.size(); ++tag) {
      if (type.cases[tag].name != document_.text(*name)) continue;
      if (isObject || type.cases[tag].fields.empty()) return tag;
    }
    std::vector<std::string> names;
    names.reserve(type.cases.size());
    for (const Schema::Case& each : type.cases) names.push_back(quoted(each.name));
    const std::string hint = type.kind == Kind::Enum && !isObject
                                 ? format("it is one of {}", listed(names))
                                 : format("write an object whose \"type\" is one of {}", listed(names));
    if (!name) fail(node, format("must be {} for the model, but has no \"type\" key", type.name), hint);
    if (isObject)
      fail(*name, format("is {}, which is no case of {}", document_.describe(*name), type.name), hint);
    mismatch(node, type, hint);
  }

  // Stan writes a tuple as an object with the keys "1", "2", ...
  void fillTuple(NodeId node, const Schema::Type& type, Slots slots) {
    const size_t size = type.fields.size();
    const Document::Node& found = document_[node];
    const bool asArray = found.kind == Found::Array && found.content.count == size;
    const bool asObject = found.kind == Found::Object && found.content.count == 2 * size;
    const auto refuse = [&] { mismatch(node, type, format("write this tuple as an array of {}", size)); };
    if (!asArray && !asObject) refuse();
    NodeId element = node + 1;
    for (size_t i = 0; i < size; ++i, element = document_.next(element)) {
      const std::optional<NodeId> value = asArray ? element : document_.find(node, std::to_string(i + 1));
      if (!value) refuse();
      fill(*value, type.fields[i].type, slots.from(type.fields[i].firstLeaf));
    }
  }

  void fillFields(NodeId node, const std::vector<Schema::Field>& fields, Slots slots) {
    for (const Schema::Field& field : fields) {
      if (const std::optional<NodeId> value = document_.find(node, field.name)) {
        fill(*value, field.type, slots.from(field.firstLeaf));
        continue;
      }
      const Schema::Type& type = schema_.types[field.type];
      for (const Document::Member& member : document_.members(node)) {
        const auto isField = [&](const Schema::Field& other) { return other.name == member.key; };
        if (folded(member.key) != folded(field.name) || std::ranges::any_of(fields, isField)) continue;
        fail(member.value, format("is spelled `{}` in the model", field.name));
      }
      if (type.kind != Kind::Optional) fail(node, format("lacks the field `{}: {}`", field.name, type.name));
    }
  }

  const Schema& schema_;
  const Schema::Input& input_;
  const Document& document_;
  NodeId root_;
  std::map<const void*, Layout> layouts_;  // by array type or by case
  std::vector<Pending> pending_;
};

}  // namespace

void build(const Schema& schema, const Schema::Input& input, const Document& document, Document::NodeId root,
           Word* leaves) {
  Builder(schema, input, document, root).run(leaves);
}

}  // namespace shoal::rt::data
