#include "gpu/planning/launch_plan.h"

#include <algorithm>
#include <cstring>

#include "gpu/operands.h"
#include "gpu/planning/planner.h"

namespace nr::gpu {
namespace {

// 32-bit indices keep two bits spare: one for dividing, and one for tiles that overshoot.
constexpr std::int64_t kNarrowLimit = std::int64_t{1} << 30;

// The least and the greatest of each offset that the plan visits.
struct Bounds {
  Offsets low, high;
};

Bounds bounds_of(const ReductionPlan& plan, std::int64_t runs) {
  Bounds bounds{plan.origin, plan.origin};
  for (const Axis& axis : plan.axes) {
    Offsets reach = axis.step * std::max<std::int64_t>(axis.size - 1, 0);
    if (axis.role == Role::kRagged) reach.output = axis.step.output * (runs - 1);
    for (const auto part : {&Offsets::input, &Offsets::mask, &Offsets::output, &Offsets::index}) {
      bounds.low.*part += std::min<std::int64_t>(reach.*part, 0);
      bounds.high.*part += std::max<std::int64_t>(reach.*part, 0);
    }
  }
  return bounds;
}

std::int64_t skew_of(const ArrayView* array, std::int64_t offset) {
  if (array == nullptr) return 0;
  return (address_of(*array) + offset) & (kPackBytes - 1);
}

void store_wide(const Traits& traits, double value, std::uint32_t* words) {
  const auto single = static_cast<float>(value);
  if (traits.has_float64) {
    std::memcpy(words, &value, sizeof value);
  } else {
    std::memcpy(words, &single, sizeof single);
  }
}

// Binds each array at its lowest byte, or just before. Returns whether 32 bits reach all of them.
bool describe_call(Planner& p) {
  const Reduction& reduction = p.job.reduction;
  const std::int64_t runs = p.plan.kind == Kind::kRagged ? reduction.segments->count : 0;
  const auto [low, high] = bounds_of(p.plan, runs);
  const Offsets skew{skew_of(&reduction.input, low.input), skew_of(reduction.where, low.mask)};
  const Offsets span = high + low * -1;
  const std::int64_t some = p.plan.length > 0 ? 1 : 0;
  p.launch.bound = {low.input - skew.input, low.mask - skew.mask, low.output, 0};

  kernels::Call& call = p.launch.call;
  const auto extent = [&](std::int64_t first, std::int64_t size) {
    return kernels::Extent{static_cast<std::uint64_t>(first),
                           static_cast<std::uint64_t>(size * some)};
  };
  call.input = extent(skew.input, span.input + p.item);
  call.mask = extent(skew.mask, span.mask + 1);
  call.origin = step_of(p.plan.origin + p.launch.bound * -1);
  call.length = p.plan.length;
  store_wide(p.traits, reduction.ddof, call.ddof);
  store_wide(p.traits, reduction.order, call.order);
  if (reduction.initial != nullptr) {
    const StateRecord seed = p.job.recipe.answers[0].info->seed(*reduction.initial);
    std::memcpy(call.seed, seed.bytes.data(), sizeof call.seed);
  }
  if (reduction.fill != nullptr)
    std::memcpy(call.fill, reduction.fill->bytes.data(), sizeof call.fill);
  return std::max({span.input, span.mask, span.output, high.index,
                   p.plan.length + kernels::kRunWeight * runs}) < kNarrowLimit;
}

void plan_fill(Planner& p) {
  p.launch.shape =
      kernels::FillArgs{p.add_walk(p.plan.axes), static_cast<std::uint64_t>(p.plan.outputs)};
  p.set_grid(ceil_div(p.plan.outputs, kThreads), kThreads, 1);
}

std::uint8_t room_for_digits(const Planner& p) {
  const Variant& variant = p.launch.variant;
  if (variant.wide) return kernels::kManyDigits;
  // A kernel for no digits is one more to make. Segment kernels are many, and so are the rows and
  // columns of wide values. Apple's are prebuilt.
  const bool is_one_of_many =
      variant.shape == Shape::kSegment || (variant.shape != Shape::kTile && p.item >= 8);
  const bool has_twin = !is_one_of_many && p.traits.vendor != Vendor::kApple;
  return has_twin && p.launch.digits.empty() ? 0 : kernels::kFewDigits;
}

std::string counted(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

void plan_launch(const Traits& traits, const Job& job, const ReductionPlan& plan,
                 LaunchPlan& launch) {
  Planner planner{traits,
                  tuning_for(traits.vendor),
                  job,
                  plan,
                  launch,
                  size_of(job.reduction.input.dtype),
                  state_bytes_of(job),
                  job.reduction.where != nullptr};
  planner.huge = !describe_call(planner);
  const bool is_segment =
      plan.kind != Kind::kAll && plan.length <= longest_segment(planner.tuning, planner.traffic(1));
  const bool is_exact = is_segment && plan.length <= kernels::kExactSegment;
  if (plan.kind == Kind::kEmpty) {
    plan_fill(planner);
  } else if (plan.kind == Kind::kRagged) {
    plan_ragged(planner);
  } else if (is_exact || !(try_rows(planner) || (!is_segment && try_columns(planner)))) {
    (is_segment ? plan_segments : plan_tiles)(planner);
  }
  launch.variant.wide = planner.huge || launch.digits.size() > kernels::kFewDigits;
  launch.variant.digits = room_for_digits(planner);
}

FixedVector<Pass, 5> passes_of(const LaunchPlan& plan, bool has_tickets) {
  kernels::Grid grid = plan.grid;
  const auto groups = static_cast<std::int64_t>(grid.groups.value);
  grid.has_tickets = has_tickets ? 1 : 0;
  FixedVector<Pass, 5> passes{{grid, groups * grid.splits}};
  grid.resumes = 1;
  while (grid.splits > 1 && !has_tickets) {
    if (plan.variant.shape == Shape::kRagged) {
      passes.push_back({grid, passes[0].groups});
      break;
    }
    const std::int64_t parents =
        ceil_div(grid.splits, static_cast<std::int64_t>(grid.fan_in.value));
    passes.push_back({grid, groups * parents});
    grid.first_partial += groups * grid.splits;
    grid.splits = parents;
  }
  return passes;
}

std::string describe(const LaunchPlan& plan, const Pass& pass) {
  const kernels::Grid& grid = pass.grid;
  std::string text = std::string(name_of(plan.variant.shape)) + " kernel, " +
                     counted(pass.groups, "threadgroup") + " of " + counted(kThreads, "thread");
  if (grid.checks_offsets != 0) return text;
  if (grid.resumes != 0) return text + ", merging " + counted(grid.splits, "partial state");
  text += ", " + counted(grid.lanes, "lane") + " for each output";
  if (plan.variant.memory_kib > 0) {
    text += ", staged in " + std::to_string(plan.variant.memory_kib) + " KiB";
  }
  if (grid.splits > 1) text += ", split " + counted(grid.splits, "way");
  if (grid.fan_in.value > 0 && grid.fan_in.value < grid.splits)
    text += " and merged by " + std::to_string(grid.fan_in.value);
  return text + (plan.variant.wide ? ", 64-bit indices" : "");
}

}  // namespace nr::gpu
