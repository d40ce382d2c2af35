#include "cpu/tiling.h"

#include <algorithm>
#include <tuple>

#include "cpu/bundling.h"
#include "cpu/tuning.h"

namespace nr::cpu {
namespace {

// How many of these rows can be read side by side before they crowd a set of the L1 cache.
i64 rows_that_fit(i64 pitch, i64 most) {
  std::array<std::uint8_t, kCacheWayBytes / kLineBytes> taken{};
  for (i64 row = 0; row < most; ++row) {
    if (++taken[(row * pitch & (kCacheWayBytes - 1)) / kLineBytes] > kStreams) return row;
  }
  return most;
}

// In a cache, any two registers will do. From memory, the streams must be long enough to follow.
bool suits_strips(const Axis& rows, const Program& program, const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  if (!program.takes_strips || lanes.method != Method::kInPlace || rows.size <= 2 * kStreams ||
      program.stages(lanes.axes[0].step.input))
    return false;
  // A strip cannot be prefetched in order, and is no better than one whole batch.
  const bool in_order = tiling.bytes >= kUncachedBytes && rows.step.input <= kCloseRowBytes;
  if (!program.kernels.follows_streams() &&
      (in_order || (rows.size <= kBatch && rows_that_fit(rows.step.input, rows.size) == rows.size)))
    return false;
  if (tiling.bytes < kUncachedBytes) return lanes.columns >= 2 * program.lanes;
  return lanes.columns * program.input.size >= kNarrowestStreamedStripBytes;
}

// Whether long rows follow one another so closely that the next step can be one stream.
bool has_adjacent_rows(const Axis& rows, const Program& program, const Tiling& tiling) {
  return !program.kernels.follows_streams() && tiling.bytes >= kUncachedBytes &&
         !program.takes_strips && rows.step.input > kCloseRowBytes / 2 &&
         2 * tiling.lanes.columns * program.widest > rows.step.input;
}

// For rows that are a stream each. More share the cost of their states; fewer are easier to
// prefetch, and need no loop.
i64 far_rows(i64 pitch, const Program& program, const Tiling& tiling) {
  const bool is_cheap = program.is_light && program.passes.size() == 1;
  i64 most = program.kernels.follows_streams() ? 2 * kStreams : kBatch;
  const bool has_whole_batches = tiling.bytes < kUncachedBytes &&
                                 rows_that_fit(pitch, most) == kBatch &&
                                 !program.stages(tiling.lanes.axes[0].step.input);
  if (program.recipe.indexes || (is_cheap && !has_whole_batches)) most = kFewRows;
  return rows_that_fit(pitch, most);
}

// For rows so close together that they are one stream.
i64 close_step_bytes(const Program& program, const Tiling& tiling) {
  const bool reread =
      program.converts || program.passes.size() > 1 || tiling.lanes.columns > program.lanes;
  return reread ? kPieceBytes : kStepBytes;
}

i64 choose_rows_per_step(const Axis& rows, const Program& program, const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  const i64 pitch = rows.step.input;
  const i64 row_bytes = lanes.columns * program.widest;
  const bool cached = tiling.bytes < kUncachedBytes;
  const auto evenly = [&](i64 most) { return ceil_div(rows.size, ceil_div(rows.size, most)); };
  if (lanes.method == Method::kRuns) return evenly(program.longest_run);
  // An odd distance puts the streams in different sets of the cache.
  if (lanes.method == Method::kInterleaved) return kStreams * (kStreamBytes / pitch | 1);
  // Steps are about equal, in whole squares of a transposition.
  if (lanes.method == Method::kRegrouped || rows.size <= kStreams) {
    const i64 side = std::clamp<i64>(16 / program.input.size, 1, kBatch / 4);
    return ceil_div(evenly(lanes.batch), side) * side;
  }
  if (tiling.strips) return evenly(kStripRows);
  // The fewest rows that pay for loading and storing their states.
  const i64 fewest = std::max<i64>(1, program.state_bytes / (2 * program.input.size));
  // The states of an index op are wide beside 16-bit values, and so want longer steps.
  const bool is_quick = program.is_light || (program.recipe.indexes && program.input.size != 2 &&
                                             pitch <= kCloseRowBytes);
  if (is_quick && has_adjacent_rows(rows, program, tiling) &&
      pitch * fewest <= 2 * kPrefetchedBytes && pitch <= kPrefetchedBytes)
    return evenly(std::max(fewest, std::min<i64>(kFewRows, 2 * kPrefetchedBytes / pitch)));

  if (pitch <= kCloseRowBytes || row_bytes <= kCloseRowBytes / 4) {
    const i64 batch_bytes = kBatch * std::max(row_bytes, pitch);
    return std::max<i64>(1, close_step_bytes(program, tiling) / batch_bytes) * kBatch;
  }
  // A variance that is staged wants full batches, if they can be prefetched.
  if (program.takes_strips && (cached || pitch <= kFarthestLookahead / kBatch)) return kBatch;
  return evenly(far_rows(pitch, program, tiling));
}

void choose_loops(const ReductionPlan& plan, const Program& program, Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  const Axis all_rows = lanes.rows >= 0 ? lanes.others[lanes.rows] : Axis{1, {}, Role::kReduced};
  tiling.strips = suits_strips(all_rows, program, tiling);
  const i64 rows = std::min(all_rows.size, choose_rows_per_step(all_rows, program, tiling));
  const i64 chunks = ceil_div(all_rows.size, rows);
  tiling.rows = {rows, all_rows.step, Role::kReduced};
  tiling.last_rows = all_rows.size - (chunks - 1) * rows;
  const auto add_rows_loop = [&] {
    tiling.rows_loop = tiling.steps.size();
    tiling.steps.push_back({plan.length == 0 ? 0 : chunks, all_rows.step * rows, Role::kReduced});
  };
  if (lanes.rows < 0) add_rows_loop();
  tiling.cut_loop = lanes.cut >= 0 ? 0 : -1;
  if (lanes.cut >= 0) tiling.tiles.push_back(lanes.chunks);

  tiling.most_outputs = lanes.most;
  for (const Axis& axis : lanes.axes) {
    if (axis.role == Role::kReduced) tiling.most_outputs /= axis.size;
  }

  tiling.tail_loop = -1;
  for (int i = 0; i < lanes.others.size(); ++i) {
    const Axis& axis = lanes.others[i];
    if (i == lanes.rows) {
      add_rows_loop();
    } else {
      (axis.role == Role::kKept ? tiling.tiles : tiling.steps).push_back(axis);
    }
    if (i == lanes.widened && lanes.tail_skip > 0) tiling.tail_loop = tiling.steps.size() - 1;
  }
}

void choose_tasks(const Program& program, Tiling& tiling) {
  tiling.tile_count = tiling.step_count = tiling.splits = 1;
  for (const Axis& loop : tiling.tiles) tiling.tile_count *= loop.size;
  for (const Axis& loop : tiling.steps) tiling.step_count *= loop.size;

  // An index op searches a good part of each task's first values, unless its lanes pool theirs.
  const bool searches = program.recipe.indexes && tiling.lineup == Lineup::kApart;
  const i64 wanted =
      std::min(tasks_for(tiling.bytes),
               searches && tiling.tile_count < kMostTasks ? kMostTasks / 4 : kMostTasks);
  if (wanted > tiling.tile_count && tiling.step_count > 1) {
    const i64 budget = std::min(tiling.bytes / kInputPerPartialByte, kMostPartialBytes);
    const i64 affordable = budget / (tiling.tile_count * tiling.most_outputs * program.state_bytes);
    // Beside reading from a cache, handing partial states to another core is slow.
    const i64 useful = tiling.bytes < kUncachedBytes
                           ? ceil_div(std::max<i64>(wanted / 2, 2), tiling.tile_count)
                           : wanted / tiling.tile_count;
    tiling.splits = std::min({useful, tiling.step_count, std::max<i64>(affordable, 2)});
  }
  tiling.task_count = std::min(wanted, tiling.tile_count) * tiling.splits;
}

Lineup find_lineup(const Program& program, const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  // Idle lanes hold zeros, which would settle `all` and might pass for an extreme.
  if (lanes.count < program.lanes) return Lineup::kApart;
  i64 reach = 0;
  for (const Axis& axis : std::span(lanes.axes.data(), lanes.column_axes)) {
    if (axis.role == Role::kKept) return Lineup::kApart;
    reach += (axis.size - 1) * std::abs(axis.step.index);
  }
  return reach < std::abs(tiling.rows.step.index) ? Lineup::kInOrder : Lineup::kOneOutput;
}

Stop choose_stop(const ReductionPlan& plan, const Program& program, const Tiling& tiling) {
  if (!program.settles) return Stop::kNever;
  // The first extreme is final only if values come in the order of their indices.
  const bool in_order = std::ranges::count(plan.axes, Role::kReduced, &Axis::role) <= 1 &&
                        tiling.rows.step.index >= 0;
  if (program.recipe.indexes && !in_order) return Stop::kNever;
  return tiling.lineup == Lineup::kApart ? Stop::kAtAllLanes : Stop::kAtAnyLane;
}

// The distance from one turn of these loops to the next, or 0 if they have only one.
Offsets next_turn(const Axes& loops) {
  const auto* const loop =
      std::ranges::find_if(loops, [](const Axis& axis) { return axis.size > 1; });
  return loop == loops.end() ? Offsets{} : loop->step;
}

// Whether a step that reads so many values is about as long as they are.
bool is_stream(i64 step, i64 values, i64 bytes_per_value) {
  if (values > kFarthestLookahead) return false;
  const i64 read = values * bytes_per_value;
  return step > 0 && step >= read * 3 / 4 && step <= std::min(read * 3 / 2, kFarthestLookahead);
}

// Down columns, a register of a line's size mostly lies in two. It waits for each in turn, even if
// they are in the L2 cache.
bool straddles_lines(const Program& program, const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  return tiling.bytes >= kTaskBytes && program.kernels.register_bytes == kLineBytes &&
         lanes.method == Method::kInPlace && lanes.columns > program.lanes &&
         !program.stages(lanes.axes[0].step.input);
}

// Whether a step is too large to prefetch whole, and its rows are long enough to prefetch along.
bool has_long_rows(const Program& program, const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  if (lanes.method != Method::kInPlace || tiling.bundling.size > 1) return false;
  const bool blocks_in_rows = lanes.axes.back().step.input < tiling.rows.step.input;
  const i64 row_bytes = (blocks_in_rows ? lanes.count : lanes.columns) * program.input.size;
  // A costly op has the time to fetch its next step twice: into the L2 cache, and out of it.
  const i64 longest_step = !program.is_light && has_adjacent_rows(tiling.rows, program, tiling)
                               ? kFarthestLookahead / 2
                               : 2 * kPrefetchedBytes;
  return row_bytes > kCloseRowBytes && tiling.rows.size * tiling.rows.step.input > longest_step;
}

std::pair<Ahead, Offsets> choose_lookahead(const ReductionPlan& plan, const Program& program,
                                           const Tiling& tiling) {
  const LaneChoice& lanes = tiling.lanes;
  const bool cached = tiling.bytes < kUncachedBytes;
  if (lanes.method == Method::kInterleaved || plan.length == 0 ||
      (cached && !straddles_lines(program, tiling)))
    return {};
  if (lanes.method == Method::kRuns) return {Ahead::kAlong, {}};
  const bool echoes = !program.kernels.follows_streams();
  // Even where streams are followed, a costly op has too few of their loads in flight.
  if ((echoes || !program.is_light) && (tiling.strips || has_long_rows(program, tiling))) {
    const i64 rows = tiling.strips ? kStreams : tiling.rows.size;
    const i64 lines = ceil_div(kPrefetchedBytes / (cached ? 2 : 1), rows * kLineBytes);
    const i64 mask_lines = std::max(lines / program.input.size, kFewestMaskLines);
    return {Ahead::kAlong,
            {lines * kLineBytes, program.mask.data != nullptr ? mask_lines * kLineBytes : 0}};
  }

  const i64 spacing = std::min(plan.axes[0].step.input, 4 * program.input.size);
  const Offsets tile = next_turn(tiling.tiles);
  const Offsets step = next_turn(tiling.steps);
  // A mask is echoed. If it is read in order, that need do no more than keep ahead.
  const auto stream = [&](Ahead kind, Offsets turn) -> std::pair<Ahead, Offsets> {
    const bool in_order = lanes.count == program.lanes && lanes.method == Method::kInPlace;
    const i64 distance = std::max(in_order ? 0 : turn.input, kNearestLookahead);
    return {kind, {turn.input, turn.mask * distance / turn.input}};
  };
  if (!cached && is_stream(tile.input, lanes.count * lanes.depth, spacing))
    return stream(Ahead::kTile, tile);
  if (is_stream(step.input, lanes.count * tiling.rows.size, spacing))
    return stream(Ahead::kStep, step);
  if (!echoes || cached) return {};
  return {Ahead::kEcho, {}};
}

}  // namespace

Tiling make_tiling(const ReductionPlan& plan, const Program& program) {
  Tiling tiling;
  const double per_output =
      static_cast<double>(plan.length) * static_cast<double>(program.input.size) + 8;
  tiling.bytes = static_cast<i64>(std::min(per_output * static_cast<double>(plan.outputs), 0x1p62));
  choose_lanes(plan, program, tiling.bytes, tiling.lanes);
  choose_loops(plan, program, tiling);
  choose_bundling(plan, program, tiling);
  tiling.lineup = find_lineup(program, tiling);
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
