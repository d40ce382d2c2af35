#include "cpu/lane_map.h"

#include <algorithm>
#include <numeric>

#include "cpu/tuning.h"

namespace nr::cpu {

LaneMap::LaneMap(const Axes& lanes, i64 Offsets::* operand, i64 element_size) {
  struct Level {
    i64 size, step;
  };
  FixedVector<Level, kMaxRank + 2> levels;
  for (const Axis& axis : lanes) {
    if (!levels.empty() && axis.step.*operand == levels.back().step * levels.back().size) {
      levels.back().size *= axis.size;
    } else {
      levels.push_back({axis.size, axis.step.*operand});
    }
  }
  if (levels.size() > 1 && levels[0].step == element_size) {
    width = levels[0].size;
    levels.erase(0);
  }
  if (levels.size() == 1 || (!levels.empty() && levels[0].size >= kShortestGatheredRun)) {
    run = levels[0].size;
    step = levels[0].step;
    levels.erase(0);
  }
  if (levels.empty()) return;
  i64 count = 1;
  for (const Level& level : levels) count *= level.size;
  offsets.resize(count);
  count = 1;
  for (const Level& level : levels) {
    for (i64 i = count; i < count * level.size; ++i) offsets[i] = offsets[i - count] + level.step;
    count *= level.size;
  }
}

void LaneMap::try_windows(i64 element_size, i64 row_step, const Kernels& kernels) {
  const i64 size = width * element_size;
  // Even steps and contiguous rows have networks of their own.
  if (offsets.empty() || run > 1 || row_step == size ||
      size * kItemsWorthAWindow > kernels.window_bytes)
    return;
  Window* window = nullptr;
  i64 target = 0;
  for (const i64 source : offsets) {
    if (window == nullptr || source < window->source ||
        source - window->source + size > kernels.window_reach ||
        window->bytes + size > kernels.window_bytes) {
      if (windows.size() * kItemsWorthAWindow > offsets.size()) return windows.clear();
      window = &windows.emplace_back(Window{.source = source, .target = target});
    }
    std::iota(&window->places[window->bytes], &window->places[window->bytes] + size,
              source - window->source);
    window->bytes += size;
    target += size;
  }
}

}  // namespace nr::cpu
