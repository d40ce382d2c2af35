#include "cpu/cuts.h"

#include "core/errors.h"
#include "core/offsets.h"
#include "cpu/items.h"

namespace nr::cpu {

i64* read_cuts(const Program& program, i64 length, i64 first, i64 runs, Workspace& scratch) {
  const ArrayView& offsets = program.reduction.segments->offsets;
  const i64 size = size_of(offsets.dtype);
  const std::byte* source = offsets.address.data + first * offsets.strides[0];
  if (offsets.strides[0] != size) {
    copy_items(scratch.gathered.data(), size, source, offsets.strides[0], size, runs + 1);
    source = scratch.gathered.data();
  }
  if (offsets.swapped) {
    program.kernels.swaps[static_cast<int>(offsets.dtype)](source, scratch.swapped.data(),
                                                           runs + 1);
    source = scratch.swapped.data();
  }
  i64* const cuts = scratch.cuts.data();
  program.cast(offsets.dtype, DType::kInt64)(source, reinterpret_cast<std::byte*>(cuts), runs + 1);
  if (!program.kernels.cuts.never_fall(cuts, runs) || cuts[runs] > length) {
    check_offsets(offsets, length);
    throw ValueError("the offsets changed while they were being read");
  }
  return cuts;
}

}  // namespace nr::cpu
