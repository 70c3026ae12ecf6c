// From ANTLR's contexts to the syntax tree. Binary operators get their precedence here.
#include "frontend/limits.h"
#include "frontend/syntax/stages.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using antlr4::Token;
using ast::Item;
using ast::Kind;
using ast::Node;
using ast::Nodes;
using G = Grammar;

constexpr int kComparison = 3;

int precedence(std::string_view op) {
  if (op == "??") return 0;
  if (op == "||") return 1;
  if (op == "&&") return 2;
  if (op == "+" || op == "-") return kComparison + 1;
  if (op == "*" || op == "/" || op == "%" || op == "@") return kComparison + 2;
  return kComparison;
}

class Builder {
 public:
  Builder(ast::File& out, uint32_t file, Faults& faults) : out_(out), file_(file), faults_(faults) {}

  Item item(const G::ItemContext& c) {
    if (c.defined != nullptr) return function(*c.defined);
    Item made = named(c.name != nullptr ? c.name : c.start, c.variables, c.list);
    made.type = build(c.declared);
    made.body = c.body != nullptr ? build(c.body) : build(c.value);
    switch (c.start->getType()) {
      case G::IMPORT: return {Item::Kind::Import, locate(c.path, file_), unquote(c.path)};
      case G::MODEL: return {.kind = Item::Kind::Model, .where = made.where, .body = made.body};
      case G::DATA: made.kind = Item::Kind::Data; break;
      case G::TYPE: defineType(made, c.variants); break;
      case G::LET:
        made.kind = Item::Kind::Constant;
        if (c.op->getType() == G::TILDE) {
          faults_.add(locate(c.op, file_), "a constant cannot draw", "move this line into 'model { }'");
        }
        break;
      default:
        made.kind = Item::Kind::Distribution;
        for (const G::FunctionContext* method : c.methods) made.members.push_back(function(*method));
    }
    return made;
  }

 private:
  const Node* node(Kind kind, Location where, Nodes children = {}, std::string text = {}) {
    size_t height = 0;
    for (const Node* child : children) height = std::max(height, child != nullptr ? child->height : 0);
    if (height >= kMaxHeight) {
      faults_.stop(where, format("this chain has more than {} operations", kMaxHeight),
                   "split it with variables, or use a loop");
    }
    return &out_.nodes.emplace_back(Node{kind, where, std::move(text), std::move(children), height + 1});
  }
  const Node* node(Kind kind, const Token* at, Nodes children = {}, std::string text = {}) {
    return node(kind, locate(at, file_), std::move(children), std::move(text));
  }
  // A node whose text is that of its token.
  const Node* word(Kind kind, const Token* at, Nodes children = {}) {
    return node(kind, at, std::move(children), at->getText());
  }

  template <class Context>
  const Node* build(const Context* context) {
    return context != nullptr ? build(*context) : nullptr;
  }
  template <class Context>
  Nodes each(const std::vector<Context*>& contexts, Nodes built = {}) {
    for (const Context* context : contexts) built.push_back(build(*context));
    return built;
  }
  template <class Context>
  Nodes items(const Context* list, Nodes built = {}) {
    return list != nullptr ? each(list->items, std::move(built)) : built;
  }
  const Node* group(Kind kind, const Token* at, Nodes parts) {
    return parts.size() == 1 ? parts.front() : node(kind, at, std::move(parts));
  }

  Item named(const Token* name, const G::GenericsContext* generics, const G::ParametersContext* parameters) {
    Item made{.where = locate(name, file_), .name = name->getText(), .parameters = items(parameters)};
    if (generics == nullptr) return made;
    for (const Token* variable : generics->names) made.typeParameters.push_back(variable->getText());
    return made;
  }

  Item function(const G::FunctionContext& c) {
    Item made = named(c.name, c.variables, c.list);
    for (const Token* attribute : c.attributes) made.attributes.push_back(attribute->getText());
    if (!c.attributes.empty() && !inLibrary(made.where)) {
      faults_.add(locate(c.start, file_), "only the library's functions have attributes");
    }
    if (c.op != nullptr && c.op->getType() == G::MEM) made.attributes.emplace_back("mem");
    made.kind = c.body != nullptr ? Item::Kind::Function : Item::Kind::Extern;
    made.type = build(c.result);
    made.body = c.body != nullptr ? build(c.body) : build(c.length);
    return made;
  }

  void defineType(Item& made, const std::vector<G::VariantContext*>& variants) {
    if (variants.size() == 1 && variants.front()->list == nullptr) {
      made.kind = Item::Kind::Alias;
      made.type = build(variants.front()->head);
      return;
    }
    made.kind = Item::Kind::Sum;
    for (const G::VariantContext* variant : variants) {
      const Node* head = build(variant->head);
      if (head->kind != Kind::NamedType || !head->children.empty()) {
        faults_.add(head->where, "expected the name of a case",
                    "a case is written Name or Name(field: type)");
      }
      made.members.push_back({.kind = Item::Kind::Case,
                              .where = head->where,
                              .name = head->text,
                              .parameters = items(variant->list)});
    }
  }

