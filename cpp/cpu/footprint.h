// The lines that some axes touch. They are prefetched all at once where no leaf could do it: where
// values are regrouped, and where answers go.
#pragma once

#include <algorithm>

#include "core/plan.h"
#include "cpu/kernels.h"

namespace nr::cpu {

class Footprint {
 public:
  Footprint() = default;
  // The operand's steps count units of this many bytes.
  explicit Footprint(const Axes& axes, i64 Offsets::* operand = &Offsets::input, i64 unit = 1) {
    for (const Axis& axis : axes) {
      const i64 step = axis.step.*operand * unit;
      lowest_ += std::min<i64>(0, (axis.size - 1) * step);
      loops_.push_back({axis.size, std::abs(step)});
    }
    std::ranges::sort(loops_, {}, &Loop::step);
    for (; !loops_.empty() && loops_[0].step <= bytes_; loops_.erase(0))
      bytes_ += (loops_[0].size - 1) * loops_[0].step;
    if (!loops_.empty())
      std::swap(loops_.back(), *std::ranges::max_element(loops_, {}, &Loop::size));
  }

  void prefetch(const std::byte* first) const { prefetch(first + lowest_, loops_.size()); }
  // As one stream for others to prefetch, or as none if it has gaps.
  Lookahead stream(const std::byte* first) const {
    return {first + lowest_, loops_.empty() ? bytes_ : 0};
  }
  // One of several equal parts of it.
  void prefetch_part(const std::byte* first, i64 part, i64 parts) const {
    if (parts == 1 || loops_.empty()) return prefetch(first);
    const Loop& loop = loops_.back();
    for (i64 i = loop.size * part / parts; i < loop.size * (part + 1) / parts; ++i)
      prefetch(first + lowest_ + i * loop.step, loops_.size() - 1);
  }

 private:
  struct Loop {
    i64 size, step;
  };

  void prefetch(const std::byte* first, int loops) const {
    if (loops == 0) {
      for (i64 byte = 0; byte < bytes_; byte += kLineBytes) __builtin_prefetch(first + byte, 0, 2);
      asm volatile("");  // or GCC drops each call, as one that does nothing
      return;
    }
    const Loop& loop = loops_[loops - 1];
    for (i64 i = 0; i < loop.size; ++i) prefetch(first + i * loop.step, loops - 1);
  }

  i64 bytes_ = kLineBytes;  // without a gap, at each place of the loops
  i64 lowest_ = 0;
  FixedVector<Loop, kMaxRank + 2> loops_;
};

}  // namespace nr::cpu
