// The bookkeeping of runs cut at offsets, which costs more than reducing short ones. Plain loops,
// left to the compiler's vectoriser.
#include <algorithm>

#include "cpu/kernels.h"

namespace nr::cpu::NR_ISA {
namespace {

bool never_fall(const i64* cuts, i64 runs) {
  auto faults = static_cast<std::uint64_t>(cuts[0]);
  for (i64 run = 0; run < runs; ++run) {
    const auto end = static_cast<std::uint64_t>(cuts[run + 1]);
    faults |= end | (end - cuts[run]);
  }
  return static_cast<i64>(faults) >= 0;
}

CutKernels::Extremes measure(const i64* __restrict cuts, i64 runs, int* __restrict lengths) {
  int shortest = static_cast<int>(cuts[1] - cuts[0]);
  int longest = shortest;
  for (i64 run = 0; run < runs; ++run) {
    const auto length = static_cast<int>(cuts[run + 1] - cuts[run]);
    lengths[run] = length;
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
  }
  return {shortest, longest};
}

int count_longer(const int* lengths, i64 runs, int limit) {
  int count = 0;
  for (i64 run = 0; run < runs; ++run) count += lengths[run] > limit ? 1 : 0;
  return count;
}

void scale(const i64* __restrict cuts, i64 runs, i64 step, i64* __restrict offsets) {
  for (i64 run = 0; run < runs; ++run) offsets[run] = cuts[run] * step;
}

void mask_rows(const std::uint8_t* __restrict firsts, const std::uint8_t* __restrict counts,
               i64 lanes, int rows, std::byte* __restrict mask, i64 pitch) {
  for (int row = 0; row < rows; ++row, mask += pitch) {
    for (i64 first = 0; first < lanes; first += kMostLanes) {
      for (i64 lane = first; lane < first + kMostLanes; ++lane)
        mask[lane] = std::byte{static_cast<std::uint8_t>(row - firsts[lane]) < counts[lane]};
    }
  }
}

}  // namespace

CutKernels make_cut_kernels() { return {never_fall, measure, count_longer, scale, mask_rows}; }

}  // namespace nr::cpu::NR_ISA
