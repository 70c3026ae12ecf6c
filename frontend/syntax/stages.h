// The steps of `parse` that stand either side of the generated parser.
#pragma once

#include <ShoalParser.h>

#include "frontend/syntax/parser.h"

namespace shoal::frontend {

using Grammar = grammar::ShoalParser;

inline Location locate(const antlr4::Token* token, uint32_t file) {
  return {file, uint32_t(token->getLine()), uint32_t(token->getCharPositionInLine() + 1)};
}

// Turns each keyword into a name where it cannot be meant as a keyword. The last token is the end of the
// file.
void demoteKeywords(const std::vector<antlr4::Token*>& tokens);

// `tree` has no syntax error.
std::unique_ptr<ast::File> buildAst(const Grammar::FileContext& tree, uint32_t file, Faults& faults);

}  // namespace shoal::frontend
