#include "gpu/planning/staging.h"

#include <algorithm>

namespace nr::gpu {
namespace {

// Memory is fetched in sectors of this size, so a smaller gap is read whether it is copied or not.
constexpr std::int64_t kSectorBytes = 32;

struct Layout {
  FixedVector<std::int64_t, kMaxRank + 2> steps;  // in the copy, for each axis of the tile
  Axes rows;             // the axes that are walked, with input and output steps
  std::int64_t run = 0;  // bytes that are copied together
  std::int64_t bytes = 0;
  bool long_runs = false;  // all threads share each, and its copy lies as it does in cache lines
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

// Nearly contiguous runs, gaps and all. A pitch leaves the same remainder by 16 as its step does,
// so aligned packs stay aligned; and for short runs it is no multiple of 32, so that rows start in
// different banks. `bytes` is 0 if the array has no such runs.
Layout in_runs(const Axes& tile, const Staged& array) {
  Layout layout;
  layout.run = array.item;
  FixedVector<int, kMaxRank + 2> outside;
  std::int64_t kept = 1;
  std::int64_t all = 1;
  for (const Axis& axis : tile) {
    const std::int64_t step = axis.step.*array.step;
    if (step % array.item != 0) return layout;
    // A SIMD group reads along this axis, one value from each of its rows. Rows of many values at
    // a very even step would take longer to read from the banks than to fetch.
    const bool crowds =
        array.crowding > 0 && axis.role == Role::kKept && kept < 32 && step % 32 == 0 &&
        step >= layout.run &&
        all / kept * std::min<std::int64_t>(step & -step, 128) > array.crowding * step;
    if (step == 0 || (step > 0 && step <= layout.run + kSectorBytes && !crowds)) {
      layout.run += step * (axis.size - 1);
    } else {
      outside.push_back(layout.steps.size());
    }
    layout.steps.push_back(step);
    all *= axis.size;
    if (axis.role == Role::kKept) kept *= axis.size;
  }
  if (layout.run < kPackBytes) return layout;

  std::int64_t bytes = most_packs(layout.run) * kPackBytes;
  const auto is_kept = [&](int i) { return tile[i].role == Role::kKept; };
  layout.long_runs =
      outside.empty() || (bytes > kThreads * kPackBytes && std::ranges::none_of(outside, is_kept));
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

std::int64_t room_for(const Axes& tile, const Staged& array) {
  return round_up(std::max(count_of(tile) * array.item, in_runs(tile, array).bytes), kPackBytes);
}

kernels::Stage plan_stage(Planner& planner, Axes& tile, const Staged& array, std::int64_t drift,
                          std::int64_t start) {
  const bool plain =
      array.swapped_bytes == 0 && (drift | drift_of(tile).*array.step) % array.item == 0;
  Layout layout = in_runs(tile, array);
  const bool has_runs = plain && layout.bytes > 0;
  if (!has_runs) layout = gathered(tile, array);

  Axes pieces;
  const auto add_pieces = [&](std::int64_t count, std::int64_t from, std::int64_t to) {
    pieces.push_back({count, {.input = from, .output = to}, Role::kKept});
  };
  std::int64_t grain = plain ? array.item : 1;
  std::int64_t shared_packs = 0;
  if (has_runs) {
    grain = kPackBytes;
    const bool aligned = (drift | drift_of(layout.rows).input) % kPackBytes == 0;
    const std::int64_t packs = aligned ? ceil_div(layout.run, grain) : most_packs(layout.run);
    if (layout.long_runs) {
      shared_packs = packs;
    } else {
      add_pieces(packs, grain, grain);
    }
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
          .packs = static_cast<std::uint32_t>(shared_packs),
          .skew_mask = static_cast<std::uint32_t>((shared_packs > 0 ? kLineBytes : grain) - 1),
          .phase = static_cast<std::uint32_t>(array.binding - start),
          .start = static_cast<std::uint32_t>(start +
                                              std::max<std::int64_t>(array.swapped_bytes - 1, 0)),
          .origin = static_cast<std::uint32_t>(start)};
}

}  // namespace nr::gpu
