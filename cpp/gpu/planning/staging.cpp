#include "gpu/planning/staging.h"

#include <algorithm>
#include <numeric>

namespace nr::gpu {
namespace {

// Memory is fetched in sectors of this size, so a smaller gap is read whether it is copied or not.
constexpr std::int64_t kSectorBytes = 32;

struct Layout {
  FixedVector<std::int64_t, kMaxRank + 2> steps;  // in the copy, for each axis of the tile
  Axes rows;             // the axes that are walked, with input and output steps
  std::int64_t run = 0;  // bytes that are copied together
  std::int64_t bytes = 0;
  bool long_runs = false;  // the copy of each lies as it does in cache lines
};

std::int64_t most_packs(std::int64_t run) { return ceil_div(run + kPackBytes - 1, kPackBytes); }

// One element at a time, packed tight.
Layout gathered(const Axes& tile, const Staged& array) {
  Layout layout;
  layout.run = layout.bytes = array.item;
  for (const Axis& axis : tile) {
    const std::int64_t step = axis.step.*array.step;
    layout.steps.push_back(step == 0 ? 0 : layout.bytes);
    if (step == 0) continue;
    layout.rows.push_back({axis.size, {.input = step, .output = layout.bytes}, axis.role});
    layout.bytes *= axis.size;
  }
  return layout;
}

// Whether a SIMD group reads along this axis, one value from each of its rows, and the rows are so
// long and so even that it would take longer to read them from the banks than to fetch them.
bool crowds(const Planner& p, const Axes& tile, int which, std::int64_t step) {
  if (!is_kept(tile[which]) || step % (2 * kPackBytes) != 0) return false;
  std::int64_t values = 1;
  std::int64_t readers = 1;  // that share a row
  for (const Axis& axis : std::span(tile).first(which)) {
    values *= axis.size;
    if (is_kept(axis)) readers *= axis.size;
  }
  if (which == nearest_axis(tile) && follows_output(p, tile)) readers = 1;
  const std::int64_t saving = std::min(step & -step, kLineBytes) - kPackBytes;
  const bool streams = p.launch.variant.shape == Shape::kTile;
  const std::int64_t worth = streams ? p.tuning.crowding : p.tuning.segment_crowding;
  return readers < kBanks && values / readers * saving > worth * step;
}

// Nearly contiguous runs, gaps and all. A pitch leaves the same remainder by 16 as its step does,
// so aligned packs stay aligned; and for short runs it is no multiple of 32, so that rows start in
// different banks. `bytes` is 0 if the array has no such runs.
Layout in_runs(const Planner& p, const Axes& tile, const Staged& array) {
  Layout layout;
  layout.run = array.item;
  FixedVector<int, kMaxRank + 2> outside;
  for (int i = 0; i < tile.size(); ++i) {
    const std::int64_t step = tile[i].step.*array.step;
    if (step % array.item != 0) return layout;
    const bool crowded = array.padded && step >= layout.run && crowds(p, tile, i, step);
    if (step == 0 || (step > 0 && step <= layout.run + kSectorBytes && !crowded)) {
      layout.run += step * (tile[i].size - 1);
    } else {
      outside.push_back(i);
    }
    layout.steps.push_back(step);
  }
  if (layout.run < kPackBytes) return layout;

  std::int64_t bytes = most_packs(layout.run) * kPackBytes;
  const bool has_kept_rows = std::ranges::any_of(outside, [&](int i) { return is_kept(tile[i]); });
  layout.long_runs = outside.empty() || (bytes > p.tuning.long_run_bytes && !has_kept_rows);
  const std::int64_t period = layout.long_runs ? kLineBytes : kPackBytes;
  for (const int i : outside) {
    std::int64_t pitch = bytes + ((layout.steps[i] - bytes) & (period - 1));
    if (pitch % 32 == 0 && !layout.long_runs) pitch += kPackBytes;
    layout.rows.push_back(
        {tile[i].size, {.input = layout.steps[i], .output = pitch}, tile[i].role});
    layout.steps[i] = pitch;
    bytes += pitch * (tile[i].size - 1);
  }
  layout.bytes = bytes + period;
  return layout;
}

}  // namespace

bool follows_output(const Planner& planner, const Axes& tile) {
  if (!is_scattering(planner.tuning, planner.plan, planner.item)) return false;
  std::int64_t places = 1;
  for (const Axis& axis : std::span(tile).first(nearest_axis(tile))) {
    if (is_kept(axis)) places *= axis.size;
  }
  return kBanks * size_of(planner.job.reduction.outputs[0].dtype) < places * kSectorBytes;
}

std::int64_t room_for(const Planner& planner, const Axes& tile, const Staged& array) {
  const std::int64_t with_gaps = in_runs(planner, tile, array).bytes;
  return round_up(std::max(count_of(tile) * array.item, with_gaps), kPackBytes);
}

Axes as_if_aligned(const Planner& planner, Axes tile, const Staged& array) {
  Layout layout = in_runs(planner, tile, array);
  if (layout.bytes == 0) layout = gathered(tile, array);
  for (int i = 0; i < tile.size(); ++i) tile[i].step.*array.step = layout.steps[i];
  return tile;
}

kernels::Stage plan_stage(Planner& planner, Axes& tile, const Staged& array, std::int64_t drift,
                          std::int64_t start) {
  const std::int64_t origin = planner.origin().*array.step;
  const bool plain =
      array.swapped_bytes == 0 && (origin | drift | drift_of(tile).*array.step) % array.item == 0;
  Layout layout = in_runs(planner, tile, array);
  const bool has_runs = plain && layout.bytes > 0;
  if (!has_runs) layout = gathered(tile, array);

  Axes pieces;
  const auto add_pieces = [&](std::int64_t count, std::int64_t from, std::int64_t to) {
    pieces.push_back({count, {.input = from, .output = to}, Role::kKept});
  };
  std::int64_t grain = plain ? array.item : 1;
  if (has_runs) {
    grain = kPackBytes;
    // Runs start at multiples of `unit` from the origin, and so at most this far into a pack.
    const std::int64_t unit = std::gcd(kPackBytes, drift | drift_of(layout.rows).input);
    const std::int64_t skew = kPackBytes - unit + origin % unit;
    add_pieces(ceil_div(skew + layout.run, grain), grain, grain);
  } else if (const std::int64_t part = array.swapped_bytes; part > 0) {
    add_pieces(part, 1, -1);
    add_pieces(array.item / part, part, part);
  } else {
    add_pieces(array.item / grain, 1, 1);
  }
  for (const Axis& row : layout.rows) pieces.push_back(row);
  for (int i = 0; i < tile.size(); ++i) tile[i].step.*array.step = layout.steps[i];
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (const Axis& axis : pieces)
    (axis.step.input < 0 ? lowest : highest) += axis.step.input * (axis.size - 1);
  return {.pieces = planner.add_hopping_walk(pieces),
          .lowest = static_cast<std::uint64_t>(lowest),
          .highest = static_cast<std::uint64_t>(highest),
          .count = static_cast<std::uint32_t>(count_of(pieces)),
          .grain = static_cast<std::uint32_t>(grain),
          .skew_mask = static_cast<std::uint32_t>((layout.long_runs ? kLineBytes : grain) - 1),
          .phase = static_cast<std::uint32_t>(array.binding - start),
          .start = static_cast<std::uint32_t>(start +
                                              std::max<std::int64_t>(array.swapped_bytes - 1, 0)),
          .origin = static_cast<std::uint32_t>(start)};
}

}  // namespace nr::gpu
