// Tasks take equal shares of values and runs. A tile is a stretch of consecutive runs, each of
// which goes the way that suits its length:
//
//   short   regrouped with its neighbours, one lane each, under a mask of their lengths
//   long    swept in place, several rows at a time; all of a tile's long runs then fold together
//   giant   left out, and afterwards reduced by all threads as an ordinary array
//
// Where rows fill registers by themselves, every run but a giant one is swept as it lies.
#include "cpu/ragged.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <mutex>
#include <tuple>
#include <vector>

#include "core/errors.h"
#include "cpu/cuts.h"
#include "cpu/feeder.h"
#include "cpu/footprint.h"
#include "cpu/items.h"
#include "cpu/odometer.h"
#include "cpu/pool.h"
#include "cpu/ragged_tiling.h"
#include "cpu/states.h"
#include "cpu/tuning.h"
#include "cpu/walker.h"

namespace nr::cpu {
namespace {

// Any mask of leading lanes is a window on this.
constexpr i64 kWidestRow = 2 * kMostLanes;
constexpr auto kPrefixes = [] {
  std::array<bool, 2 * kWidestRow> keeps{};
  std::fill_n(keeps.begin(), kWidestRow, true);
  return keeps;
}();

struct Run {
  i64 number, start, length;
};

struct Job {
  const ReductionPlan& plan;
  const Program& program;
  SharedOutcome& outcome;
  RaggedTiling tiling{plan, program};
  std::mutex giants_mutex;
  std::vector<Run> giants;
};

class RaggedWalker {
 public:
  RaggedWalker(Job& job, Pulse& pulse)
      : job_(job),
        tiling_(job.tiling),
        program_(job.program),
        pulse_(pulse),
        scratch_(*workspace_),
        feeder_(job.program, scratch_),
        finisher_(job.program, scratch_, job.outcome) {}

  void run(const Odometer& outer, bool notes_giants, i64 first, i64 last) {
    at_ = job_.plan.origin + outer.offsets();
    columns_ = tiling_.columns;
    if (outer.at_last(0)) columns_.size = tiling_.last_columns;
    const Offsets step = tiling_.ragged.step;
    run_slab_ = {
        .blocks = {1},
        .rows = {0, step * tiling_.widening},
        .columns = {columns_.size * tiling_.widening, columns_.size > 1 ? columns_.step : step}};
    while (first < last) {
      const i64 most = std::min(tiling_.runs_per_tile, last - first);
      i64* const cuts = read_cuts(program_, tiling_.ragged.size, first, most, scratch_);
      if (tiling_.streams) prefetch_beyond(first + most, most);
      i64 runs = 0;
      if (cuts[most] - cuts[0] < tiling_.shortest_giant) runs = most;
      while (runs < most && cuts[runs + 1] - cuts[runs] < tiling_.shortest_giant) ++runs;
      if (runs > 0) run_tile(first, cuts, runs);
      first += runs;
      if (runs == most) continue;
      if (notes_giants) {
        const std::lock_guard lock(job_.giants_mutex);
        job_.giants.push_back({first, cuts[runs], cuts[runs + 1] - cuts[runs]});
      }
      ++first;
    }
  }

 private:
  // The offsets and the answers of short runs take as much memory as their values.
  void prefetch_beyond(i64 first, i64 count) const {
    const ArrayView& offsets = program_.reduction.segments->offsets;
    Footprint({{count, {offsets.strides[0]}}})
        .prefetch(offsets.address.data + first * offsets.strides[0]);
    if (program_.reduction.records) return;
    const Output& output = program_.reduction.outputs[0];
    Footprint({columns_, {count, tiling_.ragged.step}}, &Offsets::output, size_of(output.dtype))
        .prefetch(place_of(output, at_.output + first * tiling_.ragged.step.output));
  }

