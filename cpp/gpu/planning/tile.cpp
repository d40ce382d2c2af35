#include "gpu/planning/tile.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "gpu/operands.h"
#include "gpu/planning/staging.h"

namespace nr::gpu {
namespace {

using Extents = FixedVector<std::int64_t, kMaxRank + 2>;

// How many outputs the innermost `bytes` of the input belong to.
std::int64_t outputs_within(const Planner& p, std::int64_t bytes) {
  std::int64_t values = std::max<std::int64_t>(bytes / p.item, 1);
  std::int64_t outputs = 1;
  for (const Axis& axis : p.plan.axes) {
    const std::int64_t taken = std::clamp<std::int64_t>(axis.size, 1, values);
    if (is_kept(axis)) outputs *= taken;
    values /= taken;
  }
  return std::min(outputs, kThreads);
}

// A few tiles are made equal. Many are made a round size, so that they start on whole cache lines,
// and their outputs fill whole SIMD groups, or can be dealt to different banks.
std::int64_t cut(const Axis& axis, std::int64_t most) {
  if (axis.size <= most) return std::max<std::int64_t>(axis.size, 1);
  const std::int64_t tiles = ceil_div(axis.size, most);
  const std::int64_t deal = kBankBytes / std::gcd(kBankBytes, axis.step.input);
  std::int64_t unit = most >= 128 ? 32 : most >= 32 ? deal : 1;
  if (!is_kept(axis)) {
    unit = kLineBytes / std::gcd(kLineBytes, axis.step.input);
    while (unit > 1 && 16 * unit > most) unit /= 2;
  }
  if (tiles > 16) return most / unit * unit;
  return std::min(most, round_up(ceil_div(axis.size, tiles), unit));
}

// Gives the axes of one role up to `most` elements, and returns how many they took.
std::int64_t fill(const Planner& p, bool kept, std::int64_t most, Extents& extents) {
  std::int64_t count = 1;
  for (int i = 0; i < p.plan.axes.size(); ++i) {
    const Axis& axis = p.plan.axes[i];
    if (is_kept(axis) != kept) continue;
    extents[i] = cut(axis, most);
    most = extents[i] < axis.size ? 1 : most / extents[i];
    count *= extents[i];
  }
  return count;
}

// Up to `length` values for each output, such that few places in its lanes' lines stay empty.
std::int64_t in_full_parts(std::int64_t length, std::int64_t lanes) {
  const std::int64_t unit = length >= 64 * lanes ? 8 : +kernels::kBatchGrain;
  const std::int64_t each = (length / lanes + 1) / unit * unit;
  return each > 0 ? std::min(length, lanes * each) : length;
}

Extents extents_for(const Planner& p, const TileLimits& limits, std::int64_t values) {
  // Short runs waste bandwidth, but a smaller array has more to lose from a merge across cores.
  const bool is_middling = p.is_middling();
  const std::int64_t fewest =
      outputs_within(p, p.is_small() ? 32 : p.tuning.run_bytes / (is_middling ? 2 : 1));
  std::int64_t outputs = values / std::max<std::int64_t>(p.plan.length, 1);
  if (outputs < fewest && !limits.whole) {
    // With two values for each thread in a row, a tile has rows enough for long lines.
    const std::int64_t longest_run =
        std::min(8 * p.tuning.run_bytes, (p.is_heavy() ? 2 : 8) * kThreads * p.item);
    const std::int64_t spread =
        is_middling ? std::max(p.plan.outputs / p.traits.cores, p.is_small() ? 0 : kThreads / 4)
                    : kThreads;
    outputs = std::clamp(spread, fewest, std::max(fewest, outputs_within(p, longest_run)));
  } else if (limits.streams && outputs > kThreads && p.is_heavy()) {
    const std::int64_t last_round = outputs % kThreads;
    if (last_round < kThreads * 3 / 4) outputs -= last_round;  // too many threads would idle
  }
  outputs = std::max(outputs, limits.least_outputs);
  Extents extents;
  extents.resize(p.plan.axes.size());
  outputs =
      fill(p, true, std::clamp<std::int64_t>(outputs, 1, std::min(limits.most_outputs, values)),
           extents);
  std::int64_t length =
      limits.whole ? p.plan.length : std::min(values / outputs, limits.most_length);
  if (limits.streams && length < p.plan.length) {
    length = in_full_parts(length, std::max<std::int64_t>(kThreads / outputs, 1));
  }
  fill(p, false, length, extents);
  return extents;
}

Axes inside_of(const Axes& axes, const Extents& extents) {
  Axes inside;
  for (int i = 0; i < axes.size(); ++i) {
    if (extents[i] > 1) inside.push_back({extents[i], axes[i].step, axes[i].role});
  }
  return inside;
}

Staged staged_input(const Planner& p, const TileLimits& limits) {
  const ArrayView& input = p.job.reduction.input;
  const std::int64_t part = is_complex(input.dtype) ? p.item / 2 : p.item;
  return {&Offsets::input, address_of(input) + p.launch.bound.input, p.item,
          input.swapped && part > 1 ? part : 0, limits.padded};
}

Staged staged_mask(const Planner& p, const TileLimits& limits) {
  return {&Offsets::mask, address_of(*p.job.reduction.where) + p.launch.bound.mask, 1, 0,
          limits.padded};
}

bool cuts_reductions(const Axes& axes, const Extents& extents) {
  for (int i = 0; i < axes.size(); ++i) {
    if (!is_kept(axes[i]) && extents[i] < axes[i].size) return true;
  }
  return false;
}

std::int64_t groups_for(const Axes& axes, const Extents& extents) {
  std::int64_t groups = 1;
  for (int i = 0; i < axes.size(); ++i) {
    if (is_kept(axes[i])) groups *= ceil_div(axes[i].size, extents[i]);
  }
  return groups;
}

// A tile of up to `values` values.
Extents largest_fit(const Planner& p, const TileLimits& limits, std::int64_t values) {
  const std::int64_t room = limits.end - limits.start;
  const std::int64_t slack = (kLineBytes + 2 * kPackBytes) * (p.masked ? 2 : 1);
  values = std::min(values, (room - slack) / p.traffic(1));
  for (;;) {
    const Extents extents = extents_for(p, limits, values);
    const Axes inside = inside_of(p.plan.axes, extents);
    const std::int64_t needed = room_for(p, inside, staged_input(p, limits)) +
                                (p.masked ? room_for(p, inside, staged_mask(p, limits)) : 0);
    if (needed <= room) return extents;
    values = std::max<std::int64_t>(count_of(inside) * room / needed * 31 / 32, 1);
  }
}

// Tiles are as large as they can be, unless cores would then idle: at first, or in the last wave.
Extents choose_extents(const Planner& p, const TileLimits& limits) {
  const std::int64_t all = p.plan.outputs * p.plan.length;
  const std::int64_t least =
      limits.streams ? p.tuning.least_tile_bytes : p.tuning.least_segment_bytes;
  const std::int64_t values = std::max(all / (2 * p.traits.cores), least / p.traffic(1));
  if (!limits.streams)
    return largest_fit(p, limits, std::min(values, p.tuning.tile_bytes / p.traffic(1)));

  const Extents largest = largest_fit(p, limits, values);
  const std::int64_t wave = p.traits.cores * resident_groups(p.tuning, p.launch.variant, p.state);
  const std::int64_t groups = groups_for(p.plan.axes, largest);
  if (cuts_reductions(p.plan.axes, largest)) {
    // Splits will even these out. Narrower tiles would leave threads idle, which a busy job needs.
    if (2 * groups <= wave || groups >= wave || p.is_busy(Shape::kTile)) return largest;
    TileLimits narrower = limits;
    narrower.most_outputs = round_up(ceil_div(p.plan.outputs, wave), 32);
    const Extents even = largest_fit(p, narrower, values);
    return groups_for(p.plan.axes, even) <= wave ? even : largest;
  }
  if (groups <= wave || groups > 4 * wave) return largest;
  TileLimits wider = limits;
  wider.least_outputs = ceil_div(p.plan.outputs, wave);
  if (wider.least_outputs <= p.tuning.few_outputs) return largest_fit(p, wider, values);
  // Tiles come out a little smaller than they are asked to be.
  const Extents even = largest_fit(p, limits, all / round_up(groups, wave) * 9 / 8 + 1);
  return cuts_reductions(p.plan.axes, even) ? largest : even;
}

// Neighbouring tiles run together, so they go in the output's order. Where that is not the input's,
// their scattered writes then meet in the cache, and reach memory as whole sectors.
kernels::Tiling tiling_of(Planner& p, const Axes& tiles) {
  Axes axes = tiles;
  const std::int64_t across = axes.empty() ? 1 : axes[0].size;
  std::int64_t pitch = 1;
  for (const Axis& axis : tiles) {
    if (output_spacing(axis) < output_spacing(tiles[0])) pitch *= axis.size;
  }
  if (pitch > 1) std::ranges::sort(axes, {}, output_spacing);
  return {p.add_walk(axes), divisor_of(pitch), divisor_of(across)};
}

// In the input's order, a short tile's outputs simply come first.
void walk_outputs(Planner& p, const Tile::Side& kept, kernels::TileArgs& args) {
  std::array<Axes, 2> sizes{kept.inside, shortened(kept)};
  const bool reorders = follows_output(p, kept.inside);
  for (int i = 0; i < 2; ++i) {
    if (reorders) std::ranges::sort(sizes[i], {}, output_spacing);
    args.kept[i] = i == 0 || reorders ? p.add_hopping_walk(sizes[i]) : args.kept[0];
    args.outputs[i] = count_of(sizes[i]);
  }
}

}  // namespace

Tile plan_tile(Planner& p, const TileLimits& limits) {
  const Extents extents = choose_extents(p, limits);
  Tile tile;
  Offsets& drift = tile.drift = {};
  for (int i = 0; i < extents.size(); ++i) {
    const Axis& axis = p.plan.axes[i];
    Tile::Side& side = is_kept(axis) ? tile.kept : tile.reduced;
    const std::int64_t tiles = ceil_div(axis.size, extents[i]);
    if (tiles > 1) side.tiles.push_back({tiles, axis.step * extents[i], axis.role});
    if (extents[i] > 1) side.short_size = axis.size - (tiles - 1) * extents[i];
    if (axis.role == Role::kRagged) drift = drift_of({&axis, 1}, drift);  // it is cut anywhere
  }
  drift = drift_of(tile.kept.tiles, drift_of(tile.reduced.tiles, drift));

  Axes inside = inside_of(p.plan.axes, extents);
  tile.if_aligned = as_if_aligned(p, inside, staged_input(p, limits));
  const std::int64_t mask_start =
      p.masked ? limits.start + room_for(p, inside, staged_input(p, limits)) : 0;
  tile.args = {};
  auto& [input, mask] = tile.args.stages;
  input = plan_stage(p, inside, staged_input(p, limits), drift.input, limits.start);
  if (p.masked) mask = plan_stage(p, inside, staged_mask(p, limits), drift.mask, mask_start);
  for (const Axis& axis : inside) (is_kept(axis) ? tile.kept : tile.reduced).inside.push_back(axis);

  tile.args.tiling = tiling_of(p, tile.kept.tiles);
  walk_outputs(p, tile.kept, tile.args);
  return tile;
}

Axes shortened(const Tile::Side& side) {
  Axes axes = side.inside;
  if (!axes.empty()) axes.back().size = side.short_size;
  return axes;
}

}  // namespace nr::gpu
