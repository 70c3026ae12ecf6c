// Strings, which hold UTF-8, and the natives of the library that work on them.
#include <algorithm>
#include <cmath>

#include "rt/heap/allocator.h"
#include "rt/heap/heap.h"
#include "support/diagnostic.h"
#include "support/format.h"
#include "support/words.h"

namespace shoal::rt {
namespace {

Object* joined(std::string_view left, std::string_view right) {
  const size_t size = left.size() + right.size();
  if (size > INT32_MAX) throw Error({}, format("out of memory: a string cannot have {} bytes", size));
  Object* string = allocateObject(sizeof(Object) + size + 1);
  *string = {1, uint32_t(size), 0, 0, ObjectKind::String, string->sizeClass};
  *std::ranges::copy(right, std::ranges::copy(left, reinterpret_cast<char*>(string + 1)).out).out = '\0';
  return string;
}

}  // namespace

Object* makeString(std::string_view text) { return joined(text, {}); }

std::string realText(double number) { return std::isnan(number) ? "NaN" : format("{}", number); }

Object* shoal_string_join(Lane* /*lane*/, const Object* left, const Object* right) {
  return joined(textOf(left), textOf(right));
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" Object* shoal_string_join_all(Lane* /*lane*/, const Array* pieces) {
  std::string whole;
  for (int64_t i = 0; i < lengthOf(pieces) && whole.size() <= INT32_MAX; ++i)
    whole += textOf(elementOf(pieces, i)->object);
  return makeString(whole);
}

int64_t shoal_string_compare(Lane* /*lane*/, const Object* left, const Object* right) {
  return std::clamp(textOf(left).compare(textOf(right)), -1, 1);
}

int64_t shoal_string_hash(Lane* /*lane*/, const Object* text) {
  return int64_t(std::hash<std::string_view>{}(textOf(text)));
}

int64_t shoal_string_length(Lane* /*lane*/, const Object* text) {
  return int64_t(charactersIn(textOf(text)));
}

Object* shoal_int_text(Lane* /*lane*/, int64_t number) { return makeString(std::to_string(number)); }
Object* shoal_real_text(Lane* /*lane*/, double number) { return makeString(realText(number)); }

}  // namespace shoal::rt
