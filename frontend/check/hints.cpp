#include "frontend/check/hints.h"

#include <algorithm>
#include <set>

#include "support/format.h"

namespace shoal::frontend {
namespace {

struct Alias {
  std::string_view foreign;  // folded
  std::string_view native;
};

constexpr Alias kNameAliases[] = {
    {"gaussian", "Normal"},
    {"gauss", "Normal"},
    {"norm", "Normal"},
    {"dnorm", "Normal"},
    {"rnorm", "Normal"},
    {"randn", "Normal"},
    {"flip", "Bernoulli"},
    {"dbern", "Bernoulli"},
    {"unif", "Uniform"},
    {"runif", "Uniform"},
    {"dunif", "Uniform"},
    {"rand", "Uniform"},
    {"random", "Uniform"},
    {"randint", "DiscreteUniform"},
    {"randominteger", "DiscreteUniform"},
    {"uniformint", "DiscreteUniform"},
    {"uniformdraw", "Choice"},
    {"discrete", "Categorical"},
    {"multinormal", "MvNormal"},
    {"multivariatenormal", "MvNormal"},
    {"multivariategaussian", "MvNormal"},
    {"inversegamma", "InvGamma"},
    {"inversewishart", "InvWishart"},
    {"negativebinomial", "NegBinomial"},
    {"chisquared", "ChiSquare"},
    {"chi2", "ChiSquare"},
    {"tdist", "StudentT"},
    {"student", "StudentT"},
    {"doubleexponential", "Laplace"},
    {"dirac", "Delta"},
    {"dpois", "Poisson"},
    {"dbinom", "Binomial"},
    {"length", "len"},
    {"size", "len"},
    {"append", "push"},
    {"ln", "log"},
    {"sigmoid", "inv_logit"},
    {"expit", "inv_logit"},
    {"logprob", "logpdf"},
    {"logpmf", "logpdf"},
    {"score", "logpdf"},
    {"prod", "product"},
    {"average", "mean"},
    {"zeros", "fill"},
    {"ones", "fill"},
    {"repeat", "fill"},
    {"eye", "identity"},
    {"reduce", "fold"},
    {"float", "real"},
    {"printf", "print"},
    {"println", "print"},
    {"memoize", "mem"},
    {"null", "none"},
    {"nil", "none"},
    {"none", "none"},
    {"true", "true"},
    {"false", "false"},
    {"infinity", "inf"},
    {"condition", "observe"},
    {"pow", "x^y"},
    {"range", "a..b"},
    {"dot", "a @ b"},
};

constexpr Alias kTypeAliases[] = {
    {"float", "real"},   {"double", "real"}, {"f64", "real"},          {"float64", "real"},
    {"number", "real"},  {"integer", "int"}, {"i64", "int"},           {"long", "int"},
    {"boolean", "bool"}, {"str", "string"},  {"vector", "[real]"},     {"matrix", "[[real]]"},
    {"array", "[real]"}, {"list", "[real]"}, {"distribution", "Dist"}, {"dict", "Map"},
};

constexpr size_t kLongestWord = 64;
constexpr size_t kLongestList = 12;

// Without case or underscores.
std::string folded(std::string_view name) {
  std::string plain;
  for (const char letter : name.substr(0, kLongestWord)) {
    if (letter != '_') plain += letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
  }
  return plain;
}

// The optimal string alignment distance: Levenshtein's, with a swap of neighbours as one edit.
size_t distance(std::string_view left, std::string_view right) {
  std::vector<size_t> table((left.size() + 1) * (right.size() + 1));
  const auto cell = [&](size_t i, size_t j) -> size_t& { return table[i * (right.size() + 1) + j]; };
  for (size_t i = 0; i <= left.size(); ++i) {
    for (size_t j = 0; j <= right.size(); ++j) {
      size_t best = i + j;
      if (i > 0 && j > 0) {
        best = std::min(
            {cell(i - 1, j) + 1, cell(i, j - 1) + 1, cell(i - 1, j - 1) + (left[i - 1] != right[j - 1])});
      }
      if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
        best = std::min(best, cell(i - 2, j - 2) + 1);
      }
      cell(i, j) = best;
    }
  }
  return cell(left.size(), right.size());
}

std::string suggest(std::string_view name, const std::vector<std::string_view>& known,
                    std::span<const Alias> aliases) {
  const std::string plain = folded(name);
  const size_t allowed = std::min<size_t>(plain.size() / 3, 2);
  // Ties go to a real name over an alias, then to the closest in case, then by the alphabet.
  std::tuple<size_t, bool, size_t, std::string_view> best{allowed + 1, false, 0, {}};
  const auto consider = [&](std::string_view spelling, std::string_view answer, bool isAlias) {
    const std::string other = folded(spelling);
    if (answer == name ||
        std::max(other.size(), plain.size()) - std::min(other.size(), plain.size()) > allowed)
      return;
    best =
        std::min(best, {distance(plain, other), isAlias, size_t{spelling.front() != name.front()}, answer});
  };
  for (const std::string_view candidate : known) consider(candidate, candidate, false);
  for (const Alias& alias : aliases) consider(alias.foreign, alias.native, true);
  return std::get<0>(best) <= allowed ? format("did you mean '{}'?", std::get<3>(best)) : "";
}

}  // namespace

