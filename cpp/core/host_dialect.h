// What ops/ takes for granted, in standard C++. Each GPU dialect defines the same names.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

// GCC would optimise a function anew in each caller, and in theirs. Where all calls come from
// functions that it flattens, it takes them in one go, in two thirds of the time.
#ifdef NR_FLATTENED
#define NR_INLINE inline
#define NR_LAMBDA
#else
#define NR_INLINE [[gnu::always_inline]] inline
#define NR_LAMBDA __attribute__((always_inline))
#endif
// Marks loops that a GPU must unroll. Here their length is not known, and copies only add bulk.
#define NR_UNROLL _Pragma("GCC unroll 1")

namespace nr::ops {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;
// The widest float that the backend has.
using wide = f64;

using std::bit_cast;

// Branch-free, so that loops over them vectorise.
NR_INLINE f32 half_to_float(u16 half) {
  const u32 size = (half & 0x7fffu) << 13;
  const u32 normal = size + ((size >= 0x0f800000u ? 224u : 112u) << 23);
  const u32 denormal = bit_cast<u32>(f32(i32(half & 0x3ffu)) * 0x1p-24f);
  return bit_cast<f32>((size < 0x00800000u ? denormal : normal) | u32(half & 0x8000u) << 16);
}
NR_INLINE u16 float_to_half(f32 x) {
  const u32 size = bit_cast<u32>(x) & 0x7fffffffu;
  const u32 normal = (size - (112u << 23) + 0xfffu + (size >> 13 & 1)) >> 13;
  // Beside one half, the last place of a float is that of a denormal half.
  const u32 denormal = bit_cast<u32>(bit_cast<f32>(size) + 0.5f) - bit_cast<u32>(0.5f);
  const u32 finite = size < 113u << 23 ? denormal : normal;
  const u32 beyond = size > 0x7f800000u ? 0x7e00u : 0x7c00u;
  return u16((size < 143u << 23 ? finite : beyond) | (bit_cast<u32>(x) >> 16 & 0x8000u));
}

template <std::floating_point T>
NR_INLINE T square_root(T x) {
  return std::sqrt(x);
}
template <std::floating_point T>
NR_INLINE T exponential(T x) {
  return std::exp(x);
}
template <std::floating_point T>
NR_INLINE T logarithm(T x) {
  return std::log(x);
}
// Only ever given x >= 0 or NaN, and a finite exponent that is not 0.
template <std::floating_point T>
NR_INLINE T power(T x, T exponent) {
  return std::pow(x, exponent);
}
template <std::floating_point T>
NR_INLINE T sine(T x) {
  return std::sin(x);
}
template <std::floating_point T>
NR_INLINE T cosine(T x) {
  return std::cos(x);
}
template <std::floating_point T>
NR_INLINE T arc_tangent(T y, T x) {
  return std::atan2(y, x);
}

}  // namespace nr::ops
