#include "rt/data/newick.h"

#include <cmath>

#include "rt/data/text.h"
#include "support/format.h"

namespace shoal::rt::data {
namespace {

// A loop rather than a grammar, since a ladder-shaped tree is as deep as it has tips.
class Parser {
 public:
  explicit Parser(const Source& source) : source_(source), text_(source.text) {}

  std::vector<Buffer<Clade>> trees() {
    skipBlanks();
    if (folded(text_.substr(at_, 6)) == "#nexus") {
      source_.fail(at_, "this is a NEXUS file", "export the tree as Newick");
    }
    std::vector<Buffer<Clade>> all;
    do {
      all.push_back(tree());
      skipBlanks();
    } while (at_ < text_.size());
    return all;
  }

 private:
  Buffer<Clade> tree() {
    if (at_ == text_.size() || text_[at_] != '(') source_.fail(at_, "a Newick tree starts with `(`");
    Buffer<Clade> clades{{uint32_t(at_)}};
    uint32_t current = 0;
    const auto enterChildOf = [&](uint32_t parent) {
      skipBlanks();
      ++clades[parent].children;
      current = uint32_t(clades.size());
      clades.push_back({uint32_t(at_), parent});
    };
    for (;;) {
      while (take('(')) enterChildOf(current);
      readLabel(clades[current]);
      while (current != 0 && take(')')) {
        current = clades[current].parent;
        readLabel(clades[current]);
      }
      if (current == 0) break;
      if (!take(',')) source_.fail(at_, "expected `,` or `)` in this Newick tree");
      enterChildOf(clades[current].parent);
    }
    if (!take(';') && at_ < text_.size()) source_.fail(at_, "expected `;` at the end of this Newick tree");
    return clades;
  }

  void readLabel(Clade& clade) {
    clade.name = take('\'') ? quotedName() : std::string(word());
    if (!take(':')) return;
    skipBlanks();
    const size_t start = at_;
    const std::string_view digits = word();
    clade.length = parseReal(digits);
    if (!clade.length || !std::isfinite(*clade.length)) {
      source_.fail(start, format("a branch's length must be a number, not {}", quoted(digits)));
    }
  }

  std::string_view word() {
    const size_t start = at_;
    at_ = std::min(text_.find_first_of("()[]:;,\r\n", at_), text_.size());
    return trimmed(text_.substr(start, at_ - start));
  }

  std::string quotedName() {
    const size_t start = at_ - 1;
    for (std::string name;; ++at_) {
      const size_t end = text_.find('\'', at_);
      if (end == std::string_view::npos) source_.fail(start, "this quote is never closed");
      name += text_.substr(at_, end - at_);
      at_ = end + 1;
      if (at_ == text_.size() || text_[at_] != '\'') return name;
      name += '\'';
    }
  }

  // Comments are blanks too.
  void skipBlanks() {
    for (;;) {
      at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
      if (at_ == text_.size() || text_[at_] != '[') return;
      const size_t end = text_.find(']', at_);
      if (end == std::string_view::npos) source_.fail(at_, "this comment is never closed");
      at_ = end + 1;
    }
  }

  bool take(char symbol) {
    skipBlanks();
    const bool found = at_ < text_.size() && text_[at_] == symbol;
    at_ += found ? 1 : 0;
    return found;
  }

  const Source& source_;
  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

std::vector<Buffer<Clade>> parseNewick(const Source& source) { return Parser(source).trees(); }

}  // namespace shoal::rt::data
