// Conversions between lane types, and loads and stores of elements.
#pragma once

#include "cpu/simd/shuffles.h"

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
    return Vec<Short, N>(shuffle<sizeof(Vec<Short, N>) / sizeof(Short), kEven>(shorts, shorts));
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
    return extend<To>(x);
  } else if constexpr (std::integral<T> && sizeof(T) < 4) {
    return convert<To>(convert<i32>(x));
  } else if constexpr (OneOf<T, i32, f32> && std::same_as<To, f64>) {
    return to_doubles(x);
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

template <class T, int N>
NR_INLINE Complex<Vec<T, N>> load_complex(const std::byte* address) {
  const auto [re, im] = Network<T>::template deinterleave<2>(address);
  return {Vec<T, N>(re), Vec<T, N>(im)};
}

template <class Half, int N>
NR_INLINE Vec<f32, N> to_floats(Vec<u16, N> bits) {
  if constexpr (N < kFloatLanes) {
    return half<0>(to_floats<Half>(join(bits, Vec<u16, N>(0))));
  } else if constexpr (std::same_as<Half, f16>) {
    return halves_to_floats(bits);
  } else {
    return bfloats_to_floats(bits);
  }
}

template <std::unsigned_integral T, int N>
NR_INLINE Vec<T, N> at_most_one(Vec<T, N> x) {
  return Vec<T, N>(x.raw < 1 ? x.raw : 1);
}

// Reads N elements E as lanes of their loaded type.
template <class E, int N>
NR_INLINE auto load_elements(const std::byte* address) {
  if constexpr (std::same_as<E, boolean>) {
    return at_most_one(load<u8, N>(address));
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
    store(address, convert<u8>(at_most_one(x)));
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
