// The lines of input that some axes touch. They are prefetched all at once where values are staged,
// since the leaves never see where those come from.
#pragma once

#include <algorithm>

#include "core/plan.h"
#include "cpu/kernels.h"

namespace nr::cpu {

class Footprint {
 public:
  Footprint() = default;
  explicit Footprint(Axes axes) {
    std::ranges::sort(axes, {}, [](const Axis& axis) { return axis.step.input; });
    for (const Axis& axis : axes) {
      if (axis.step.input <= bytes_) {
        bytes_ += (axis.size - 1) * axis.step.input;
      } else {
        loops_.push_back(axis);
      }
    }
  }

  void prefetch(const std::byte* first) const { prefetch(first, loops_.size()); }

 private:
  void prefetch(const std::byte* first, int loops) const {
    if (loops == 0) {
      for (i64 byte = 0; byte < bytes_; byte += kLineBytes) __builtin_prefetch(first + byte, 0, 2);
      asm volatile("");  // or GCC drops each call, as one that does nothing
      return;
    }
    const Axis& loop = loops_[loops - 1];
    for (i64 i = 0; i < loop.size; ++i) prefetch(first + i * loop.step.input, loops - 1);
  }

  static constexpr i64 kLineBytes = 64;
  i64 bytes_ = kLineBytes;  // without a gap, at each place of the loops
  Axes loops_;
};

}  // namespace nr::cpu
