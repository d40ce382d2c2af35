// What is done with the masks that comparisons give.
#pragma once

#ifdef __AVX512F__
#include "cpu/simd/mask_registers.h"
#else
#include "cpu/simd/mask_vectors.h"
#endif

namespace nr::cpu::NR_ISA {

// Of vectors, or field by field of any struct of them.
template <class Bits, int N, class V>
NR_INLINE V pick(Mask<Bits, N> mask, V chosen, V other) {
  for_each_field(other, chosen, [&]<class T>(Vec<T, N>& result, Vec<T, N> field) NR_LAMBDA {
    result = blend(mask, field, result);
  });
  return other;
}

// The mask of an integer's NaNs. Compilers would not see that one in a mask register is empty.
struct Never {};
using ops::is_nan;
template <std::integral T, int N>
NR_INLINE Never is_nan(Vec<T, N>) {
  return {};
}
using ops::is_number;
template <std::integral T, int N>
NR_INLINE Always is_number(Vec<T, N>) {
  return {};
}
NR_INLINE Never operator!(Always) { return {}; }
NR_INLINE bool any_lane(Never) { return false; }
NR_INLINE Always operator!(Never) { return {}; }
template <class Other>
NR_INLINE Never operator&&(Never, Other) {
  return {};
}
template <class Other>
NR_INLINE Other operator||(Other other, Never) {
  return other;
}
template <class V>
NR_INLINE V pick(Never, V, V other) {
  return other;
}

// 0, 1, 2 and so on, to load or broadcast from memory, which costs no arithmetic.
template <class T>
inline constexpr auto kCounting = [] {
  std::array<T, std::max<int>(kMostLanes, kLongBatchLimit)> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = T(i);
  return numbers;
}();

template <class T, int N>
NR_INLINE Vec<T, N> counting() {
  return load<T, N>(kCounting<T>.data());
}

// Most steps are 1, and x86 needs several instructions to multiply such lanes.
template <int N>
NR_INLINE Vec<i64, N> stepped(Vec<i64, N> rank, i64 step) {
  return step == 1 ? rank : rank * step;
}

// The first `count` lanes, in a mask to suit V.
template <class V, int N>
NR_INLINE auto first_lanes(i64 count) {
  using Bits = Signed<sizeof(Scalar<V>)>;
  return counting<Bits, N>() < Bits(count);
}

}  // namespace nr::cpu::NR_ISA
