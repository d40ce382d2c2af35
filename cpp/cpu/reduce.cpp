#include "cpu/reduce.h"

#include "core/offsets.h"
#include "cpu/ragged.h"
#include "cpu/ragged_tiling.h"
#include "cpu/small.h"
#include "cpu/states.h"
#include "cpu/tuning.h"
#include "cpu/walker.h"

namespace nr::cpu {

namespace {

Outcome plan_and_walk(const Reduction& reduction, const Recipe& recipe, const Poll& poll) {
  const Program program(reduction, recipe);
  SharedOutcome outcome(recipe.answers.size());
  for (int which = 0, count = plan_count(reduction); which < count; ++which) {
    const ReductionPlan plan = make_plan(reduction, recipe.indexes, which);
    if (plan.kind == Kind::kRagged) {
      walk_ragged(plan, program, outcome, poll);
    } else if (reduction.segments != nullptr && reduction.segments->size == 0) {
      check_offsets(reduction.segments->offsets, plan.length);  // all there is to do
    } else {
      walk(plan, program, outcome, poll);
    }
  }
  return outcome.get();
}

}  // namespace

Outcome reduce(const Reduction& reduction, const Poll& poll) {
  if (const auto fewest = reduce_if_small(reduction)) return {*fewest};
  return plan_and_walk(reduction, make_recipe(reduction), poll);
}

Outcome merge_records(const Reduction& reduction, const std::byte* records, i64 parts, i64 count,
                      i64 length) {
  // The records were laid out by the recipe of a call that asked for them.
  Reduction recording = reduction;
  recording.records.data = const_cast<std::byte*>(records);
  const Recipe recipe = make_recipe(recording);
  const Program program(reduction, recipe);
  SharedOutcome outcome(recipe.answers.size());
  const WorkspaceLoan workspace;
  Finisher finisher(program, *workspace, outcome);

  const i64 capacity = lane_capacity(program);
  const Planes merged{(*workspace).states.data(), plane_pitch(capacity)};
  const Planes next{(*workspace).spare_states.data(), plane_pitch(capacity)};
  for (i64 first = 0; first < count; first += capacity) {
    const i64 lanes = std::min(capacity, count - first);
    clear_states(program, merged, lanes);
    for (i64 part = 0; part < parts; ++part) {
      read_records(program, next, lanes, records + (part * count + first) * recipe.record_size);
      merge_states(program, merged, next, lanes);
    }
    finisher.finish({merged, next, Axes{{lanes, {.output = 1}, Role::kKept}}, first, length});
  }
  return outcome.get();
}

Description describe(const Reduction& reduction) {
  const Recipe recipe = make_recipe(reduction);
  const Program program(reduction, recipe);
  const ReductionPlan plan = make_plan(reduction, recipe.indexes);
  if (plan.outputs == 0) return {"nothing to do", 0, 0};
  if (plan.kind == Kind::kRagged) {
    const RaggedTiling tiling(plan, program);
    return {"tiles of " + std::to_string(tiling.runs_per_tile) + " runs", tasks_for(tiling.bytes),
            0};
  }
  const Tiling tiling = make_tiling(plan, program);
  return {describe(tiling), tiling.task_count, partial_bytes(tiling, program)};
}

}  // namespace nr::cpu