  // The length up to which runs count as short: each of its rows is paid for by all the runs.
  int choose_short_limit(i64 runs, int longest, i64 end) const {
    // A long run is read a whole row at a time, which near the axis's end must be its own.
    const i64 least = end + tiling_.widening > tiling_.ragged.size ? tiling_.widening - 1 : 0;
    const i64 row_cost = runs * columns_.size * std::max<i64>(program_.widest, 2);
    int best = 0;
    i64 best_cost = std::numeric_limits<i64>::max();
    for (i64 candidate = least;; candidate = (candidate * 3 / 2 + 4) / 4 * 4) {
      const auto limit =
          static_cast<int>(std::min<i64>({candidate, longest, tiling_.longest_short}));
      const int longer = program_.kernels.cuts.count_longer(lengths_.data(), runs, limit);
      const i64 cost = limit * row_cost + longer * kBytesWorthALongRun;
      if (cost < best_cost) std::tie(best, best_cost) = std::pair(limit, cost);
      if (limit < candidate || limit * row_cost >= best_cost) return best;
    }
  }

  void run_tile(i64 first, i64* cuts, i64 runs) {
    const i64 width = columns_.size;
    const i64 pitch = plane_pitch(runs * width * tiling_.widening);
    const Planes states{scratch_.states.data(), pitch};
    const Planes spare{scratch_.spare_states.data(), pitch};
    // No run here is a giant, so lengths fit in 32 bits, for which every processor has vectors.
    const auto [shortest, longest] = program_.kernels.cuts.measure(cuts, runs, lengths_.data());

    if (tiling_.wide) {
      if (shortest == 0) clear_states(program_, states, runs * width);
      for (i64 run = 0; run < runs; ++run)
        sweep_run(cuts[run], 0, lengths_[run], states, run * width);
    } else if (shortest == longest && longest > 0 && longest <= tiling_.longest_short &&
               runs % program_.lanes == 0) {
      sweep_regrouped(cuts, nullptr, runs, longest, states, [](const Slab&) { return Source{}; });
    } else {
      const int limit = choose_short_limit(runs, longest, cuts[runs]);
      sweep_short_runs(cuts, runs, limit, states);
      if (longest > limit) sweep_long_runs(cuts, runs, limit, longest, states, spare);
    }

    const Axes axes{columns_, {runs, tiling_.ragged.step, Role::kKept}};
    Tile tile{states, spare, axes, at_.output + first * tiling_.ragged.step.output, shortest};
    if (shortest < longest &&
        (program_.recipe.answers[0].info->uses_count || program_.reduction.fill != nullptr)) {
      tile.lengths = spread(lengths_.data(), runs, scratch_.lengths.data());
    }
    if (program_.recipe.indexes) tile.indices = spread(cuts, runs, scratch_.indices.data());
    finisher_.finish(tile);
    pulse_.worked(runs * width);
  }

  // Gives each of a run's lanes the run's value.
  template <class From, class To>
  To* spread(const From* values, i64 runs, To* lanes) const {
    if (columns_.size == 1) {
      std::copy_n(values, runs, lanes);
      return lanes;
    }
    for (i64 run = 0; run < runs; ++run)
      std::fill_n(lanes + run * columns_.size, columns_.size, static_cast<To>(values[run]));
    return lanes;
  }

  // For what is read next, from `at`.
  Lookahead lookahead(i64 at, i64 bytes) const {
    if (!tiling_.streams) return {};
    return {program_.input.data + at + std::max(bytes, kPieceBytes), bytes};
  }

  // Sweeps a run from `skipped` values in. Indices count from the start of the run.
  void sweep_run(i64 start, i64 skipped, i64 rows, Planes states, i64 lane) {
    Slab& slab = run_slab_;
    slab.at.input = at_.input + (start + skipped) * tiling_.ragged.step.input;
    slab.at.index = skipped * tiling_.ragged.step.index;
    slab.lane = lane;
    slab.fresh = tiling_.wide;
    for (i64 left = rows; left > 0; left -= tiling_.rows_per_sweep) {
      slab.rows.size = std::min(tiling_.rows_per_sweep, left);
      slab.ahead = lookahead(slab.at.input, slab.rows.size * slab.rows.step.input);
      feeder_.feed(slab, states);
      pulse_.worked(slab.rows.size * slab.columns.size);
      slab.at.input += slab.rows.step.input * slab.rows.size;
      slab.at.index += slab.rows.step.index * slab.rows.size;
      slab.fresh = false;
    }
  }

