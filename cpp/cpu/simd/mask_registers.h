// Masks as AVX-512 has them: a bit for each lane, however wide.
#pragma once

#include "cpu/simd/convert.h"

namespace nr::cpu::NR_ISA {

// Those of a split vector stay apart, since joining them costs as much as using them.
template <class Bits, int N>
struct Mask {
  using Raw = Unsigned<N / 8>;
  Raw raw;
};
template <class Bits, int N>
  requires Split<Bits, N>
struct Mask<Bits, N> {
  Mask<Bits, N / 2> low, high;
};
template <class T, int N>
using MaskFor = Mask<Signed<sizeof(T)>, N>;

template <int Which, class Bits, int N>
NR_INLINE Mask<Bits, N / 2> half(Mask<Bits, N> mask) {
  if constexpr (Split<Bits, N>) {
    return Which == 0 ? mask.low : mask.high;
  } else {
    return {Unsigned<N / 16>(mask.raw >> Which * N / 2)};
  }
}

template <class To, class Bits, int N>
NR_INLINE Mask<To, N> for_width(Mask<Bits, N> mask) {
  if constexpr (Split<To, N>) {
    return {for_width<To>(half<0>(mask)), for_width<To>(half<1>(mask))};
  } else if constexpr (Split<Bits, N>) {
    const auto low = for_width<To>(mask.low).raw;
    const auto high = for_width<To>(mask.high).raw;
    if constexpr (N == 16) return {_mm512_kunpackb(high, low)};
    if constexpr (N == 32) return {_mm512_kunpackw(high, low)};
    if constexpr (N == 64) return {_mm512_kunpackd(high, low)};
  } else {
    return {mask.raw};
  }
}

#define NR_INTEGERS(Result, head, tail, ...)                       \
  if constexpr (sizeof(T) == 1) {                                  \
    NR_X86(Result, sizeof(Vec<T, N>), head##8##tail, __VA_ARGS__)  \
  } else if constexpr (sizeof(T) == 2) {                           \
    NR_X86(Result, sizeof(Vec<T, N>), head##16##tail, __VA_ARGS__) \
  } else if constexpr (sizeof(T) == 4) {                           \
    NR_X86(Result, sizeof(Vec<T, N>), head##32##tail, __VA_ARGS__) \
  } else {                                                         \
    NR_X86(Result, sizeof(Vec<T, N>), head##64##tail, __VA_ARGS__) \
  }

template <int OnFloats, int OnIntegers, class T, int N>
NR_INLINE auto compare(Vec<T, N> a, Vec<T, N> b) {
  using Raw = Unsigned<N / 8>;
  if constexpr (std::same_as<T, f32>) {
    NR_X86(Raw, sizeof a, cmp_ps_mask, a.raw, b.raw, OnFloats)
  } else if constexpr (std::same_as<T, f64>) {
    NR_X86(Raw, sizeof a, cmp_pd_mask, a.raw, b.raw, OnFloats)
  } else if constexpr (std::is_signed_v<T>) {
    NR_INTEGERS(Raw, cmp_epi, _mask, as_integers(a.raw), as_integers(b.raw), OnIntegers)
  } else {
    NR_INTEGERS(Raw, cmp_epu, _mask, as_integers(a.raw), as_integers(b.raw), OnIntegers)
  }
}

#define NR_COMPARISON(op, on_floats, on_integers)                                       \
  template <class T, int N>                                                             \
  NR_INLINE MaskFor<T, N> operator op(Vec<T, N> a, std::type_identity_t<Vec<T, N>> b) { \
    if constexpr (Split<T, N>) {                                                        \
      return {a.low op b.low, a.high op b.high};                                        \
    } else {                                                                            \
      return {compare<_CMP_##on_floats, _MM_CMPINT_##on_integers>(a, b)};               \
    }                                                                                   \
  }
NR_COMPARISON(==, EQ_OQ, EQ)
NR_COMPARISON(!=, NEQ_UQ, NE)
NR_COMPARISON(<, LT_OQ, LT)
NR_COMPARISON(<=, LE_OQ, LE)
NR_COMPARISON(>, GT_OQ, NLE)
NR_COMPARISON(>=, GE_OQ, NLT)
#undef NR_COMPARISON

// Compilers would do plain logic in the general registers, with a slow move each way.
#define NR_LOGIC(Result, name, ...)            \
  if constexpr (N == 8) {                      \
    return Result{name##_mask8(__VA_ARGS__)};  \
  } else if constexpr (N == 16) {              \
    return Result{name##_mask16(__VA_ARGS__)}; \
  } else if constexpr (N == 32) {              \
    return Result{name##_mask32(__VA_ARGS__)}; \
  } else {                                     \
    return Result{name##_mask64(__VA_ARGS__)}; \
  }

template <class A, class B, int N>
NR_INLINE Mask<A, N> operator&&(Mask<A, N> a, Mask<B, N> b) {
  if constexpr (Split<A, N>) {
    return {a.low && half<0>(b), a.high && half<1>(b)};
  } else {
    return {Unsigned<N / 8>(a.raw & for_width<A>(b).raw)};  // which folds into a comparison
  }
}
template <class A, class B, int N>
NR_INLINE Mask<A, N> operator||(Mask<A, N> a, Mask<B, N> b) {
  if constexpr (Split<A, N>) {
    return {a.low || half<0>(b), a.high || half<1>(b)};
  } else {
    NR_LOGIC(decltype(a), _kor, a.raw, for_width<A>(b).raw)
  }
}
template <class Bits, int N>
NR_INLINE Mask<Bits, N> operator!(Mask<Bits, N> mask) {
  if constexpr (Split<Bits, N>) {
    return {!mask.low, !mask.high};
  } else {
    NR_LOGIC(decltype(mask), _knot, mask.raw)
  }
}
#undef NR_LOGIC

template <class Bits, int N>
NR_INLINE bool any_lane(Mask<Bits, N> mask) {
  if constexpr (Split<Bits, N>) {
    return any_lane(mask.low || mask.high);
  } else {
    return mask.raw != 0;
  }
}

template <class Bits, class T, int N>
NR_INLINE Vec<T, N> blend(Mask<Bits, N> mask, Vec<T, N> chosen, Vec<T, N> other) {
  using V = Vec<T, N>;
  if constexpr (Split<T, N>) {
    return {blend(half<0>(mask), chosen.low, other.low),
            blend(half<1>(mask), chosen.high, other.high)};
  } else {
    const auto blended = [&](auto bits) NR_LAMBDA {
      using Raw = typename V::Raw;
      if constexpr (std::same_as<T, f32>) {
        NR_X86(Raw, sizeof(V), mask_mov_ps, other.raw, bits, chosen.raw)
      } else if constexpr (std::same_as<T, f64>) {
        NR_X86(Raw, sizeof(V), mask_mov_pd, other.raw, bits, chosen.raw)
      } else {
        NR_INTEGERS(Raw, mask_mov_epi, , as_integers(other.raw), bits, as_integers(chosen.raw))
      }
    };
    return V(blended(for_width<i8>(mask).raw));
  }
}
#undef NR_INTEGERS

template <class T, int N>
NR_INLINE Vec<T, N> or_nan_of(Vec<T, N> a, Vec<T, N> result) {
  return blend(is_number(a), result, a);
}

// One instruction with a table: 0 for both kinds of NaN and both infinities, and else no change.
template <class T, int N>
NR_INLINE Vec<T, N> finite_or_zero(Vec<T, N> x) {
  using V = Vec<T, N>;
  if constexpr (Split<T, N>) {
    return {finite_or_zero(x.low), finite_or_zero(x.high)};
  } else {
    const auto table = as_integers(Vec<Word<V>, N>(0x00880088).raw);
    if constexpr (sizeof(T) == 4) {
      NR_X86(V, sizeof x, fixupimm_ps, x.raw, x.raw, table, 0)
    } else {
      NR_X86(V, sizeof x, fixupimm_pd, x.raw, x.raw, table, 0)
    }
  }
}
template <class T, int N>
NR_INLINE Complex<Vec<T, N>> finite_or_zero(Complex<Vec<T, N>> x) {
  return {finite_or_zero(x.re), finite_or_zero(x.im)};
}

// Which of N bytes are not 0, for lanes of T.
template <class T, int N>
NR_INLINE auto load_mask(const std::byte* address) {
  return load<u8, N>(address) != 0;
}

}  // namespace nr::cpu::NR_ISA