  const Node* build(const G::ParameterContext& c) { return word(Kind::Field, c.name, {build(c.declared)}); }

  const Node* build(const G::TypeContext& c) {
    Nodes parts = items(c.list);
    const Node* type = nullptr;
    switch (c.start->getType()) {
      case G::FN:
        parts.push_back(c.inner != nullptr ? build(c.inner) : node(Kind::TupleType, c.start));
        return node(Kind::FunctionType, c.start, std::move(parts));
      case G::NAME: type = word(Kind::NamedType, c.name, std::move(parts)); break;
      case G::OPEN_BRACKET: type = node(Kind::ArrayType, c.start, {build(c.inner)}); break;
      case G::OPEN_PAREN: type = group(Kind::TupleType, c.start, std::move(parts)); break;
      default: type = node(Kind::RecordType, c.start, each(c.fields));
    }
    for (const Token* mark : c.marks) {
      for (size_t count = mark->getText().size(); count > 0; --count)
        type = node(Kind::OptionalType, c.start, {type});
    }
    return type;
  }

  const Node* build(const G::BlockContext& c) { return node(Kind::Block, c.start, each(c.items)); }

  const Node* build(const G::StatementContext& c) {
    const Node* value = build(c.value);
    const Node* second = c.drawn != nullptr ? build(c.drawn) : build(c.second);
    switch (c.start->getType()) {
      case G::LET:
      case G::VAR:
        return node(c.start->getType() == G::LET ? Kind::Let : Kind::Var, c.start,
                    {build(c.target), build(c.declared), value != nullptr ? value : second});
      case G::OBSERVE: return node(Kind::Observe, c.start, {value, second});
      case G::FACTOR: return node(Kind::Factor, c.start, {value});
      case G::TRACK: return node(Kind::Track, c.start, {value}, c.name->getText());
      case G::ASSERT: return node(Kind::Assert, c.start, items(c.list));
      case G::PASSERT: return node(Kind::Passert, c.start, {value, second, build(c.third)});
      case G::RETURN: return node(Kind::Return, c.start, {value});
      case G::RESAMPLE: return node(Kind::Resample, c.start);
      case G::BREAK: return node(Kind::Break, c.start);
      case G::CONTINUE: return node(Kind::Continue, c.start);
      case G::WHILE: return node(Kind::While, c.start, {value, build(c.body)});
      case G::FOR: return node(Kind::For, c.start, {build(c.target), build(c.over), build(c.body)});
      case G::MATCH: return node(Kind::Match, c.start, each(c.arms, {value}));
      case G::IF: return build(c.choice);
      default: break;
    }
    if (c.body != nullptr) return build(c.body);
    if (second == nullptr) return node(Kind::Evaluate, c.start, {value});
    return word(Kind::Assign, c.op != nullptr ? c.op : c.drawn->start, {value, second});
  }

  const Node* build(const G::DrawContext& c) {
    return node(Kind::Draw, c.start, {build(c.from), build(c.proposal)});
  }

  const Node* build(const G::RangeContext& c) {
    return c.op != nullptr ? word(Kind::Range, c.op, {build(c.low), build(c.high)}) : build(c.low);
  }

  const Node* build(const G::ArmContext& c) {
    return node(Kind::Arm, c.start, {build(c.target), build(c.body)});
  }

  const Node* build(const G::BranchContext& c) {
    const Node* condition = build(c.value);
    if (c.target != nullptr) condition = node(Kind::Unwrap, condition->where, {build(c.target), condition});
    if (c.tested != nullptr) condition = node(Kind::Is, condition->where, {condition, build(c.tested)});
    return node(Kind::If, c.start,
                {condition, build(c.body), c.chained != nullptr ? build(c.chained) : build(c.otherwise)});
  }

  const Node* build(const G::PatternContext& c) {
    if (c.minus != nullptr) return word(Kind::Unary, c.minus, {atom(c.literal)});
    if (c.literal != nullptr) return atom(c.literal);
    if (c.open != nullptr) return node(Kind::Call, c.start, items(c.list, {atom(c.name)}));
    if (c.name != nullptr) return atom(c.name);
    if (c.list != nullptr) return group(Kind::Tuple, c.start, items(c.list));
    return node(Kind::Record, c.start, each(c.fields));
  }

  template <class Context>
  const Node* field(const Context& c) {
    return word(Kind::Field, c.name, {c.value != nullptr ? build(c.value) : atom(c.name)});
  }
  const Node* build(const G::FieldPatternContext& c) { return field(c); }
  const Node* build(const G::FieldContext& c) { return field(c); }

