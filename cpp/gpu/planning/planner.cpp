#include "gpu/planning/planner.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/errors.h"

namespace nr::gpu {
namespace {

constexpr std::int64_t kMostPartialBytes = std::int64_t{24} << 20;  // with upper levels, 32 MiB

// The least fan-in that needs no more levels than `most` would, and never more than three.
std::int64_t even_fan_in(std::int64_t splits, std::int64_t most) {
  int levels = 1;
  for (std::int64_t reach = most; reach < splits && levels < 3; reach *= most) ++levels;
  if (levels == 1) return splits;
  return static_cast<std::int64_t>(std::ceil(std::pow(splits, 1.0 / levels)));
}

// For `groups` that each read `bytes`, and hand `row_bytes` of states to a merge.
std::int64_t cheapest_splits(const Planner& p, std::int64_t groups, std::int64_t bytes,
                             std::int64_t row_bytes, std::int64_t most) {
  const std::int64_t cores = p.traits.cores;
  const Shape shape = p.launch.variant.shape;
  std::int64_t resident = p.launch.variant.resident;
  if (shape != Shape::kTile && p.is_middling()) {
    resident =
        std::min(resident, p.tuning.middling_groups + (p.item <= p.tuning.busy_item ? 1 : 0));
  }
  const std::int64_t wave = cores * resident;
  const std::int64_t work = p.tuning.merge_cost * p.state;
  const bool is_busy = p.is_busy(shape);
  // A busy core does not wait for a merge, and takes as long as all of its threadgroups need.
  const std::int64_t merge = std::min(
      is_busy ? work / 2 + row_bytes : p.tuning.merge_wait + work + 4 * row_bytes, bytes / 4);
  const auto cost = [&](std::int64_t splits) {
    const auto each = static_cast<double>(ceil_div(bytes, splits) + (splits > 1 ? merge : 0));
    if (is_busy)
      return each * static_cast<double>(std::max(ceil_div(groups * splits, cores), resident));
    // Threadgroups differ in speed, and the slowest of the last wave ends a tenth late.
    return each * (static_cast<double>(ceil_div(groups * splits, wave)) + 0.1);
  };
  std::int64_t splits = 1;
  for (const std::int64_t waves : {1, 2, 3, 4, 5, 6, 8}) {
    // A core may fit more threadgroups than it was asked to. The few that two or three waves then
    // left over could not keep the memory busy.
    if (!is_busy && (waves == 2 || waves == 3)) continue;
    const std::int64_t filling = std::min(waves * wave / groups, most);
    if (filling > 1 && cost(filling) < cost(splits)) splits = filling;
  }
  return splits;
}

}  // namespace

kernels::Divisor divisor_of(std::int64_t value) {
  const auto divisor = static_cast<std::uint64_t>(value);
  const std::uint32_t shift = std::bit_width(divisor - 1);
  const __uint128_t excess = (std::uint64_t{1} << shift) - divisor;
  const auto fraction = static_cast<std::uint64_t>(excess == 0 ? 0 : (excess << 64) / divisor);
  return {divisor, fraction + 1, static_cast<std::uint32_t>(fraction >> 32) + 1, shift};
}

kernels::Step step_of(const Offsets& step) { return std::bit_cast<kernels::Step>(step); }

Axes with_role(const Axes& axes, Role role) {
  Axes chosen;
  for (const Axis& axis : axes) {
    if (axis.role == role) chosen.push_back(axis);
  }
  return chosen;
}

int nearest_axis(const Axes& axes) {
  const auto spacing = [](const Axis& axis) {
    return std::pair(!is_kept(axis), output_spacing(axis));
  };
  return static_cast<int>(std::ranges::min_element(axes, {}, spacing) - axes.begin());
}

std::int64_t count_of(const Axes& axes) {
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.size;
  return count;
}

Offsets drift_of(std::span<const Axis> axes, Offsets start) {
  for (const Axis& axis : axes) {
    start.input |= axis.step.input;
    start.mask |= axis.step.mask;
  }
  return start;
}

std::int64_t state_bytes_of(const Job& job) {
  const Recipe& recipe = job.recipe;
  if (recipe.states.size() > 1) return recipe.record_size;
  const FoldInfo& fold = *recipe.states[0].info->fold;
  return std::max(fold.state_size, 4 * fold.field_count);
}

std::uint8_t resident_groups(const Tuning& tuning, const Variant& variant, std::int64_t state) {
  if (variant.shape == Shape::kSegment) return 0;  // it is never split
  const std::int64_t held = state * (variant.shape == Shape::kColumn ? variant.width : 1);
  if (variant.shape == Shape::kRagged && held <= 16)
    return static_cast<std::uint8_t>(tuning.groups_per_core + 1);
  // A row has few packs in flight, and a tile's values wait in threadgroup memory. Both leave more
  // registers for states.
  const bool is_roomy = variant.shape == Shape::kRow || variant.shape == Shape::kTile;
  const std::int64_t large =
      variant.shape == Shape::kColumn ? tuning.large_column_state : tuning.large_state;
  const bool is_small = is_roomy ? held <= 2 * large : held < large;
  const std::int64_t quarters = is_small ? 4 : held <= kernels::kExchangeBytes ? 3 : 2;
  return static_cast<std::uint8_t>(ceil_div(tuning.groups_per_core * quarters, 4));
}

bool Planner::is_small() const {
  return plan.outputs * plan.length <= traits.cores * tuning.tile_bytes / traffic(1);
}

bool Planner::is_middling() const {
  return plan.outputs * plan.length <= tuning.middling_bytes / traffic(1);
}

bool Planner::is_busy(Shape shape) const {
  const bool is_laborious = shape == Shape::kTile || (shape == Shape::kRow && is_heavy());
  return item <= tuning.busy_item && is_laborious && !is_middling();
}

Offsets Planner::origin() const { return std::bit_cast<Offsets>(launch.call.origin); }

kernels::Walk Planner::add_walk(std::span<const Axis> axes) {
  auto& digits = launch.digits;
  kernels::Walk walk{.ascends = 1, .first = static_cast<std::uint32_t>(digits.size())};
  const Axis* outermost = nullptr;
  Offsets reach{};
  for (const Axis& axis : axes) {
    if (axis.size == 1) continue;
    if (axis.step.input < reach.input || axis.step.mask < reach.mask) walk.ascends = 0;
    reach += axis.step * (axis.size - 1);
    if (outermost != nullptr) {
      if (digits.size() == kernels::kManyDigits) {
        throw ValueError("this array has too many separate axes for a GPU");
      }
      const kernels::Digit digit{divisor_of(outermost->size), step_of(outermost->step)};
      if (walk.is_nested != 0) {
        digits.push_back(digit);
      } else {
        walk.innermost = digit;
        walk.is_nested = 1;
      }
    }
    outermost = &axis;
  }
  walk.end = static_cast<std::uint32_t>(digits.size());
  if (outermost != nullptr) walk.outermost = step_of(outermost->step);
  return walk;
}

kernels::HoppingWalk Planner::add_hopping_walk(const Axes& axes) {
  Axis outermost{1, {}, Role::kKept};
  for (const Axis& axis : axes) {
    if (axis.size > 1) outermost = axis;
  }
  const std::int64_t inner = count_of(axes) / outermost.size;
  const std::int64_t lanes = std::max<std::int64_t>(kThreads / inner, 1);
  return {add_walk(axes), step_of(outermost.step * lanes),
          static_cast<std::uint32_t>(inner * lanes)};
}

void Planner::set_grid(std::int64_t groups, std::int64_t slots, std::int64_t lanes) {
  launch.variant.resident = resident_groups(tuning, launch.variant, state);
  launch.grid = {.groups = divisor_of(groups),
                 .slots = divisor_of(slots),
                 .lanes = static_cast<std::uint32_t>(lanes),
                 .splits = 1};
}

void Planner::split(std::int64_t steps) {
  kernels::Grid& grid = launch.grid;
  const auto groups = static_cast<std::int64_t>(grid.groups.value);
  const auto slots = static_cast<std::int64_t>(grid.slots.value);
  const std::int64_t bytes = traffic(std::min(slots * plan.length, std::int64_t{1} << 56));
  if (bytes <= tuning.unsplit_bytes) return;

  const std::int64_t row_bytes = slots * state;
  const std::int64_t most =
      std::min({steps, bytes / tuning.split_bytes, kMostPartialBytes / (groups * row_bytes)});
  const std::int64_t splits = cheapest_splits(*this, groups, bytes, row_bytes, most);
  if (splits < 2) return;

  const std::int64_t each = std::max<std::int64_t>(tuning.fan_in_bytes / state, 4);
  const std::int64_t fan_in =
      even_fan_in(splits, std::max<std::int64_t>(each * (kThreads / slots), 8));
  grid.splits = static_cast<std::uint32_t>(splits);
  grid.fan_in = divisor_of(fan_in);
  for (std::int64_t nodes = splits; nodes > 1;) {
    launch.scratch_bytes += groups * nodes * row_bytes;
    nodes = ceil_div(nodes, fan_in);
    launch.tickets += groups * nodes;
  }
}

}  // namespace nr::gpu
