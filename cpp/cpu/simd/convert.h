// Conversions between lane types, and loads and stores of elements.
#pragma once

#include "cpu/simd/intrinsics.h"

namespace nr::cpu::NR_ISA {

// The low half of each integer.
template <class T, int N>
NR_INLINE Vec<Unsigned<sizeof(T) / 2>, N> truncate(Vec<T, N> x) {
  using Short = Unsigned<sizeof(T) / 2>;
  constexpr auto kEven = [](int i) { return 2 * i; };
  if constexpr (Split<Short, N>) {
    return {truncate(x.low), truncate(x.high)};
  } else if constexpr (Split<T, N>) {
    return Vec<Short, N>(
        shuffle<N, kEven>(Register<Short>(x.low.raw), Register<Short>(x.high.raw)));
  } else {
    const auto shorts = Register<Short, sizeof x>(x.raw);
    return Vec<Short, N>(shuffle<16 / sizeof(Short), kEven>(shorts, shorts));
  }
}

template <class To, class T, int N>
NR_INLINE Vec<To, N> convert(Vec<T, N> x) {
  using Result = Vec<To, N>;
  constexpr bool kIntegers = std::integral<T> && std::integral<To>;
  if constexpr (std::same_as<To, T>) {
    return x;
  } else if constexpr (kIntegers && sizeof(To) == sizeof(T)) {
    return reinterpret<To>(x);
  } else if constexpr (kIntegers && sizeof(To) < sizeof(T)) {
    return convert<To>(truncate(x));
  } else if constexpr (Split<To, N> || Split<T, N>) {
    return join(convert<To>(half<0>(x)), convert<To>(half<1>(x)));
  } else if constexpr (kIntegers) {
    const Vec<To, kVectorBytes / sizeof(To)> all(extend<To, T>(x.raw));
    return Result(shuffle<sizeof(Result) / sizeof(To), [](int i) { return i; }>(all.raw, all.raw));
  } else if constexpr (std::integral<T> && sizeof(T) < 4) {
    return convert<To>(convert<i32>(x));
  } else if constexpr (std::same_as<T, i32> && std::same_as<To, f64>) {
    return Result(to_doubles(x.raw));
  } else if constexpr (std::same_as<T, u32> && std::same_as<To, f64>) {
    return convert<f64>(reinterpret<i32>(x ^ 0x80000000u)) + 0x1p31;
  } else if constexpr (std::integral<T> && std::same_as<To, f64>) {
    return Result(long_to_doubles<T>(x.raw));
  } else {
    const auto used = shuffle<N, [](int i) { return i; }>(x.raw, x.raw);
    const auto converted = __builtin_convertvector(used, Register<To, N * sizeof(To)>);
    return load<To, N>(&converted);
  }
}

// Each half of a register is loaded on its own, so that no shuffle has to cross the middle.
template <class T, int N>
NR_INLINE Complex<Vec<T, N>> load_complex(const std::byte* address) {
  constexpr int kSide = 16 / sizeof(T);
  const auto a = load_halves<T>(address, address + 32);
  const auto b = load_halves<T>(address + 16, address + 48);
  constexpr auto kReal = [](int i) {
    return i / kSide * kSide + i * 2 % kSide + i * 2 / kSide % 2 * N;
  };
  constexpr auto kImaginary = [](int i) { return decltype(kReal)()(i) + 1; };
  return {Vec<T, N>(shuffle<N, kReal>(a, b)), Vec<T, N>(shuffle<N, kImaginary>(a, b))};
}

template <class Half, int N>
NR_INLINE Vec<f32, N> to_floats(Vec<u16, N> bits) {
  if constexpr (std::same_as<Half, f16>) {
    return halves_to_floats(bits);
  } else {
    return bfloats_to_floats(bits);
  }
}

// Reads N elements E as lanes of their loaded type.
template <class E, int N>
NR_INLINE auto load_elements(const std::byte* address) {
  if constexpr (std::same_as<E, boolean>) {
    const auto bytes = load<u8, N>(address).raw;
    return Vec<u8, N>(bytes < 1 ? bytes : 1);
  } else if constexpr (is_half(dtype_of<E>())) {
    return to_floats<E>(load<u16, N>(address));
  } else if constexpr (std::same_as<E, Ticks<i64>>) {
    return Ticks<Vec<i64, N>>{load<i64, N>(address)};
  } else if constexpr (is_complex(dtype_of<E>())) {
    return load_complex<RealPart<E>, N>(address);
  } else {
    return load<E, N>(address);
  }
}

template <class E, class T, int N>
NR_INLINE void store_elements(std::byte* address, Vec<T, N> x) {
  if constexpr (std::same_as<E, boolean>) {
    store(address, convert<u8>((x == T(0)).bits) + 1);
  } else {
    store(address, convert<Loaded<E>>(x));
  }
}
template <class E, class V>
NR_INLINE void store_elements(std::byte* address, Ticks<V> x) {
  store(address, x.count);
}
template <class E, class T, int N>
NR_INLINE void store_elements(std::byte* address, Complex<Vec<T, N>> x) {
  const auto low = shuffle<N, [](int i) { return i / 2 + i % 2 * N; }>(x.re.raw, x.im.raw);
  const auto high = shuffle<N, [](int i) { return (i + N) / 2 + i % 2 * N; }>(x.re.raw, x.im.raw);
  store(address, join(Vec<T, N>(low), Vec<T, N>(high)));
}

}  // namespace nr::cpu::NR_ISA
