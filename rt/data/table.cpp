#include "rt/data/table.h"

#include <algorithm>

#include "rt/data/decimal.h"
#include "rt/data/sheet.h"
#include "rt/data/text.h"
#include "support/format.h"

namespace shoal::rt::data {
namespace {

using Kind = Schema::Kind;

struct Use {  // of one column
  std::string name;
  Kind kind;  // inside any optional
  bool optional;
  size_t column = 0;
};

struct Binding {
  enum Shape : uint8_t { Scalar, Column, Records };
  std::string input;
  Shape shape;
  std::vector<Use> uses;
  std::vector<std::string> absent;  // the optional fields without a column
};

const Schema::Type& content(const Schema& schema, Schema::TypeId id) {
  const Schema::Type& type = schema.types[id];
  return type.kind == Kind::Optional ? schema.types[type.element] : type;
}

std::optional<Use> useAs(const Schema& schema, const std::string& name, Schema::TypeId id) {
  const Kind kind = content(schema, id).kind;
  if (kind > Kind::String && kind != Kind::Enum) return std::nullopt;
  return Use{name, kind, schema.types[id].kind == Kind::Optional};
}

// The columns that would fill an input; none if no table can.
Binding wishFor(const Schema& schema, const Schema::Input& input) {
  if (const auto use = useAs(schema, input.name, input.type)) return {input.name, Binding::Scalar, {*use}};
  Binding binding{input.name, Binding::Records, {}};
  const Schema::Type& type = content(schema, input.type);
  if (type.kind != Kind::Array) return binding;
  if (const auto use = useAs(schema, input.name, type.element)) return {input.name, Binding::Column, {*use}};
  if (schema.types[type.element].kind != Kind::Record) return binding;
  for (const Schema::Field& field : schema.types[type.element].fields) {
    if (const auto use = useAs(schema, field.name, field.type)) binding.uses.push_back(*use);
  }
  return binding;
}

size_t mostNodes(const std::vector<Binding>& bindings, size_t rows) {
  size_t nodes = 1;
  for (const Binding& binding : bindings)
    nodes += 2 + (binding.shape == Binding::Scalar ? 0 : (2 + rows) * binding.uses.size());
  return nodes;
}

class TableReader {
 public:
  TableReader(const Source& source, const Sheet& sheet, char decimal)
      : source_(source), sheet_(sheet), document_(source), decimal_(decimal) {}

  Table read(std::vector<Binding> wishes) {
    const std::vector<Binding> bindings = bind(std::move(wishes));
    std::set<size_t> columns;
    bool mayBeMissing = true;
    for (const Binding& binding : bindings) {
      for (const Use& use : binding.uses) {
        columns.insert(use.column);
        mayBeMissing = mayBeMissing && use.optional;
      }
    }
    Sheet::Body body = sheet_.read(columns, mayBeMissing);
    cells_ = std::move(body.columns);
    if (decimal_ == 0) findDecimalMark(bindings);
    readsAsC_ = decimal_ == '.' || (decimal_ == 0 && !mixed_ && sheet_.separator() != ';');

    document_.reserve(mostNodes(bindings, cells_[*columns.begin()].size()));
    document_.open(Document::Kind::Object, sheet_.headerOffset());
    for (const Binding& binding : bindings) {
      document_.addString(sheet_.headerOffset(), document_.keep(binding.input));
      switch (binding.shape) {
        case Binding::Scalar: addScalar(binding.uses.front()); break;
        case Binding::Column: addColumn(binding.uses.front()); break;
        case Binding::Records: addRecords(binding);
      }
    }
    document_.close();
    Table table{std::move(document_)};
    for (size_t i = 0; i < sheet_.headings().size(); ++i) {
      if (!columns.contains(i) && !sheet_.headings()[i].empty()) table.unread.push_back(sheet_.headings()[i]);
    }
    if (body.gap) warnOfGap(table, *body.gap, bindings.front(), mayBeMissing);
    for (const Binding& binding : bindings) warnOfAbsent(table, binding);
    return table;
  }

 private:
  // Either reading of an empty row moves all the later ones, so it is named where the other is as likely.
  void warnOfGap(Table& table, size_t offset, const Binding& binding, bool kept) const {
    if (binding.shape == Binding::Scalar) return;
    const auto hasNa = [&](const Buffer<Cell>& column) {
      return std::ranges::any_of(column, [&](const Cell& cell) { return cell.raw(source_) == "NA"; });
    };
    if (!kept) {
      table.warnings.push_back(
          {source_.place(offset), "this empty row is skipped",
           format("if it is a missing value, make `{}` optional", binding.uses[0].name)});
    } else if (std::ranges::any_of(cells_, hasNa)) {
      table.warnings.push_back({source_.place(offset), "this empty row counts as missing, as NA does",
                                "write NA in it, or remove it"});
    }
  }

  // `observe` skips what is missing, so a heading that is spelled otherwise would leave the prior as it was.
  void warnOfAbsent(Table& table, const Binding& binding) const {
    if (binding.absent.empty() || table.unread.empty()) return;
    std::vector<std::string> others(table.unread.size());
    std::ranges::transform(table.unread, others.begin(), quoted);
    table.warnings.push_back({source_.place(sheet_.headerOffset()),
                              format("there is no column for {}, so all of `{}` have `none` there",
                                     listed(binding.absent), binding.input),
                              format("the model does not read {}", listed(others))});
  }

