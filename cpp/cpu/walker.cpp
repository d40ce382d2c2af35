#include "cpu/walker.h"

#include <atomic>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "cpu/feeder.h"
#include "cpu/footprint.h"
#include "cpu/odometer.h"
#include "cpu/pool.h"
#include "cpu/states.h"
#include "cpu/tuning.h"

namespace nr::cpu {
namespace {

// What the tasks that split one tile's steps have in common.
struct Meeting {
  std::atomic<i64> arrived = 0;
  std::atomic<i64> first_settled = std::numeric_limits<i64>::max();
};

struct Job {
  Job(const ReductionPlan& loops, const Program& ops, SharedOutcome& shared)
      : plan(loops), program(ops), tiling(make_tiling(loops, ops)), outcome(shared) {
    if (tiling.lanes.method == Method::kRegrouped && plan.length > 0) map_lanes();
    if (tiling.bytes < kUncachedBytes || plan.length >= kInputPerPrefetchedAnswer ||
        program.reduction.records)
      return;
    Axes bundle = tiling.lanes.axes;
    bundle.push_back(tiling.bundling);
    for (const Output& output : program.reduction.outputs)
      answers.emplace_back(bundle, &Offsets::output, size_of(output.dtype));
  }

  void map_lanes() {
    Axes lanes = tiling.lanes.axes;
    if (const int cut = tiling.lanes.cut; cut >= 0)
      lanes[cut].size = std::max(lanes[cut].size, tiling.lanes.last_chunk);
    const auto map = [&](i64 Offsets::* which, i64 size) {
      LaneMap result(lanes, which, size);
      if (tiling.tile_count * tiling.step_count * tiling.rows.size >= kUsesWorthAWindow * size)
        result.try_windows(size, tiling.rows.step.*which, program.kernels);
      return result;
    };
    values = map(&Offsets::input, program.input.size);
    if (program.mask.data != nullptr) mask = map(&Offsets::mask, 1);
    if (tiling.ahead == Ahead::kNothing) return;
    lanes.push_back(tiling.rows);
    step = Footprint(lanes);
    mask_step = Footprint(lanes, &Offsets::mask);
  }

  const ReductionPlan& plan;
  const Program& program;
  const Tiling tiling;
  SharedOutcome& outcome;
  LaneMap values, mask;
  Footprint step, mask_step;       // of one that is regrouped
  std::vector<Footprint> answers;  // of a bundle, in each output, if they are to be prefetched
  std::unique_ptr<Meeting[]> meetings;
  std::unique_ptr<std::byte[]> partials;
};

i64 partial_pitch(const Tiling& tiling, const Program& program) {
  return pitch_for((tiling.splits * tiling.most_outputs + kMostLanes) *
                   std::ranges::max(program.field_sizes));
}

class Walker {
 public:
  Walker(const Job& job, Pulse& pulse)
      : job_(job),
        tiling_(job.tiling),
        pulse_(pulse),
        feeder_(job.program, *workspace_),
        finisher_(job.program, *workspace_, job.outcome, tiling_.bundling),
        slab_{.rows = tiling_.rows,
              .strip = tiling_.strips,
              .lineup = tiling_.lineup,
              .stop = tiling_.stop,
              .echo = {tiling_.ahead == Ahead::kAlong ? tiling_.lookahead.input : 0,
                       tiling_.lookahead.mask},
              .along = tiling_.ahead == Ahead::kAlong} {
    lay_out(false);
  }

  void run_task(i64 task) {
    if (tiling_.splits > 1) return run_split(task % tiling_.tile_count, task / tiling_.tile_count);
    run_tiles(share_start(tiling_.tile_count, tiling_.task_count, task),
              share_start(tiling_.tile_count, tiling_.task_count, task + 1));
  }

  void run_tiles(i64 first, i64 last) {
    Odometer tile(tiling_.tiles, first);
    for (i64 i = first; i < last; ++i, tile.advance()) {
      prefetch_answers(tile);
      accumulate(tile, 0, tiling_.step_count);
      finish(tile, fold());
    }
    finisher_.flush();
  }

  // Whether the first step of a lone tile decides the answer, which is then written.
  bool settle_at_once() {
    const Odometer tile(tiling_.tiles, 0);
    if (!accumulate(tile, 0, 1)) return false;
    finish(tile, fold());
    return true;
  }

 private:
  Planes own_states() const {
    return {(*workspace_).states.data(), plane_pitch(tiling_.lanes.most)};
  }
  Planes spare_states() const {
    return {(*workspace_).spare_states.data(), plane_pitch(tiling_.lanes.most)};
  }

