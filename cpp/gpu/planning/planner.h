// What the planners of all shapes share.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <span>

#include "gpu/planning/launch_plan.h"

namespace nr::gpu {

inline constexpr std::int64_t kThreads = kernels::kThreads;
inline constexpr std::int64_t kPackBytes = 16;
inline constexpr std::int64_t kLineBytes = kernels::kLineBytes;
// Of threadgroup memory. They serve as many neighbouring threads at once.
inline constexpr std::int64_t kBanks = 32;
inline constexpr std::int64_t kBankBytes = 4;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

inline bool is_kept(const Axis& axis) { return axis.role == Role::kKept; }
inline std::int64_t output_spacing(const Axis& axis) { return std::abs(axis.step.output); }
// The kept axis along which outputs are nearest, if any is kept.
int nearest_axis(const Axes& axes);

kernels::Divisor divisor_of(std::int64_t value);
kernels::Step step_of(const Offsets& step);
Axes with_role(const Axes& axes, Role role);
std::int64_t count_of(const Axes& axes);
// The bitwise or of all steps, whose low zeros say how aligned every place is.
Offsets drift_of(std::span<const Axis> axes, Offsets start = {});
// At least the size of a job's state on the GPU.
std::int64_t state_bytes_of(const Job& job);

// Whether reductions are so short that the order of their writes matters.
inline bool is_scattering(const Tuning& tuning, const ReductionPlan& plan, std::int64_t item) {
  return plan.kind != Kind::kRagged && plan.length < tuning.scattered_bytes / item;
}

struct Planner {
  const Traits& traits;
  const Tuning& tuning;
  const Job& job;
  const ReductionPlan& plan;
  LaunchPlan& launch;
  std::int64_t item;   // bytes of one stored value
  std::int64_t state;  // bytes
  bool masked;
  bool huge = false;  // 32 bits do not reach all of the arrays

  // Bytes read for `count` values.
  std::int64_t traffic(std::int64_t count) const { return count * (item + (masked ? 1 : 0)); }
  // Whether packs of `width` values that lie this far apart are aligned alike, in the mask too.
  bool aligns(const Offsets& drift, std::int64_t width) const {
    return drift.input % (width * item) == 0 && drift.mask % width == 0;
  }
  bool is_heavy() const { return state > tuning.light_state; }
  // Whether the whole input is so small that latency matters more than bandwidth.
  bool is_small() const;
  // Whether a merge across cores would still be much of its time.
  bool is_middling() const;
  // Whether arithmetic, and not memory, would set the time of such a kernel.
  bool is_busy(Shape shape) const;
  // Where the first value is, counted from the bindings.
  Offsets origin() const;

  kernels::Walk add_walk(std::span<const Axis> axes);
  kernels::HoppingWalk add_hopping_walk(const Axes& axes);
  // Comes after the choice of a variant.
  void set_grid(std::int64_t groups, std::int64_t slots, std::int64_t lanes);
  // Splits each group's reductions, which are read in `steps` equal parts, if cores would idle.
  void split(std::int64_t steps);
};

// Each fills in the launch. Those that return false have left it alone.
bool try_rows(Planner& planner);
bool try_columns(Planner& planner);
void plan_segments(Planner& planner);
void plan_tiles(Planner& planner);
void plan_ragged(Planner& planner);

// Packs that each thread of a row has in flight.
inline constexpr std::uint8_t kRowReads = 4, kFewRowReads = 2;
// What packs can count on when only their values are aligned.
constexpr std::uint8_t word_alignment(std::int64_t item) {
  return item < 4 ? 1 : item == 4 ? 4 : 8;
}
Variant column_variant(std::int64_t item, std::int64_t state, std::int64_t widest);
Variant staged_variant(const Traits& traits, Shape shape);
// For values of this many bytes, their mask included.
std::int64_t longest_segment(const Tuning& tuning, std::int64_t bytes);
std::uint8_t segment_reads(std::int64_t length);
// How many values a segment's reads take at once, if they are contiguous and aligned.
std::uint8_t segment_width(std::int64_t item, std::int64_t length);
std::uint8_t resident_groups(const Tuning& tuning, const Variant& variant, std::int64_t state);

}  // namespace nr::gpu
