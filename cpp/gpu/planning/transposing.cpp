// Short reductions whose outputs lie in another order than their input, as an index op's do when
// the input is transposed. A tile of the input's innermost axes would write each to a sector of its
// own, which takes several times as long as all the reading.
#include <algorithm>
#include <bit>

#include "gpu/planning/planner.h"

namespace nr::gpu {
namespace {

// What a tile must still read side by side.
constexpr std::int64_t kLeastRunBytes = kLineBytes;

ReductionPlan with_size(ReductionPlan plan, int axis, std::int64_t size) {
  plan.outputs = plan.outputs / plan.axes[axis].size * size;
  plan.axes[axis].size = size;
  return plan;
}

// Tiles take axes in the order of the list, so this gives `from` a part in them.
ReductionPlan with_axis_moved(ReductionPlan plan, int from, int to) {
  std::rotate(&plan.axes[to], &plan.axes[from], &plan.axes[from] + 1);
  return plan;
}

}  // namespace

FixedVector<ReductionPlan, 2> arranged_for_writing(const Traits& traits, const ReductionPlan& plan,
                                                   std::int64_t item) {
  const Tuning& tuning = tuning_for(traits.vendor);
  if (plan.kind == Kind::kEmpty || !is_scattering(tuning, plan, item)) return {plan};
  const int nearest = nearest_axis(plan.axes);
  std::int64_t room = tuning.tile_bytes / (plan.length * item) / tuning.scattered_outputs;
  for (int i = 0; i < nearest; ++i) {
    const Axis& axis = plan.axes[i];
    if (!is_kept(axis)) continue;
    if (axis.step.input >= tuning.run_bytes && axis.size > room) {
      return {with_axis_moved(plan, nearest, i)};
    }
    const std::int64_t least = ceil_div(kLeastRunBytes, std::max(axis.step.input, item));
    const auto width =
        static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max(room, least)));
    room /= axis.size;
    if (axis.size < 2 * width) continue;

    // A tile can cut only one kept axis, so this one becomes two, and a remainder.
    const std::int64_t blocks = axis.size / width;
    ReductionPlan blocked = with_size(plan, i, blocks * width);
    blocked.axes[i].size = width;
    blocked.axes.push_back({blocks, axis.step * width, Role::kKept});
    FixedVector<ReductionPlan, 2> plans{with_axis_moved(blocked, nearest, i + 1)};
    if (axis.size % width != 0) {
      ReductionPlan& rest =
          plans.push_back(with_axis_moved(with_size(plan, i, axis.size % width), nearest, i + 1));
      rest.origin += axis.step * (blocks * width);
    }
    for (ReductionPlan& each : plans) {
      if (each.axes[i].size == 1) each.axes.erase(i);
    }
    return plans;
  }
  return {plan};
}

}  // namespace nr::gpu
