// Networks that turn rows of items into registers of lanes.
#pragma once

#include <bit>

#include "cpu/simd/intrinsics.h"

namespace nr::cpu::NR_ISA {

// Each piece of a register has its own rows, and no shuffle crosses from one piece to another.
template <class T, int PieceBytes = kPermutesFreely ? kVectorBytes : 16>
struct Network {
  static constexpr int kSide = PieceBytes / sizeof(T);
  static constexpr int kCount = kVectorBytes / sizeof(T);
  template <int Size>
  using Registers = std::array<Register<T>, Size>;

  // From kCount contiguous rows of 2, 3 or 4 items. What is not used is not computed.
  template <int Period>
  NR_INLINE static Registers<Period> deinterleave(const std::byte* rows) {
    Registers<Period> in;
#pragma GCC unroll 4
    for (i64 i = 0; i < Period; ++i) {
      if constexpr (kSide == kCount) {
        in[i] = load<T, kCount>(rows + i * kVectorBytes).raw;
      } else {
        in[i] =
            load_pieces<T>([&](i64 piece) NR_LAMBDA { return rows + 16 * (piece * Period + i); });
      }
    }
    return separate(in);
  }

  // From one row in each piece of each register.
  NR_INLINE static Registers<kSide> transpose(Registers<kSide> lines) {
    constexpr int kPasses = std::countr_zero(unsigned{kSide});
#pragma GCC unroll 4
    for (int pass = 0; pass < kPasses; ++pass) {
      const auto before = lines;
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        lines[2 * i] = zip<0>(before[i], before[i + kSide / 2]);
        lines[2 * i + 1] = zip<1>(before[i], before[i + kSide / 2]);
      }
    }
    return lines;
  }

 private:
  // In each piece, item i is item Index(i) of that piece of a and that piece of b, end to end.
  template <auto Index>
  NR_INLINE static Register<T> mix(Register<T> a, Register<T> b) {
    return shuffle<kCount, [](int i) {
      const int item = Index(i % kSide);
      return i / kSide * kSide + item % kSide + item / kSide * kCount;
    }>(a, b);
  }
  template <int Parity>
  NR_INLINE static Register<T> unzip(Register<T> a, Register<T> b) {
    return mix<[](int i) { return 2 * i + Parity; }>(a, b);
  }
  template <int Half>
  NR_INLINE static Register<T> zip(Register<T> a, Register<T> b) {
    return mix<[](int i) { return (i + Half * kSide) / 2 + i % 2 * kSide; }>(a, b);
  }
  // Three is odd, so the items wanted lie at different places: two blends gather them all.
  template <int Row>
  NR_INLINE static Register<T> every_third(Registers<3> in) {
    const auto two =
        mix<[](int i) { return (i + kSide) % 3 == Row ? i + kSide : i; }>(in[0], in[1]);
    const auto all =
        mix<[](int i) { return (i + 2 * kSide) % 3 == Row ? i + kSide : i; }>(two, in[2]);
    return mix<[](int i) { return (3 * i + Row) % kSide; }>(all, all);
  }

  NR_INLINE static Registers<2> separate(Registers<2> in) {
    return {unzip<0>(in[0], in[1]), unzip<1>(in[0], in[1])};
  }
  NR_INLINE static Registers<3> separate(Registers<3> in) {
    return {every_third<0>(in), every_third<1>(in), every_third<2>(in)};
  }
  NR_INLINE static Registers<4> separate(Registers<4> in) {
    const auto first = separate(Registers<2>{in[0], in[1]});
    const auto second = separate(Registers<2>{in[2], in[3]});
    const auto even = separate(Registers<2>{first[0], second[0]});
    const auto odd = separate(Registers<2>{first[1], second[1]});
    return {even[0], odd[0], even[1], odd[1]};
  }
};

}  // namespace nr::cpu::NR_ISA
