// Whether patterns cover their type, by the algorithm of Maranget, "Warnings for pattern matching" (2007).
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"

namespace shoal::frontend {
namespace {

constexpr size_t kStepsPerCall = 200;  // so that the limit on steps bounds the stack as well

// Columns are held last first, and null matches anything.
using Row = std::vector<const Pattern*>;
using Witness = std::optional<std::vector<std::string>>;

bool isAny(const Pattern* pattern) { return pattern == nullptr || pattern->kind == Pattern::Kind::Any; }

class Coverage {
 public:
  explicit Coverage(Program& program) : program_(program) {}

  // A value for each column such that no row matches them all.
  Witness missing(const std::vector<Row>& rows, Types columns) {
    steps_ += kStepsPerCall + (rows.size() + 1) * columns.size();
    if (exhausted() ||
        std::ranges::any_of(rows, [](const Row& row) { return std::ranges::all_of(row, isAny); }))
      return {};
    if (rows.empty()) return std::vector<std::string>(columns.size(), "_");
    const Type type = columns.back();
    columns.pop_back();
    std::set<size_t> named;
    for (const Row& row : rows) {
      if (!isAny(row.back()) && row.back()->kind == Pattern::Kind::Case) named.insert(row.back()->index);
    }
    if (named.empty() || named.size() < caseCount(type)) {
      size_t absent = 0;
      while (named.contains(absent)) ++absent;
      Witness rest = missing(specialise(rows, SIZE_MAX, 0), columns);
      if (rest)
        rest->push_back(
            named.empty() ? "_"
                          : write(type, absent, std::vector<std::string>(partsOf(type, absent).size(), "_")));
      return rest;
    }
    for (const size_t index : named) {
      const Types parts = partsOf(type, index);
      Types wider = columns;
      wider.insert(wider.end(), parts.rbegin(), parts.rend());
      Witness found = missing(specialise(rows, index, parts.size()), wider);
      if (!found) continue;
      const std::vector<std::string> own(found->rbegin(), found->rbegin() + ptrdiff_t(parts.size()));
      found->resize(columns.size());
      found->push_back(write(type, index, own));
      return found;
    }
    return {};
  }

  bool exhausted() const { return steps_ > kMaxMatchSteps; }

 private:
  size_t caseCount(Type type) {
    if (type->kind == TypeInfo::Sum) return program_.cases(type).size();
    return type->kind == TypeInfo::Bool || type->kind == TypeInfo::Optional ? 2 : 1;
  }

  Types partsOf(Type type, size_t index) {
    if (type->kind == TypeInfo::Sum) return program_.cases(type)[index].fields->parts;
    return type->kind == TypeInfo::Optional && index == 0 ? Types() : type->parts;
  }

  std::string write(Type type, size_t index, std::vector<std::string> parts) {
    switch (type->kind) {
      case TypeInfo::Bool: return index == 1 ? "true" : "false";
      case TypeInfo::Optional: return index == 1 ? parts.front() : "none";
      case TypeInfo::Sum:
        return program_.cases(type)[index].name + (parts.empty() ? "" : "(" + joined(parts) + ")");
      case TypeInfo::Record:
        for (size_t at = 0; at < parts.size(); ++at) parts[at].insert(0, type->names[at] + ": ");
        return "{ " + joined(parts) + " }";
      default: return "(" + joined(parts) + ")";
    }
  }

  // The rows that can match that case, with its parts in place of their first column.
  static std::vector<Row> specialise(const std::vector<Row>& rows, size_t index, size_t parts) {
    std::vector<Row> kept;
    for (const Row& row : rows) {
      const Pattern* head = row.back();
      if (!isAny(head) && (head->kind != Pattern::Kind::Case || head->index != index)) continue;
      Row& rest = kept.emplace_back(row.begin(), row.end() - 1);
      for (size_t at = parts; at-- > 0;) rest.push_back(isAny(head) ? nullptr : &head->parts[at]);
    }
    return kept;
  }

  Program& program_;
  size_t steps_ = 0;
};

}  // namespace

std::optional<std::string> findUnmatched(Program& program, const std::vector<Pattern>& patterns,
                                         Location where) {
  if (patterns.empty()) return "_";
  std::vector<Row> rows;
  rows.reserve(patterns.size());
  for (const Pattern& pattern : patterns) rows.push_back({&pattern});
  Coverage coverage(program);
  const Witness witness = coverage.missing(rows, {patterns.front().type});
  if (coverage.exhausted())
    program.report(where, "these patterns are too intricate to check",
                   "end the match with an arm _ => { ... }");
  return witness ? std::optional(witness->front()) : std::nullopt;
}

}  // namespace shoal::frontend
