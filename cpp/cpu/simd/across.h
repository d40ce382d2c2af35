// Joins across the lanes of a register, for vectors or structs of them.
#pragma once

#include "cpu/simd/math.h"

namespace nr::cpu::NR_ISA {

// Leaves in a the even items of a and the odd ones of b, and in b the neighbour of each.
template <int Bytes, class T, int N>
NR_INLINE void pair_up(Vec<T, N>& a, Vec<T, N>& b) {
  constexpr int kItem = Bytes / sizeof(T);
  const auto stay = alternate<Bytes>(a.raw, b.raw);
  if constexpr (Bytes >= 8 || kVectorBytes == 64) {
    b.raw = shuffle<N, [](int i) { return (i & kItem) != 0 ? i + N - kItem : i + kItem; }>(a.raw,
                                                                                           b.raw);
  } else {
    b.raw = alternate<Bytes>(b.raw, a.raw);
    b.raw = shuffle<N, [](int i) { return i ^ kItem; }>(b.raw, b.raw);
  }
  a.raw = stay;
}

// Joins the items of Bytes bytes in pairs. The even items of the result are those of x, and the odd
// ones those of y. Halving Bytes each time, this leaves each of N registers in a lane of its own.
template <class Join, int Bytes, class V>
NR_INLINE V join_pairs(V x, V y) {
  for_each_field(x, y, [](auto& a, auto& b) NR_LAMBDA { pair_up<Bytes>(a, b); });
  return Join::of(x, y);
}

// Leaves the join of all lanes in each.
template <class Join, int Bytes = kVectorBytes / 2, class V>
NR_INLINE V join_all_lanes(V x) {
  constexpr int kLaneBytes = sizeof(Scalar<V>);
  if constexpr (Bytes < kLaneBytes) {
    return x;
  } else {
    return join_all_lanes<Join, Bytes / 2>(join_pairs<Join, Bytes>(x, x));
  }
}

template <class T, int N>
NR_INLINE T least_lane(Vec<T, N> x) {
  if constexpr (Split<T, N>) {
    return least_lane(lesser(x.low, x.high));
  } else {
    return join_all_lanes<Smallest>(x).raw[0];
  }
}

// Puts one lane of x in all of them. Fields that have no lanes stay as they are.
template <class V>
NR_INLINE V spread_lane(const V& x, int lane) {
  V result = x;
  for_each_field(result, x, [&]<class Field>(Field& all, const Field& each) NR_LAMBDA {
    if constexpr (requires { each.raw; }) all = Field(each.raw[lane]);
  });
  return result;
}

}  // namespace nr::cpu::NR_ISA