  // Starts a state for each long run from the values that whole rows would leave over, all at once.
  void sweep_heads(const i64* cuts, const i64* numbers, i64 count, Planes slots) {
    const i64 width = columns_.size;
    const i64 lanes = width * tiling_.widening;
    const i64 size = program_.input.size;
    const i64 step = tiling_.ragged.step.input;
    i64* const offsets = scratch_.indices.data();
    for (i64 slot = 0; slot < count; ++slot) {
      offsets[slot] = cuts[numbers[slot]] * step;
      const i64 kept = lengths_[numbers[slot]] % static_cast<int>(tiling_.widening) * width;
      std::memcpy(scratch_.mask.data() + slot * lanes, &kPrefixes[kWidestRow - kept], kWidestRow);
    }
    Gather gather{
        program_.input.data + at_.input, program_.input.end, lanes * size, count, 0, offsets, 1, 0,
        scratch_.gathered.data()};
    if (step == width * size) {
      program_.kernels.gather(gather);
    } else {
      for (i64 slot = 0; slot < count; ++slot) {
        copy_items(gather.target + slot * lanes * size, size, gather.source + offsets[slot], step,
                   size, lanes);
      }
    }
    feeder_.feed_rows(slab_of(1, count * lanes), {gather.target}, {scratch_.mask.data()}, slots);
  }

  // Where it can, one call of each leaf takes the whole rows of them all.
  void sweep_bodies(const i64* cuts, const i64* numbers, i64 count, int longest, Planes slots) {
    const i64 step = tiling_.ragged.step.input;
    const auto widening = static_cast<int>(tiling_.widening);
    const i64 lanes = run_slab_.columns.size;
    const bool at_once = feeder_.is_direct(run_slab_) && longest * std::abs(step) <= kStepBytes;
    for (i64 slot = 0; slot < count; ++slot) {
      const i64 start = cuts[numbers[slot]];
      const int length = lengths_[numbers[slot]];
      const int head = length % widening;
      stretches_[slot] = {(start + head) * step, length / widening,
                          head * static_cast<int>(tiling_.ragged.step.index)};
      if (!at_once) sweep_run(start, head, length / widening, slots, slot * lanes);
    }
    if (!at_once) return;
    feeder_.feed_stretches({.at = {at_.input},
                            .blocks = {count},
                            .rows = {1, run_slab_.rows.step},
                            .columns = run_slab_.columns,
                            .lane_step = lanes,
                            .stretches = stretches_.data(),
                            .echo = {tiling_.streams ? kPieceBytes : 0}},
                           slots);
    pulse_.worked(count * longest * columns_.size);
  }

  void sweep_long_runs(const i64* cuts, i64 runs, int limit, int longest, Planes states,
                       Planes slots) {
    i64* const numbers = scratch_.starts.data();
    i64 count = 0;
    for (i64 run = 0; run < runs; ++run) {
      numbers[count] = run;
      count += lengths_[run] > limit ? 1 : 0;
    }
    sweep_heads(cuts, numbers, count, slots);
    sweep_bodies(cuts, numbers, count, longest, slots);
    Axes lanes{columns_,
               {tiling_.widening, tiling_.ragged.step, Role::kReduced},
               {count, {}, Role::kKept}};
    const Planes spare{slots.data + slots.pitch * program_.field_sizes.size(), slots.pitch};
    const Planes folded = fold_lanes(program_, lanes, slots, spare);
    scatter_states(program_, states, numbers, folded, count, columns_.size);
  }

  Slab slab_of(i64 rows, i64 lanes) const {
    return {.blocks = {1}, .rows = {rows, tiling_.ragged.step}, .columns = {lanes}, .fresh = true};
  }

  // Regroups the first `rows` rows of each run, a cached piece at a time, and sweeps them. Runs
  // start at `offsets`, or else follow one another. `mask_of` is given each piece.
  void sweep_regrouped(const i64* cuts, const i64* offsets, i64 runs, i64 rows, Planes states,
                       auto mask_of) {
    const i64 step = tiling_.ragged.step.input;
    const i64 size = program_.input.size;
    const i64 width = columns_.size;
    const i64 most =
        std::max<i64>(1, kPieceBytes / (rows * width * program_.widest * program_.lanes)) *
        program_.lanes;
    for (i64 first = 0; first < runs; first += most) {
      const i64 count = std::min(most, runs - first);
      Slab slab = slab_of(rows, std::max(count * width, program_.lanes));
      slab.lane = first * width;
      const i64 start = at_.input + cuts[first] * step;
      slab.ahead =
          lookahead(start, std::min(cuts[first + count] - cuts[first], count * rows) * step);
      const Source values{scratch_.gathered.data(), 0, pitch_for(slab.columns.size * size)};
      program_.kernels.gather({program_.input.data + (offsets ? at_.input : start),
                               program_.input.end, width * size, count, rows * step,
                               offsets ? offsets + first : nullptr, rows, step,
                               scratch_.gathered.data(), values.row_step, &slab.ahead});
      feeder_.feed_rows(slab, values, mask_of(slab), states);
    }
  }