  const Node* build(const G::ExpressionContext& c) {
    if (c.list != nullptr) {
      return node(Kind::Closure, c.start,
                  {node(Kind::List, c.start, items(c.list)), build(c.result),
                   c.body != nullptr ? build(c.body) : build(c.value)});
    }
    size_t next = 0;
    const Node* value = binary(c, next, 0);
    if (c.question == nullptr) return value;
    return node(Kind::Conditional, c.question, {value, build(c.value), build(c.otherwise)});
  }

  // Groups the operands from `next` on, as far as the operators are at least as tight as `loosest`.
  const Node* binary(const G::ExpressionContext& c, size_t& next, int loosest) {
    const Nested nested(depth_);
    const Node* left = build(c.operands[next]);
    for (int previous = -1; next < c.operators.size();) {
      const Token* op = c.operators[next];
      const int level = precedence(op->getText());
      if (level < loosest) break;
      if (level == kComparison && previous == level) {
        faults_.add(locate(op, file_), "comparisons cannot be chained", "write a < b && b < c");
      }
      if (depth_ > 2 * kMaxNesting) {
        faults_.stop(locate(op, file_), format("this is nested more than {} deep", kMaxNesting));
      }
      previous = level;
      left = word(Kind::Binary, op, {left, binary(c, ++next, level == 0 ? level : level + 1)});
    }
    return left;
  }

  const Node* build(const G::OperandContext& c) {
    if (c.atom == nullptr && c.head == nullptr) return word(Kind::Unary, c.start, {build(c.inner)});
    const Node* value = c.atom != nullptr ? atom(c.atom) : build(c.head);
    for (const G::SuffixContext* suffix : c.suffixes) {
      if (suffix->over != nullptr) {
        value = node(Kind::Index, suffix->start, {value, build(suffix->over)});
      } else if (suffix->name != nullptr) {
        const std::string name = suffix->name->getText();
        value = node(Kind::Member, suffix->name, {value}, name.substr(name.starts_with('.') ? 1 : 0));
      } else {
        value = node(Kind::Call, value->where, items(suffix->list, {value}));
      }
    }
    return c.caret != nullptr ? word(Kind::Binary, c.caret, {value, build(c.inner)}) : value;
  }

  const Node* build(const G::CompoundContext& c) {
    Nodes parts = items(c.list);
    switch (c.start->getType()) {
      case G::OPEN_PAREN: return group(Kind::Tuple, c.start, std::move(parts));
      case G::OPEN_BRACE: return node(Kind::Record, c.start, each(c.fields));
      case G::INFER:
        if (c.option != nullptr && c.option->getText() != "particles") {
          faults_.add(locate(c.option, file_), "the only option of 'infer' is 'particles'");
        }
        return node(Kind::Infer, c.start, {build(c.value), build(c.body)});
      default: break;
    }
    if (c.target == nullptr) return node(Kind::Array, c.start, std::move(parts));
    if (parts.size() > 1) {
      faults_.add(parts[1]->where, "a comprehension has one element before 'for'",
                  "a pair is written (a, b)");
    }
    return node(Kind::Comprehension, c.start,
                {build(c.target), build(c.over), build(c.value), parts.front()});
  }

  const Node* atom(const Token* token) {
    switch (token->getType()) {
      case G::NAME: return word(Kind::Name, token);
      case G::STRING: return node(Kind::String, token, {}, unquote(token));
      case G::NONE: return word(Kind::None, token);
      case G::TRUE:
      case G::FALSE: return word(Kind::Bool, token);
      default: break;
    }
    std::string digits = token->getText();
    std::erase(digits, '_');
    return node(token->getType() == G::INT ? Kind::Int : Kind::Real, token, {}, std::move(digits));
  }

  std::string unquote(const Token* token) {
    constexpr std::string_view kEscapes = "ntr\"\\";
    constexpr std::string_view kMeanings = "\n\t\r\"\\";
    const std::string quoted = token->getText();
    std::string text;
    for (size_t at = 1; at + 1 < quoted.size(); ++at) {
      if (quoted[at] != '\\') {
        text += quoted[at];
      } else if (const size_t escape = kEscapes.find(quoted[++at]); escape != std::string_view::npos) {
        text += kMeanings[escape];
      } else {
        faults_.add(locate(token, file_), "this string has an unknown escape",
                    R"(the escapes are \n \t \r \" and \\)");
      }
    }
    return text;
  }

  ast::File& out_;
  uint32_t file_;
  Faults& faults_;
  size_t depth_ = 0;
};

}  // namespace

std::unique_ptr<ast::File> buildAst(const Grammar::FileContext& tree, uint32_t file, Faults& faults) {
  auto out = std::make_unique<ast::File>();
  Builder builder(*out, file, faults);
  for (const G::ItemContext* item : tree.items) out->items.push_back(builder.item(*item));
  return out;
}

}  // namespace shoal::frontend