std::string suggestName(std::string_view name, const std::vector<std::string_view>& known) {
  return suggest(name, known, kNameAliases);
}

std::string suggestType(std::string_view name, const std::vector<std::string_view>& known) {
  std::string hint = suggest(name, known, kTypeAliases);
  if (hint.empty() && name.size() == 1)
    return format("declare a type parameter, as in fn f<{0}>(x: {0})", name);
  return hint;
}

std::string suggestAmong(std::string_view name, const std::vector<std::string>& known,
                         std::string_view plural) {
  std::string hint = suggest(name, {known.begin(), known.end()}, {});
  if (hint.empty() && !known.empty() && known.size() <= kLongestList)
    return format("the {} are {}", plural, joined(known));
  return hint;
}

std::string suggestConversion(Type found, Type expected) {
  if (found->kind == TypeInfo::Real && expected->kind == TypeInfo::Int) {
    return "floor, ceil and round make an int of a real, and div(a, b) divides ints";
  }
  if (found->kind == TypeInfo::Bool && expected->isNumber()) return "int(b) makes 0 or 1 of a bool";
  if (found->isNumber() && expected->kind == TypeInfo::Bool) return "compare it, as in x != 0";
  if (found->isScalar() && expected->kind == TypeInfo::String) return "str(x) makes a string of any value";
  if (found->kind == TypeInfo::Optional && widens(found->element(), expected)) {
    return "it may be none: unwrap it with 'if let v = ...', or give a default with ??";
  }
  if (found->kind == TypeInfo::Dist && widens(found->element(), expected)) {
    return "this is a distribution: draw from it with ~ or sample(d)";
  }
  if (found->kind == TypeInfo::Function && widens(found->element(), expected))
    return "this is a function: call it";
  if (found->isUnit()) return "a function without '-> type' returns nothing";
  return {};
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : ", ").append(word);
  return text;
}

std::vector<std::string> textsOf(const ast::Nodes& nodes) {
  std::vector<std::string> texts;
  texts.reserve(nodes.size());
  for (const ast::Node* node : nodes) texts.push_back(node->text);
  return texts;
}

const ast::Node* firstRepeated(const ast::Nodes& nodes) {
  std::set<std::string_view> seen;
  for (const ast::Node* node : nodes) {
    if (node->text != "_" && !seen.insert(node->text).second) return node;
  }
  return nullptr;
}

Location startOf(const ast::Node& expression) {
  using enum ast::Kind;
  const ast::Node* node = &expression;
  while (node->kind == Binary || node->kind == Conditional || node->kind == Index || node->kind == Member ||
         node->kind == Call || node->kind == Range) {
    node = node->children.front();
  }
  return node->where;
}

}  // namespace shoal::frontend
