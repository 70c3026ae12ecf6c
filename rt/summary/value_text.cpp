#include "rt/summary/value_text.h"

#include <cmath>

#include "rt/summary/map_entries.h"
#include "support/format.h"
#include "support/words.h"

namespace shoal::rt {
namespace {

using Kind = Schema::Kind;

void appendEscaped(std::string& out, std::string_view text, bool inQuotes) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = uint8_t(text[i]);
    if (inQuotes && (byte == '"' || byte == '\\')) {
      out += {'\\', char(byte)};
    } else if (byte == '\n') {
      out += "\\n";
    } else if (byte < ' ' || byte == 0x7F) {
      out += format("\\u{:04x}", byte);
    } else if (byte == 0xC2 && i + 1 < text.size() && uint8_t(text[i + 1]) < 0xA0) {  // U+0080 to U+009F
      out += format("\\u{:04x}", uint8_t(text[++i]));
    } else {
      out += char(byte);
    }
  }
}

struct Writer {
  const Layouts& layouts;
  std::string& out;
  size_t end;
  Notation notation;
  bool json = notation == Notation::Json;
  size_t maps = 0;  // that enclose the value

  void scalar(Kind kind, const Value& value) {
    if (kind == Kind::String) return appendJsonString(out, value.string().substr(0, end));
    const Word word = value.word();
    if (kind == Kind::Bool) {
      out += word.integer != 0 ? "true" : "false";
    } else if (kind == Kind::Real && notation == Notation::Source) {
      out += format("{:.4g}", word.real);
    } else if (kind == Kind::Real && json && !std::isfinite(word.real)) {
      appendJsonNumber(out, word.real);
    } else if (Cursor* cursor = value.cursor()) {
      out += cursor->text.of(word, kind == Kind::Real);
    } else {
      out += NumberText().of(word, kind == Kind::Real);
    }
  }

  void nothing() { out += json ? "null" : "none"; }

  std::string_view brackets(const Compound& compound) const {
    if (compound.chosen != nullptr) return json ? "{}" : "()";
    const Kind kind = layouts.type(compound.type).kind;
    if (kind == Kind::Record) return "{}";
    return kind == Kind::Tuple && !json ? "()" : "[]";
  }

  // A path is most of what a run writes, so it has a loop of its own.
  bool writeColumnsOfReals(const Compound& array) {
    const size_t start = out.size();
    out.resize(start + 2 + array.count * (NumberText::kRoom + 1));
    char* next = out.data() + start;
    char before = '[';
    for (Cursor& element : array.content.cursor()->elements) {
      const Word number = element.at(array.content.draw);
      if (!std::isfinite(number.real)) {
        out.resize(start);
        return false;
      }
      *next++ = std::exchange(before, ',');
      next = element.text.write(next, number, true);
    }
    *next++ = ']';
    out.resize(next - out.data());
    return true;
  }

  // As an array of pairs, in the order of their keys.
  void writeMap(const Compound& map) {
    constexpr size_t kDeepest = 1000;
    if (++maps > kDeepest) throw Error({}, format("a value has maps nested more than {} deep", kDeepest));
    const MapReader reader(layouts, map.type);
    const std::vector<const Word*> entries = reader.entries(map.object);
    const std::string_view comma = json ? "," : ", ";
    std::vector<Compound> stack;
    std::string_view before;
    out += '[';
    for (const std::vector<size_t>& group : reader.groupByKey(entries)) {
      if (out.size() > end) break;
      out.append(std::exchange(before, comma)).append(json ? "[" : "(");
      walk(layouts, reader.key().type, {reader.key().order, entries[group.front()]}, *this, stack);
      out += comma;
      walk(layouts, reader.value().type, {reader.value().order, entries[group.front()]}, *this, stack);
      out += json ? ']' : ')';
    }
    out += ']';
    --maps;
  }

  bool enter(const Compound& compound) {
    const Schema::Type& type = layouts.type(compound.type);
    if (type.isMap) {
      writeMap(compound);
      return false;
    }
    if (json && type.kind == Kind::Array && compound.count > 0 && compound.content.inColumns() &&
        layouts.type(type.element).kind == Kind::Real && writeColumnsOfReals(compound)) {
      return false;
    }
    if (compound.chosen != nullptr && !json) {
      out += compound.chosen->name;
      if (compound.count == 0) return false;
    }
    out += brackets(compound).front();
    if (compound.chosen != nullptr && json) {
      out += "\"type\":";
      appendJsonString(out, compound.chosen->name);
    }
    return true;
  }

  bool child(const Compound& parent) {
    const bool inCase = parent.chosen != nullptr;
    if (parent.next > 0 || (inCase && json)) out += ',';
    if (parent.next > 0 && !json) out += ' ';
    if (inCase ? json : layouts.type(parent.type).kind == Kind::Record) {
      const std::string& name = (*parent.fields)[parent.next].name;
      if (json) {
        appendJsonString(out, name);
        out += ':';
      } else {
        out.append(name).append(": ");
      }
    }
    return out.size() <= end;
  }

  void leave(const Compound& compound) { out += brackets(compound).back(); }
};

}  // namespace

bool appendValue(std::string& out, const Layouts& layouts, Schema::TypeId type, Value value,
                 Notation notation, size_t limit) {
  Writer writer{layouts, out, out.size() + limit, notation};
  std::vector<Compound> stack;
  walk(layouts, type, value, writer, stack);
  if (out.size() <= writer.end) return true;
  while (!startsCharacter(out[writer.end])) --writer.end;
  out.resize(writer.end);
  return false;
}

std::string valueAsJson(const Schema& schema, Schema::TypeId type, std::span<const Word> leaves) {
  const Layouts layouts(schema);
  std::string out;
  if (!appendValue(out, layouts, type, {layouts.inLeafOrder(), leaves.data()}, Notation::Json,
                   kLongestValue)) {
    throw Error({}, "a value takes more than 1 GiB as JSON");
  }
  return out;
}

void appendJsonString(std::string& out, std::string_view text) {
  out += '"';
  appendEscaped(out, text, true);
  out += '"';
}

std::string withoutControls(std::string_view text) {
  std::string out;
  appendEscaped(out, text, false);
  return out;
}

void appendJsonNumber(std::string& out, double number) {
  if (std::isfinite(number)) {
    out += NumberText().of({.real = number}, true);
  } else if (std::isnan(number)) {
    out += "\"NaN\"";
  } else {
    out += number > 0 ? "\"Inf\"" : "\"-Inf\"";
  }
}

}  // namespace shoal::rt
