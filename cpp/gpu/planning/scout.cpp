// Short launches that can spare a call its wait for a long one.
#include <algorithm>

#include "gpu/planning/planner.h"

namespace nr::gpu {
namespace {

// Enough that they are hardly ever all masked or NaN, unless whole slices are.
constexpr std::int64_t kSampleLength = 8;
// In values: a sample is fetched in whole sectors, and its answer is written.
constexpr std::int64_t kSampleCost = 8 * kSampleLength;

// The first few values of each reduction. If some are kept, the whole has some too.
ReductionPlan sample_of(const ReductionPlan& plan) {
  ReductionPlan sample = plan;
  sample.axes.resize(0);
  sample.length = 1;
  for (Axis axis : plan.axes) {
    if (axis.role == Role::kReduced) {
      axis.size = std::min(axis.size, kSampleLength / sample.length);
      sample.length *= axis.size;
    }
    if (axis.size > 1) sample.axes.push_back(axis);
  }
  return sample;
}

}  // namespace

bool plan_scout(const Traits& traits, const Job& job, const ReductionPlan& plan,
                const LaunchPlan& launch, LaunchPlan& scout) {
  const Tuning& tuning = tuning_for(traits.vendor);
  const auto bytes = static_cast<std::int64_t>(launch.call.input.size);
  if (bytes < tuning.scouted_bytes || job.reduction.ddof > 0) return false;
  if (plan.kind != Kind::kRagged) {
    if (!job.watched || plan.length < tuning.scout_share * kSampleCost) return false;
    plan_launch(traits, job, sample_of(plan), scout);
    return true;
  }

  // Offsets show an empty run, but not one that is all masked or NaN.
  const Segments& segments = *job.reduction.segments;
  if (job.watched && job.recipe.answers[0].counter != Recipe::kNoCounter) return false;
  if (segments.count * size_of(segments.offsets.dtype) > bytes / tuning.scout_share) return false;
  const std::int64_t groups =
      std::min(ceil_div(segments.count, kThreads), traits.cores * tuning.ragged_groups);
  scout = launch;
  scout.scratch_bytes = 0;
  scout.grid = {.groups = divisor_of(groups), .splits = 1, .checks_offsets = 1};
  return true;
}

}  // namespace nr::gpu
