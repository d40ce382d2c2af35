// A register's worth of states, to and from their planes.
#pragma once

#include "cpu/simd/math.h"

// A loop over states, with all that it calls inlined.
#define NR_LEAF [[gnu::flatten, gnu::noinline]]

namespace nr::cpu::NR_ISA {

template <class State>
NR_INLINE State load_state(Planes planes, i64 lane) {
  State state;
  for_each_field(state, state, [&]<class T, int N>(Vec<T, N>& field, auto&) NR_LAMBDA {
    field = load<T, N>(planes.data + lane * i64{sizeof(T)});
    planes.data += planes.pitch;
  });
  return state;
}

template <class State>
NR_INLINE void store_state(Planes planes, i64 lane, State state) {
  for_each_field(state, state, [&]<class T, int N>(Vec<T, N> field, auto&) NR_LAMBDA {
    store(planes.data + lane * i64{sizeof(T)}, field);
    planes.data += planes.pitch;
  });
}

template <std::size_t Parts, class T, int N>
NR_INLINE void scatter(std::byte* plane, const i64* firsts, Vec<T, N> field) {
  if constexpr (Parts == 1) {
    store(plane + *firsts * i64{sizeof(T)}, field);
  } else {
    scatter<Parts / 2>(plane, firsts, half<0>(field));
    scatter<Parts / 2>(plane, firsts + Parts / 2, half<1>(field));
  }
}

template <std::size_t Parts, class T, int N>
NR_INLINE Vec<T, N> collect(const std::byte* plane, const i64* firsts) {
  if constexpr (Parts == 1) {
    return load<T, N>(plane + *firsts * i64{sizeof(T)});
  } else {
    return join(collect<Parts / 2, T, N / 2>(plane, firsts),
                collect<Parts / 2, T, N / 2>(plane, firsts + Parts / 2));
  }
}

// These two move equal parts of the lanes, each at `lane` beyond one of `firsts`.
template <class State, std::size_t Parts>
NR_INLINE State collect_state(Planes planes, std::array<i64, Parts> firsts, i64 lane) {
  State state;
  for_each_field(state, state, [&]<class T, int N>(Vec<T, N>& field, auto&) NR_LAMBDA {
    field = collect<Parts, T, N>(planes.data + lane * i64{sizeof(T)}, firsts.data());
    planes.data += planes.pitch;
  });
  return state;
}
template <class State, std::size_t Parts>
NR_INLINE void scatter_state(Planes planes, std::array<i64, Parts> firsts, i64 lane, State state) {
  for_each_field(state, state, [&]<class T, int N>(Vec<T, N> field, auto&) NR_LAMBDA {
    scatter<Parts>(planes.data + lane * i64{sizeof(T)}, firsts.data(), field);
    planes.data += planes.pitch;
  });
}

}  // namespace nr::cpu::NR_ISA
