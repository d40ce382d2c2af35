// Masks as vectors, for processors that have no registers for them.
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
#ifdef __AVX2__
  } else if constexpr (sizeof mask == 32) {
    return _mm256_movemask_epi8(as_integers(mask.bits.raw)) != 0;
#endif
  } else {
    const auto words = Register<u64, 16>(mask.bits.raw);
    if constexpr (N * sizeof(Bits) == 16) {
      return (words[0] | words[1]) != 0;
    } else {
      return Unsigned<N * sizeof(Bits)>(words[0]) != 0;
    }
  }
}

// Spelt in bits, which costs Intel no more than a blend, and is one operation beside a zero.
template <class Bits, class T, int N>
NR_INLINE Vec<T, N> blend(Mask<Bits, N> mask, Vec<T, N> chosen, Vec<T, N> other) {
  using Own = Signed<sizeof(T)>;
  const auto bits = convert<Own>(mask.bits);
  return reinterpret<T>((bits & reinterpret<Own>(chosen)) | (~bits & reinterpret<Own>(other)));
}

// A lane of all ones is a NaN, so one OR takes the place of a blend.
template <class T, int N>
NR_INLINE Vec<T, N> or_nan_of(Vec<T, N> a, Vec<T, N> result) {
  return reinterpret<T>(reinterpret<Signed<sizeof(T)>>(result) | is_nan(a).bits);
}

// Which of N bytes are not 0, for lanes of T.
template <class T, int N>
NR_INLINE auto load_mask(const std::byte* address) {
  return convert<Word<T>>(load<u8, N>(address)) != 0;
}

}  // namespace nr::cpu::NR_ISA
