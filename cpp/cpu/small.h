// The commonest call in an inner loop: all of a small contiguous array. Planning and tiling it
// would take several times as long as reducing it.
#pragma once

#include "core/recipe.h"

namespace nr::cpu {

// Does the walker's own arithmetic, and so gives its bits. Returns false for any other call.
bool reduce_if_small(const Reduction& reduction, const Recipe& recipe, Outcome& outcome);

}  // namespace nr::cpu