  // Or each store would wait for its line to be read.
  void prefetch_answers(const Odometer& tile) const {
    const i64 held = finisher_.held_tiles();
    const i64 first =
        job_.plan.origin.output + tile.offsets().output - held * tiling_.bundling.step.output;
    for (std::size_t i = 0; i < job_.answers.size(); ++i) {
      job_.answers[i].prefetch_part(place_of(job_.program.reduction.outputs[i], first), held,
                                    tiling_.bundling.size);
    }
  }

  // The last task to arrive merges all parts, in their own order and not that of their arrival.
  void run_split(i64 which, i64 part) {
    const Program& program = job_.program;
    const Odometer tile(tiling_.tiles, which);
    Meeting& meeting = job_.meetings[which];
    const i64 first = share_start(tiling_.step_count, tiling_.splits, part);
    const bool needless = meeting.first_settled.load(std::memory_order_relaxed) < part;
    const i64 last = needless ? first : share_start(tiling_.step_count, tiling_.splits, part + 1);
    if (accumulate(tile, first, last)) meeting.first_settled.store(part, std::memory_order_relaxed);

    const Planes folded = fold();
    i64 outputs = 1;
    for (const Axis& axis : outputs_) outputs *= axis.size;
    const i64 pitch = partial_pitch(tiling_, program);
    const Planes partials{job_.partials.get() + which * pitch * program.field_sizes.size(), pitch};
    copy_states(program, partials, part * outputs, folded, 0, outputs);
    if (++meeting.arrived < tiling_.splits) return;
    merge_parts(program, partials, tiling_.splits, outputs, 0);
    finish(tile, partials);
    finisher_.flush();
  }

  // The longest axis of blocks goes in the slab, which is repeated along any others.
  void lay_out(bool is_last_chunk) {
    is_last_chunk_ = is_last_chunk;
    lanes_ = tiling_.lanes.axes;
    if (is_last_chunk) lanes_[tiling_.lanes.cut].size = tiling_.lanes.last_chunk;
    slab_.blocks = {1};
    slab_.columns = {1, lanes_.empty() ? Offsets{} : lanes_[0].step};
    repeated_.resize(0);
    repeats_ = 1;
    i64 lanes = 1;
    for (int i = 0; i < lanes_.size(); lanes *= lanes_[i++].size) {
      Axis axis = lanes_[i];
      if (i < tiling_.lanes.column_axes) {
        slab_.columns.size *= axis.size;
        continue;
      }
      axis.step.output = lanes;
      if (axis.size > slab_.blocks.size) std::swap(axis, slab_.blocks);
      if (axis.size > 1) repeats_ *= repeated_.push_back(axis).size;
    }
    slab_.lane_step = slab_.blocks.step.output;
  }

  // Starts the tile's states afresh and feeds them these steps. Returns whether they settled.
  bool accumulate(const Odometer& tile, i64 first, i64 last) {
    const bool is_last_chunk = tiling_.cut_loop >= 0 && tile.at_last(tiling_.cut_loop);
    if (is_last_chunk != is_last_chunk_) lay_out(is_last_chunk);
    Slab& slab = slab_;
    slab.fresh = true;
    const i64 lanes = slab.columns.size * slab.blocks.size * repeats_;
    if (first == last) {
      clear_states(job_.program, own_states(), lanes);
      pulse_.worked(lanes);
      return false;
    }

    const Offsets corner = job_.plan.origin + tile.offsets();
    const i64 lookahead = tiling_.lookahead.input;
    const std::byte* const beyond =
        job_.program.input.data + std::max(lookahead, kNearestLookahead);
    const i64 per_row =
        tiling_.ahead == Ahead::kTile ? ceil_div(lookahead, tiling_.lanes.depth) : 0;
    Lookahead next_tile{beyond + corner.input + first * tiling_.rows.size * per_row, lookahead};
    Odometer step(tiling_.steps, first);
    for (i64 i = first; i < last; ++i, step.advance()) {
      slab.at = corner + step.offsets();
      slab.rows.size = step.at_last(tiling_.rows_loop) ? tiling_.last_rows : tiling_.rows.size;
      if (tiling_.ahead == Ahead::kStep) slab.ahead = {beyond + slab.at.input, lookahead};
      if (tiling_.ahead == Ahead::kTile) slab.ahead = next_tile.take(per_row * slab.rows.size);
      if (tiling_.ahead == Ahead::kEcho || tiling_.ahead == Ahead::kAlong) {
        slab.next = step.next_move();
        if (i + 1 == tiling_.step_count) slab.next += tile.next_move();
        if (tiling_.ahead == Ahead::kEcho) slab.echo = slab.next;
      }
      if (tiling_.lanes.method == Method::kRegrouped) prefetch_regrouped(slab);
      if (tiling_.lanes.method == Method::kInterleaved ? feed_interleaved(slab) : feed(slab))
        return true;
      pulse_.worked(lanes * slab.rows.size);
      slab.fresh = false;
      if (tiling_.tail_loop >= 0 && step.at_last(tiling_.tail_loop)) {
        Slab tail = slab;
        tail.at += tiling_.lanes.tail_offset;
        tail.skip = tiling_.lanes.tail_skip;
        tail.ahead = {};
        if (tiling_.tail_loop == tiling_.rows_loop) {
          tail.at += slab.rows.step * (slab.rows.size - 1);
          tail.rows.size = 1;
        }
        feed(tail);
      }
    }
    return false;
  }

