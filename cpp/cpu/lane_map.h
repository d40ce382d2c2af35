#pragma once

#include <vector>

#include "core/plan.h"
#include "cpu/kernels.h"

namespace nr::cpu {

// Where the lanes of a regrouped tile lie in one operand: `width` adjacent lanes make an item,
// `run` items at `step` make a run, and runs start at `offsets`, or there is only one.
struct LaneMap {
  LaneMap() = default;
  LaneMap(const Axes& lanes, i64 Offsets::* operand, i64 element_size);

  // Finds the windows, if they beat what a gather could do with rows this far apart.
  void try_windows(i64 element_size, i64 row_step, const Kernels& kernels);

  i64 width = 1;
  i64 run = 1;
  i64 step = 0;
  std::vector<i64> offsets;
  std::vector<Window> windows;  // the same items again, or none
};

}  // namespace nr::cpu
