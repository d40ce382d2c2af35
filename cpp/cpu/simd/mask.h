// Comparisons, and what is done with their masks.
#pragma once

#include "cpu/simd/convert.h"

namespace nr::cpu::NR_ISA {

// Each lane is all ones or all zeros.
template <class Bits, int N>
struct Mask {
  Vec<Bits, N> bits;
};
template <class T, int N>
using MaskFor = Mask<Signed<sizeof(T)>, N>;

#define NR_COMPARISON(op)                                                               \
  template <class T, int N>                                                             \
  NR_INLINE MaskFor<T, N> operator op(Vec<T, N> a, std::type_identity_t<Vec<T, N>> b) { \
    using Bits = Vec<Signed<sizeof(T)>, N>;                                             \
    if constexpr (Split<T, N>) {                                                        \
      return {Bits((a.low op b.low).bits, (a.high op b.high).bits)};                    \
    } else {                                                                            \
      return {Bits(typename Bits::Raw(a.raw op b.raw))};                                \
    }                                                                                   \
  }
NR_COMPARISON(==)
NR_COMPARISON(!=)
NR_COMPARISON(<)
NR_COMPARISON(<=)
NR_COMPARISON(>)
NR_COMPARISON(>=)
#undef NR_COMPARISON

// Masks of two widths meet at the narrower.
template <class A, class B>
using Narrower = Select<sizeof(A) <= sizeof(B), A, B>;

template <class A, class B, int N>
NR_INLINE Mask<Narrower<A, B>, N> operator&&(Mask<A, N> a, Mask<B, N> b) {
  return {convert<Narrower<A, B>>(a.bits) & convert<Narrower<A, B>>(b.bits)};
}
template <class A, class B, int N>
NR_INLINE Mask<Narrower<A, B>, N> operator||(Mask<A, N> a, Mask<B, N> b) {
  return {convert<Narrower<A, B>>(a.bits) | convert<Narrower<A, B>>(b.bits)};
}
template <class Bits, int N>
NR_INLINE Mask<Bits, N> operator!(Mask<Bits, N> mask) {
  return {~mask.bits};
}

template <class Bits, int N>
NR_INLINE bool any_lane(Mask<Bits, N> mask) {
  if constexpr (Split<Bits, N>) {
    return any_lane(Mask<Bits, N / 2>{mask.bits.low | mask.bits.high});
  } else {
    return any_byte<N * sizeof(Bits)>(mask.bits.raw);
  }
}

template <class Bits, class T, int N>
NR_INLINE Vec<T, N> blend(Vec<Bits, N> mask, Vec<T, N> chosen, Vec<T, N> other) {
  if constexpr (Split<T, N>) {
    return {blend(mask.low, chosen.low, other.low), blend(mask.high, chosen.high, other.high)};
  } else {
    // Spelt in bits, which costs Intel no more than a blend, and is one operation beside a zero.
    const auto bits = (mask & reinterpret<Bits>(chosen)) | (~mask & reinterpret<Bits>(other));
    return reinterpret<T>(bits);
  }
}

// Of vectors, or field by field of any struct of them.
template <class Bits, int N, class V>
NR_INLINE V pick(Mask<Bits, N> mask, V chosen, V other) {
  for_each_field(other, chosen, [&]<class T>(Vec<T, N>& result, Vec<T, N> field) NR_LAMBDA {
    result = blend(convert<Signed<sizeof(T)>>(mask.bits), field, result);
  });
  return other;
}

// 0, 1, 2 and so on, to load or broadcast from memory, which costs no arithmetic.
template <class T>
inline constexpr auto kCounting = [] {
  std::array<T, std::max<int>(kMostLanes, kBatchLimit)> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = T(i);
  return numbers;
}();

// Most steps are 1, and x86 needs several instructions to multiply such lanes.
template <int N>
NR_INLINE Vec<i64, N> stepped(Vec<i64, N> rank, i64 step) {
  return step == 1 ? rank : rank * step;
}

// The first `count` lanes, in a mask to suit V.
template <class V, int N>
NR_INLINE auto first_lanes(i64 count) {
  using Bits = Signed<sizeof(Scalar<V>)>;
  return load<Bits, N>(kCounting<Bits>.data()) < Bits(count);
}

}  // namespace nr::cpu::NR_ISA