  // No leaf reads these values where they lie, so none can echo them.
  void prefetch_regrouped(Slab& slab) const {
    const Offsets next = slab.at + slab.echo;
    if (slab.echo.mask != 0) job_.mask_step.prefetch(job_.program.mask.data + next.mask);
    if (std::exchange(slab.echo.input, 0) == 0) return;
    slab.ahead = job_.step.stream(job_.program.input.data + next.input);
    if (slab.ahead.bytes == 0) job_.step.prefetch(job_.program.input.data + next.input);
  }

  bool feed_interleaved(Slab slab) {
    const Axis rows = slab.rows;
    const i64 apart = rows.size / kStreams;
    slab.rows = {kStreams, rows.step * apart};
    for (i64 row = 0; row < apart; ++row, slab.at += rows.step, slab.fresh = false) {
      if (feed(slab)) return true;
    }
    slab.at += rows.step * (apart * (kStreams - 1));
    slab.rows = {rows.size % kStreams, rows.step};
    return slab.rows.size > 0 && feed(slab);
  }

  bool feed(const Slab& slab) {
    if (tiling_.lanes.method == Method::kRuns) {
      feeder_.feed_runs(slab, own_states());
      return false;
    }
    if (tiling_.lanes.method == Method::kRegrouped)
      return feeder_.feed_regrouped(slab, job_.values, job_.mask, own_states());
    if (repeats_ == 1) return feeder_.feed(slab, own_states());
    bool settled = true;
    Slab part = slab;
    Lookahead ahead = slab.ahead;
    Odometer place(repeated_, 0);
    for (i64 i = 0; i < repeats_; ++i, place.advance()) {
      part.at = slab.at + place.offsets();
      part.at.index = slab.at.index;
      part.lane = place.offsets().output;
      part.ahead = ahead.take(slab.ahead.bytes / repeats_);
      settled &= feeder_.feed(part, own_states());
    }
    return settled;
  }
  Planes fold() {
    outputs_ = lanes_;
    return fold_lanes(job_.program, outputs_, own_states(), spare_states());
  }
  void finish(const Odometer& tile, Planes states) {
    const Planes spare = states.data == spare_states().data ? own_states() : spare_states();
    finisher_.finish({states, spare, outputs_, job_.plan.origin.output + tile.offsets().output,
                      job_.plan.length});
  }

  const Job& job_;
  const Tiling& tiling_;
  Pulse& pulse_;
  WorkspaceLoan workspace_;
  Feeder feeder_;
  Finisher finisher_;
  // Of the tile in hand.
  bool is_last_chunk_ = false;
  Slab slab_;
  Axes lanes_;
  Axes outputs_;   // the lanes that are left by fold()
  Axes repeated_;  // with steps between lanes in place of those between outputs
  i64 repeats_ = 1;
};

}  // namespace

i64 partial_bytes(const Tiling& tiling, const Program& program) {
  if (tiling.splits == 1) return 0;
  return tiling.tile_count * partial_pitch(tiling, program) * program.field_sizes.size();
}

void walk(const ReductionPlan& plan, const Program& program, SharedOutcome& outcome,
          const Poll& poll) {
  if (plan.outputs == 0) return;
  Job job(plan, program, outcome);
  const Tiling& tiling = job.tiling;
  Pulse pulse(&poll, nullptr);
  if (tiling.task_count == 1) return Walker(job, pulse).run_tiles(0, tiling.tile_count);
  if (tiling.stop != Stop::kNever && tiling.tile_count == 1 && Walker(job, pulse).settle_at_once())
    return;

  if (tiling.splits > 1) {
    job.meetings = std::make_unique<Meeting[]>(tiling.tile_count);
    job.partials = std::make_unique_for_overwrite<std::byte[]>(partial_bytes(tiling, program));
  }
  run_tasks(tiling.task_count, tiling.bytes, poll, [&job](Tasks& tasks, Pulse& own_pulse) {
    Walker walker(job, own_pulse);
    for (i64 task = 0; tasks.next(task);) walker.run_task(task);
  });
}

}  // namespace nr::cpu
