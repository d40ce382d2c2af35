// The few operations for which compilers do not find the instruction from portable code.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#include "cpu/simd/vec.h"

namespace nr::cpu::NR_ISA {

// The first lanes of x, as a whole register of the wider integer To.
template <class To, class T>
NR_INLINE Register<To> extend(Register<T, 16> x) {
  using Result = Register<To>;
#ifdef __AVX2__
#define NR_EXTEND(from, to)                                                         \
  if constexpr (sizeof(T) * 8 == (from) && sizeof(To) * 8 == (to)) {                \
    return Result(std::is_signed_v<T> ? _mm256_cvtepi##from##_epi##to(__m128i(x))   \
                                      : _mm256_cvtepu##from##_epi##to(__m128i(x))); \
  }
  NR_EXTEND(8, 16)
  NR_EXTEND(8, 32)
  NR_EXTEND(8, 64)
  NR_EXTEND(16, 32)
  NR_EXTEND(16, 64)
  NR_EXTEND(32, 64)
#undef NR_EXTEND
#else
  constexpr int kLanes = 16 / sizeof(T);
  Register<T> top{};
  if constexpr (std::is_signed_v<T>) top = x < 0;
  const auto doubled = shuffle<kLanes, [](int i) { return i / 2 + i % 2 * kLanes; }>(x, top);
  if constexpr (sizeof(To) == 2 * sizeof(T)) {
    return Result(doubled);
  } else {
    return extend<To, Roomy<T> >(Register<Roomy<T> >(doubled));
  }
#endif
}

// Sixteen bytes from `low` and, if a register has room, sixteen from `high`.
template <class T>
NR_INLINE Register<T> load_halves(const std::byte* low, [[maybe_unused]] const std::byte* high) {
#ifdef __AVX2__
  return Register<T>(_mm256_loadu2_m128(reinterpret_cast<const float*>(high),
                                        reinterpret_cast<const float*>(low)));
#else
  return load<T, 16 / sizeof(T)>(low).raw;
#endif
}

// The even items of Bytes bytes from a, and the odd ones from b.
template <int Bytes, class R>
NR_INLINE R alternate(R a, R b) {
#ifdef __AVX2__
  if constexpr (Bytes >= 4) {
    constexpr int kOdd = Bytes == 4 ? 0xaa : Bytes == 8 ? 0xcc : 0xf0;
    return R(_mm256_blend_epi32(__m256i(a), __m256i(b), kOdd));
  }
#endif
  constexpr auto kIndex = [](int i) { return (i & Bytes) != 0 ? i + kVectorBytes : i; };
  return R(shuffle<kVectorBytes, kIndex>(Register<u8>(a), Register<u8>(b)));
}

// Keeps GCC from loading a value anew for each instruction that uses it.
template <class R>
NR_INLINE void load_once([[maybe_unused]] R& value) {
#ifdef __AVX2__
  asm("" : "+x"(value));
#endif
}

NR_INLINE Register<f64> to_doubles(Register<i32, 16> x) {
#if defined(__AVX2__)
  return _mm256_cvtepi32_pd(__m128i(x));
#elif defined(__x86_64__)
  return _mm_cvtepi32_pd(__m128i(x));
#else
  return __builtin_convertvector(extend<i64, i32>(x), Register<f64>);
#endif
}

// x86 has no such instruction before AVX-512: each half is planted in a double's fraction.
template <class T>
NR_INLINE Register<f64> long_to_doubles(Register<T> x) {
#ifdef __x86_64__
  constexpr u64 kSign = std::is_signed_v<T> ? 1u << 31 : 0;
  const auto bits = Register<u64>(x);
  const auto low = Register<f64>((bits & 0xffffffffu) | bit_cast<u64>(0x1p52));
  const auto high = Register<f64>((bits >> 32) ^ (bit_cast<u64>(0x1p84) | kSign));
  return (high - (0x1p84 + 0x1p32 * kSign + 0x1p52)) + low;
#else
  return __builtin_convertvector(x, Register<f64>);
#endif
}

inline constexpr int kFloatLanes = kVectorBytes / 4;

NR_INLINE Vec<f32, kFloatLanes> halves_to_floats(Vec<u16, kFloatLanes> x) {
  using Floats = Vec<f32, kFloatLanes>;
#if defined(__AVX2__)
  return Floats(_mm256_cvtph_ps(__m128i(x.raw)));
#elif defined(__x86_64__)
  return Floats(Floats::Raw{half_to_float(x.raw[0]), half_to_float(x.raw[1]),
                            half_to_float(x.raw[2]), half_to_float(x.raw[3])});
#else
  return Floats(vcvt_f32_f16(vreinterpret_f16_u16(vget_low_u16(x.raw))));
#endif
}

NR_INLINE Vec<f32, kFloatLanes> bfloats_to_floats(Vec<u16, kFloatLanes> x) {
  using Floats = Vec<f32, kFloatLanes>;
#ifdef __AVX2__
  // The broadcast comes free with a load, which leaves one instruction where a shift makes two.
  constexpr Register<u32> kBytes = {0x0100ffff, 0x0302ffff, 0x0504ffff, 0x0706ffff,
                                    0x0908ffff, 0x0b0affff, 0x0d0cffff, 0x0f0effff};
  return Floats(Floats::Raw(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(__m128i(x.raw)), __m256i(kBytes))));
#else
  return Floats(Floats::Raw(extend<u32, u16>(x.raw) << 16));
#endif
}

NR_INLINE Vec<u16, kFloatLanes> floats_to_halves(Vec<f32, kFloatLanes> x) {
  using Halves [[maybe_unused]] = Vec<u16, kFloatLanes>;
#if defined(__AVX2__)
  return Halves(Halves::Raw(_mm256_cvtps_ph(x.raw, _MM_FROUND_TO_NEAREST_INT)));
#elif defined(__x86_64__)
  return each_lane<u16>([](f32 lane) { return float_to_half(lane); }, x);
#else
  return Halves(vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.raw), x.raw)));
