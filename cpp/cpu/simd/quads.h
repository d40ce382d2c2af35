// The batch for a few rows: four groups of columns as one, to share the cost of the loops.
#pragma once

#include "cpu/simd/fused.h"
#include "cpu/simd/rows.h"

namespace nr::cpu::NR_ISA {

template <class Read>
struct Quads {
  using Group = Rows<Read, kQuadRows>;
  using Value = As<Vec<u8, 4 * Read::kLanes>, typename Read::Work>;
  static constexpr bool dense = Group::dense && !Read::kSkipsNan;
  NR_INLINE static int count(const Quads& b) { return Group::count(b.first); }

  Group first;
  i64 value_step, mask_step, ahead_step;  // from group to group
};

// The same fold on four registers, if it is so cheap that its loops would cost more than it does.
template <class Fold, class Wide>
struct QuadOf {};
template <class T, int N, class Join, class Term, class Wide>
struct QuadOf<Joined<Vec<T, N>, Join, Term>, Wide> {
  using Type = Joined<Wide, Join, Term>;
};
template <class T, int N, class Term, class Wide>
struct QuadOf<CompensatedSum<Vec<T, N>, Term>, Wide> {
  using Type = CompensatedSum<Wide, Term>;
};
template <class T, int N, class Term, class Wide>
  requires(sizeof(T) >= 2)
struct QuadOf<WrappingSum<Vec<T, N>, Term>, Wide> {
  using Type = WrappingSum<Wide, Term>;
};
template <class V, class Wide>
struct QuadOf<CountedSum<V>, Wide> {
  using Type = CountedSum<Wide>;
};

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

}  // namespace nr::cpu::NR_ISA

template <class Join, class Read, class Term>
struct nr::ops::Folder<Join, nr::cpu::NR_ISA::Quads<Read>, Term> {
  using Quads = cpu::NR_ISA::Quads<Read>;

  NR_INLINE static auto all(Quads batch, Term term) {
    auto result = row(batch, term, 0);
    // Two rows a turn: where one load walks down all the rows, Zen 5 fetches them far slower.
    int i = 1;
    for (; i + 2 <= Quads::count(batch); i += 2)
      result = Join::of(result, Join::of(row(batch, term, i), row(batch, term, i + 1)));
    if (i < Quads::count(batch)) result = Join::of(result, row(batch, term, i));
    return result;
  }

 private:
  NR_INLINE static auto row(Quads batch, Term term, int i) {
    // Without echoes, what to prefetch is one stream, and best asked for in its order.
    if constexpr (cpu::NR_ISA::kFollowsStreams) look_ahead<4>(batch.first, 4 * i);
    const auto at = [&](i64 group) NR_LAMBDA {
      auto rows = batch.first;
      rows.values += group * batch.value_step;
      if constexpr (Read::kMasked) rows.mask += group * batch.mask_step;
      rows.ahead += group * batch.ahead_step;
      if constexpr (!cpu::NR_ISA::kFollowsStreams) look_ahead<1>(rows, i);
      return kept_term<Join>(rows.batch(), term, i);
    };
    return join(join(at(0), at(1)), join(at(2), at(3)));
  }
};
