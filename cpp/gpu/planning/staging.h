// How one array's part of a tile lies in threadgroup memory, and how it gets there.
#pragma once

#include <cstdint>

#include "gpu/planning/planner.h"

namespace nr::gpu {

// The input or the mask.
struct Staged {
  std::int64_t Offsets::* step;
  std::int64_t binding;  // its address
  std::int64_t item;
  std::int64_t swapped_bytes;  // of each part of a value, if it is byte-swapped
  std::int64_t crowding;       // from which rows are moved apart, over the banks; 0 for never
};

// The room that a tile with these axes needs, wherever the array lies.
std::int64_t room_for(const Axes& tile, const Staged& array);

// Plans the copy to `start`, and changes the array's steps in `tile` to those of the copy. `drift`
// is the bitwise or of every tile's offset.
kernels::Stage plan_stage(Planner& planner, Axes& tile, const Staged& array, std::int64_t drift,
                          std::int64_t start);

}  // namespace nr::gpu
