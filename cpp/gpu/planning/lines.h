// How the lanes of each output share its values in a tile: in lines, which lie along one axis.
#pragma once

#include <cstdint>

#include "gpu/planning/tile.h"

namespace nr::gpu {

kernels::Pace pace_of(const Offsets& step);

// The lines that cost least in idle lanes and bank conflicts. This may reorder a full tile's
// outputs.
kernels::Lines plan_lines(Planner& planner, Tile& tile, std::int64_t slots, std::int64_t lanes);

}  // namespace nr::gpu
