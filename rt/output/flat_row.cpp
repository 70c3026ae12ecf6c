#include "rt/output/flat_row.h"

#include <algorithm>

#include "support/format.h"

namespace shoal::rt {
namespace {

using Kind = Schema::Kind;

constexpr size_t kMostColumns = 5'000'000;

bool isNumber(Kind kind) {
  return kind == Kind::Bool || kind == Kind::Int || kind == Kind::Real || kind == Kind::Enum;
}

}  // namespace

FlatRow::FlatRow(const Layouts& layouts, const Outcome& outcome)
    : layouts_(layouts), shape_(shapeOf(layouts.schema().result)) {
  for (const Draws& draws : outcome.sweeps) {
    std::vector<Cursor> cursors = Cursor::atStartOf(draws.leaves);
    for (size_t draw = 0; draw < draws.weights.size() && shape_.hasArrays; ++draw) {
      if (draws.weights[draw] > 0) measure(shape_, {layouts.inLeafOrder(), nullptr, cursors.data(), draw});
    }
  }
  std::vector<size_t> lengths;
  std::set<std::string> taken;
  name(shape_, layouts.type(shape_.type).kind == Kind::Record ? "" : "value", lengths, taken);
}

FlatRow::Shape FlatRow::shapeOf(Schema::TypeId id) const {
  const Schema::Type& type = layouts_.type(id);
  Shape shape{id};
  if (type.kind == Kind::Array || type.kind == Kind::Optional) shape.parts.push_back(shapeOf(type.element));
  for (const Schema::Field& field : type.fields) shape.parts.push_back(shapeOf(field.type));
  shape.hasArrays = type.kind == Kind::Array || std::ranges::any_of(shape.parts, &Shape::hasArrays);
  return shape;
}

void FlatRow::measure(Shape& shape, const Value& value) const {
  if (!shape.hasArrays) return;
  const Schema::Type& type = layouts_.type(shape.type);
  if (type.kind == Kind::Array) {
    const size_t length = value.length();
    shape.length = std::max(shape.length, length);
    for (size_t i = 0; i < length && shape.parts[0].hasArrays; ++i) {
      measure(shape.parts[0], value.element(i, layouts_.ofElement(shape.type)));
    }
  } else if (type.kind == Kind::Optional && value.word().integer != 0) {
    measure(shape.parts[0], value.from(1));
  }
  for (size_t f = 0; f < type.fields.size(); ++f)
    measure(shape.parts[f], value.from(type.fields[f].firstLeaf));
}

void FlatRow::name(Shape& shape, const std::string& stem, std::vector<size_t>& lengths,
                   std::set<std::string>& taken) {
  const Schema::Type& type = layouts_.type(shape.type);
  if (type.kind == Kind::Array) lengths.push_back(shape.length);
  if (type.kind == Kind::Array || type.kind == Kind::Optional) name(shape.parts[0], stem, lengths, taken);
  if (type.kind == Kind::Array) lengths.pop_back();
  for (size_t f = 0; f < type.fields.size(); ++f) {
    const std::string own = type.kind == Kind::Tuple ? std::to_string(f) : type.fields[f].name;
    name(shape.parts[f], stem.empty() ? own : format("{}_{}", stem, own), lengths, taken);
  }
  if (!isNumber(type.kind)) return;

  size_t count = 1;
  for (const size_t length : lengths) count = std::min(count * length, kMostColumns + 1);
  if (cells_.size() + count > kMostColumns) {
    throw Error(layouts_.schema().returned,
                format("the draws would need more than {} CSV columns", kMostColumns),
                "use --output FILE.jsonl, which does not pad ragged arrays");
  }
  shape.firstColumn = cells_.size();
  cells_.resize(cells_.size() + count, {.isReal = type.kind == Kind::Real});
  std::string unique = stem;  // Stan keeps names that end in "__" for itself
  for (int n = 2; unique.ends_with("__") || !taken.insert(unique).second; ++n)
    unique = format("{}_{}", stem, n);
  for (size_t column = 0; column < count; ++column) {
    names_.append(",").append(unique);
    size_t rest = column;
    for (const size_t length : lengths) {
      names_.append(".").append(std::to_string(rest % length + 1));
      rest /= length;
    }
  }
}

void FlatRow::fill(const Shape& shape, const Value& value, size_t index, size_t stride) {
  const Schema::Type& type = layouts_.type(shape.type);
  if (isNumber(type.kind)) {
    Cell& cell = cells_[shape.firstColumn + index];
    cell.number = value.word();
    if (type.kind == Kind::Enum) ++cell.number.integer;
    cell.filled = true;
  } else if (type.kind == Kind::Array && value.inColumns() &&
             layouts_.type(type.element).kind == Kind::Real) {
    size_t column = shape.parts[0].firstColumn + index;  // a path is most of what a run writes
    for (Cursor& element : value.cursor()->elements) {
      cells_[column].number = element.at(value.draw);
      cells_[column].filled = true;
      column += stride;
    }
  } else if (type.kind == Kind::Array) {
    const std::vector<uint32_t>& layout = layouts_.ofElement(shape.type);
    for (size_t i = 0, length = value.length(); i < length; ++i) {
      fill(shape.parts[0], value.element(i, layout), index + i * stride, stride * shape.length);
    }
  } else if (type.kind == Kind::Optional) {
    if (value.word().integer != 0) fill(shape.parts[0], value.from(1), index, stride);
  } else {
    for (size_t f = 0; f < type.fields.size(); ++f) {
      fill(shape.parts[f], value.from(type.fields[f].firstLeaf), index, stride);
    }
  }
}

void FlatRow::append(std::string& out, const Value& value) {
  fill(shape_, value, 0, 1);
  const size_t start = out.size();
  out.resize(start + cells_.size() * (NumberText::kRoom + 1));
  char* next = out.data() + start;
  for (Cell& cell : cells_) {
    *next++ = ',';
    next = cell.filled ? cell.text.write(next, cell.number, cell.isReal) : std::copy_n("nan", 3, next);
    cell.filled = false;
  }
  out.resize(next - out.data());
}

}  // namespace shoal::rt
