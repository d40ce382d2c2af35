// Vec<T, N>: N lanes of T, held in native registers only, since GCC scalarises wider vectors.
// Lanes that overflow one register split in two; lanes short of 16 bytes leave the rest unused.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/fields.h"
#include "core/host_ops.h"
#include "cpu/kernels.h"

namespace nr::cpu::NR_ISA {

using namespace ops;  // NOLINT(google-build-using-namespace): this is the ops' backend

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

#if defined(__x86_64__) && !defined(__AVX512F__)
inline constexpr int kRegisters = 16;
#else
inline constexpr int kRegisters = 32;
#endif

template <class T, int Bytes>
struct RegisterOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
  // With memcpy, GCC would move it as bytes, and change its type by way of the stack.
  struct [[gnu::packed, gnu::may_alias]] InMemory {
    Type lanes;
  };
};
template <class T, int Bytes = kVectorBytes>
using Register = typename RegisterOf<T, Bytes>::Type;

// Count lanes of a and b laid end to end, where lane i is number Index(i).
template <int Count, auto Index, class R>
NR_INLINE auto shuffle(R a, R b) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(a, b, Index(I)...);
  }(std::make_integer_sequence<int, Count>());
}

template <class T, class... Options>
concept OneOf = (std::same_as<T, Options> || ...);

template <class T, int N>
concept Split = N * sizeof(T) > kVectorBytes;

template <class T, int N>
struct Vec {
  using Raw = Register<T, std::max<int>(N * sizeof(T), 16)>;
  Raw raw;

  Vec() = default;
  NR_INLINE explicit Vec(Raw lanes) : raw(lanes) {}
  NR_INLINE Vec(T x) : raw(x - Raw{}) {}  // NOLINT(google-explicit-constructor)
};

template <class T, int N>
  requires Split<T, N>
struct Vec<T, N> {
  using Half = Vec<T, N / 2>;
  Half low, high;

  Vec() = default;
  NR_INLINE Vec(Half first, Half second) : low(first), high(second) {}
  NR_INLINE Vec(T x) : low(x), high(x) {}  // NOLINT(google-explicit-constructor)
};

#define NR_BINARY(op)                                                               \
  template <class T, int N>                                                         \
  NR_INLINE Vec<T, N> operator op(Vec<T, N> a, std::type_identity_t<Vec<T, N>> b) { \
    if constexpr (Split<T, N>) {                                                    \
      return {a.low op b.low, a.high op b.high};                                    \
    } else {                                                                        \
      return Vec<T, N>(a.raw op b.raw);                                             \
    }                                                                               \
  }
NR_BINARY(+)
NR_BINARY(-)
NR_BINARY(*)
NR_BINARY(/)
NR_BINARY(&)
NR_BINARY(|)
NR_BINARY(^)
#undef NR_BINARY

#define NR_SHIFT(op)                                       \
  template <class T, int N>                                \
  NR_INLINE Vec<T, N> operator op(Vec<T, N> a, int bits) { \
    if constexpr (Split<T, N>) {                           \
      return {a.low op bits, a.high op bits};              \
    } else {                                               \
      return Vec<T, N>(a.raw op bits);                     \
    }                                                      \
  }
NR_SHIFT(<<)
NR_SHIFT(>>)
#undef NR_SHIFT

template <class T, int N>
NR_INLINE Vec<T, N> operator~(Vec<T, N> a) {
  return a ^ T(-1);
}
template <class T, int N>
NR_INLINE Vec<T, N> operator-(Vec<T, N> a) {
  return Vec<T, N>(T(-0.0)) - a;
}

template <class To, class T, int N>
NR_INLINE Vec<To, N> reinterpret(Vec<T, N> x) {
  static_assert(sizeof(To) == sizeof(T));
  if constexpr (Split<T, N>) {
    return {reinterpret<To>(x.low), reinterpret<To>(x.high)};
  } else {
    return Vec<To, N>(typename Vec<To, N>::Raw(x.raw));
  }
}

