#include "cpu/finisher.h"

#include <limits>
#include <utility>

#include "cpu/items.h"
#include "cpu/scatter.h"
#include "cpu/states.h"
#include "cpu/tuning.h"

namespace nr::cpu {
namespace {

// Lanes that are evenly spaced, both in the tile and in the outputs.
struct Run {
  i64 lane, lane_step;
  Offsets at, step;
  i64 count;
};

template <class Visit>
void visit_runs(const Axes& axes, int axis, i64 lane_step, Run run, int along, Visit& visit) {
  if (axis < 0) return visit(run);
  lane_step /= axes[axis].size;
  if (axis == along) {
    run = {run.lane, lane_step, run.at, axes[axis].step, axes[axis].size};
    return visit_runs(axes, axis - 1, lane_step, run, along, visit);
  }
  for (i64 i = 0; i < axes[axis].size; ++i, run.lane += lane_step, run.at += axes[axis].step) {
    visit_runs(axes, axis - 1, lane_step, run, along, visit);
  }
}

// The runs lie along the longest axis, so that there are few of them.
template <class Visit>
void for_each_run(const Tile& tile, i64 lanes, Visit visit) {
  const Axes& axes = tile.axes;
  const auto longest = std::ranges::max_element(axes, {}, &Axis::size) - axes.begin();
  visit_runs(axes, axes.size() - 1, lanes, {0, 1, {.output = tile.output}, {}, 1},
             static_cast<int>(longest), visit);
}

// Branch-free, since empty runs come in no pattern.
void fill_empty(std::byte* answers, const double* counts, i64 lanes, const Value& fill) {
  with_size(size_of(fill.dtype), [&](auto size) {
    for (i64 lane = 0; lane < lanes; ++lane) {
      std::byte* const answer = answers + lane * size;
      std::memmove(answer, counts == nullptr || counts[lane] == 0 ? fill.bytes.data() : answer,
                   size);
    }
  });
}

}  // namespace

SharedOutcome::SharedOutcome(int outputs) {
  for (int i = 0; i < outputs; ++i) fewest_.push_back(std::numeric_limits<double>::infinity());
}

void SharedOutcome::lower(int output, double count) {
  double& fewest = fewest_[output];
  double seen = 0;
  __atomic_load(&fewest, &seen, __ATOMIC_RELAXED);
  while (count < seen && !__atomic_compare_exchange(&fewest, &seen, &count, true, __ATOMIC_RELAXED,
                                                    __ATOMIC_RELAXED)) {
  }
}

void Finisher::finish(const Tile& tile) {
  const Reduction& reduction = program_.reduction;
  i64 lanes = 1;
  bool contiguous = true;
  for (const Axis& axis : tile.axes) {
    contiguous &= axis.size == 1 || axis.step.output == lanes;
    lanes *= axis.size;
  }

  if (reduction.records) {
    for_each_run(tile, lanes, [&](const Run& run) {
      std::byte* const records =
          reduction.records.data + run.at.output * program_.recipe.record_size;
      write_records(program_, tile.states, run.lane, run.lane_step, run.count, records,
                    run.step.output);
    });
    return;
  }
  if (reduction.initial != nullptr) {
    const OpInfo& info = *program_.recipe.answers[0].info;
    fill_states(*info.fold, info.seed(*reduction.initial), tile.spare, lanes);
    program_.states[0].leaves->merge(tile.states, tile.spare, 0, lanes, 0);
  }
  if (bundling_.size > 1) return hold(tile, lanes);
  for (int i = 0; i < std::ssize(reduction.outputs); ++i) {
    std::byte* const place = place_of(reduction.outputs[i], tile.output);
    answer(i, tile, lanes, contiguous ? place : workspace_.held.data());
    if (contiguous) continue;
    const i64 size = size_of(reduction.outputs[i].dtype);
    scatter(program_.kernels,
            {workspace_.held.data(), size, tile.axes, {1}, pitch_for(lanes * size)}, place);
  }
}

void Finisher::hold(const Tile& tile, i64 lanes) {
  if (lanes != held_.lanes || tile.output != held_.output + held_.tiles * bundling_.step.output)
    flush();
  if (held_.tiles == 0) {
    held_.axes = tile.axes;
    held_.lanes = lanes;
    held_.output = tile.output;
  }
  std::byte* bundle = workspace_.held.data();
  for (int i = 0; i < std::ssize(program_.reduction.outputs); ++i) {
    const i64 pitch = pitch_for(lanes * size_of(program_.reduction.outputs[i].dtype));
    answer(i, tile, lanes, bundle + held_.tiles * pitch);
    bundle += bundling_.size * pitch;
  }
  if (++held_.tiles == bundling_.size) flush();
}

void Finisher::flush() {
  if (held_.tiles == 0) return;
  const Axis tiles{std::exchange(held_.tiles, 0), bundling_.step};
  const std::byte* bundle = workspace_.held.data();
  for (const Output& output : program_.reduction.outputs) {
    const i64 size = size_of(output.dtype);
    const i64 pitch = pitch_for(held_.lanes * size);
    scatter(program_.kernels, {bundle, size, held_.axes, tiles, pitch},
            place_of(output, held_.output));
    bundle += bundling_.size * pitch;
  }
}

void Finisher::answer(int which, const Tile& tile, i64 lanes, std::byte* destination) {
  const Reduction& reduction = program_.reduction;
  const Recipe::Answer& answer = program_.recipe.answers[which];
  const Output& output = reduction.outputs[which];
  const bool casts = output.dtype != answer.info->unrounded;

  Finish finish{.lanes = lanes,
                .counts = tile.lengths,
                .count = static_cast<double>(tile.length),
                .ddof = reduction.ddof,
                .order = reduction.order,
                .answers = casts ? workspace_.answers.data() : destination};
  if (answer.counter != Recipe::kNoCounter) {
    double* const counts =
        answer.info->uses_count || reduction.fill != nullptr ? workspace_.counts.data() : nullptr;
    finish.counts = counts;
    const Program::State& counter = program_.states[answer.counter];
    finish.count = counter.leaves->count(Program::planes_of(counter, tile.states), lanes, counts);
  }
  outcome_.lower(which, finish.count);
  if (reduction.center) {
    const i64 center_size = size_of(answer.info->center);
    finish.centers = workspace_.centers.data();
    for_each_run(tile, lanes, [&](const Run& run) {
      copy_items(workspace_.centers.data() + run.lane * center_size, run.lane_step * center_size,
                 reduction.center.data + run.at.output * center_size, run.step.output * center_size,
                 center_size, run.count);
    });
  }
  program_.leaves_of(answer.op).finish(
      Program::planes_of(program_.states[answer.state], tile.states), finish);

  if (reduction.segments != nullptr && answer.info->indexes) {
    auto* const indices = reinterpret_cast<i64*>(finish.answers);
    if (tile.indices != nullptr) {
      for (i64 lane = 0; lane < lanes; ++lane) indices[lane] += tile.indices[lane];
    } else {
      for_each_run(tile, lanes, [&](const Run& run) {
        for (i64 i = 0; i < run.count; ++i)
          indices[run.lane + i * run.lane_step] += run.at.index + i * run.step.index;
      });
    }
  }
  if (casts)
    program_.cast(answer.info->unrounded, output.dtype)(finish.answers, destination, lanes);
  if (reduction.fill != nullptr && finish.count == 0)
    fill_empty(destination, finish.counts, lanes, *reduction.fill);
}

}  // namespace nr::cpu
