// Pairs of folds on real floats that are often wanted together, and take one pass between them. Two
// passes over a cached piece would leave the memory idle for half of the time. Each state is the
// fields of one fold and then those of the other, so that nothing but the sweeps need know.
#pragma once

#include "cpu/simd/math.h"

namespace nr::cpu::NR_ISA {

// For a mean that skips some values.
template <class V>
struct CountedSum {
  struct State {
    Compensated<V> sum;
    As<V, u64> count;
  };
  struct Term {
    template <class T>
    NR_INLINE static Pair<T, As<T, Word<T>>> of(Term, T x) {
      return {x, 1};
    }
  };

  NR_INLINE static State identity() { return {exactly(V(0)), 0}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    auto sums = fold<Both<Add, Add>>(batch, Term());
    return {exactly(sums.first), convert<u64>(sums.second)};
  }
  NR_INLINE static State absorb(State s, State started) {
    return {plus(s.sum, started.sum.total), s.count + started.count};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return absorb(s, start(batch));
  }
};

// The moments and the range, as a description of data wants them.
template <class V>
struct Summary {
  using Spread = Moments<V>;
  using Extremes = Both<SmallestOrEither, LargestOrEither>;
  enum { takes_long_batches };
  struct State {
    typename Spread::State moments;
    Pair<V, V> range;
  };
  using Sums = Pair<typename Spread::Sums, Pair<V, V>>;
  using Together = Both<typename Spread::Together, Extremes>;

  struct Term {
    V center;
    NR_INLINE static Pair<Pair<V, V>, Pair<V, V>> of(Term term, V x) {
      return {Spread::DeviationAndSquare::of({term.center}, x), {x, x}};
    }
  };
  template <class B>
  NR_INLINE static Sums sums_about(V center, B batch) {
    auto sums = fold<Both<Both<Add, Add>, Extremes>>(batch, Term{center});
    return {{sums.first, splat<V>(B::count(batch))}, sums.second};
  }
  // The squares tell whether there was a NaN.
  NR_INLINE static Pair<V, V> range_of(Sums sums) {
    return {sums.second.first, or_nan_of(sums.first.first.second, sums.second.second)};
  }
  NR_INLINE static Pair<V, V> wider(Pair<V, V> a, Pair<V, V> b) {
    return Both<SmallestOrEither, Largest>::of(a, b);
  }

  template <class B>
  NR_INLINE static V first_center(B sample, bool is_whole) {
    return Spread::first_center(sample, is_whole);
  }
  NR_INLINE static V better_center(V center, Sums sums) {
    return Spread::better_center(center, sums.first);
  }
  NR_INLINE static auto cancels(Sums sums) { return Spread::cancels(sums.first); }
  NR_INLINE static State from_sums(V center, Sums sums) {
    return {Spread::from_sums(center, sums.first), range_of(sums)};
  }
  NR_INLINE static V running_center(State s) { return Spread::running_center(s.moments); }
  NR_INLINE static State plus_sums(State s, Sums sums) {
    return {Spread::plus_sums(s.moments, sums.first), wider(s.range, range_of(sums))};
  }
  template <class B>
  NR_INLINE static bool is_outweighed(State s, B batch) {
    return Spread::is_outweighed(s.moments, batch);
  }

  NR_INLINE static State identity() {
    return {Spread::identity(), Extremes::identity(Pair<V, V>())};
  }
  template <class B>
  NR_INLINE static State start(B batch) {
    return start_from_sums<Summary>(batch);
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return accumulate_from_sums<Summary>(s, batch);
  }
  NR_INLINE static State merge(State a, State b) {
    return {Spread::merge(a.moments, b.moments), wider(a.range, b.range)};
  }
  NR_INLINE static V count(State s) { return Spread::count(s.moments); }
};

}  // namespace nr::cpu::NR_ISA
