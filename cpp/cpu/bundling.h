// If the output's inner axes are not the input's, a tile has only a sliver of each line that it
// writes. The tiles that have the rest of those lines are then made to follow it, as a *bundle*.
#pragma once

#include "cpu/tiling.h"

namespace nr::cpu {

// Sets the tiling's bundling, and reorders its loops over tiles to suit.
void choose_bundling(const ReductionPlan& plan, const Program& program, Tiling& tiling);

}  // namespace nr::cpu
