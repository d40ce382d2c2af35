// The hot loop: it adds the rows of each group of columns into that group's states.
#pragma once

#include "cpu/simd/accumulate.h"
#include "cpu/simd/costly.h"
#include "cpu/simd/few.h"
#include "cpu/simd/halves.h"
#include "cpu/simd/planes.h"
#include "cpu/simd/search.h"
#include "cpu/simd/strips.h"

namespace nr::cpu::NR_ISA {

// All loops but add_batches() are only for speed, and double the size of the leaves. That is too
// much to spend on processors without AVX2.
inline constexpr bool kHasShortLoops = std::string_view(NR_ISA_NAME) != "baseline";

template <class Fold>
inline constexpr bool kOnlyJoins = false;
template <class V, class Join, class Term>
inline constexpr bool kOnlyJoins<Joined<V, Join, Term>> = true;

// Whether merging a state costs about as little as adding a row.
template <class Fold>
inline constexpr bool kIsCheap = kOnlyJoins<Fold>;
template <class V, class Term>
inline constexpr bool kIsCheap<CompensatedSum<V, Term>> = true;
template <class V, class Term>
inline constexpr bool kIsCheap<WrappingSum<V, Term>> = true;
template <class V>
inline constexpr bool kIsCheap<CountedSum<V>> = true;

// Whether it spends so long on each value that the memory waits for it.
template <class Fold>
inline constexpr bool kIsSlow = false;
template <class V, int Group>
inline constexpr bool kIsSlow<GroupedProduct<V, Group>> = true;
template <class V>
inline constexpr bool kIsSlow<PowerSum<V, Minkowski>> = true;
template <class V>
inline constexpr bool kIsSlow<ExpSum<Complex<V>>> = true;

inline Sweep part_of(Sweep s, i64 first_group, i64 groups) {
  s.values.data += first_group * s.values.group_step;
  s.mask.data += first_group * s.mask.group_step;
  s.lane += first_group * s.lane_step;
  s.ahead.data += first_group * s.ahead.group_step;
  s.groups = groups;
  return s;
}

template <class Fold, class Read>
class Sweeper {
 public:
  static constexpr bool kTakesStrips = kHasShortLoops && TakesStrips<Fold>;

  NR_LEAF static bool run(Planes planes, const Sweep& s) {
    if (s.stretches != nullptr) return add_batches(planes, s);
    if constexpr (kTakesStrips) {
      if (s.strip && s.stale == 0) return add_strips(planes, s);
    }
    if constexpr (kTakesFew) {
      if (s.rows <= kFewRows && s.stale == 0 && (s.fresh || !kLongBatches))
        return add_few(planes, s);
    }
    if constexpr (kStartsBatches) {
      if (s.rows <= kBatchLimit && s.fresh) return start_batch(planes, s);
    }
    return add_batches(planes, s);
  }

 private:
  using State = typename Fold::State;
  static constexpr bool kLongBatches = requires { Fold::takes_long_batches; };
  // Each further loop takes time to compile, so slow folds of floats get none, and masks only those
  // that gain the most.
  static constexpr bool kIsQuick =
      kHasShortLoops && (!kIsSlow<Fold> || std::integral<typename Read::Work>);
  static constexpr bool kTakesFew = kIsQuick && !(Read::kMasked && (kLongBatches || Shifts<Fold>));
  static constexpr bool kStartsBatches =
      kIsQuick && !kIsCheap<Fold> && (!Read::kMasked || kLongBatches);
  static constexpr int kLongest = kLongBatches || (kOnlyJoins<Fold> && DenseHalves<Read>)
                                      ? int{kLongBatchLimit}
                                      : int{kBatchLimit};

  // Each loop copies the request, so that the compiler knows that no store changes it.
  NR_LEAF static bool start_batch(Planes planes, const Sweep& request) {
    const Sweep s = request;
    Rows<Read, kBatchLimit> rows(s);
    for (i64 left = s.groups, lane = s.lane; left > 0; --left, lane += s.lane_step) {
      store_state(planes, lane, Fold::start(rows.batch()));
      rows.move_across(s, 1);
    }
    return false;
  }

