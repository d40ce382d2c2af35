// How the lanes of each output share its values in a tile: in batches, which lie along one axis.
#pragma once

#include <cstdint>

#include "gpu/planning/tile.h"

namespace nr::gpu {

struct Batching {
  int axis;             // among the tile's reduced ones
  std::int64_t length;  // at most, and a multiple of kBatchGrain
};

// The cheapest with batches of up to `longest` values.
Batching choose_batching(const Planner& planner, const Tile& tile, std::int64_t slots,
                         std::int64_t lanes, std::int64_t longest);

// As few of its batches as cover these reduced axes.
kernels::Batches batches_of(Planner& planner, Axes axes, Batching batching);

}  // namespace nr::gpu