  std::vector<Binding> bind(std::vector<Binding> wishes) const {
    std::vector<Binding> bindings;
    std::string lack;
    for (Binding& wish : wishes) {
      std::vector<Use> found;
      std::vector<std::string> absent;
      for (Use& use : wish.uses) {
        if (const std::optional<size_t> column = sheet_.column(use.name)) {
          use.column = *column;
          found.push_back(use);
        } else {
          (use.optional ? wish.absent : absent).push_back(format("`{}`", use.name));
        }
      }
      if (found.empty()) continue;
      if (absent.empty()) {
        bindings.push_back({wish.input, wish.shape, std::move(found), std::move(wish.absent)});
      } else {
        lack =
            format("the records of `{}` need {}, for which there is no column", wish.input, listed(absent));
      }
    }
    if (bindings.empty()) source_.fail(sheet_.headerOffset(), lack);
    return bindings;
  }

  // A number that can be read in only one way, such as 2,5 or 0.125, settles it for those like 1,234.
  void findDecimalMark(const std::vector<Binding>& bindings) {
    bool point = false;
    bool comma = false;
    for (const Binding& binding : bindings) {
      for (const Use& use : binding.uses) {
        if (use.kind != Kind::Real && use.kind != Kind::Int) continue;
        for (const Cell& cell : cells_[use.column]) {
          const std::string_view text = trimmed(cell.raw(source_));
          if (text.find(',') == std::string_view::npos && (point || text.find('.') == std::string_view::npos))
            continue;
          const bool withPoint = plainNumber(text, '.').has_value();
          if (withPoint != plainNumber(text, ',').has_value()) (withPoint ? point : comma) = true;
        }
      }
    }
    if (point != comma) decimal_ = point ? '.' : ',';
    mixed_ = point && comma;
  }

  std::optional<std::string> numberIn(const Cell& cell, const Use& use) const {
    const std::string_view text = trimmed(cell.raw(source_));
    if (decimal_ != 0) return plainNumber(text, decimal_);
    std::optional<std::string> point = plainNumber(text, '.');
    std::optional<std::string> comma = plainNumber(text, ',');
    if (!point || !comma || point == comma) return point ? point : comma;
    // Without evidence, a file's separator vouches for its usual mark, though not for grouped digits.
    const char usual = sheet_.separator() == ';' ? ',' : '.';
    if (!mixed_ && text.find(usual) != std::string_view::npos) return usual == '.' ? point : comma;
    source_.fail(cell.offset,
                 format("{} in column `{}` could be {} or {}", quoted(text), use.name, *point, *comma),
                 "say which the decimal mark is, with --decimal point or --decimal comma");
  }

  static bool isMissing(const Cell& cell, std::string_view text, const Use& use) {
    if (use.kind == Kind::String) return use.optional && (text.empty() || (text == "NA" && cell.quoted == 0));
    if (text.empty() || text == "NA") return true;
    if (use.kind == Kind::Enum || (text[0] >= '0' && text[0] <= '9') || text[0] == '-') return false;
    const std::string word = folded(text);
    return word == "na" || word == "n/a" || word == "#n/a" || word == "<na>" || word == "null" ||
           word == "none" || (word == "nan" && use.optional);
  }

  // A cell that does not fit its type is added as text, for the builder to refuse.
  void addCell(const Cell& cell, const Use& use) {
    const std::string_view text = trimmed(cell.raw(source_));
    if (isMissing(cell, text, use)) return document_.addNull(cell.offset);
    if (use.kind == Kind::Bool) {
      const std::string word = folded(text);
      const bool yes = word == "true" || word == "t" || word == "yes";
      if (yes || word == "false" || word == "f" || word == "no") return document_.addBool(cell.offset, yes);
    }
    if (use.kind <= Kind::Real) {
      if (readsAsC_ && document_.addNumber(cell.offset, text)) return;
      const std::optional<std::string> number = numberIn(cell, use);
      if (number && document_.addNumber(cell.offset, *number)) return;
    }
    document_.addString(cell.offset, document_.keep(cell.text(source_)));
  }

  void addScalar(const Use& use) {
    const Cell* first = nullptr;
    for (const Cell& cell : cells_[use.column]) {
      if (cell.length == 0 || cell.raw(source_) == "NA") continue;
      if (first == nullptr) first = &cell;
      if (cell.raw(source_) == first->raw(source_)) continue;
      source_.fail(cell.offset,
                   format("the model takes one value for `{}`, but its column has several", use.name),
                   "declare it as an array, or rename the column");
    }
    addCell(first != nullptr ? *first : Cell{uint32_t(sheet_.headerOffset())}, use);
  }

  void addColumn(const Use& use) {
    document_.open(Document::Kind::Array, sheet_.headerOffset());
    for (const Cell& cell : cells_[use.column]) addCell(cell, use);
    document_.close();
  }

  void addRecords(const Binding& binding) {
    document_.open(Document::Kind::Columns, sheet_.headerOffset());
    for (const Use& use : binding.uses) {
      document_.addString(sheet_.headerOffset(), document_.keep(use.name));
      addColumn(use);
    }
    document_.close();
  }

  const Source& source_;
  const Sheet& sheet_;
  Document document_;
  char decimal_;
  bool mixed_ = false;
  // A number that C can read has no other reading here, which spares most of the work.
  bool readsAsC_ = false;
  std::vector<Buffer<Cell>> cells_;
};

}  // namespace

Table readTable(const Source& source, const Schema& schema, std::span<const Schema::Input> inputs,
                char decimal) {
  std::vector<Binding> wishes;
  std::set<std::string> names;
  for (const Schema::Input& input : inputs) {
    for (const Use& use : wishes.emplace_back(wishFor(schema, input)).uses) names.insert(folded(use.name));
  }
  const Sheet sheet(source, names);
  return TableReader(source, sheet, decimal).read(std::move(wishes));
}

}  // namespace shoal::rt::data
