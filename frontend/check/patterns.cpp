// Patterns, and `match` as a chain of tests.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

bool binds(const Pattern& pattern) {
  return pattern.variable != nullptr || std::ranges::any_of(pattern.parts, binds);
}

bool isFaulty(const Pattern& pattern) {
  return pattern.type->faulty() || std::ranges::any_of(pattern.parts, isFaulty);
}

}  // namespace

// Declares its variables.
Pattern Body::pattern(Syntax syntax, Type type, Role role) {
  ast::Nodes names;
  Pattern checked = patternOf(syntax, type, role, names);
  if (const ast::Node* repeated = firstRepeated(names))
    fail(repeated->where, format("'{}' appears twice in this pattern", repeated->text));
  return checked;
}

Pattern Body::patternOf(Syntax syntax, Type type, Role role, ast::Nodes& names) {
  const At at(*this, syntax.where);
  if (syntax.kind == ast::Kind::Name) {
    Type content = type;
    while (content->kind == TypeInfo::Optional) content = content->element();
    // Under a sum, a capitalised name is taken for a case: as a variable, a misspelt one would match
    // everything.
    const bool isCase = content->kind == TypeInfo::Sum && role == Role::Matched &&
                        ((syntax.text.front() >= 'A' && syntax.text.front() <= 'Z') ||
                         std::ranges::count(content->sum->members, syntax.text, &ast::Item::name) > 0);
    if (syntax.text == "_") return {type};
    if (!isCase) {
      names.push_back(&syntax);
      return {.type = type, .variable = declare(syntax.text, program_.addVariable({type, role}))};
    }
  }
  if (type->kind == TypeInfo::Optional) {
    if (syntax.kind == ast::Kind::None) return {type, Pattern::Kind::Case};
    return {.type = type,
            .kind = Pattern::Kind::Case,
            .index = 1,
            .parts = {patternOf(syntax, type->element(), role, names)}};
  }
  if (syntax.kind == ast::Kind::Name || syntax.kind == ast::Kind::Call)
    return casePattern(syntax, type, role, names);
  if (syntax.kind == ast::Kind::Tuple || syntax.kind == ast::Kind::Record)
    return fieldsPattern(syntax, type, role, names);
  Node* literal = expect(syntax, type, "the pattern");
  if (literal->type == types_.boolean)
    return {.type = type, .kind = Pattern::Kind::Case, .index = size_t(literal->integer)};
  return {.type = literal->type, .kind = Pattern::Kind::Literal, .literal = literal};
}

Pattern Body::casePattern(Syntax syntax, Type type, Role role, ast::Nodes& names) {
  const bool applied = syntax.kind == ast::Kind::Call;
  const std::string& name = applied ? syntax[0].text : syntax.text;
  const auto written = syntax.from(applied ? 1 : 0);
  Pattern checked{types_.faulty, Pattern::Kind::Case};
  Types fields(written.size(), types_.faulty);
  if (type->kind == TypeInfo::Sum && (inLibrary(where_) || !type->isMap())) {
    const std::vector<Case>& cases = program_.cases(type);
    const auto found = std::ranges::find(cases, name, &Case::name);
    if (found == cases.end()) {
      std::vector<std::string> known;
      known.reserve(cases.size());
      for (const Case& each : cases) known.push_back(each.name);
      fail(where_, format("{} has no case '{}'", nameOf(type), name), suggestAmong(name, known, "cases"));
    } else if (found->fieldNames.size() != written.size()) {
      fail(where_,
           format("'{}' has {}, but this pattern has {}", name, counted(found->fieldNames.size(), "field"),
                  written.size()),
           found->fieldNames.empty() ? "" : format("write {}({})", name, joined(found->fieldNames)));
    } else if (!found->fields->faulty()) {
      checked.type = type;
      checked.index = found - cases.begin();
      fields = found->fields->parts;
    }
  } else if (!type->faulty()) {
    fail(where_, format("{} has no case '{}'", nameOf(type), name));
  }
  for (size_t at = 0; at < written.size(); ++at)
    checked.parts.push_back(patternOf(*written[at], fields[at], role, names));
  return checked;
}

Pattern Body::fieldsPattern(Syntax syntax, Type type, Role role, ast::Nodes& names) {
  const bool isRecord = syntax.kind == ast::Kind::Record;
  const size_t count = syntax.children.size();
  if (!type->faulty() && (isRecord ? type->kind != TypeInfo::Record
                                   : type->kind != TypeInfo::Tuple || type->parts.size() != count)) {
    type = fail(where_, format("this pattern is a {}, but the value is {}",
                               isRecord ? "record" : format("tuple of {}", count), nameOf(type)))
               ->type;
  }
  if (const ast::Node* repeated = isRecord ? firstRepeated(syntax.children) : nullptr) {
    fail(repeated->where, format("the field '{}' appears twice", repeated->text));
  }
  Pattern checked{type, Pattern::Kind::Case};
  for (const Type part : type->parts) checked.parts.push_back({part});
  for (size_t at = 0; at < count; ++at) {
    const size_t slot = isRecord ? type->fieldNamed(syntax[at].text) : at;
    Syntax part = isRecord ? syntax[at][0] : syntax[at];
    if (slot < type->parts.size()) {
      checked.parts[slot] = patternOf(part, type->parts[slot], role, names);
      continue;
    }
    if (!type->faulty()) {
      fail(syntax[at].where, format("{} has no field '{}'", nameOf(type), syntax[at].text),
           suggestAmong(syntax[at].text, type->names, "fields"));
    }
    patternOf(part, types_.faulty, role, names);
  }
  return checked;
}

