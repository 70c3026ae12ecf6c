// The generated lexer, and the one thing that it cannot know: that the `>` of `let m: Map<K, V>= e;` or of
// `fn() -> Map<K, V>=> e` ends a type, and does not begin a `>=`.
#pragma once

#include <ShoalLexer.h>

namespace shoal::frontend {

class Lexer final : public grammar::ShoalLexer {
 public:
  using ShoalLexer::ShoalLexer;

  std::unique_ptr<antlr4::Token> nextToken() override {
    std::unique_ptr<antlr4::Token> token = ShoalLexer::nextToken();
    const size_t kind = token->getType();
    // Operators and such are the tokens without a name, which come first.
    if (kind < ASSERT && (declaring_ || _input->LA(1) == '>') && token->getText() == ">=") {
      auto& shortened = static_cast<antlr4::CommonToken&>(*token);
      shortened.setType(getTokenType("'>'"));
      shortened.setStopIndex(token->getStartIndex());
      _input->seek(_input->index() - 1);
      setCharPositionInLine(getCharPositionInLine() - 1);
    }
    const bool isName = kind >= DATA && kind <= NAME && kind != IS && kind != VIA;
    if (previous_ == LET || previous_ == VAR)
      declaring_ |= isName || kind == OPEN_PAREN || kind == OPEN_BRACE;
    if (previous_ == DATA || previous_ == TYPE) declaring_ |= isName;
    if (kind == ASSIGN || kind == TILDE || kind == SEMICOLON) declaring_ = false;
    previous_ = previous_ == DOT ? NAME : kind;  // a field may be called anything
    return token;
  }

 private:
  size_t previous_ = SEMICOLON;
  bool declaring_ = false;  // between the keyword of a declaration and its `=`
};

}  // namespace shoal::frontend
