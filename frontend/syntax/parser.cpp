// Runs the generated parser, and words its faults. After one, parsing resumes at the next statement or item.
#include "frontend/syntax/parser.h"

#include "frontend/limits.h"
#include "frontend/syntax/lexer.h"
#include "frontend/syntax/stages.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using antlr4::Token;
using G = Grammar;

constexpr size_t kLongestQuote = 40;

std::string describe(const Token* token) {
  if (token->getType() == Token::EOF) return "the end of the file";
  const std::string text = token->getText();
  if (token->getType() == G::STRING) return "a string";
  return text.size() > kLongestQuote ? "a long word" : format("'{}'", text);
}

std::string strayHint(std::string_view text) {
  if (text == "#") return "a comment starts with //";
  if (text == "'" || text == "“" || text == "”") return "a string stands in straight double quotes";
  if (text == "&") return "'and' is written &&";
  if (text == "−" || text == "–") return "a minus sign is written -";
  return {};
}

void reportStrayTokens(const std::vector<Token*>& tokens, uint32_t file, Faults& faults) {
  size_t reportedLine = 0;
  for (const Token* token : tokens) {
    const size_t type = token->getType();
    if (type < G::UNCLOSED_STRING || type > G::STRAY || token->getLine() == reportedLine) continue;
    reportedLine = token->getLine();
    const Location where = locate(token, file);
    if (type == G::UNCLOSED_STRING) {
      faults.add(where, "this string does not end on its line",
                 "close it with \", and write a line break as \\n");
    } else if (type == G::UNCLOSED_COMMENT) {
      faults.add(where, "this comment never ends", "close it with */");
    } else {
      const std::string text = token->getText();
      faults.add(where, format("unexpected character {:?}", text), strayHint(text));
    }
  }
}

// Advice for habits from other languages.
std::string syntaxHint(const Token* previous, const Token* found, std::string_view expected) {
  const std::string before = previous != nullptr ? previous->getText() : "";
  const std::string text = found->getText();
  if (before == "*" && text == "*") return "a power is written x^y";
  if (text == "and" || text == "or" || before == "not" || text == "|")
    return "the logical operators are &&, || and !";
  if (before == "elif") return "write 'else if'";
  if (before == "+" && text == "+") return "write '+= 1'";
  if (before == "." && expected == "a name") return "a number needs a digit after its point, as in 1.0";
  if (text == "=" && expected == "'{'") return "a comparison is written ==";
  if (text == ":" && (expected == "'{'" || expected == "']'")) return "a range is written a..b";
  if (text == "," && expected == "']'") return "a matrix is indexed as m[i][j]";
  if (text == ":" && expected == "')'") return "arguments are given in order, without their names";
  if (text == "in" && expected == "')'") return "a loop has no round brackets: for i in a..b { }";
  if (text == "," && expected == "'in'") return "for the indices too, write 'for i in 0..len(xs)'";
  if (text == "," && expected == "';'") return "to return several values, write { a, b }";
  if (text == "if" && expected == "an expression") return "a choice of values is written c ? a : b";
  if (text == "<" && expected == "'=' or '~'") return "a value is given with =, and drawn with ~";
  if (text == ";" && expected == "'=' or '~'") return "a variable needs a first value";
  if (expected == "':'") return text == "," || text == ")" ? "a parameter needs its type, as in x: real" : "";
  if (found->getType() == G::NAME && expected == "';'" &&
      (before == "real" || before == "int" || before == "const")) {
    return "a variable is declared with 'let' or 'var'";
  }
  if (found->getType() >= G::ASSERT && found->getType() <= G::WHILE &&
      (expected == "a name" || expected == "a pattern")) {
    return format("'{}' is a reserved word", text);
  }
  if (expected == "a declaration") return "statements belong inside 'model { }' or a function";
  return {};
}

class Recovery : public antlr4::ANTLRErrorStrategy {
 public:
  Recovery(uint32_t file, Faults& faults) : file_(file), faults_(faults) {}

