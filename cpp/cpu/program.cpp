#include "cpu/program.h"

#include <algorithm>
#include <limits>

#include "core/addresses.h"

namespace nr::cpu {
namespace {

Operand operand_of(const ArrayView& view) {
  const Span span = span_of(view);
  return {view.address.data, (view.address + (span.first + span.size)).data, size_of(view.dtype)};
}

}  // namespace

Program::Program(const Reduction& call, const Recipe& steps, const Kernels& set)
    : reduction(call),
      recipe(steps),
      kernels(set),
      input(operand_of(call.input)),
      fed(steps.element),
      longest_run(call.where == nullptr ? std::numeric_limits<int>::max() : 0),
      is_light(!steps.indexes) {
  for (const Output& output : call.outputs) answer_bytes += size_of(output.dtype);
  if (call.where != nullptr) mask = operand_of(*call.where);
  for (const Recipe::State& state : recipe.states) {
    const DType read = state.info->input;
    const Convert convert =
        reads_as_it_is(*state.info, recipe.element) ? nullptr : cast(recipe.element, read);
    states.push_back(
        {&leaves_of(state.op), state.info->fold, -1, convert, size_of(read), state.screens_nan});
  }
  const auto lay_out = [&](State& state) {
    state.first_plane = field_sizes.size();
    for (int i = 0; i < state.fold->field_count; ++i)
      field_sizes.push_back(state.fold->field_sizes[i]);
    state_bytes += state.fold->state_size;
    return state;
  };
  // Runs cut at offsets are swept both with masks and without.
  const bool ragged = call.segments != nullptr && call.segments->size == 0;
  for (const Fusion& fusion : kernels.fusions[static_cast<int>(recipe.element)]) {
    if (states.size() < 2 || ragged ||
        fusion.leaves.sweep[call.where != nullptr ? 1 : 0] == nullptr)
      continue;
    const int first = recipe.find(info_of(fusion.first, recipe.element));
    const int second = recipe.find(info_of(fusion.second, recipe.element));
    if (first < 0 || second < 0) continue;
    passes.push_back(lay_out(states[first])).leaves = &fusion.leaves;
    lay_out(states[second]);
  }
  for (State& state : states) {
    if (state.first_plane < 0) passes.push_back(lay_out(state));
  }
  if (fed != call.input.dtype && passes.size() == 1 && call.where == nullptr && !ragged) {
    for (const Casting& casting : kernels.castings[static_cast<int>(call.input.dtype)]) {
      if (casting.replaced != passes[0].leaves->sweep[0] || passes[0].convert != nullptr ||
          passes[0].screens_nan)
        continue;
      passes[0].leaves = &casting.leaves;
      passes[0].size = input.size;
      fed = call.input.dtype;
    }
  }

  widest = std::max(input.size, size_of(fed));
  converts = call.input.swapped || fed != call.input.dtype;
  for (const State& pass : passes) {
    lanes = std::max<i64>(lanes, pass.leaves->lanes);
    widest = std::max(widest, pass.size);
    converts |= pass.convert != nullptr;
    settles &= pass.leaves->settles;
    takes_strips |= pass.leaves->takes_strips;
    longest_run = std::min<i64>(longest_run, pass.screens_nan ? 0 : pass.leaves->longest_run);
    is_light &=
        !pass.leaves->is_slow && pass.fold->field_count <= (is_complex(recipe.element) ? 4 : 2);
  }
}

}  // namespace nr::cpu