  // Every lane reads as many rows as the longest needs, and masks those that are not its own. A
  // short run near the axis's end therefore starts early, which moves its cut.
  void sweep_short_runs(i64* cuts, i64 runs, int rows, Planes states) {
    if (rows == 0) return clear_states(program_, states, runs * columns_.size);
    std::array<std::uint8_t, kRaggedTileLanes + kMostLanes> first_rows{};
    for (i64 run = runs - 1; run >= 0 && cuts[run] > tiling_.ragged.size - rows; --run) {
      const i64 lead = cuts[run] - (tiling_.ragged.size - rows);
      std::fill_n(&first_rows[run * columns_.size], columns_.size, lead);
      cuts[run] -= lead;
    }
    // A long run's length may wrap here: its state is replaced in any case.
    std::array<std::uint8_t, kRaggedTileLanes + kMostLanes> own_rows{};
    spread(lengths_.data(), runs, own_rows.data());
    i64* const offsets = scratch_.indices.data();
    program_.kernels.cuts.scale(cuts, runs, tiling_.ragged.step.input, offsets);

    sweep_regrouped(cuts, offsets, runs, rows, states, [&](const Slab& slab) {
      const Source mask{scratch_.mask.data(), 0, pitch_for(slab.columns.size)};
      program_.kernels.cuts.mask_rows(&first_rows[slab.lane], &own_rows[slab.lane],
                                      slab.columns.size, rows, scratch_.mask.data(), mask.row_step);
      return mask;
    });
  }

  Job& job_;
  const RaggedTiling& tiling_;
  const Program& program_;
  Pulse& pulse_;
  WorkspaceLoan workspace_;
  Workspace& scratch_;
  Feeder feeder_;
  Finisher finisher_;
  Offsets at_{};
  Axis columns_{};
  Slab run_slab_{};
  std::array<Stretch, kRaggedTileLanes> stretches_;
  std::array<int, kMostRunsPerTile> lengths_;
};

void walk_giant(const Job& job, const Run& run, const Poll& poll) {
  Reduction slice = job.program.reduction;
  const int axis = std::countr_zero(slice.axes);
  std::vector<i64> shape(slice.input.shape.begin(), slice.input.shape.end());
  shape[axis] = run.length;
  slice.input.shape = shape;
  slice.segments = nullptr;
  ReductionPlan plan = make_plan(slice, job.program.recipe.indexes);
  const Offsets step = job.tiling.ragged.step;
  plan.origin += {step.input * run.start, 0, step.output * run.number, step.index * run.start};
  walk(plan, job.program, job.outcome, poll);
}

}  // namespace

void walk_ragged(const ReductionPlan& plan, const Program& program, SharedOutcome& outcome,
                 const Poll& poll) {
  if (program.reduction.where != nullptr) throw TypeError("segments at offsets take no `where`");
  Job job{plan, program, outcome};
  const i64 shares = static_cast<i64>(job.tiling.bounds.size()) - 1;
  const i64 outers = job.tiling.shortest_giant == 0 ? 1 : job.tiling.outer_count;
  const i64 groups = std::min(outers, tasks_for(job.tiling.bytes));
  run_tasks(shares * groups, job.tiling.bytes, poll, [&](Tasks& tasks, Pulse& pulse) {
    RaggedWalker walker(job, pulse);
    for (i64 task = 0; tasks.next(task);) {
      const i64 share = task % shares;
      const i64 first = share_start(outers, groups, task / shares);
      const i64 last = share_start(outers, groups, task / shares + 1);
      Odometer outer(job.tiling.outer, first);
      for (i64 i = first; i < last; ++i, outer.advance())
        walker.run(outer, i == 0, job.tiling.bounds[share], job.tiling.bounds[share + 1]);
    }
  });
  for (const Run& run : job.giants) {
    walk_giant(job, run, poll);
    if (poll) poll();
  }
}

}  // namespace nr::cpu
