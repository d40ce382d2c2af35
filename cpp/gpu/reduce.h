// The GPU backend.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/reduction.h"
#include "gpu/device.h"

namespace nr::gpu {

// Every address is on the device. This waits only where an error depends on the data: it throws
// ValueError for bad offsets, and the outcome is 0 for an op that lacks an identity and had
// nothing to reduce, with no `initial` or `fill`. No other outcome is meant for a warning.
// Without float64, such inputs are a TypeError, and outputs and `center` must have 32-bit floats.
Outcome reduce(Device& device, const Reduction& reduction, void* stream);

// Every address is on the host, and each output is dense, in any order of axes. The outcome is
// exact in whether it is 0, and in whether it exceeds `ddof`.
Outcome reduce_from_host(Device& device, const Reduction& reduction);

// What reduce() would do. Addresses are not read.
struct Description {
  std::vector<std::string> launches;
  std::int64_t scratch_bytes;
};
Description describe(const Traits& traits, const Reduction& reduction);

}  // namespace nr::gpu
