// Rows and columns that are read straight into registers.
#include <algorithm>
#include <bit>

#include "gpu/planning/planner.h"

namespace nr::gpu {
namespace {

// Of the packs, rows and outputs that these kernels can number. Beyond it lie 32 GiB.
constexpr std::int64_t kMostNumbers = std::int64_t{1} << 31;

std::int64_t power_below(std::int64_t x) {
  return static_cast<std::int64_t>(std::bit_floor(std::max<std::uint64_t>(x, 1)));
}

// How many values a pack can have, or 0 if the innermost axis has no packs in this role.
std::int64_t widest_pack(const Planner& p, Role role) {
  if (p.plan.axes.empty() || p.job.reduction.input.swapped) return 0;
  const Axis& inner = p.plan.axes[0];
  if (inner.role != role) return 0;
  if (inner.step.input == p.item && (!p.masked || inner.step.mask == 1)) return kPackBytes / p.item;
  // A value that is a pack by itself needs no neighbours. A huge array gains too little from short
  // packs to be worth their kernels.
  const bool is_spaced = inner.step.input >= kPackBytes && inner.step.input % p.item == 0;
  return is_spaced && p.item >= (p.huge ? kPackBytes : p.tuning.lone_item) ? 1 : 0;
}

// Whether every pack of `width` values is aligned, if the first lies at `origin`.
bool packs_align(const Planner& p, std::int64_t width, Offsets origin) {
  return p.aligns(drift_of(std::span(p.plan.axes).subspan(1), origin), width);
}

std::uint8_t alignment_of(const Planner& p, std::int64_t width) {
  if (packs_align(p, width, p.origin())) return kPackBytes;
  const std::uint8_t words = word_alignment(p.item);
  return drift_of(p.plan.axes, p.origin()).input % words == 0 ? words : 1;
}

// Whether a batch's indices would rise by fixed steps.
bool indices_rise(const Planner& p, const Axes& reduced) {
  return !p.job.recipe.indexes || (reduced.size() == 1 && reduced[0].step.index >= 0);
}

Axis in_packs(const Axis& axis, std::int64_t width) {
  return {ceil_div(axis.size, width), axis.step * width, axis.role};
}

// Few threads, so that few states are merged; but enough to read whole cache lines, or at least
// sectors if states are large, and enough to fill the GPU.
std::int64_t team_for(const Planner& p, std::int64_t packs) {
  const std::int64_t each = p.tuning.row_packs * (p.state > 16 ? 2 : 1);
  const std::int64_t line = kLineBytes / kPackBytes;
  const bool is_costly = p.state >= p.tuning.sector_state || p.is_busy(Shape::kRow);
  const std::int64_t neighbours = is_costly ? line / 4 : p.state >= 16 ? line / 2 : line;
  std::int64_t team =
      std::max({power_below(packs / each), std::min(power_below(packs / p.tuning.row_packs), line),
                std::min(power_below(packs / kRowReads), neighbours)});
  const auto is_too_few = [&] {
    const std::int64_t groups = p.plan.outputs * team / kThreads;
    if (p.is_small()) return groups < p.traits.cores && team < packs;  // latency is all
    // Fill one wave, or else make several, so that the last one's idle cores matter less.
    const std::int64_t wave = p.traits.cores * p.tuning.groups_per_core;
    if (2 * groups <= wave) return packs >= 2 * team * kRowReads;
    return groups < 2 * wave && packs >= 2 * team * p.tuning.row_packs;
  };
  while (team < kThreads && is_too_few()) team *= 2;
  return std::min(team, kThreads);
}

// Whether columns lose little by loading their packs in parts. Wide values never do. In an array
// that is not large, nor do narrower ones, unless a strip has short pieces from far apart.
bool is_cheap_unaligned(const Planner& p) {
  if (p.masked) return false;
  if (!p.is_middling()) return p.item >= 8;
  const Axis& row = p.plan.axes[0];
  if (row.size * p.item >= p.tuning.run_bytes) return p.item >= (p.is_heavy() ? 4 : 2);
  return p.item >= (row.size == p.plan.outputs ? 4 : 8);
}

// How many of `packs` columns a threadgroup reads side by side.
std::int64_t strip_for(const Planner& p, const Variant& variant, std::int64_t packs) {
  const std::int64_t pack_bytes = variant.width * p.item;
  // Long columns go in narrow strips, which have fewer states to merge between splits.
  const auto is_too_wide = [&](std::int64_t strip) {
    if (p.plan.length * strip < 16 * kThreads * variant.reads) return false;
    const bool are_few = packs > strip && packs < p.tuning.middling_strips * strip;
    return strip * pack_bytes > (are_few && p.is_middling() ? kLineBytes : 2 * p.tuning.run_bytes);
  };
  std::int64_t widest = kThreads / variant.width;
  while (is_too_wide(widest)) widest /= 2;
  const std::int64_t groups = ceil_div(packs, widest);
  if (groups >= 8) return widest;

  // A few strips are made equal, or else narrower, if a tenth more of the threads then have work.
  const auto working = [&](std::int64_t strip) {
    return packs * (kThreads / strip) / ceil_div(packs, strip);
  };
  std::int64_t best = groups < 4 ? ceil_div(packs, groups) : widest;
  for (std::int64_t strip = widest; strip * pack_bytes >= kLineBytes; strip /= 2) {
    if (10 * working(strip) > 11 * working(best)) best = strip;
  }
  return best;
}

}  // namespace

bool try_rows(Planner& p) {
  const std::int64_t width = widest_pack(p, Role::kReduced);
  if (width == 0) return false;
  const Axis& row = p.plan.axes[0];
  Axes reduced = with_role(p.plan.axes, Role::kReduced);
  if (!indices_rise(p, reduced)) return false;
  const bool whole = row.size % width == 0;
  const bool regular = whole && packs_align(p, width, {});
  // Staged, narrow values at such a pitch would crowd into a few banks of threadgroup memory.
  const bool crowded = regular && p.item <= 2 && row.size >= 16;
  // Where an output has many rows, a thread that meets the end of one holds up its SIMD group.
  const std::int64_t odd_bytes = p.tuning.odd_row_bytes * (!whole && reduced.size() > 1 ? 8 : 1);
  const bool is_short = row.size * p.item < (regular ? p.tuning.row_bytes : odd_bytes);
  // Cutting packs from parts takes instructions, which the largest states cannot spare.
  const bool is_laboured = !regular && p.is_busy(Shape::kRow) && p.state > p.tuning.large_state;
  if (p.plan.axes.size() > 1 && !crowded && (is_short || is_laboured)) return false;

  reduced[0] = in_packs(row, width);
  reduced[0].step.output = width;
  const std::int64_t packs = count_of(reduced);
  if (std::max(packs, p.plan.outputs) >= kMostNumbers) return false;
  const std::int64_t team = team_for(p, packs);
  // Short packs are too rare to be worth a kernel for few reads.
  const bool are_few = packs <= team * kFewRowReads && width * p.item == kPackBytes;
  const std::int64_t reads = are_few ? kFewRowReads : kRowReads;
  p.launch.variant = {.shape = Shape::kRow,
                      .reads = static_cast<std::uint8_t>(reads),
                      .width = static_cast<std::uint8_t>(width),
                      .alignment = alignment_of(p, width)};
  p.launch.shape = kernels::RowReduceArgs{
      .kept = p.add_walk(with_role(p.plan.axes, Role::kKept)),
      .reduced = p.add_walk(reduced),
      .row_length = static_cast<std::uint64_t>(row.size),
      .index_step = static_cast<std::uint64_t>(row.step.index),
      .outputs = static_cast<std::uint32_t>(p.plan.outputs),
      .packs = static_cast<std::uint32_t>(packs),
      .full_packs = static_cast<std::uint32_t>(whole ? packs : row.size / width),
      .team_bits = static_cast<std::uint32_t>(std::countr_zero<std::uint64_t>(team))};
  p.set_grid(ceil_div(p.plan.outputs, kThreads / team), kThreads / team, team);
  p.split(ceil_div(packs, team * reads));
  return true;
}

// Packs are as wide as the states that a thread can hand over at once.
Variant column_variant(std::int64_t item, std::int64_t state, std::int64_t widest) {
  const std::int64_t width = std::min(widest, power_below(kernels::kExchangeBytes / state));
  return {.shape = Shape::kColumn,
          .reads = static_cast<std::uint8_t>(
              width * item > 8 || (width * item == 8 && state <= 16) ? 8 : 16),
          .width = static_cast<std::uint8_t>(width)};
}

bool try_columns(Planner& p) {
  const std::int64_t widest = widest_pack(p, Role::kKept);
  if (widest == 0 || p.state > kernels::kExchangeBytes || p.is_small()) return false;
  const Axis& row = p.plan.axes[0];
  const Axes reduced = with_role(p.plan.axes, Role::kReduced);
  Variant variant = column_variant(p.item, p.state, widest);
  if (p.masked && variant.width * (p.item + 1) > 16) variant.reads /= 2;  // or they would spill
  const std::int64_t width = variant.width;
  const bool aligned = packs_align(p, width, {});
  const bool regular = aligned || is_cheap_unaligned(p);

  // Narrower values leave more states to regroup for each byte. Indices are costly to merge, and
  // unaligned packs save less over staging.
  const std::int64_t shortest =
      p.tuning.column_length * (p.job.recipe.indexes || !aligned ? 8 : 4) / p.item;
  const bool heavy =
      p.state > p.tuning.column_state * (width * p.item < kPackBytes || p.masked ? 1 : 2);
  if (!indices_rise(p, reduced) || row.step.index != 0 || heavy || p.plan.length < shortest ||
      row.size * p.item < (regular ? p.tuning.column_bytes : p.tuning.odd_column_bytes)) {
    return false;
  }

  Axes kept = with_role(p.plan.axes, Role::kKept);
  kept[0] = in_packs(row, width);
  const std::int64_t packs = count_of(kept);
  if (std::max(packs, p.plan.length) >= kMostNumbers) return false;
  const std::int64_t strip = strip_for(p, variant, packs);
  const std::int64_t depth = kThreads / strip;
  variant.alignment = alignment_of(p, width);

  p.launch.variant = variant;
  p.launch.shape =
      kernels::ColReduceArgs{.kept = p.add_walk(kept),
                             .reduced = p.add_walk(reduced),
                             .strip = divisor_of(strip),
                             .row_packs = divisor_of(kept[0].size),
                             .width = static_cast<std::uint64_t>(row.size),
                             .output_step = static_cast<std::uint64_t>(row.step.output),
                             .packs = static_cast<std::uint32_t>(packs),
                             .depth = static_cast<std::uint32_t>(depth)};
  p.set_grid(ceil_div(packs, strip), strip * width, std::min(depth, kThreads / (strip * width)));
  p.split(ceil_div(p.plan.length, depth * variant.reads));
  return true;
}

}  // namespace nr::gpu