  void reset(antlr4::Parser* /*parser*/) override {}
  void sync(antlr4::Parser* /*parser*/) override {}
  void reportMatch(antlr4::Parser* /*parser*/) override {}
  bool inErrorRecoveryMode(antlr4::Parser* /*parser*/) override { return unwinding_; }

  Token* recoverInline(antlr4::Parser* parser) override {
    if (!reportMissingSemicolon(*parser)) throw antlr4::InputMismatchException(parser);
    return parser->getCurrentToken();
  }

  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& fault) override {
    if (std::exchange(unwinding_, true) || reachedEnd_) return;
    antlr4::TokenStream& tokens = *parser->getTokenStream();
    const Token* found = fault.getOffendingToken();
    const size_t index = found->getTokenIndex();
    const Token* previous = index > 0 ? tokens.get(index - 1) : nullptr;
    const std::string expected = expectation(*parser, found);
    if (expected == "a declaration" && std::exchange(sawStrayStatement_, true)) return;
    const Token* opener = parser->getContext()->start;
    if (expected == "'}'" && opener->getType() == G::OPEN_BRACE && endsBlock(found)) {
      faults_.add(locate(opener, file_), "this '{' is never closed",
                  format("expected '}}' before {}", describe(found)));
      reachedEnd_ = true;
      return;
    }
    const bool atEnd = found->getType() == Token::EOF && previous != nullptr;
    faults_.add(atEnd ? endOf(previous) : locate(found, file_),
                format("expected {}, found {}", expected, describe(found)),
                syntaxHint(previous, found, expected));
  }

  void recover(antlr4::Parser* parser, std::exception_ptr fault) override {
    const size_t rule = parser->getContext()->getRuleIndex();
    if (rule != G::RuleStatement && rule != G::RuleItem && rule != G::RuleFile) std::rethrow_exception(fault);
    const Token* start = rule == G::RuleFile ? parser->getCurrentToken() : parser->getContext()->start;
    skipRest(*parser->getTokenStream(), start->getTokenIndex(), rule != G::RuleStatement);
    unwinding_ = false;
  }

 private:
  static bool endsBlock(const Token* token) {
    const size_t type = token->getType();
    return type == Token::EOF || type == G::MODEL;
  }

  Location endOf(const Token* token) const {
    Location where = locate(token, file_);
    where.column += token->getStopIndex() - token->getStartIndex() + 1;
    return where;
  }

  // Reports a `;` that is missing at the end of a line or a block, after which parsing can simply go on.
  bool reportMissingSemicolon(antlr4::Parser& parser) {
    const Token* found = parser.getCurrentToken();
    const Token* previous = parser.getTokenStream()->LT(-1);
    if (!parser.getExpectedTokens().contains(size_t{G::SEMICOLON})) return false;
    const bool closes = found->getType() == G::CLOSE_BRACE || found->getType() == Token::EOF;
    if (!closes && found->getLine() == previous->getLine()) return false;
    if (!reachedEnd_) faults_.add(endOf(previous), "expected ';' here", "every statement ends with ';'");
    return true;
  }

  static std::string expectation(antlr4::Parser& parser, const Token* found) {
    const antlr4::ParserRuleContext& context = *parser.getContext();
    if (context.getRuleIndex() == G::RuleFile) return "a declaration";
    const antlr4::misc::IntervalSet tokens = parser.getExpectedTokens();
    if (context.getRuleIndex() == G::RuleBlock && context.start != found && !endsBlock(found))
      return "a statement or '}'";
    if (tokens.contains(size_t{G::STRING}) && tokens.contains(size_t{G::INT})) {
      return tokens.contains(size_t{G::OPEN_BRACKET}) ? "an expression" : "a pattern";
    }
    if (tokens.contains(size_t{G::NAME}) && tokens.contains(size_t{G::OPEN_BRACKET})) return "a type";
    std::string text;
    for (const ssize_t type : tokens.toList()) {
      text += text.empty() ? "" : " or ";
      const std::string literal = parser.getVocabulary().getLiteralName(type);
      text += type == G::NAME ? "a name" : literal.empty() ? "a number" : literal;
    }
    return text == "'~' or '='" ? "'=' or '~'" : text;
  }

  // Moves past the end of the statement or item that began at the token `start`.
  void skipRest(antlr4::TokenStream& tokens, size_t start, bool isItem) {
    const size_t faulty = tokens.index();
    size_t at = start;
    for (int braces = 0; tokens.get(at)->getType() != Token::EOF; ++at) {
      const size_t type = tokens.get(at)->getType();
      if (type == G::OPEN_BRACE) ++braces;
      if (type == G::CLOSE_BRACE && braces-- == 0 && !isItem) break;
      if (at < faulty || braces > 0) continue;
      const size_t next = tokens.get(at + 1)->getType();
      const bool nextStarts = next != G::ELSE && next != G::FOR && next >= G::ASSERT && next <= G::NAME;
      const bool lineEnds = tokens.get(at + 1)->getLine() > tokens.get(at)->getLine();
      if ((type == G::SEMICOLON && (lineEnds || tokens.get(start)->getType() != G::FOR)) ||
          (type == G::CLOSE_BRACE && (nextStarts || (next == G::FOR && lineEnds)))) {
        ++at;
        break;
      }
    }
    tokens.seek(std::max(at, start + 1));
    reachedEnd_ = reachedEnd_ || tokens.LA(1) == Token::EOF;
  }

  uint32_t file_;
  Faults& faults_;
  bool unwinding_ = false;
  bool sawStrayStatement_ = false;
  bool reachedEnd_ = false;  // what is still open then is no fault of its own
};

