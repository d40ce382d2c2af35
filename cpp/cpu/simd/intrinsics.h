// The few operations for which compilers do not find the instruction from portable code.
#pragma once

#ifdef __x86_64__
// GCC 12 warns of the undefined lanes that its own AVX-512 intrinsics pass.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#else
#include <arm_neon.h>
#endif

#include "cpu/simd/vec.h"

namespace nr::cpu::NR_ISA {

#ifdef __x86_64__
// Returns, as a Result, the form of an intrinsic that works on registers of this many bytes.
#define NR_X86(Result, bytes, name, ...)       \
  if constexpr ((bytes) == 64) {               \
    return Result(_mm512_##name(__VA_ARGS__)); \
  } else if constexpr ((bytes) == 32) {        \
    return Result(_mm256_##name(__VA_ARGS__)); \
  } else {                                     \
    return Result(_mm_##name(__VA_ARGS__));    \
  }

template <class R>
NR_INLINE auto as_integers(R x) {
  return Register<long long, sizeof x>(x);  // NOLINT(google-runtime-int): as intrinsics take them
}
#endif

// To a wider integer, of which the lanes fit in a register.
template <class To, class T, int N>
NR_INLINE Vec<To, N> extend(Vec<T, N> x) {
  using Raw = typename Vec<To, N>::Raw;
#ifdef __AVX2__
  const auto extended = [](auto bits) NR_LAMBDA {
#define NR_EXTEND(from, to)                                          \
  if constexpr (sizeof(T) * 8 == (from) && sizeof(To) * 8 == (to)) { \
    if constexpr (std::is_signed_v<T>) {                             \
      NR_X86(Raw, sizeof(Raw), cvtepi##from##_epi##to, bits)         \
    } else {                                                         \
      NR_X86(Raw, sizeof(Raw), cvtepu##from##_epi##to, bits)         \
    }                                                                \
  }
    NR_EXTEND(8, 16)
    NR_EXTEND(8, 32)
    NR_EXTEND(8, 64)
    NR_EXTEND(16, 32)
    NR_EXTEND(16, 64)
    NR_EXTEND(32, 64)
#undef NR_EXTEND
  };
  return Vec<To, N>(extended(as_integers(x.raw)));
#else
  constexpr int kLanes = 16 / sizeof(T);
  Register<T> top{};
  if constexpr (std::is_signed_v<T>) top = x.raw < 0;
  const auto doubled = shuffle<kLanes, [](int i) { return i / 2 + i % 2 * kLanes; }>(x.raw, top);
  if constexpr (sizeof(To) == 2 * sizeof(T)) {
    return Vec<To, N>(Raw(doubled));
  } else {
    return extend<To>(Vec<Roomy<T>, N>(Register<Roomy<T> >(doubled)));
  }
#endif
}

// Whether one instruction takes any items of two registers. Otherwise, shuffles are cheap only
// within each 16 bytes.
inline constexpr bool kPermutesFreely = kVectorBytes != 32;

// Fills a register with 16 bytes from each of place(0), place(1) and so on.
template <class T, class Place>
NR_INLINE Register<T> load_pieces(Place place) {
  [[maybe_unused]] const auto at = [&](int i) NR_LAMBDA {
    return reinterpret_cast<const float*>(place(i));
  };
#if defined(__AVX512F__)
  auto x = _mm512_insertf32x4(_mm512_castps128_ps512(_mm_loadu_ps(at(0))), _mm_loadu_ps(at(1)), 1);
  x = _mm512_insertf32x4(x, _mm_loadu_ps(at(2)), 2);
  return Register<T>(_mm512_insertf32x4(x, _mm_loadu_ps(at(3)), 3));
#elif defined(__AVX2__)
  return Register<T>(_mm256_loadu2_m128(at(1), at(0)));
#else
  return load<T, 16 / sizeof(T)>(place(0)).raw;
#endif
}

// The most bytes among which a shuffle can choose at run time.
inline constexpr int kWindowBytes = kPermutesFreely ? kVectorBytes : 16;
using WindowBytes = Vec<u8, kWindowBytes>;

// Lane i is lane places[i] of x.
NR_INLINE WindowBytes permute_bytes(WindowBytes x, WindowBytes places) {
#if defined(__AVX512F__)
  return WindowBytes(Register<u8>(_mm512_permutexvar_epi8(__m512i(places.raw), __m512i(x.raw))));
#elif defined(__AVX2__)
  return WindowBytes(Register<u8, 16>(_mm_shuffle_epi8(__m128i(x.raw), __m128i(places.raw))));
#elif defined(__x86_64__)
  return each_lane<u8>([&](u8 place) { return x.raw[place]; }, places);
#else
  return WindowBytes(vqtbl1q_u8(x.raw, places.raw));
#endif
}

// How far apart the bytes may lie that one shuffle takes from memory.
inline constexpr int kWindowReach = kVectorBytes == 64 ? 128 : kWindowBytes;

NR_INLINE WindowBytes load_window(const std::byte* source, WindowBytes places) {
  const auto first = load<u8, kWindowBytes>(source);
#if defined(__AVX512F__)
  const auto second = load<u8, kWindowBytes>(source + kWindowBytes);
  return WindowBytes(Register<u8>(
      _mm512_permutex2var_epi8(__m512i(first.raw), __m512i(places.raw), __m512i(second.raw))));
#else
  return permute_bytes(first, places);
#endif
}

// The even items of Bytes bytes from a, and the odd ones from b.
template <int Bytes, class R>
NR_INLINE R alternate(R a, R b) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (Bytes >= 4) {
    constexpr int kOdd = Bytes == 4 ? 0xaa : Bytes == 8 ? 0xcc : 0xf0;
    return R(_mm256_blend_epi32(__m256i(a), __m256i(b), kOdd));
  }
#endif
  using Item = Unsigned<std::min(Bytes, 4)>;
  constexpr int kItems = kVectorBytes / sizeof(Item);
  constexpr auto kIndex = [](int i) { return (i * sizeof(Item) & Bytes) != 0 ? i + kItems : i; };
  return R(shuffle<kItems, kIndex>(Register<Item>(a), Register<Item>(b)));
}

// Hides how a pointer came about, or the compiler spills another for every row that is unrolled.
template <class Byte>
NR_INLINE Byte* opaque(Byte* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// Keeps GCC from loading a value anew for each instruction that uses it.
template <class R>
NR_INLINE R loaded_once(R value) {
#ifdef __AVX2__
  asm("" : "+v"(value));
#endif
  return value;
}

template <OneOf<i32, f32> T, int N>
NR_INLINE Vec<f64, N> to_doubles(Vec<T, N> x) {
  using Doubles = Vec<f64, N>;
#ifdef __x86_64__
  if constexpr (std::integral<T>) {
    NR_X86(Doubles, sizeof(Doubles), cvtepi32_pd, as_integers(x.raw))
  } else {
    NR_X86(Doubles, sizeof(Doubles), cvtps_pd, x.raw)
  }
#else
  if constexpr (std::integral<T>) {
    return Doubles(__builtin_convertvector(extend<i64>(x).raw, Register<f64>));
  } else {
    return Doubles(vcvt_f64_f32(vget_low_f32(x.raw)));
  }
#endif
}

// x86 has no such instruction before AVX-512: each half is planted in a double's fraction.
template <class T>
NR_INLINE Register<f64> long_to_doubles(Register<T> x) {
#if defined(__x86_64__) && !defined(__AVX512F__)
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
#if defined(__AVX512F__)
  return Floats(_mm512_cvtph_ps(__m256i(x.raw)));
#elif defined(__AVX2__)
  return Floats(_mm256_cvtph_ps(__m128i(x.raw)));
#elif defined(__x86_64__)
  return Floats(Floats::Raw{half_to_float(x.raw[0]), half_to_float(x.raw[1]),
                            half_to_float(x.raw[2]), half_to_float(x.raw[3])});
#else
  return Floats(vcvt_f32_f16(vreinterpret_f16_u16(vget_low_u16(x.raw))));
#endif
}

NR_INLINE Vec<f32, kFloatLanes> bfloats_to_floats(Vec<u16, kFloatLanes> x) {
  using Floats [[maybe_unused]] = Vec<f32, kFloatLanes>;
#if defined(__AVX512F__)
  // The low half of each float is one of the zeros that the load leaves above the values.
  constexpr Register<u32> kLanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return Floats(Floats::Raw(_mm512_permutexvar_epi16(__m512i(kLanes << 16 | 16),
                                                     _mm512_zextsi256_si512(__m256i(x.raw)))));
#elif defined(__AVX2__)
  // The broadcast comes free with a load, which leaves one instruction where a shift makes two.
  constexpr Register<u32> kBytes = {0x0100ffff, 0x0302ffff, 0x0504ffff, 0x0706ffff,
                                    0x0908ffff, 0x0b0affff, 0x0d0cffff, 0x0f0effff};
  return Floats(Floats::Raw(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(__m128i(x.raw)), __m256i(kBytes))));
#else
  return reinterpret<f32>(extend<u32>(x) << 16);
#endif
}

NR_INLINE Vec<u16, kFloatLanes> floats_to_halves(Vec<f32, kFloatLanes> x) {
  using Halves [[maybe_unused]] = Vec<u16, kFloatLanes>;
#if defined(__AVX512F__)
  return Halves(Halves::Raw(_mm512_cvtps_ph(x.raw, _MM_FROUND_TO_NEAREST_INT)));
#elif defined(__AVX2__)
  return Halves(Halves::Raw(_mm256_cvtps_ph(x.raw, _MM_FROUND_TO_NEAREST_INT)));
#elif defined(__x86_64__)
  return each_lane<u16>([](f32 lane) { return float_to_half(lane); }, x);
#else
  return Halves(vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.raw), x.raw)));
#endif
}

#ifdef __x86_64__
#define NR_FLOATING(T, x86, neon, ...)                    \
  using Result = Vec<T, N>;                               \
  if constexpr (sizeof(T) == 4) {                         \
    NR_X86(Result, sizeof(Result), x86##_ps, __VA_ARGS__) \
  } else {                                                \
    NR_X86(Result, sizeof(Result), x86##_pd, __VA_ARGS__) \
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