  NR_INLINE static bool add_few(Planes planes, const Sweep& request) {
    const Sweep s = request;
    FewRows<Read> rows(s);
    bool settled = s.stop != Stop::kAtAnyGroup;
    for (i64 left = s.groups, lane = s.lane; left > 0;
         --left, lane += s.lane_step, rows.move_across(s, 1)) {
      State state;
      if constexpr (Shifts<Fold>) {
        state = Search<Fold, Read>::start(rows);
      } else {
        state = Fold::start(rows.batch());
      }
      if (!kLongBatches && !s.fresh) state = absorb<Fold>(load_state<State>(planes, lane), state);
      store_state(planes, lane, state);
      settled = together(s, settled, has_settled<Fold>(state, s.stop));
    }
    return settled;
  }

  NR_INLINE static i64 longest_batch(const Sweep& s, i64 done) {
    if constexpr (Shifts<Fold>) return Search<Fold, Read>::kMostRows;
    // A long batch is cheap for a variance only when its state has had as many values already.
    return kLongBatches && Counts<Fold> && s.fresh ? std::clamp<i64>(done, kBatchLimit, kLongest)
                                                   : kLongest;
  }

  NR_LEAF static bool add_batches(Planes planes, const Sweep& request) {
    const Sweep s = request;
    Rows<Read, kLongest> top(s);
    bool settled = s.stop != Stop::kAtAnyGroup;
    for (i64 left = s.groups, lane = s.lane; left > 0;
         --left, lane += s.lane_step, top.move_across(s, 1)) {
      State state = s.fresh ? Fold::identity() : load_state<State>(planes, lane);
      auto rows = top;
      i64 count = s.rows;
      if (s.stretches != nullptr) [[unlikely]] {
        const Stretch& stretch = s.stretches[s.groups - left];
        rows.values += stretch.offset;
        if (rows.pace != 0) rows.ahead += stretch.offset;
        rows.index = stretch.index;
        count = stretch.rows;
      }
      for (i64 done = 0; done < count && !has_settled<Fold>(state, s.stop); done += rows.rows) {
        const i64 most = longest_batch(s, done);
        rows.rows = static_cast<int>(std::min(count - done, most));
        if constexpr (Shifts<Fold>) {
          const auto settles = [&](State some)
                                   NR_LAMBDA { return has_settled<Fold>(some, s.stop); };
          state = Search<Fold, Read>::add(state, rows, s.lineup, settles);
        } else {
          state = Accumulator<Fold>::accumulate(state, rows.batch());
        }
        rows.move_down(most);
      }
      if (s.stale > 0) [[unlikely]] {
        state = pick(first_lanes<typename Read::Work, Read::kLanes>(s.stale),
                     load_state<State>(planes, lane), state);
      }
      store_state(planes, lane, state);
      settled = together(s, settled, has_settled<Fold>(state, s.stop));
    }
    return settled;
  }

  NR_LEAF static bool add_strips(Planes planes, const Sweep& request) {
    constexpr i64 kMost = Strip<Fold, Read>::kMostGroups;
    for (i64 first = 0; first < request.groups; first += kMost) {
      const Sweep s = part_of(request, first, std::min(request.groups - first, kMost));
      Strip<Fold, Read>::add(planes, s);
    }
    return false;
  }

  NR_INLINE static bool together(const Sweep& s, bool some, bool others) {
    return Settles<Fold> && (s.stop == Stop::kAtAnyGroup ? some || others : some && others);
  }
  template <class F>
  NR_INLINE static bool has_settled([[maybe_unused]] typename F::State state,
                                    [[maybe_unused]] Stop stop) {
    if constexpr (Settles<F>) {
      if (stop >= Stop::kAtAnyLane) return any_lane(F::settled(state));
      return stop == Stop::kAtAllLanes && !any_lane(!F::settled(state));
    } else {
      return false;
    }
  }
};

}  // namespace nr::cpu::NR_ISA
