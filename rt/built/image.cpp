#include "rt/built/image.h"

#include <algorithm>
#include <boost/pfr/core.hpp>
#include <cstring>
#include <type_traits>

namespace shoal::rt {
namespace {

template <class T>
concept Plain = std::is_scalar_v<T>;

template <class T>
concept Sequence = requires(T sequence) { sequence.resize(0); };

template <class T>
void write(std::string& bytes, const T& value) {
  if constexpr (Plain<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Sequence<T>) {
    write(bytes, value.size());
    for (const auto& element : value) write(bytes, element);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { write(bytes, field); });
  }
}

template <class T>
void read(const char*& bytes, T& value) {
  if constexpr (Plain<T>) {
    std::memcpy(&value, bytes, sizeof value);
    bytes += sizeof value;
  } else if constexpr (Sequence<T>) {
    size_t size = 0;
    read(bytes, size);
    value.resize(size);
    for (auto& element : value) read(bytes, element);
  } else {
    boost::pfr::for_each_field(value, [&](auto& field) { read(bytes, field); });
  }
}

}  // namespace

std::string serialize(const Image& image) {
  std::string bytes;
  write(bytes, image);
  return bytes;
}

Image deserialize(const char* bytes) {
  Image image;
  read(bytes, image);
  return image;
}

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