// The first (0) or second (1) half of the lanes.
template <int Which, class T, int N>
NR_INLINE Vec<T, N / 2> half(Vec<T, N> x) {
  if constexpr (Split<T, N>) {
    return Which == 0 ? x.low : x.high;
  } else if constexpr (sizeof x == 16) {
    constexpr auto kIndex = [](int i) { return i + Which * N / 2; };
    return Vec<T, N / 2>(shuffle<16 / sizeof(T), kIndex>(x.raw, decltype(x.raw){}));
  } else {
    return Vec<T, N / 2>(shuffle<N / 2, [](int i) { return i + Which * N / 2; }>(x.raw, x.raw));
  }
}

template <class T, int N>
NR_INLINE Vec<T, 2 * N> join(Vec<T, N> a, Vec<T, N> b) {
  using Whole = Vec<T, 2 * N>;
  if constexpr (Split<T, 2 * N>) {
    return {a, b};
  } else if constexpr (sizeof(T) < 4 && sizeof(T) * N >= 16) {
    // In narrow items, GCC would not see a mere insertion.
    using Words = Vec<u64, sizeof a / 8>;
    return std::bit_cast<Whole>(join(std::bit_cast<Words>(a), std::bit_cast<Words>(b)));
  } else {
    constexpr auto kIndex = [](int i) { return i < N ? i : i % N + int(sizeof a / sizeof(T)); };
    return Whole(shuffle<sizeof(Whole) / sizeof(T), kIndex>(a.raw, b.raw));
  }
}

template <class A, class B>
NR_INLINE auto join(Pair<A, B> a, Pair<A, B> b) {
  using Whole = Pair<decltype(join(a.first, b.first)), decltype(join(a.second, b.second))>;
  return Whole{join(a.first, b.first), join(a.second, b.second)};
}

template <class T, int N>
NR_INLINE Vec<T, N> load(const void* address) {
  constexpr int kBytes = N * sizeof(T);
  using Raw = Register<T, std::clamp(kBytes, 16, kVectorBytes)>;
  if constexpr (Split<T, N>) {
    return {load<T, N / 2>(address),
            load<T, N / 2>(static_cast<const std::byte*>(address) + kBytes / 2)};
  } else if constexpr (kBytes < 16) {
    Unsigned<kBytes> word;
    std::memcpy(&word, address, kBytes);
    return Vec<T, N>(Raw(Register<Unsigned<kBytes>, 16>{word}));
  } else {
    return Vec<T, N>(static_cast<const typename RegisterOf<T, kBytes>::InMemory*>(address)->lanes);
  }
}

template <class T, int N>
NR_INLINE void store(void* address, Vec<T, N> x) {
  constexpr int kBytes = N * sizeof(T);
  if constexpr (Split<T, N>) {
    store(address, x.low);
    store(static_cast<std::byte*>(address) + kBytes / 2, x.high);
  } else if constexpr (kBytes < 16) {
    const Unsigned<kBytes> word = Register<Unsigned<kBytes>, 16>(x.raw)[0];
    std::memcpy(address, &word, kBytes);
  } else {
    static_cast<typename RegisterOf<T, kBytes>::InMemory*>(address)->lanes = x.raw;
  }
}

// For what has no vector form.
template <class To, class T, int N, class Function, class... More>
NR_INLINE Vec<To, N> each_lane(Function function, Vec<T, N> x, More... more) {
  std::array<To, N> results;
  for (int i = 0; i < N; ++i) {
    results[i] = function(std::bit_cast<std::array<T, sizeof x / sizeof(T)>>(x)[i], more.raw[i]...);
  }
  return load<To, N>(results.data());
}

}  // namespace nr::cpu::NR_ISA

template <class T, int N>
struct nr::ops::Lanes<nr::cpu::NR_ISA::Vec<T, N>> {
  using Scalar = T;
  template <class U>
  using Of = cpu::NR_ISA::Vec<U, N>;
  template <class U>
  NR_INLINE static Of<T> splat(U x) {
    return Of<T>(T(x));
  }
};
