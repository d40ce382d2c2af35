// The shapes that read from a tile in threadgroup memory.
#include <algorithm>
#include <limits>

#include "core/errors.h"
#include "gpu/operands.h"
#include "gpu/planning/lines.h"
#include "gpu/planning/tile.h"

namespace nr::gpu {
namespace {

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();
// Of values that a thread can hold in registers.
constexpr std::int64_t kSegmentBytes = 128;

TileLimits limits_of(const Variant& variant, bool whole) {
  return {0, variant.memory_kib * std::int64_t{1024}, kNoLimit, kNoLimit, whole};
}

Axis last_or_none(const Axes& axes) {
  return axes.empty() ? Axis{1, {}, Role::kReduced} : axes.back();
}

// Whether each output's values are contiguous, in logical order, and a whole number of packs apart.
bool has_packed_segments(const Planner& p, std::int64_t width) {
  if (p.plan.axes.empty() || p.job.reduction.input.swapped) return false;
  const Axis& row = p.plan.axes[0];
  const Offsets drift = drift_of(std::span(p.plan.axes).subspan(1));
  return row.role == Role::kReduced && row.size == p.plan.length && row.size % 4 == 0 &&
         row.size <= kernels::kExactSegment && row.step.input == p.item &&
         row.step.mask == (p.masked ? 1 : 0) && row.step.index >= 0 && p.aligns(drift, width);
}

}  // namespace

std::int64_t longest_segment(const Tuning& tuning, std::int64_t bytes) {
  const std::int64_t in_registers = kSegmentBytes / bytes;
  return std::min(tuning.segment_length,
                  std::max<std::int64_t>(in_registers, kernels::kExactSegment));
}

std::uint8_t segment_reads(std::int64_t length) {
  const bool is_exact = length <= kernels::kExactSegment;
  return static_cast<std::uint8_t>(is_exact ? length : round_up(length, kernels::kSegmentGrain));
}

std::uint8_t segment_width(std::int64_t item, std::int64_t length) {
  if (length % 4 != 0 || length > kernels::kExactSegment) return 1;
  return static_cast<std::uint8_t>(std::min(length & -length, kPackBytes / item));
}

// An eighth more than the values leaves room for padding. The tile kernel, whose threads
// have more to do for each tile, takes half as much again.
Variant staged_variant(const Traits& traits, Shape shape) {
  const std::int64_t bytes =
      tuning_for(traits.vendor).tile_bytes * (shape == Shape::kTile ? 12 : 9) / 8;
  return {.shape = shape,
          .memory_kib = static_cast<std::uint8_t>(
              std::min<std::int64_t>(bytes, traits.threadgroup_bytes) / 1024)};
}

void plan_segments(Planner& p) {
  Variant& variant = p.launch.variant = staged_variant(p.traits, Shape::kSegment);
  variant.reads = segment_reads(p.plan.length);
  const std::int64_t width = segment_width(p.item, p.plan.length);
  TileLimits limits = limits_of(variant, true);
  limits.padded = !has_packed_segments(p, width);
  const Tile tile = plan_tile(p, limits);
  const bool aligned = p.aligns(tile.drift, width) && p.aligns(p.origin(), width);
  variant.width = !limits.padded && aligned ? width : 1;

  FixedVector<Offsets, kernels::kLongestSegment> pattern{Offsets{}};
  for (const Axis& axis : tile.reduced.inside) {
    const int inner = pattern.size();
    for (int i = inner; i < inner * axis.size; ++i)
      pattern.push_back(pattern[i - inner] + axis.step);
  }
  if (p.job.recipe.indexes) std::ranges::sort(pattern, {}, &Offsets::index);

  auto& args = p.launch.shape.emplace<kernels::SegmentReduceArgs>();
  args.tile = tile.args;
  for (int i = 0; i < pattern.size(); ++i) {
    args.input[i] = pattern[i].input;
    args.mask[i] = pattern[i].mask;
    args.index[i] = pattern[i].index;
  }
  p.set_grid(count_of(tile.kept.tiles), kThreads, 1);
}

void plan_tiles(Planner& p) {
  p.launch.variant = staged_variant(p.traits, Shape::kTile);
  TileLimits limits = limits_of(p.launch.variant, false);
  limits.streams = true;
  Tile tile = plan_tile(p, limits);
  if (tile.reduced.inside.empty()) {
    tile.reduced.inside.push_back({1, {}, Role::kReduced});
    tile.reduced.short_size = 1;
  }
  const std::int64_t length = count_of(tile.reduced.inside);
  const std::int64_t slots = std::min<std::int64_t>(tile.args.outputs[0], kThreads);
  const std::int64_t lanes = std::clamp<std::int64_t>(length / 4, 1, kThreads / slots);

  auto& args = p.launch.shape.emplace<kernels::TileReduceArgs>();
  args.lines = plan_lines(p, tile, slots, lanes);
  args.tile = tile.args;
  Axes& tiles = tile.reduced.tiles;
  if (!tiles.empty()) {
    tiles[0].step.output = 1;
    args.short_tile = tiles[0].size - 1;
  }
  args.tiles = p.add_walk(tiles);
  args.tile_count = count_of(tiles);

  p.set_grid(count_of(tile.kept.tiles), slots, lanes);
  p.split(count_of(tiles));
}

void plan_ragged(Planner& p) {
  if (p.state > kernels::kExchangeBytes) throw ValueError("ragged runs take one op at a time");
  const Segments& segments = *p.job.reduction.segments;
  const ArrayView& offsets = segments.offsets;
  const std::int64_t runs = segments.count;
  const std::int64_t length = std::max<std::int64_t>(p.plan.length, 1);

  Variant& variant = p.launch.variant = staged_variant(p.traits, Shape::kRagged);
  const std::int64_t start = p.state * kThreads + 2 * kernels::kRaggedWindow + kPackBytes;
  variant.memory_kib = std::max<std::int64_t>(variant.memory_kib, ceil_div(start, 1024) + 3);
  TileLimits limits = limits_of(variant, false);
  limits.start = start;
  limits.most_outputs = kThreads;
  // No more elements than a window of average runs will use.
  limits.most_length = std::min(length / runs + 1, limits.end) * kernels::kRaggedWindow;
  const Tile tile = plan_tile(p, limits);

  const Axis along = last_or_none(tile.reduced.inside);
  const std::int64_t slots = tile.args.outputs[0];
  const std::int64_t lanes = kThreads / slots;
  const std::int64_t reach = std::min<std::int64_t>(offsets.strides[0] * runs, 0);
  const std::int64_t skew = (address_of(offsets) + reach) & (kPackBytes - 1);
  p.launch.offsets_bound = reach - skew;
  variant.offsets = offsets.dtype;
  const bool plain = !offsets.swapped && (skew | offsets.strides[0]) % size_of(offsets.dtype) == 0;
  variant.alignment = plain ? kPackBytes : 1;
  p.launch.shape =
      kernels::RaggedReduceArgs{.tile = tile.args,
                                .step = step_of(with_role(p.plan.axes, Role::kRagged)[0].step),
                                .along = pace_of(along.step),
                                .runs = static_cast<std::uint64_t>(runs),
                                .first_offset = static_cast<std::uint64_t>(skew - reach),
                                .offset_step = static_cast<std::uint64_t>(offsets.strides[0]),
                                // An odd chunk keeps lanes out of one another's banks.
                                .chunk = divisor_of(ceil_div(along.size, lanes) | 1),
                                .elements = static_cast<std::uint32_t>(along.size),
                                .offsets_swapped = offsets.swapped ? 1U : 0U};

  const std::int64_t groups = count_of(tile.kept.tiles);
  p.set_grid(groups, slots, lanes);
  const std::int64_t bytes = p.traffic(std::min(slots * (length + runs), std::int64_t{1} << 56));
  const std::int64_t splits =
      std::min(p.traits.cores * p.tuning.ragged_groups / groups, bytes / p.tuning.split_bytes);
  if (bytes <= p.tuning.unsplit_bytes || splits < 2) return;
  p.launch.grid.splits = static_cast<std::uint32_t>(splits);
  p.launch.scratch_bytes = groups * splits * (2 * slots * p.state + 8);
}

}  // namespace nr::gpu
