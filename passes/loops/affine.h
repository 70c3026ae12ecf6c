// A constant plus multiples of unknown ints, which Indexes numbers.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>

namespace shoal::passes {

struct Affine {
  int64_t constant = 0;
  std::map<size_t, int64_t> terms;  // none is zero

  auto operator<=>(const Affine&) const = default;
  std::optional<int64_t> asConstant() const { return terms.empty() ? std::optional(constant) : std::nullopt; }
};

// These wrap, as the code that is emitted for them does.
inline Affine operator*(Affine value, int64_t factor) {
  const auto scale = [&](int64_t& number) { number = int64_t(uint64_t(number) * uint64_t(factor)); };
  scale(value.constant);
  for (auto& term : value.terms) scale(term.second);
  std::erase_if(value.terms, [](const auto& term) { return term.second == 0; });
  return value;
}

inline Affine operator+(Affine left, const Affine& right) {
  const auto add = [](int64_t& to, int64_t more) { to = int64_t(uint64_t(to) + uint64_t(more)); };
  add(left.constant, right.constant);
  for (const auto& [atom, factor] : right.terms) add(left.terms[atom], factor);
  return left * 1;
}

inline Affine operator+(const Affine& left, int64_t right) { return left + Affine{right}; }
inline Affine operator-(const Affine& left, const Affine& right) { return left + right * -1; }
inline Affine operator-(const Affine& left, int64_t right) { return left - Affine{right}; }

}  // namespace shoal::passes
