#include "cpu/scatter.h"

#include <algorithm>
#include <utility>

#include "cpu/tuning.h"

namespace nr::cpu {
namespace {

constexpr i64 kLongestListedPiece = 8 * kShortestGatheredRun;

// Steps are in bytes.
struct Level {
  i64 size, from, to;
};
using Levels = FixedVector<Level, kMaxRank + 3>;

void gather_along(const Kernels& kernels, Gather gather, std::span<const Level> levels) {
  if (levels.empty()) return kernels.gather(gather);
  const Level& level = levels.back();
  for (i64 i = 0; i < level.size; ++i, gather.source += level.from, gather.target += level.to)
    gather_along(kernels, gather, levels.first(levels.size() - 1));
}

// Takes the levels that make one piece of the output. If their answers are not evenly spaced, and
// too few for a gather of their own, they are listed in `offsets`.
void take_lanes(Levels& levels, Gather& gather, std::span<i64> offsets) {
  for (; !levels.empty() && levels[0].to == gather.lanes * gather.size; levels.erase(0)) {
    const Level level = levels[0];
    const i64 lanes = gather.lanes;
    if (lanes == 1) gather.lane_step = level.from;
    if (gather.offsets != nullptr || level.from != lanes * gather.lane_step) {
      if (lanes >= kShortestGatheredRun || lanes * level.size > std::ssize(offsets)) return;
      for (i64 i = gather.offsets == nullptr ? 0 : lanes; i < lanes * level.size; ++i)
        offsets[i] = i < lanes ? i * gather.lane_step : offsets[i - lanes] + level.from;
      gather.offsets = offsets.data();
    }
    gather.lanes *= level.size;
  }
}

// Contiguous rows are transposed in registers. Failing those, long ones make for few gathers.
void take_rows(Levels& levels, Gather& gather) {
  if (levels.empty()) return;
  const Level* rows = std::ranges::find_if(levels, [&](const Level& level) {
    return level.from == gather.size && level.size >= kStreams;
  });
  if (rows == levels.end()) rows = std::ranges::max_element(levels, {}, &Level::size);
  gather.rows = rows->size;
  gather.row_step = rows->from;
  gather.pitch = rows->to;
  levels.erase(static_cast<int>(rows - levels.begin()));
}

}  // namespace

// Seen from the output, this is a gather: its lanes are a contiguous piece, and its rows lie along
// another axis.
void scatter(const Kernels& kernels, const Bundle& bundle, std::byte* output) {
  Gather gather{.source = bundle.answers,
                .end = bundle.answers + bundle.tiles.size * bundle.pitch,
                .size = bundle.size,
                .lanes = 1,
                .rows = 1,
                .target = output};
  Levels levels;
  const auto add = [&](const Axis& axis, i64 from) {
    const i64 to = axis.step.output * bundle.size;
    if (to < 0) {
      gather.source += (axis.size - 1) * from;
      gather.target += (axis.size - 1) * to;
    }
    if (axis.size > 1) levels.push_back({axis.size, to < 0 ? -from : from, std::abs(to)});
  };
  i64 from = bundle.size;
  for (const Axis& axis : bundle.axes) add(axis, std::exchange(from, from * axis.size));
  add(bundle.tiles, bundle.pitch);
  std::ranges::sort(levels, {}, &Level::to);

  std::array<i64, kLongestListedPiece> offsets;
  take_lanes(levels, gather, offsets);
  take_rows(levels, gather);
  gather_along(kernels, gather, {levels.begin(), levels.end()});
}

}  // namespace nr::cpu
