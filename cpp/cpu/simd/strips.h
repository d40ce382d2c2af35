// Variances down columns whose rows lie far apart. Only eight such rows can be read at once, which
// is too few to pay for updating a state, so a strip keeps plain sums until it has read them all.
#pragma once

#include <span>

#include "cpu/simd/few.h"
#include "cpu/simd/planes.h"

namespace nr::cpu::NR_ISA {

template <class Fold>
concept TakesStrips = requires { typename Fold::Sums; };

// This is accumulate_from_sums(), with the loop over groups innermost.
template <class Fold, class Read>
class Strip {
 public:
  static constexpr int kMostGroups = 256;

  NR_INLINE static void add(Planes planes, const Sweep& s) {
    std::array<typename Read::Value, kMostGroups> centers;
    // The early and the late turns are added apart, or their chain would be too long.
    std::array<Sums, kMostGroups> early;
    std::array<Sums, kMostGroups> late;
    std::array<int, kMostGroups> pending;
    // A turn takes rows from all over the strip: they are then a fair sample, and long streams.
    const i64 turns = (s.rows + kRowsAtOnce - 1) / kRowsAtOnce | 1;
    const auto state_of = [&](int group) NR_LAMBDA {
      return load_state<State>(planes, s.lane + group * s.lane_step);
    };
    const auto is_running = [&](int group) NR_LAMBDA {
      return !s.fresh &&
             !Fold::is_outweighed(state_of(group), Rows<Read, kLongBatchLimit>(s).batch());
    };
    Batch sample = turn_of(s, 0, turns);
    for (int group = 0; group < s.groups; ++group, sample.move_across(s, 1)) {
      centers[group] = is_running(group) ? Fold::running_center(state_of(group))
                                         : Fold::first_center(sample.batch(), false);
      pending[group] = group;
    }

    // An echo goes on from the end of a row to that of the next turn.
    const i64 gap = s.values.row_step - s.groups * s.values.group_step;
    const i64 mask_gap = s.mask.row_step - s.groups * s.mask.group_step;
    for (i64 count = s.groups, passes = 3; count > 0; --passes) {
      for (const int group : std::span(pending.data(), count))
        early[group] = late[group] = Together::identity(Sums());
      for (i64 turn = 0; turn < turns; ++turn) {
        const Batch first = turn_of(s, turn, turns);
        const std::byte* const row_end = first.values + s.groups * s.values.group_step;
        auto& sums = turn < turns / 2 ? early : late;
        for (const int group : std::span(pending.data(), count)) {
          Batch rows = first;
          rows.move_across(s, group);
          if (rows.ahead >= row_end) {
            rows.ahead += gap;
            rows.mask_echo += mask_gap;
          }
          sums[group] = Together::of(sums[group], Fold::sums_about(centers[group], rows.batch()));
        }
      }
      for (const int group : std::span(pending.data(), std::exchange(count, 0))) {
        Sums sums = Together::of(early[group], late[group]);
        const i64 lane = s.lane + group * s.lane_step;
        if (is_running(group)) {
          store_state(planes, lane, Fold::plus_sums(state_of(group), sums));
        } else if (passes > 1 && any_lane(Fold::cancels(sums))) [[unlikely]] {
          centers[group] = Fold::better_center(centers[group], sums);
          pending[count++] = group;
        } else {
          const State state = Fold::from_sums(centers[group], sums);
          store_state(planes, lane, s.fresh ? state : Fold::merge(state_of(group), state));
        }
      }
    }
  }

 private:
  static constexpr int kRowsAtOnce = 8;
  using Batch = Rows<Read, kRowsAtOnce>;
  using State = typename Fold::State;
  using Sums = typename Fold::Sums;
  using Together = typename Fold::Together;

  NR_INLINE static Batch turn_of(const Sweep& s, i64 turn, i64 turns) {
    Batch rows(s);
    rows.move_down(turn);
    rows.pace *= turns;
    rows.value_step *= turns;
    rows.mask_step *= turns;
    rows.rows = static_cast<int>((s.rows - turn + turns - 1) / turns);
    return rows;
  }
};

}  // namespace nr::cpu::NR_ISA