class DepthLimitedParser : public Grammar {
 public:
  DepthLimitedParser(antlr4::TokenStream* tokens, uint32_t file, Faults& faults)
      : Grammar(tokens), file_(file), faults_(faults) {}

  void enterRule(antlr4::ParserRuleContext* context, size_t state, size_t rule) override {
    Grammar::enterRule(context, state, rule);
    for (; !contexts_.empty() && contexts_.back() != context->parent; contexts_.pop_back()) {
      --open_[contexts_.back()->getRuleIndex()];
    }
    contexts_.push_back(context);
    if (++open_[rule] > kMaxNesting) {
      faults_.stop(locate(getCurrentToken(), file_), format("this is nested more than {} deep", kMaxNesting),
                   "move a part of it into a variable or a function");
    }
  }

 private:
  uint32_t file_;
  Faults& faults_;
  std::array<size_t, RuleSuffix + 1> open_{};
  std::vector<antlr4::ParserRuleContext*> contexts_;
};

}  // namespace

std::unique_ptr<ast::File> parse(std::string_view text, uint32_t file, Faults& faults) {
  const size_t earlier = faults.count();
  antlr4::ANTLRInputStream input(text.data(), text.size());
  Lexer lexer(&input);
  antlr4::CommonTokenStream stream(&lexer);
  stream.fill();
  const std::vector<Token*> tokens = stream.getTokens();
  reportStrayTokens(tokens, file, faults);
  if (faults.count() > earlier) return std::make_unique<ast::File>();
  demoteKeywords(tokens);

  DepthLimitedParser parser(&stream, file, faults);
  parser.removeErrorListeners();
  parser.setBuildParseTree(false);  // the grammar's labels hold all that the builder reads
  parser.setErrorHandler(std::make_shared<Recovery>(file, faults));
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);
  const Grammar::FileContext* tree = parser.file();
  while (stream.LA(1) != Token::EOF) parser.file();  // for the faults after something that is no item

  return faults.count() > earlier ? std::make_unique<ast::File>() : buildAst(*tree, file, faults);
}

}  // namespace shoal::frontend
