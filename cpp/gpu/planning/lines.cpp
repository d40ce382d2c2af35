#include "gpu/planning/lines.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "gpu/planning/staging.h"

namespace nr::gpu {
namespace {

// In instructions: a turn of the banks, a line's row, and a value of a light or a heavy state.
constexpr std::int64_t kTurnCost = 4, kRowCost = 16, kLightCost = 4, kHeavyCost = 8;
// In values: finding a line, and adding it to its state.
constexpr std::int64_t kLineCost = 12;

std::int64_t offset_of(const Axes& axes, std::int64_t number) {
  std::int64_t offset = 0;
  for (const Axis& axis : axes) {
    offset += number % axis.size * axis.step.input;
    number /= axis.size;
  }
  return offset;
}

// How many turns the banks take to give each thread of a SIMD group one value.
std::int64_t turns_for(const Axes& kept, const Axes& lines, std::int64_t slots) {
  std::array<std::int64_t, kBanks> words;
  for (std::int64_t thread = 0; thread < kBanks; ++thread) {
    words[thread] =
        (offset_of(kept, thread % slots) + offset_of(lines, thread / slots)) / kBankBytes;
  }
  std::ranges::sort(words);
  std::array<std::int64_t, kBanks> turns{};
  std::for_each(words.begin(), std::ranges::unique(words).begin(),
                [&](std::int64_t word) { ++turns[word % kBanks]; });
  return std::ranges::max(turns);
}

// The same outputs, in an order that first takes every n-th along the innermost axis.
Axes dealt(const Axes& kept, std::int64_t n) {
  Axes axes{{kept[0].size / n, kept[0].step * n, Role::kKept}, {n, kept[0].step, Role::kKept}};
  for (const Axis& axis : std::span(kept).subspan(1)) axes.push_back(axis);
  return axes;
}

// Rows of narrow values at an odd pitch may crowd into a few banks. Every second or fourth of them
// lies an odd number of words from the last, and so in a bank of its own.
std::int64_t best_deal(const Planner& p, const Tile& tile, std::int64_t slots) {
  const Axes kept = with_role(tile.if_aligned, Role::kKept);
  const Axes reduced = with_role(tile.if_aligned, Role::kReduced);
  if (kept.empty() || follows_output(p, tile.kept.inside)) return 1;
  const std::int64_t n = kBankBytes / std::gcd(kBankBytes, kept[0].step.input);
  if (kept[0].size % n != 0) return 1;
  // It must save more than a turn, since it scatters the writes.
  return turns_for(dealt(kept, n), reduced, slots) + 1 < turns_for(kept, reduced, slots) ? n : 1;
}

// This many lines interleave along one of the tile's reduced axes. Short ones may have rows along
// another.
struct Weave {
  int axis;
  std::int64_t count;
  int row_axis;  // or else the same axis
};

// The axes along which the lines lie side by side.
Axes woven(Axes reduced, Weave weave) {
  reduced[weave.row_axis].size = 1;
  reduced[weave.axis].size = weave.count;
  return reduced;
}

std::int64_t rows_of(const Axes& reduced, Weave weave) {
  return weave.row_axis == weave.axis ? 1 : reduced[weave.row_axis].size;
}

Weave cheapest_weave(const Planner& p, const Axes& kept, const Axes& reduced, std::int64_t slots,
                     std::int64_t lanes) {
  const std::int64_t value_cost = p.is_heavy() ? kHeavyCost : kLightCost;
  Weave best{0, 1, 0};
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  const auto consider = [&](Weave weave) {
    const Axes lines = woven(reduced, weave);
    const std::int64_t rows = rows_of(reduced, weave);
    const std::int64_t length =
        round_up(ceil_div(reduced[weave.axis].size, weave.count), kernels::kBatchGrain);
    if (rows > 1 && (rows > length || rows * length > kernels::kLongestLine)) return;
    const std::int64_t each = std::max(value_cost, kTurnCost * turns_for(kept, lines, slots));
    const std::int64_t cost = ceil_div(count_of(lines), lanes) *
                              (kLineCost * value_cost + rows * (kRowCost + length * each));
    if (cost >= least) return;
    least = cost;
    best = weave;
  };
  for (int axis = 0; axis < reduced.size(); ++axis) {
    const std::int64_t others = count_of(reduced) / reduced[axis].size;
    // More lines for each lane may share the work more evenly.
    for (std::int64_t more = 0; more < 4; ++more) {
      const std::int64_t count = (ceil_div(others, lanes) + more) * lanes / others;
      consider({axis, std::min(count, reduced[axis].size), axis});
    }
    for (int row_axis = 0; row_axis < reduced.size(); ++row_axis) consider({axis, 1, row_axis});
  }
  return best;
}

}  // namespace

kernels::Pace pace_of(const Offsets& step) {
  kernels::Pace pace{.step = step_of(step)};
  for (int i = 0; i < kernels::kLongestPart; ++i) {
    pace.input[i] = static_cast<std::int32_t>(i * step.input);
    pace.mask[i] = static_cast<std::int32_t>(i * step.mask);
  }
  return pace;
}

kernels::Lines plan_lines(Planner& p, Tile& tile, std::int64_t slots, std::int64_t lanes) {
  Axes kept = with_role(tile.if_aligned, Role::kKept);
  if (const std::int64_t n = best_deal(p, tile, slots); n > 1) {
    kept = dealt(kept, n);
    tile.args.kept[0] = p.add_hopping_walk(dealt(tile.kept.inside, n));
  }
  const Weave weave =
      cheapest_weave(p, kept, with_role(tile.if_aligned, Role::kReduced), slots, lanes);
  const std::array<Axes, 2> sizes{tile.reduced.inside, shortened(tile.reduced)};
  const Offsets step = sizes[0][weave.axis].step * weave.count;
  const bool backward = step.index < 0;
  kernels::Lines lines{.along = pace_of(step * (backward ? -1 : 1)),
                       .backward = backward ? 1U : 0U};
  lines.along.row = step_of(sizes[0][weave.row_axis].step);
  for (int i = 0; i < 2; ++i) {
    const std::int64_t size = sizes[i][weave.axis].size;
    lines.count[i] = static_cast<std::uint32_t>(count_of(woven(sizes[i], weave)));
    lines.shortest[i] = static_cast<std::uint32_t>(size / weave.count);
    lines.longer[i] = static_cast<std::uint32_t>(size % weave.count);
    lines.rows[i] = static_cast<std::uint32_t>(rows_of(sizes[i], weave));
  }
  // Only the outermost axis is ever shortened, so a short tile's lines simply come first.
  Axes axes = woven(sizes[0], weave);
  axes[weave.axis].step.output = 1;
  lines.walk = p.add_walk(axes);
  return lines;
}

}  // namespace nr::gpu
