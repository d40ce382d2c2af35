// Turns a ReductionPlan into a kernel and its arguments. Pure: it needs no GPU, and reads only the
// last seven bits of an address. Those may choose how bytes are loaded, but never which thread adds
// them, so answers have the same bits wherever an array lies.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "core/plan.h"
#include "gpu/arguments.h"
#include "gpu/tuning.h"
#include "gpu/variant.h"

namespace nr::gpu {

struct LaunchPlan {
  Variant variant;
  kernels::Call call{};
  kernels::Grid grid{};
  std::variant<kernels::FillArgs, kernels::RowReduceArgs, kernels::ColReduceArgs,
               kernels::SegmentReduceArgs, kernels::TileReduceArgs, kernels::RaggedReduceArgs>
      shape;
  FixedVector<kernels::Digit, kernels::kManyDigits> digits;

  // From each array's address to its binding, in the units of Offsets.
  Offsets bound{};
  std::int64_t offsets_bound = 0;

  std::int64_t scratch_bytes = 0;
  std::int64_t tickets = 0;  // with this many, one launch does it all; 0 if none would help
};

// The same work, with its axes in the order in which tiles should take them. `item` is the size of
// a stored value.
FixedVector<ReductionPlan, 2> arranged_for_writing(const Traits& traits, const ReductionPlan& plan,
                                                   std::int64_t item);

// The plan must have outputs, and `launch` be fresh.
void plan_launch(const Traits& traits, const Job& job, const ReductionPlan& plan,
                 LaunchPlan& launch);

// A call whose error depends on the data must wait for the GPU. A scout is a short launch ahead of
// it, which posts a notice whenever the call itself might. If it posts none, the call can return.
// This gives false where a scout would not pay, or cannot know.
bool plan_scout(const Traits& traits, const Job& job, const ReductionPlan& plan,
                const LaunchPlan& launch, LaunchPlan& scout);

// One launch of the plan's kernel. The first reads the input, and any others merge partial states.
struct Pass {
  kernels::Grid grid;
  std::int64_t groups;
};
FixedVector<Pass, 5> passes_of(const LaunchPlan& plan, bool has_tickets);

// For people.
std::string describe(const LaunchPlan& plan, const Pass& pass);

}  // namespace nr::gpu
