// The ops' arithmetic functions on vectors.
#pragma once

#include <numbers>

#include "cpu/simd/mask.h"

namespace nr::cpu::NR_ISA {

template <class T, int N>
NR_INLINE Vec<T, N> greater(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (Split<T, N>) {
    return {greater(a.low, b.low), greater(a.high, b.high)};
  } else if constexpr (std::floating_point<T> && !kNativeMaxSpreadsNan) {
    return native_extreme<true>(a, b);
  } else {
    return Vec<T, N>(b.raw < a.raw ? a.raw : b.raw);
  }
}
template <class T, int N>
NR_INLINE Vec<T, N> lesser(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (Split<T, N>) {
    return {lesser(a.low, b.low), lesser(a.high, b.high)};
  } else if constexpr (std::floating_point<T> && !kNativeMaxSpreadsNan) {
    return native_extreme<false>(a, b);
  } else {
    return Vec<T, N>(a.raw < b.raw ? a.raw : b.raw);
  }
}

using ops::magnitude;
template <std::signed_integral T, int N>
  requires(sizeof(T) < 8 || kVectorBytes == 64)  // which have an instruction for the minimum
NR_INLINE auto magnitude(Vec<T, N> x) {
  const auto bits = bits_of(x);
  return lesser(bits, -bits);
}

// It is b that is tested, since a fold's chain runs through a.
template <bool Maximum, class T, int N>
NR_INLINE Vec<T, N> extreme_or_nan(Vec<T, N> a, Vec<T, N> b) {
  const auto extreme = native_extreme<Maximum>(b, a);
  return kNativeMaxSpreadsNan ? extreme : or_nan_of(b, extreme);
}
template <std::floating_point T, int N>
NR_INLINE Vec<T, N> larger(Vec<T, N> a, Vec<T, N> b) {
  return extreme_or_nan<true>(a, b);
}
template <std::floating_point T, int N>
NR_INLINE Vec<T, N> smaller(Vec<T, N> a, Vec<T, N> b) {
  return extreme_or_nan<false>(a, b);
}

template <std::floating_point T, int N>
NR_INLINE Vec<T, N> larger_or_either(Vec<T, N> a, Vec<T, N> b) {
  return native_extreme<true>(a, b);
}
template <std::floating_point T, int N>
NR_INLINE Vec<T, N> smaller_or_either(Vec<T, N> a, Vec<T, N> b) {
  return native_extreme<false>(a, b);
}

// The NaN of or_nan_of() has its sign set and a full payload, which an answer should not.
template <class V>
NR_INLINE V with_plain_nan(V x) {
  return x;
}
template <std::floating_point T, int N>
NR_INLINE Vec<T, N> with_plain_nan(Vec<T, N> x) {
  return pick(is_nan(x), not_a_number<Vec<T, N>>(), x);
}

// The sum of Coefficient(i) x^(i - First) for i up to Last: Horner's rule, for many terms on pairs
// of them, which makes the chain half as long.
template <int First, int Last, auto Coefficient, class T, int N>
NR_INLINE Vec<T, N> polynomial(Vec<T, N> x) {
  constexpr T kConstant = T(Coefficient(First));
  if constexpr (First == Last) {
    return kConstant;
  } else if constexpr (Last - First < 6) {
    return multiply_add(polynomial<First + 1, Last, Coefficient>(x), x, Vec<T, N>(kConstant));
  } else {
    return multiply_add(polynomial<First + 2, Last, Coefficient>(x), x * x,
                        polynomial<First, First + 1, Coefficient>(x));
  }
}

// ln 2 in two parts, of which the first has bits to spare for any exponent to multiply it exactly.
template <class T>
inline constexpr T kLogTwoHigh = sizeof(T) == 4 ? T(0x1.62e4p-1) : T(0x1.62e42feep-1);
template <class T>
inline constexpr T kLogTwoLow =
    sizeof(T) == 4 ? T(1.4286068203094173e-6) : T(1.9082149292705877e-10);

// The polynomials of these degrees with the least relative error from e^x, for |x| <= ln 2 / 2,
// among those that are exact at 0.
inline constexpr std::array kFloatExp{1.0,
                                      0.9999997068283031,
                                      0.4999914884477337,
                                      0.16667637000060032,
                                      0.04189802240393039,
                                      0.008290295643996609};
inline constexpr std::array kDoubleExp{1.0,
                                       1.0,
                                       0.5000000000000012,
                                       0.16666666666666216,
                                       0.04166666666651763,
                                       0.008333333333550063,
                                       0.0013888888946407224,
                                       0.00019841269436370694,
                                       2.480149057577574e-05,
                                       2.755762678016479e-06,
                                       2.763105723837203e-07,
                                       2.4991491900557048e-08};

// e^x x 2^Lift, unless that overflows. It is 0 within a factor of two of the denormals, for each of
// which Intel's cores would take a slow assist.
template <int Lift, class T, int N>
NR_INLINE Vec<T, N> lifted_exponential(Vec<T, N> x) {
  using V = Vec<T, N>;
  constexpr T kBias = int{Format<T>::bias} + Lift;
  constexpr T kLogTwo = std::numbers::ln2_v<T>;
  // Adding this leaves, in the last bits, the exponent field of 2^(k + Lift - 1), for the k nearest
  // to x / ln 2.
  constexpr T kRounder = T(u64{3} << (Format<T>::fraction_bits - 1)) + kBias - 1;
  x = greater(V((1 - kBias) * kLogTwo), x);
  const V rounded = multiply_add(x, V(std::numbers::log2e_v<T>), V(kRounder));
  const V k = rounded - kRounder;
  // The float nearest to ln 2 happens to be so near that one fused step will do.
  const V rest = sizeof(T) == 4 && kFusesMultiplyAdd
                     ? multiply_add(k, V(-kLogTwo), x)
                     : multiply_add(k, V(-kLogTwoLow<T>), multiply_add(k, V(-kLogTwoHigh<T>), x));
  constexpr auto kTwice = [](int i) { return 2 * (sizeof(T) == 4 ? kFloatExp[i] : kDoubleExp[i]); };
  constexpr int kDegree = (sizeof(T) == 4 ? kFloatExp.size() : kDoubleExp.size()) - 1;
  return polynomial<0, kDegree, kTwice>(rest) * from_exponent<T>(bits_of(rounded));
}

template <class T, int N>
NR_INLINE Vec<T, N> exponential(Vec<T, N> x) {
  constexpr T kOverflowing = (int{Format<T>::bias} + 2) * std::numbers::ln2_v<T>;
  return lifted_exponential<0>(lesser(Vec<T, N>(kOverflowing), x));
}
template <class T, int N>
NR_INLINE Vec<T, N> weight_of(Vec<T, N> x) {
  return lifted_exponential<60>(x);
}
template <class T, int N>
NR_INLINE Vec<T, N> unit_of_weight(Vec<T, N>) {
  return T(0x1p-60);
}

// For x >= 0 or NaN: k and ln m, where x = 2^k m and m is near 1. That is 2 atanh((m - 1) / (m +
// 1)).
template <class T, int N>
NR_INLINE Pair<Vec<T, N>, Vec<T, N>> split_logarithm(Vec<T, N> x) {
  using V = Vec<T, N>;
  constexpr int kFraction = Format<T>::fraction_bits;
  constexpr T kUnit = T(u64{1} << kFraction);
  constexpr auto kRootHalf = bit_cast<Word<V>>(std::numbers::sqrt2_v<T> / 2);
  const auto denormal = x < std::numeric_limits<T>::min();
  const auto bits = bits_of(pick(denormal, x * kUnit, x)) + (bit_cast<Word<V>>(T(1)) - kRootHalf);
  const V m = reinterpret<T>((bits & ((Word<V>{1} << kFraction) - 1)) + kRootHalf);
  const V field = reinterpret<T>(bits >> kFraction | bit_cast<Word<V>>(kUnit)) - kUnit;
  const V k = field - pick(denormal, V(int{Format<T>::bias} + kFraction), V(int{Format<T>::bias}));
  const V s = (m - 1) / (m + 1);
  constexpr int kTerms = sizeof(T) == 4 ? 4 : 10;
  constexpr auto kCoefficient = [](int i) { return 2.0 / (2 * i + 1); };
  const V series = polynomial<1, kTerms, kCoefficient>(s * s);
  // 2s is f - fs for f = m - 1, which leaves the largest term free of rounding.
  const V rest = multiply_add(s, s * s * series - (m - 1), m - 1);
  return {k, pick(x == 0, -infinity<V>(), if_finite(x, rest, x))};
}

template <class T, int N>
NR_INLINE Vec<T, N> logarithm(Vec<T, N> x) {
  using V = Vec<T, N>;
  auto [k, rest] = split_logarithm(x);
  return multiply_add(k, V(kLogTwoHigh<T>), multiply_add(k, V(kLogTwoLow<T>), rest));
}

// The whole powers of two stay out of the exponential, which would magnify their rounding. With a
// large exponent they must go in, to offset the rest, and a root will shrink that error again.
template <class T, int N>
NR_INLINE Vec<T, N> general_power(Vec<T, N> x, T exponent, bool is_large) {
  using V = Vec<T, N>;
  constexpr T kRounder = T(u64{3} << (Format<T>::fraction_bits - 1));
  const T reach = is_large ? 0 : int{Format<T>::bias} - 1;
  auto [k, rest] = split_logarithm(x);
  const V half = (lesser(greater(k * (exponent / 2), V(-reach)), V(reach)) + kRounder) - kRounder;
  const V scale = from_exponent<T>(bits_of(half + (kRounder + int{Format<T>::bias})));
  const V left = multiply_add(k, V(exponent), half * -2);
  return exponential(multiply_add(left, V(std::numbers::ln2_v<T>), rest * exponent)) * scale *
         scale;
}

template <class T, int N>
NR_INLINE Vec<T, N> power(Vec<T, N> x, T exponent) {
  constexpr T kMostBySquaring = 32;
  const bool is_large = std::abs(exponent) > kMostBySquaring;
  if (is_large || exponent != T(int(exponent))) return general_power(x, exponent, is_large);
  Vec<T, N> result = 1;
  for (int bits = std::abs(int(exponent));; x = x * x) {
    if (bits % 2 != 0) result = result * x;
    if ((bits /= 2) == 0) break;
  }
  return exponent < 0 ? Vec<T, N>(1) / result : result;
}

template <class T, int N>
NR_INLINE Vec<T, N> sine(Vec<T, N> x) {
  return each_lane<T>([](T lane) { return std::sin(lane); }, x);
}
template <class T, int N>
NR_INLINE Vec<T, N> cosine(Vec<T, N> x) {
  return each_lane<T>([](T lane) { return std::cos(lane); }, x);
}
template <class T, int N>
NR_INLINE Vec<T, N> arc_tangent(Vec<T, N> y, Vec<T, N> x) {
  return each_lane<T>([](T a, T b) { return std::atan2(a, b); }, y, x);
}

}  // namespace nr::cpu::NR_ISA
