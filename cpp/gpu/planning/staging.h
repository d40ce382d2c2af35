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
  bool padded;                 // rows that would crowd into a few banks are moved apart
};

// Threads take a tile's outputs in the input's order, unless a SIMD group would then write less
// than a sector at each place. That costs more than scattered reads of threadgroup memory.
bool follows_output(const Planner& planner, const Axes& tile);

// The room that a tile with these axes needs, wherever the array lies.
std::int64_t room_for(const Planner& planner, const Axes& tile, const Staged& array);

// The tile with the array's steps in its copy, if that is made in runs wherever it can be.
Axes as_if_aligned(const Planner& planner, Axes tile, const Staged& array);

// Plans the copy to `start`, and changes the array's steps in `tile` to those of the copy. `drift`
// is the bitwise or of every tile's offset from the first.
kernels::Stage plan_stage(Planner& planner, Axes& tile, const Staged& array, std::int64_t drift,
                          std::int64_t start);

}  // namespace nr::gpu
