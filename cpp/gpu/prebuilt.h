// The kernels of the metallib.
#pragma once

#include <vector>

#include "gpu/device.h"

namespace nr::gpu {

// Every kernel that Apple's tuning table can ask for to run a basic op with no keyword, on an
// aligned array of under a gibibyte and a few axes.
std::vector<KernelSource> prebuilt_kernels();

}  // namespace nr::gpu
