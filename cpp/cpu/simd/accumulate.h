// Ways to add a batch to a state that are quicker here than a fold's own accumulate().
#pragma once

#include "cpu/simd/fused.h"

namespace nr::cpu::NR_ISA {

// What accumulate() does with the state that a batch started.
template <class Fold, class State>
NR_INLINE State absorb(State state, State part) {
  if constexpr (requires { part.error; }) {
    return plus(state, part.total);
  } else if constexpr (requires { Fold::absorb; }) {
    return Fold::absorb(state, part);
  } else {
    return Fold::merge(state, part);
  }
}

template <class Fold>
struct Accumulator : Fold {};

// While the peak stays, no value has to be set apart as the peak, and there is nothing to merge.
template <class T, int N>
struct Accumulator<ExpSum<Vec<T, N>>> {
  using V = Vec<T, N>;
  using Fold = ExpSum<V>;
  using State = typename Fold::State;
  struct Weight {
    enum { costly };
    V peak;
    NR_INLINE static V of(Weight w, V x) { return weight_of(x - w.peak); }
  };

  NR_INLINE static State accumulate(State s, auto batch) {
    const V peak = Fold::peak_of(batch);
    if (any_lane(Fold::moves(s.peak, peak) || is_nan(peak) || is_nan(s.peak - s.peak)))
      return Fold::merge(s, Fold::start(batch, peak));
    return {s.peak, plus(s.rest, fold<Add>(batch, Weight{s.peak}) * unit_of_weight(peak))};
  }
};

}  // namespace nr::cpu::NR_ISA
