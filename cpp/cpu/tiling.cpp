#include "cpu/tiling.h"

#include <algorithm>
#include <tuple>

#include "cpu/tuning.h"

namespace nr::cpu {
namespace {

// In a cache, any two registers will do. From memory, the streams must be long enough to follow.
bool suits_strips(const Axis& rows, const Program& program, const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  if (!program.takes_strips || lanes.method != Method::kInPlace || rows.size <= 2 * kStreams ||
      program.stages(lanes.axes[0].step.input))
    return false;
  if (tiling.bytes < kUncachedBytes) return lanes.columns >= 2 * program.lanes;
  return lanes.columns * program.input.size >= kNarrowestStreamedStripBytes;
}

i64 choose_rows_per_step(const Axis& rows, const Program& program, const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  const i64 pitch = rows.step.input;
  const i64 row_bytes = lanes.columns * program.widest;
  const bool cached = tiling.bytes < kUncachedBytes;
  const auto evenly = [&](i64 most) { return ceil_div(rows.size, ceil_div(rows.size, most)); };
  if (lanes.method == Method::kRuns) return rows.size;
  // An odd distance puts the streams in different sets of the cache.
  if (lanes.method == Method::kInterleaved) return kStreams * (kStreamBytes / pitch | 1);
  // Steps are about equal, in whole squares of a transposition.
  if (lanes.method == Method::kRegrouped || rows.size <= kStreams) {
    const i64 side = std::clamp<i64>(16 / program.input.size, 1, kBatch / 4);
    return ceil_div(evenly(kBatch), side) * side;
  }
  if (tiling.strips) return evenly(kStripRows);
  // Rows that follow one another come in steps short enough to be prefetched whole.
  if (!program.kernels.follows_streams && !cached && !program.takes_strips &&
      2 * row_bytes > pitch && pitch > kCloseRowBytes &&
      pitch * kFewestRows <= 2 * kPrefetchedStepBytes) {
    return std::max<i64>(1, kPrefetchedStepBytes / pitch / kFewestRows) * kFewestRows;
  }

  // Rows close together are one stream, and as many are taken as the cache holds.
  if (pitch <= kCloseRowBytes || row_bytes <= kCloseRowBytes / 4) {
    const bool reread = program.passes.size() > 1 || lanes.columns > program.lanes;
    const i64 batches = (reread ? kPieceBytes : kStepBytes) / kBatch / std::max(row_bytes, pitch);
    return std::max<i64>(1, batches) * kBatch;
  }
  // A variance that is staged wants full batches, if they can be prefetched.
  if (program.takes_strips && (cached || pitch <= kFarthestLookahead / kBatch)) return kBatch;
  // Colliding rows leave room in their set for the states, unless memory needs all the streams.
  if (pitch % kCacheWayBytes == 0)
    return evenly(cached && program.is_light ? kStreams - 2 : kStreams);
  if (!program.is_light) return evenly(2 * kStreams);
  if (pitch % (kCacheWayBytes / 2) == 0) return evenly(kStreams);
  return evenly(program.passes.size() == 1 ? kQuadRows : 2 * kStreams);
}

void choose_loops(const ReductionPlan& plan, const Program& program, Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  const Axis all_rows = lanes.rows >= 0 ? lanes.others[lanes.rows] : Axis{1, {}, Role::kReduced};
  tiling.strips = suits_strips(all_rows, program, tiling);
  const i64 rows = std::min(all_rows.size, choose_rows_per_step(all_rows, program, tiling));
  const i64 chunks = ceil_div(all_rows.size, rows);
  tiling.rows = {rows, all_rows.step, Role::kReduced};
  tiling.last_rows = all_rows.size - (chunks - 1) * rows;
  tiling.steps.push_back({plan.length == 0 ? 0 : chunks, all_rows.step * rows, Role::kReduced});
  if (lanes.cut >= 0) tiling.tiles.push_back(lanes.chunks);

  tiling.tail_loop = -1;
  for (int i = 0; i < lanes.others.size(); ++i) {
    const Axis& axis = lanes.others[i];
    if (i != lanes.rows) (axis.role == Role::kKept ? tiling.tiles : tiling.steps).push_back(axis);
    if (i == lanes.widened && lanes.tail_skip > 0)
      tiling.tail_loop = i == lanes.rows ? 0 : tiling.steps.size() - 1;
  }
}

void choose_tasks(const Program& program, Tiling& tiling) {
  tiling.tile_count = tiling.step_count = tiling.splits = 1;
  for (const Axis& loop : tiling.tiles) tiling.tile_count *= loop.size;
  for (const Axis& loop : tiling.steps) tiling.step_count *= loop.size;
  tiling.most_outputs = tiling.lanes.most;
  for (const Axis& axis : tiling.lanes.axes) {
    if (axis.role == Role::kReduced) tiling.most_outputs /= axis.size;
  }

  // An index op searches a good part of each task's first values.
  const i64 wanted = std::min(
      tasks_for(tiling.bytes),
      program.recipe.indexes && tiling.tile_count < kMostTasks ? kMostTasks / 4 : kMostTasks);
  if (wanted > tiling.tile_count && tiling.step_count > 1) {
    const i64 budget = std::min(tiling.bytes / kInputPerPartialByte, kMostPartialBytes);
    const i64 affordable = budget / (tiling.tile_count * tiling.most_outputs * program.state_bytes);
    tiling.splits =
        std::min({wanted / tiling.tile_count, tiling.step_count, std::max<i64>(affordable, 2)});
  }
  tiling.task_count = std::min(wanted, tiling.tile_count) * tiling.splits;
}

Stop choose_stop(const ReductionPlan& plan, const Program& program, const Tiling& tiling) {
  if (!program.settles) return Stop::kNever;
  // The first extreme is final only if values come in the order of their indices.
  const bool in_order = std::ranges::count(plan.axes, Role::kReduced, &Axis::role) <= 1 &&
                        tiling.rows.step.index >= 0;
  if (program.recipe.indexes && !in_order) return Stop::kNever;
  const LaneChoice& lanes = tiling.lanes;
  const std::span columns(lanes.axes.data(), lanes.column_axes);
  const bool one_output = std::ranges::count(columns, Role::kKept, &Axis::role) == 0;
  // Idle lanes hold zeros, which would settle `all`.
  return one_output && lanes.count >= program.lanes ? Stop::kAtAnyLane : Stop::kAtAllLanes;
}

// The distance from one turn of these loops to the next, or 0 if they have only one.
i64 next_turn(const Axes& loops) {
  const auto* const loop =
      std::ranges::find_if(loops, [](const Axis& axis) { return axis.size > 1; });
  return loop == loops.end() ? 0 : loop->step.input;
}

// Whether a step that reads so many values is about as long as they are.
bool is_stream(i64 step, i64 values, i64 bytes_per_value) {
  if (values > kFarthestLookahead) return false;
  const i64 read = values * bytes_per_value;
  return step > 0 && step >= read * 3 / 4 && step <= std::min(read * 3 / 2, kFarthestLookahead);
}

std::pair<Ahead, i64> choose_lookahead(const ReductionPlan& plan, const Program& program,
                                       const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  if (tiling.bytes < kUncachedBytes || lanes.method == Method::kInterleaved || plan.length == 0)
    return {};
  const bool echoes = !program.kernels.follows_streams && lanes.method != Method::kRuns;
  const bool has_long_rows = lanes.method == Method::kInPlace &&
                             lanes.columns * program.input.size > kCloseRowBytes &&
                             tiling.rows.size * tiling.rows.step.input > 2 * kPrefetchedStepBytes;
  if (echoes && (has_long_rows || tiling.strips)) return {Ahead::kEcho, kAlongRowBytes};

  const i64 spacing = std::min(plan.axes[0].step.input, 4 * program.input.size);
  const i64 tile = next_turn(tiling.tiles);
  const i64 step = next_turn(tiling.steps);
  if (is_stream(tile, lanes.count * lanes.depth, spacing)) return {Ahead::kTile, tile};
  if (is_stream(step, lanes.count * tiling.rows.size, spacing)) return {Ahead::kStep, step};
  if (!echoes) return {};
  return {Ahead::kEcho, step != 0 ? step : tile};
}

}  // namespace

Tiling make_tiling(const ReductionPlan& plan, const Program& program) {
  Tiling tiling;
  const double per_output =
      static_cast<double>(plan.length) * static_cast<double>(program.input.size) + 8;
  tiling.bytes = static_cast<i64>(std::min(per_output * static_cast<double>(plan.outputs), 0x1p62));
  choose_lanes(plan, program, tiling.bytes, tiling.lanes);
  choose_loops(plan, program, tiling);
  choose_tasks(program, tiling);
  std::tie(tiling.ahead, tiling.lookahead) = choose_lookahead(plan, program, tiling);
  tiling.stop = choose_stop(plan, program, tiling);
  return tiling;
}

std::string describe(const Tiling& tiling) {
  using std::to_string;
  std::string text =
      to_string(tiling.tile_count) + " tiles of " + to_string(tiling.lanes.most) + " lanes, ";
  constexpr std::array kMethods{"in place", "interleaved", "each a run", "regrouped"};
  text += kMethods[static_cast<int>(tiling.lanes.method)];
  if (tiling.most_outputs < tiling.lanes.most)
    text += ", folded to " + to_string(tiling.most_outputs);
  text +=
      ", in " + to_string(tiling.step_count) + " steps of " + to_string(tiling.rows.size) + " rows";
  if (tiling.splits > 1) text += ", split " + to_string(tiling.splits) + " ways";
  return text;
}

}  // namespace nr::cpu
