// Puts answers in their places, where a tile is not one piece of the output.
#pragma once

#include "core/plan.h"
#include "cpu/kernels.h"

namespace nr::cpu {

// The answers of one tile, or of several with the same axes that lie `pitch` bytes apart.
struct Bundle {
  const std::byte* answers;
  i64 size;  // of one
  const Axes& axes;
  Axis tiles;
  i64 pitch;
};

// `output` is where the first answer goes.
void scatter(const Kernels& kernels, const Bundle& bundle, std::byte* output);

}  // namespace nr::cpu
