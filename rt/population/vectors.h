// What the population's inner loops need to be compiled once for each instruction set, and chosen at run
// time.
#pragma once

#include <cstring>
#include <utility>

#define SHOAL_INLINE [[gnu::always_inline]] inline
#define SHOAL_AVX2 [[gnu::target("avx2,fma,bmi2")]]
#define SHOAL_AVX512 [[gnu::target("avx512f,avx512dq,avx512vl,fma,bmi2")]]

// Vectors are passed only to functions that are inlined, so no calling convention is at stake.
#pragma clang diagnostic ignored "-Wpsabi"

namespace shoal::rt {

template <class T, int kWidth>
using Vector = T __attribute__((ext_vector_type(kWidth)));

enum class InstructionSet { Sse2, Avx2, Avx512 };

inline InstructionSet bestInstructionSet() {
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return InstructionSet::Avx512;
  const bool wide =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  return wide ? InstructionSet::Avx2 : InstructionSet::Sse2;
}

// Calls `Loop::run<W>(arguments...)`, which must be inlined, where W doubles fill a register.
template <class Loop>
struct Vectorised {
  template <class... Arguments>
  static auto call(Arguments... arguments) {
    static const InstructionSet kBest = bestInstructionSet();
    if (kBest == InstructionSet::Avx512) return avx512(arguments...);
    if (kBest == InstructionSet::Avx2) return avx2(arguments...);
    return Loop::template run<2>(arguments...);
  }

 private:
  template <class... Arguments>
  SHOAL_AVX2 static auto avx2(Arguments... arguments) {
    return Loop::template run<4>(arguments...);
  }
  template <class... Arguments>
  SHOAL_AVX512 static auto avx512(Arguments... arguments) {
    return Loop::template run<8>(arguments...);
  }
};

template <int kWidth, class T>
SHOAL_INLINE Vector<T, kWidth> loadVector(const T* from) {
  Vector<T, kWidth> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T, class V>
SHOAL_INLINE void storeVector(T* to, const V& vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(V{}[0]);

template <int kHalf, class V, int... kLane>
SHOAL_INLINE V fromLowerHalves(const V& vector, const V& lower, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(vector, lower,
                                 ((kLane & kHalf) != 0 ? (kLane & -kHalf) - 1 : kLanesOf<V> + kLane)...);
}

// One step of a running total over the lanes (Sklansky 1960), for kHalf = 1, 2, 4, ... In each group of
// 2 kHalf lanes, the upper half gets the last lane of the vector's lower half, and the lower half is
// `lower`'s.
template <int kHalf, class V>
SHOAL_INLINE V fromLowerHalves(const V& vector, const V& lower) {
  return fromLowerHalves<kHalf>(vector, lower, std::make_integer_sequence<int, kLanesOf<V>>());
}

template <class V>
SHOAL_INLINE V spreadLast(const V& vector) {
  return V(vector[kLanesOf<V> - 1]);
}

}  // namespace shoal::rt
