#include "gpu/planning/batching.h"

#include <algorithm>
#include <array>
#include <limits>

namespace nr::gpu {
namespace {

constexpr std::int64_t kBankBytes = 4;
// In instructions: a turn of the banks, and a value of a light or a heavy state.
constexpr std::int64_t kTurnCost = 4, kLightCost = 4, kHeavyCost = 8;
// In values: starting a batch, and adding it to its state.
constexpr std::int64_t kBatchCost = 8;

std::int64_t offset_of(const Axes& axes, std::int64_t number) {
  std::int64_t offset = 0;
  for (const Axis& axis : axes) {
    offset += number % axis.size * axis.step.input;
    number /= axis.size;
  }
  return offset;
}

// How many turns the banks take to give each thread of a SIMD group one value.
std::int64_t turns_for(const Axes& kept, const Axes& batches, std::int64_t slots) {
  std::array<std::int64_t, kBanks> words;
  for (std::int64_t thread = 0; thread < kBanks; ++thread) {
    words[thread] =
        (offset_of(kept, thread % slots) + offset_of(batches, thread / slots)) / kBankBytes;
  }
  std::ranges::sort(words);
  std::array<std::int64_t, kBanks> turns{};
  std::for_each(words.begin(), std::ranges::unique(words).begin(),
                [&](std::int64_t word) { ++turns[word % kBanks]; });
  return std::ranges::max(turns);
}

}  // namespace

Batching choose_batching(const Planner& p, const Tile& tile, std::int64_t slots, std::int64_t lanes,
                         std::int64_t longest) {
  const Axes kept = with_role(tile.if_aligned, Role::kKept);
  const Axes reduced = with_role(tile.if_aligned, Role::kReduced);
  const std::int64_t value_cost = p.is_heavy() ? kHeavyCost : kLightCost;
  Batching best{0, kernels::kBatchGrain};
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (int axis = 0; axis < reduced.size(); ++axis) {
    // There are enough batches to give every lane as many.
    const std::int64_t size = reduced[axis].size;
    const std::int64_t others = count_of(reduced) / size;
    Axes batches = reduced;
    batches[axis].size = std::min(size, round_up(ceil_div(size, longest) * others, lanes) / others);
    const std::int64_t length = round_up(ceil_div(size, batches[axis].size), kernels::kBatchGrain);
    const std::int64_t each = std::max(value_cost, kTurnCost * turns_for(kept, batches, slots));
    const std::int64_t cost =
        ceil_div(count_of(batches), lanes) * (kBatchCost * value_cost + length * each);
    if (cost >= least) continue;
    least = cost;
    best = {axis, length};
  }
  return best;
}

kernels::Batches batches_of(Planner& p, Axes axes, Batching batching) {
  const Axis along = axes[batching.axis];
  const std::int64_t count = ceil_div(along.size, batching.length);
  const bool backward = along.step.index < 0;
  axes[batching.axis].size = count;
  axes[batching.axis].step.output = 1;
  return {.walk = p.add_walk(axes),
          .along = step_of(along.step * (backward ? -count : count)),
          .count = static_cast<std::uint32_t>(count_of(axes)),
          .shortest = static_cast<std::uint32_t>(along.size / count),
          .longer = static_cast<std::uint32_t>(along.size % count),
          .backward = backward ? 1U : 0U};
}

}  // namespace nr::gpu
