// Counting through loops, and sharing them out.
#pragma once

#include <utility>

#include "core/plan.h"
#include "cpu/kernels.h"

namespace nr::cpu {

// Where even share number `part` of `count` things starts. No product here can overflow.
inline i64 share_start(i64 count, i64 parts, i64 part) {
  return count / parts * part + count % parts * part / parts;
}

class Odometer {
 public:
  Odometer(const Axes& loops, i64 position) : loops_(loops) {
    for (const Axis& loop : loops) {
      const i64 digit = digits_.push_back(position == 0 ? 0 : position % loop.size);
      if (position != 0) position /= loop.size;
      offsets_ += loop.step * digit;
    }
  }

  void advance() {
    for (int i = 0; i < loops_.size(); ++i) {
      offsets_ += loops_[i].step;
      if (++digits_[i] < loops_[i].size) return;
      offsets_ += loops_[i].step * -std::exchange(digits_[i], 0);
    }
  }
  // How far advance() will move.
  Offsets next_move() const {
    Offsets move{};
    for (int i = 0; i < loops_.size(); ++i) {
      if (!at_last(i)) return move + loops_[i].step;
      move += loops_[i].step * -digits_[i];
    }
    return move;
  }
  const Offsets& offsets() const { return offsets_; }
  bool at_last(int loop) const { return digits_[loop] == loops_[loop].size - 1; }

 private:
  const Axes& loops_;
  FixedVector<i64, kMaxRank + 2> digits_;
  Offsets offsets_{};
};

}  // namespace nr::cpu
