#include "cpu/ragged_tiling.h"

#include <algorithm>
#include <limits>

#include "core/offsets.h"
#include "cpu/lanes.h"
#include "cpu/tuning.h"
#include "cpu/workspace.h"

namespace nr::cpu {
namespace {

// The offsets are unchecked as yet, but whatever they hold, the bounds never decrease.
std::vector<i64> share_bounds(const Segments& segments, i64 length, i64 shares) {
  const auto work_before = [&](i64 run) {
    return std::clamp<i64>(offset_at(segments.offsets, run), 0, length) + kValuesWorthARun * run;
  };
  const i64 first = work_before(0);
  const i64 each = (work_before(segments.count) - first) / shares;
  std::vector<i64> bounds{0};
  for (i64 share = 1; share < shares; ++share) {
    i64 low = bounds.back();
    for (i64 high = segments.count; low < high;) {
      const i64 middle = low + (high - low) / 2;
      if (work_before(middle) < first + each * share) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    bounds.push_back(low);
  }
  bounds.push_back(segments.count);
  return bounds;
}

}  // namespace

RaggedTiling::RaggedTiling(const ReductionPlan& plan, const Program& program)
    : ragged(*std::ranges::find(plan.axes, Role::kRagged, &Axis::role)) {
  const Segments& segments = *program.reduction.segments;
  const Axis& inner = plan.axes[0];
  const i64 size = program.input.size;
  const i64 capacity = lane_capacity(program);
  wide = inner.role == Role::kKept && inner.size >= program.lanes;
  const bool packed = inner.role == Role::kKept && inner.step.input == size &&
                      ragged.step.input == inner.size * size;
  if (wide || packed) columns = inner;
  const i64 strip = std::min({columns.size, kRunStripBytes / size, capacity / 2});
  outer.push_back({columns.size / strip, columns.step * strip, Role::kKept});
  last_columns = strip + columns.size % strip;
  columns.size = strip;
  for (int i = wide || packed ? 1 : 0; i < plan.axes.size(); ++i) {
    if (plan.axes[i].role == Role::kKept) outer.push_back(plan.axes[i]);
  }
  for (const Axis& loop : outer) outer_count *= loop.size;

  if (!wide) {
    widening = rows_to_widen(columns.size, program, 0);
    const i64 stageable = kMostStagedBytes / (program.lanes * columns.size * program.widest);
    longest_short = std::max(widening - 1, std::min(kLongestShortRun, stageable));
  }
  const i64 row_bytes = last_columns * widening * program.widest;
  rows_per_sweep = row_bytes > kPieceBytes / 16 ? 8 : row_bytes > kPieceBytes / 128 ? 32 : 128;
  const i64 tile_lanes = std::min(wide ? kMostRunsPerTile : kRaggedTileLanes, capacity / widening);
  runs_per_tile = std::max<i64>(1, tile_lanes / last_columns);

  const i64 values_per_row = plan.outputs / segments.count;
  shortest_giant = std::clamp<i64>(
      std::max(ragged.size / kMostGiants, kSmallestGiantBytes / size / values_per_row), 1,
      std::numeric_limits<int>::max());
  // A few runs, over and over, would never fill a tile.
  if (!wide && segments.count * columns.size < 4 * program.lanes && outer_count > segments.count)
    shortest_giant = 0;

  const double values =
      static_cast<double>(ragged.size) + kValuesWorthARun * static_cast<double>(segments.count);
  bytes = static_cast<i64>(std::min(values * static_cast<double>(values_per_row * size), 0x1p62));
  streams = bytes >= kUncachedBytes && ragged.step.input == last_columns * size;
  bounds = share_bounds(segments, ragged.size, std::max<i64>(1, tasks_for(bytes) / outer_count));
}

}  // namespace nr::cpu
