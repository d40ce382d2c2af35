#include "cpu/program.h"

#include <algorithm>
#include <limits>

namespace nr::cpu {
namespace {

Operand operand_of(const ArrayView& view) {
  i64 reach = size_of(view.dtype);
  for (std::size_t i = 0; i < view.shape.size(); ++i) {
    if (view.shape[i] > 1 && view.strides[i] > 0) reach += (view.shape[i] - 1) * view.strides[i];
  }
  const std::byte* const data = view.address.data;
  return {data, data != nullptr ? data + reach : nullptr, size_of(view.dtype)};
}

}  // namespace

Program::Program(const Reduction& call, const Recipe& steps)
    : reduction(call),
      recipe(steps),
      kernels(cpu::kernels()),
      input(operand_of(call.input)),
      widest(std::max(input.size, size_of(steps.element))),
      converts(call.input.swapped || steps.element != call.input.dtype),
      longest_run(call.where == nullptr ? std::numeric_limits<int>::max() : 0),
      is_light(!converts && !steps.indexes) {
  if (call.where != nullptr) mask = operand_of(*call.where);
  for (const Recipe::State& state : recipe.states) {
    const DType read = state.info->input;
    const bool same = reads_as_it_is(*state.info, recipe.element);
    const Leaves& leaves = leaves_of(state.op);
    const FoldInfo& fold = *state.info->fold;
    states.push_back({&leaves, &fold, field_sizes.size(),
                      same ? nullptr : cast(recipe.element, read), size_of(read),
                      state.screens_nan});
    for (int i = 0; i < fold.field_count; ++i) field_sizes.push_back(fold.field_sizes[i]);
    state_bytes += fold.state_size;
    lanes = std::max<i64>(lanes, leaves.lanes);
    widest = std::max(widest, size_of(read));
    converts |= !same;
    settles &= leaves.settles;
    longest_run = std::min<i64>(longest_run, state.screens_nan ? 0 : leaves.longest_run);
    is_light &= same && fold.field_count <= (is_complex(read) ? 4 : 2);
  }
}

}  // namespace nr::cpu
