// Decides from its neighbours whether a word such as `data` or `factor` is a keyword, so that the parser need
// not.
#include "frontend/syntax/stages.h"

namespace shoal::frontend {
namespace {

using G = Grammar;

bool among(size_t type, std::initializer_list<size_t> types) {
  return std::ranges::find(types, type) != types.end();
}

bool isWord(size_t type) { return type >= G::ASSERT && type <= G::NAME; }

bool assigns(size_t type) { return type >= G::TILDE && type <= G::DIVIDE_ASSIGN; }

bool endsValue(size_t type) {
  return (type >= G::NAME && type <= G::STRING) ||
         among(type, {G::CLOSE_PAREN, G::CLOSE_BRACKET, G::CLOSE_BRACE});
}

class Keywords {
 public:
  explicit Keywords(const std::vector<antlr4::Token*>& tokens) : tokens_(tokens), closer_(tokens.size()) {
    std::vector<size_t> open;
    for (size_t at = 0; at < tokens.size(); ++at) {
      if (type(at) == G::OPEN_BRACKET) open.push_back(at);
      if (type(at) != G::CLOSE_BRACKET || open.empty()) continue;
      closer_[open.back()] = at;
      open.pop_back();
    }
  }

  void demote() {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (type(at) == G::OPEN_BRACE) ++braces_;
      if (type(at) == G::CLOSE_BRACE) --braces_;
      if (isWord(type(at)) && !isKeyword(at))
        static_cast<antlr4::CommonToken*>(tokens_[at])->setType(G::NAME);
    }
  }

 private:
  size_t type(size_t at) const { return at < tokens_.size() ? tokens_[at]->getType() : size_t{G::SEMICOLON}; }

  // Whether the word begins a place that is assigned to.
  bool isAssigned(size_t at) const {
    ++at;
    while (at < closer_.size() && closer_[at] != 0) at = closer_[at] + 1;
    return assigns(type(at)) || type(at) == G::DOT;
  }

  bool isKeyword(size_t at) const {
    const size_t before = type(at - 1);
    const size_t after = type(at + 1);
    const bool namesField =
        before == G::DOT || (after == G::COLON && among(before, {G::OPEN_BRACE, G::COMMA}) &&
                             !among(type(at), {G::TRUE, G::FALSE}));
    if (namesField) return false;
    // A word that opens its line counts as well, so that a missing `;` above it is reported as that.
    const bool starts = among(before, {G::SEMICOLON, G::OPEN_BRACE, G::CLOSE_BRACE}) ||
                        (endsValue(before) && tokens_[at - 1]->getLine() < tokens_[at]->getLine());
    switch (type(at)) {
      case G::DATA:
      case G::DISTRIBUTION:
      case G::TYPE: return starts && isWord(after);
      case G::IMPORT: return starts && after == G::STRING;
      case G::MODEL: return starts && (braces_ <= 0 || after == G::OPEN_BRACE);
      case G::EXTERN:
      case G::MEM: return after == G::FN;
      case G::TRACK: return starts && isWord(after);
      case G::RESAMPLE: return starts && (after == G::SEMICOLON || isWord(after));
      case G::FACTOR:
      case G::PASSERT: return starts && !isAssigned(at) && !among(after, {G::COMMA, G::CLOSE_BRACE});
      case G::INFER:
        return after == G::OPEN_BRACE ||
               (after == G::OPEN_PAREN && type(at + 3) == G::COLON && before != G::FN);
      case G::SIZE: return braces_ == 0 && before == G::CLOSE_BRACKET;
      case G::IS:
      case G::VIA:
        return endsValue(before) && !isAssigned(at) && !(before == G::CLOSE_BRACE && after == G::OPEN_PAREN);
      default: return true;
    }
  }

  const std::vector<antlr4::Token*>& tokens_;
  std::vector<size_t> closer_;  // for each `[`, its `]`
  int braces_ = 0;
};

}  // namespace

void demoteKeywords(const std::vector<antlr4::Token*>& tokens) { Keywords(tokens).demote(); }

}  // namespace shoal::frontend
