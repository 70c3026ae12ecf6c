#include <algorithm>
#include <charconv>

#include "ir/text.h"
#include "support/format.h"

namespace shoal::ir {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  [[noreturn]] void fail(const std::string& message) const {
    const std::string_view before = text_.substr(0, at_);
    const auto line = uint32_t(std::ranges::count(before, '\n') + 1);
    throw Error({0, line, uint32_t(at_ - before.rfind('\n'))}, message);
  }

  // The next byte on this line, or 0 at the end of the text.
  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r", at_), text_.size());
    if (text_.substr(at_).starts_with("//")) at_ = std::min(text_.find('\n', at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(std::string_view token) {
    peek();
    const size_t end = at_ + token.size();
    if (!text_.substr(at_).starts_with(token)) return false;
    if (isNameByte(token.back()) && end < text_.size() && isNameByte(text_[end])) return false;
    at_ = end;
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(format("expected '{}'", token));
  }

  void skipLines() {
    while (accept("\n")) continue;
  }

  void skipLine() { at_ = std::min(text_.find('\n', at_), text_.size()); }

  std::string name() {
    if (peek() == '"') return quoted();
    const size_t start = at_;
    while (at_ < text_.size() && isNameByte(text_[at_])) ++at_;
    if (at_ == start) fail("expected a name");
    return std::string(text_.substr(start, at_ - start));
  }

  template <class Number>
  Number number() {
    const std::string word = name();
    Number value{};
    const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (fault != std::errc{} || end != word.data() + word.size()) fail("expected a number");
    return value;
  }

  // The index of the next word in `words`.
  template <class Words>
  std::optional<size_t> oneOf(const Words& words) {
    for (size_t i = 0; i < words.size(); ++i)
      if (accept(words[i])) return i;
    return std::nullopt;
  }

 private:
  std::string quoted() {
    std::string out;
    for (++at_; at_ < text_.size() && text_[at_] != '"'; ++at_) {
      auto byte = uint8_t(text_[at_]);
      if (byte == '\\' && at_ + 2 < text_.size()) {
        std::from_chars(&text_[at_ + 1], &text_[at_ + 2] + 1, byte, 16);
        at_ += 2;
      }
      out += char(byte);
    }
    expect("\"");
    return out;
  }

  std::string_view text_;
  size_t at_ = 0;
};

class Parser : Scanner {
 public:
  explicit Parser(std::string_view text) : Scanner(text) {
    // Items may refer to later ones.
    for (Scanner ahead(text); ahead.skipLines(), ahead.peek(); ahead.skipLine()) {
      if (ahead.accept("sum @")) {
        const std::string sum = ahead.name();
        sums_[sum] = module_->addSum(sum);
      } else if (ahead.accept("func @")) {
        const std::string function = ahead.name();
        functions_[function] = module_->addFunction(function, {}, {});
      }
    }
  }

  std::unique_ptr<Module> parse() {
    for (skipLines(); peek(); skipLines()) {
      if (accept("sum")) {
        sum(*find(sums_, "@"));
      } else if (accept("globals")) {
        module_->globals = types("(", ")");
      } else if (accept("variables")) {
        module_->variables = types("(", ")");
      } else if (accept("late")) {
        module_->lateVariables = number<size_t>();
      } else if (accept("init")) {
        module_->init = find(functions_, "@");
      } else if (accept("model")) {
        module_->model = find(functions_, "@");
      } else {
        expect("func");
        function(*find(functions_, "@"));
      }
    }
    return std::move(module_);
  }

 private:
  template <class Item>
  Item* find(const std::map<std::string, Item*>& known, std::string_view sigil) {
    expect(sigil);
    const std::string key = name();
    const auto found = known.find(key);
    if (found == known.end()) fail(format("{}{} is not defined", sigil, key));
    return found->second;
  }

  template <class Read>
  void list(std::string_view open, std::string_view close, Read read) {
    expect(open);
    if (accept(close)) return;
    do read();
    while (accept(","));
    expect(close);
  }

  Type type() {
    if (peek() == '[') return module_->arrayOf(types("[", "]"));
    if (peek() == '@') return find(sums_, "@");
    const std::optional<size_t> kind = oneOf(kScalarNames);
    if (!kind) fail("expected a type");
    return std::array{module_->boolType(), module_->intType(), module_->realType(),
                      module_->stringType()}[*kind];
  }

  Types types(std::string_view open, std::string_view close) {
    Types all;
    list(open, close, [&] { all.push_back(type()); });
    return all;
  }

  Shape shape() {
    return accept("varying") ? Shape::Varying : accept("columns") ? Shape::Columns : Shape::Uniform;
  }

  Value* definition() {
    expect("%");
    Value*& value = values_[name()];
    expect(":");
    const Shape given = shape();
    value = module_->newValue(type(), given);
    value->owned = accept("owned");
    return value;
  }

  Location place() {
    if (!accept("at")) return {};
    Location where{number<uint32_t>()};
    expect(":");
    where.line = number<uint32_t>();
    expect(":");
    where.column = number<uint32_t>();
    return where;
  }

  void sum(TypeInfo& sum) {
    list("{", "}", [&] {
      Case& alternative = sum.cases.emplace_back(Case{name()});
      alternative.fields = types("(", ")");
      while (peek() != ',' && peek() != '}') {
        Function*& method = alternative.methods[name()];
        method = find(functions_, "@");
      }
    });
  }

  void function(Function& function) {
    values_.clear();
    labels_.clear();
    list("(", ")", [&] { function.body.arguments.push_back(definition()); });
    expect("->");
    list("(", ")", [&] {
      function.resultShapes.push_back(shape());
      function.results.push_back(type());
    });
    function.role = Function::Role(oneOf(kRoleNames).value_or(0));
    function.hint = Function::Hint(oneOf(kHintNames).value_or(0));
    function.vector = accept("vector");
    function.recursive = accept("recursive");
    function.where = place();
    body(function.body);
  }

  void body(Region& region) {
    expect("{");
    for (skipLines(); !accept("}"); skipLines()) region.ops.push_back(operation());
  }

  void constant(Op& op) {
    if (op.results.size() != 1) fail("a constant has one result");
    switch (op.result()->type->kind) {
      case TypeInfo::Bool: op.integer = name() == "true" ? 1 : 0; break;
      case TypeInfo::Int: op.integer = number<int64_t>(); break;
      case TypeInfo::Real: op.real = number<double>(); break;
      default: op.text = name();
    }
  }

  Op* operation() {
    Op* op = module_->newOp(Code::Const, {}, {}, {});
    if (peek() == '%') {
      do op->results.emplace_back(definition())->def = op;
      while (accept(","));
      expect("=");
    }
    const std::optional<Code> code = codeNamed(name());
    if (!code) fail("expected an operation");
    op->code = *code;
    if (op->code == Code::Exit) {
      op->target = find(labels_, "^");
    } else if (accept("^")) {
      labels_[name()] = op;
    }
    op->divergent = accept("divergent");
    if (peek() == '@') op->callee = find(functions_, "@");
    if (op->code == Code::Const) constant(*op);
    if (accept("#")) op->integer = number<int64_t>();
    if (peek() == '"') op->text = name();
    if (peek() == '%') {
      do op->operands.push_back(find(values_, "%"));
      while (accept(","));
    }
    op->where = place();
    if (peek() != '(' && peek() != '{') return op;
    do {
      Region& region = op->regions.emplace_back();
      if (peek() == '(') list("(", ")", [&] { region.arguments.push_back(definition()); });
      body(region);
    } while (accept("else"));
    return op;
  }

  std::unique_ptr<Module> module_ = std::make_unique<Module>();
  std::map<std::string, TypeInfo*> sums_;
  std::map<std::string, Function*> functions_;
  std::map<std::string, Value*> values_;
  std::map<std::string, Op*> labels_;
};

}  // namespace

std::unique_ptr<Module> parse(std::string_view text) { return Parser(text).parse(); }

}  // namespace shoal::ir
