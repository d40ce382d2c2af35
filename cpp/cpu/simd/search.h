// Index ops, in little more than one pass. That finds each lane's extreme and the first batch that
// holds it. Only batches whose extreme may be an answer are then searched.
#pragma once

#include "cpu/simd/across.h"
#include "cpu/simd/few.h"
#include "cpu/simd/planes.h"

namespace nr::cpu::NR_ISA {

template <class Fold, class Read>
class Search {
 public:
  using State = typename Fold::State;
  using Batch = Rows<Read, kBatchLimit>;
  // Batches are numbered in lanes that may be bytes.
  static constexpr int kMostRows = 64 * kBatchLimit;

  // So few rows are quicker to rank as they come, unless a NaN upsets their order.
  NR_INLINE static State start(FewRows<Read> rows) {
    using Few = FewRows<Read>;
    Value best = Few::value(rows, 0);
    auto numbers = !is_nan(best);
    if constexpr (Read::kSkipsNan) best = pick(numbers, best, Join::identity(best));
    Rank first = 0;
    for_later_rows(rows, [&](int i) NR_LAMBDA {
      const Value x = Few::value(rows, i);
      if constexpr (!Read::kSkipsNan) numbers = numbers && is_number(x);
      first = pick(Fold::exceeds(x, best), Few::template rank<Rank>(rows, i), first);
      best = Fold::is_maximum ? greater(x, best) : lesser(x, best);
    });
    if constexpr (Read::kSkipsNan) numbers = numbers || first != 0;
    if (any_lane(!numbers)) [[unlikely]]
      return Fold::start(batch_at(Batch(rows), 0));
    return {Few::position(rows, convert<i64>(first)), best};
  }

  // `top` has up to kMostRows rows. `settles` tells the extremes that no further row can change.
  NR_INLINE static State add(State state, Batch top, Lineup lineup, auto settles) {
    Value best = Join::identity(Value());
    Rank turns = 0;
    int count = 0;
    do {
      const Value next = Fold::extreme_of(batch_at(top, count));
      if (count == 0) {
        best = next;
      } else {
        const auto better = Fold::outdoes(next, best);
        best = pick(better, next, best);
        turns = pick(better, Rank(Turn(count)), turns);
      }
    } while (++count * kBatchLimit < top.rows && !settles(State{{}, best}));
    if (!any_lane(!Fold::exceeds(state.value, best))) [[likely]]
      return state;

    auto hopeful = Fold::beats({top.index, best}, state);
    if (lineup != Lineup::kApart) {
      const Value bar = join_all_lanes<Join>(Join::of(best, state.value));
      hopeful = hopeful && attains<decltype(top.batch())>(best, bar);
    }
    top.pace = 0;
    while (any_lane(hopeful)) {
      const Turn turn = count == 1 ? 0 : least_lane(pick(hopeful, turns, no_rank<Rank>()));
      const State found = Fold::locate(batch_at(top, turn), best);
      const auto due = hopeful && turns == turn;
      state = pick(due && Fold::beats(found, state), found, state);
      // A lane whose extreme is the identity may have kept nothing until a later batch.
      const auto missed = found.index == Fold::nowhere();
      if (turn + 1 == count) break;
      if (lineup == Lineup::kInOrder && any_lane(due && !missed)) break;
      turns = pick(due, turns + 1, turns);
      hopeful = hopeful && (!due || missed);
    }
    return state;
  }

  NR_LEAF static void search_lanes(Planes planes, i64 registers) {
    for (i64 i = 0; i < registers; ++i) {
      State state = load_state<State>(planes, i * Read::kLanes);
      const Value best = join_all_lanes<Join>(state.value);
      const auto indices = state.index + counting<i64, Read::kLanes>();
      const i64 first =
          least_lane(pick(attains<Batch>(state.value, best), indices, Fold::nowhere()));
      store_state(planes, i, State{first, best});
    }
  }

 private:
  using Value = typename Read::Value;
  using Rank = typename Fold::Rank;
  using Turn = Scalar<Rank>;
  using Join = typename Fold::Extreme;

  NR_INLINE static auto batch_at(Batch rows, int turn) {
    rows.move_down(i64{turn} * kBatchLimit);
    rows.rows = std::min<int>(rows.rows - turn * kBatchLimit, kBatchLimit);
    return rows.batch();
  }
};

}  // namespace nr::cpu::NR_ISA
