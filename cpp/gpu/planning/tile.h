// Cuts a reduction into tiles that fit in threadgroup memory.
#pragma once

#include <cstdint>

#include "gpu/planning/planner.h"

namespace nr::gpu {

// Axes fill a tile from the inside out, so each role has at most one axis that a tile cuts.
struct Tile {
  // The axes of one role. A ragged axis counts as reduced.
  struct Side {
    Axes inside;  // longer than 1, with steps in threadgroup memory
    Axes tiles;
    std::int64_t short_size = 0;  // of the last inside axis, in the last tile along it
  };
  Side kept, reduced;
  // All inside axes, with the input's steps as an aligned array's copy has them. Choices that
  // change the order of a sum go by these.
  Axes if_aligned;
  kernels::TileArgs args;
  Offsets drift;  // the bitwise or of every tile's offset from the first
};

struct TileLimits {
  std::int64_t start, end;  // bytes of threadgroup memory
  std::int64_t most_outputs;
  std::int64_t most_length;
  bool whole;  // a tile must hold whole reductions
  bool padded = true;
  std::int64_t least_outputs = 1;
  bool streams = false;  // a threadgroup reads one tile after another, in lines
};

Tile plan_tile(Planner& planner, const TileLimits& limits);

// The inside axes of a short tile.
Axes shortened(const Tile::Side& side);

}  // namespace nr::gpu