#endif
}

// Whether any of the first Bytes bytes of a mask is set.
template <int Bytes, class R>
NR_INLINE bool any_byte(R mask) {
#ifdef __AVX2__
  if constexpr (sizeof mask == 32) {
    return _mm256_movemask_epi8(__m256i(mask)) != 0;
  } else
#endif
  {
    const auto words = Register<u64, 16>(mask);
    if constexpr (Bytes == 16) {
      return (words[0] | words[1]) != 0;
    } else {
      return Unsigned<Bytes>(words[0]) != 0;
    }
  }
}

#if defined(__AVX2__)
#define NR_FLOATING(T, x86, neon, ...)                \
  if constexpr (sizeof(T) == 4) {                     \
    return Vec<T, N>(_mm256_##x86##_ps(__VA_ARGS__)); \
  } else {                                            \
    return Vec<T, N>(_mm256_##x86##_pd(__VA_ARGS__)); \
  }
#elif defined(__x86_64__)
#define NR_FLOATING(T, x86, neon, ...)             \
  if constexpr (sizeof(T) == 4) {                  \
    return Vec<T, N>(_mm_##x86##_ps(__VA_ARGS__)); \
  } else {                                         \
    return Vec<T, N>(_mm_##x86##_pd(__VA_ARGS__)); \
  }
#else
#define NR_FLOATING(T, x86, neon, ...)         \
  if constexpr (sizeof(T) == 4) {              \
    return Vec<T, N>(neon##_f32(__VA_ARGS__)); \
  } else {                                     \
    return Vec<T, N>(neon##_f64(__VA_ARGS__)); \
  }
#endif

template <class T, int N>
NR_INLINE Vec<T, N> square_root(Vec<T, N> x) {
  if constexpr (Split<T, N>) {
    return {square_root(x.low), square_root(x.high)};
  } else {
    NR_FLOATING(T, sqrt, vsqrtq, x.raw)
  }
}

#if defined(__x86_64__) && !defined(__AVX2__)
inline constexpr bool kFusesMultiplyAdd = false;
#else
inline constexpr bool kFusesMultiplyAdd = true;
#endif

template <class T, int N>
NR_INLINE Vec<T, N> multiply_add(Vec<T, N> a, Vec<T, N> b, Vec<T, N> c) {
#if defined(__AVX2__)
  NR_FLOATING(T, fmadd, , a.raw, b.raw, c.raw)
#elif defined(__x86_64__)
  return a * b + c;
#else
  NR_FLOATING(T, , vfmaq, c.raw, a.raw, b.raw)
#endif
}

// With a NaN on either side, x86 gives b and NEON the NaN.
template <bool Maximum, class T, int N>
NR_INLINE Vec<T, N> native_extreme(Vec<T, N> a, Vec<T, N> b) {
  if constexpr (Split<T, N>) {
    return {native_extreme<Maximum>(a.low, b.low), native_extreme<Maximum>(a.high, b.high)};
  } else if constexpr (Maximum) {
    NR_FLOATING(T, max, vmaxq, a.raw, b.raw)
  } else {
    NR_FLOATING(T, min, vminq, a.raw, b.raw)
  }
}
#undef NR_FLOATING

#ifdef __x86_64__
inline constexpr bool kNativeMaxSpreadsNan = false;
#else
inline constexpr bool kNativeMaxSpreadsNan = true;
#endif

}  // namespace nr::cpu::NR_ISA