// The parts of a value that is of the pattern's case, as a tuple.
Node* Body::partsOf(const Pattern& checked, Variable* subject) {
  if (checked.type->kind == TypeInfo::Sum) return caseFields(read(subject), checked.index);
  return checked.type->kind == TypeInfo::Optional ? tuple({content(subject)}) : read(subject);
}

Node* Body::matches(const Pattern& checked, Variable* subject) {
  if (checked.kind == Pattern::Kind::Any) return boolean(true);
  if (checked.kind == Pattern::Kind::Literal) return equal(read(subject), checked.literal);
  Nodes tests;
  if (checked.type->kind == TypeInfo::Sum) {
    tests.push_back(test(Code::Eq, tag(read(subject)), integer(int64_t(checked.index))));
  } else if (checked.type->kind == TypeInfo::Bool || checked.type->kind == TypeInfo::Optional) {
    Node* flag = checked.type == types_.boolean ? read(subject) : isPresent(subject);
    tests.push_back(checked.index == 1 ? flag : negate(flag));
  }
  const auto refutable = [](const Pattern& part) { return part.kind != Pattern::Kind::Any; };
  if (std::ranges::any_of(checked.parts, refutable)) {
    Nodes code;
    Nodes inner;
    Variable* parts = keep(partsOf(checked, subject), code);
    for (size_t at = 0; at < checked.parts.size(); ++at) {
      if (refutable(checked.parts[at]))
        inner.push_back(matches(checked.parts[at], keep(field(read(parts), at), code)));
    }
    tests.push_back(sequence(code, all(inner)));
  }
  return all(tests);
}

void Body::bind(const Pattern& checked, Node* subject, Nodes& code) {
  if (checked.variable != nullptr) {
    code.push_back(let(checked.variable, subject));
    return;
  }
  Variable* whole = keep(subject, code);
  if (!binds(checked)) return;
  Variable* parts = keep(partsOf(checked, whole), code);
  for (size_t at = 0; at < checked.parts.size(); ++at) bind(checked.parts[at], field(read(parts), at), code);
}

void Body::unpack(Syntax syntax, Node* subject, Role role, Nodes& code) {
  const std::vector<Pattern> checked = {pattern(syntax, subject->type, role)};
  if (isFaulty(checked.front())) return;
  if (const std::optional<std::string> unmatched = findUnmatched(program_, checked, syntax.where)) {
    fail(syntax.where, format("this pattern does not match {}", *unmatched),
         "use 'match' to handle each case");
  }
  bind(checked.front(), subject, code);
}

Node* Body::matchStatement(Syntax syntax) {
  Nodes code;
  Variable* subject = keep(value(syntax[0]), code);
  if (syntax.children.size() > kMaxNesting + 1) {
    return returns(fail(where_, format("a match can have at most {} arms", kMaxNesting),
                        "look the value up in an array or a Map"));
  }
  std::vector<Pattern> patterns;
  Nodes bodies;
  for (const ast::Node* arm : syntax.from(1)) {
    const Scope scope(*this);
    patterns.push_back(pattern((*arm)[0], subject->type, Role::Matched));
    // A misspelt case is a new name, and would silently take every value.
    if (!subject->type->faulty() && patterns.back().variable != nullptr && arm != syntax.children.back()) {
      fail((*arm)[0].where, "this name matches every value, so the arms after it are never reached",
           "if it is meant as a case, check its spelling");
    }
    bodies.push_back(block((*arm)[1]));
  }
  if (subject->type->faulty() || std::ranges::any_of(patterns, isFaulty)) return statements(bodies);
  if (const std::optional<std::string> unmatched = findUnmatched(program_, patterns, where_)) {
    fail(where_,
         *unmatched == "_" ? format("this match does not cover every {}", nameOf(subject->type))
                           : format("this match does not cover {}", *unmatched),
         format("add the arm {} => {{ ... }}", *unmatched));
    return statements(bodies);
  }
  Node* chain = nullptr;
  for (size_t at = patterns.size(); at-- > 0;) {
    Nodes bindings;
    bind(patterns[at], read(subject), bindings);
    Node* arm = sequence(bindings, bodies[at]);
    chain = chain != nullptr ? choose(matches(patterns[at], subject), arm, chain) : arm;
  }
  return sequence(code, chain);
}

}  // namespace shoal::frontend
