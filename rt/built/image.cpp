#include "rt/built/image.h"

#include <algorithm>

#include "rt/bytes.h"

namespace shoal::rt {

std::string serialize(const Image& image) { return bytes::pack(image); }

Image deserialize(const char* text) { return bytes::unpack<Image>(text); }

std::string_view missingFeature(const std::vector<std::string>& features) {
  // The builtin takes only a literal.
#define SHOAL_NEEDS(name) \
  if (!__builtin_cpu_supports(name) && std::ranges::count(features, name) != 0) return name;
  SHOAL_NEEDS("sse3")
  SHOAL_NEEDS("ssse3")
  SHOAL_NEEDS("sse4.1")
  SHOAL_NEEDS("sse4.2")
  SHOAL_NEEDS("sse4a")
  SHOAL_NEEDS("popcnt")
  SHOAL_NEEDS("avx")
  SHOAL_NEEDS("avx2")
  SHOAL_NEEDS("fma")
  SHOAL_NEEDS("fma4")
  SHOAL_NEEDS("xop")
  SHOAL_NEEDS("bmi")
  SHOAL_NEEDS("bmi2")
  SHOAL_NEEDS("gfni")
  SHOAL_NEEDS("avx512f")
  SHOAL_NEEDS("avx512vl")
  SHOAL_NEEDS("avx512bw")
  SHOAL_NEEDS("avx512dq")
  SHOAL_NEEDS("avx512cd")
  SHOAL_NEEDS("avx512ifma")
  SHOAL_NEEDS("avx512vbmi")
  SHOAL_NEEDS("avx512vbmi2")
  SHOAL_NEEDS("avx512vnni")
  SHOAL_NEEDS("avx512bitalg")
  SHOAL_NEEDS("avx512vpopcntdq")
#undef SHOAL_NEEDS
  return {};
}

}  // namespace shoal::rt
