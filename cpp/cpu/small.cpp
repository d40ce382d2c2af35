#include "cpu/small.h"

#include <bit>
#include <cstring>

#include "cpu/program.h"
#include "cpu/tuning.h"

namespace nr::cpu {
namespace {

constexpr i64 kMostBytes = 64 << 10;
constexpr i64 kRegisterBytes = 64;  // a row of complex numbers fills two
constexpr i64 kPitch = 2 * kMostLanes * 8;

// The number of values, or 0 unless all are reduced and they lie in C order.
i64 contiguous_length(const Reduction& reduction) {
  const ArrayView& input = reduction.input;
  i64 length = 1;
  for (std::size_t axis = input.shape.size(); axis-- > 0;) {
    if (input.shape[axis] == 1) continue;
    if (!contains(reduction.axes, axis) || input.strides[axis] != length * size_of(input.dtype))
      return 0;
    length *= input.shape[axis];
  }
  return length;
}

}  // namespace

bool reduce_if_small(const Reduction& reduction, const Recipe& recipe, Outcome& outcome) {
  const Recipe::Answer& answer = recipe.answers[0];
  const DType dtype = reduction.input.dtype;
  const bool plain = recipe.answers.size() == 1 && recipe.states.size() == 1 &&
                     recipe.element == dtype && reads_as_it_is(*answer.info, dtype) &&
                     !reduction.input.swapped && !reduction.where && !reduction.segments &&
                     !reduction.initial && !reduction.fill && !reduction.center &&
                     !reduction.records;
  const i64 size = size_of(dtype);
  const i64 length = plain ? contiguous_length(reduction) : 0;
  if (length == 0 || length * size > kMostBytes) return false;

  const Kernels& all = kernels();
  const Leaves& leaves = all.leaves[static_cast<int>(dtype)][static_cast<int>(answer.op)];
  alignas(64) std::array<std::byte, kMaxFields * kPitch> storage;
  const Planes states{storage.data(), kPitch};
  const std::byte* const values = reduction.input.address.data;
  Sweep sweep{.values = {values, 0, size},
              .groups = 1,
              .rows = length,
              .index_step = 1,
              .order = reduction.order,
              .fresh = true,
              .one_output = length > kOneLaneLength,
              .ahead = values};

  if (length <= kOneLaneLength) {
    // The first lane takes them all. The others read past the end, so they get a copy.
    std::array<std::byte, kOneLaneLength * 16 + kRegisterBytes> copy;
    std::memcpy(copy.data(), values, length * size);
    std::memset(&copy[length * size], 0, kRegisterBytes);
    sweep.values.data = copy.data();
    leaves.sweep[0](states, sweep);
  } else {
    const i64 lanes = leaves.lanes;
    sweep.values.row_step = lanes * size;
    sweep.rows = length >> std::countr_zero(static_cast<std::uint64_t>(lanes));
    sweep.index_step = lanes;
    sweep.stop = Stop::kAtAnyLane;
    const i64 over = length - sweep.rows * lanes;
    if (!leaves.sweep[0](states, sweep) && over > 0) {
      sweep.index = length - lanes;
      sweep.values.data += sweep.index * size;
      sweep.rows = 1;
      sweep.stale = static_cast<int>(lanes - over);
      sweep.fresh = false;
      leaves.sweep[0](states, sweep);
    }
    for (i64 half = lanes / 2; half > 0; half /= 2) leaves.merge(states, states, half, half, half);
  }

  std::array<double, kMostLanes> counts;
  const bool counted = answer.counter != Recipe::kNoCounter;
  const double count = outcome.push_back(counted ? leaves.count(states, 1, counts.data())
                                                 : static_cast<double>(length));
  const Output& output = reduction.outputs[0];
  const bool casts = output.dtype != answer.info->unrounded;
  Value unrounded;
  leaves.finish(states, {.lanes = 1,
                         .count = count,
                         .ddof = reduction.ddof,
                         .order = reduction.order,
                         .answers = casts ? unrounded.bytes.data() : output.address.data});
  if (casts)
    all.casts[static_cast<int>(answer.info->unrounded)][static_cast<int>(output.dtype)](
        unrounded.bytes.data(), output.address.data, 1);
  return true;
}

}  // namespace nr::cpu
