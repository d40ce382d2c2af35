// The commonest call in an inner loop: one op on a small array in C order. Planning and tiling it
// would take several times as long as reducing it.
#pragma once

#include <optional>

#include "core/recipe.h"
#include "cpu/kernels.h"

namespace nr::cpu {

// A contiguous array of shape (outer, length, inner), to be reduced along the middle.
struct Box {
  const std::byte* data;
  i64 outer, length, inner;
};

// One op on one dtype.
class SmallReducer {
 public:
  SmallReducer() = default;
  SmallReducer(Op op, DType dtype);
  static const SmallReducer& of(Op op, DType dtype);

  DType result() const { return result_; }
  bool takes(const Box& box) const;
  // Returns the fewest values that any answer was reduced from.
  double reduce(Box box, std::byte* answers, double ddof = 0, double order = 0) const;

 private:
  enum class Way : std::uint8_t { kNone, kColumns, kRuns, kRow };
  Way way_for(const Box& box) const;
  i64 bytes_read(const Box& box, Way way) const;
  void start(const Leaves& leaves, const Box& box, Way way, double order, Planes states) const;

  const Leaves* leaves_ = nullptr;   // null if the op is undefined, or needs a cast
  const Leaves* counter_ = nullptr;  // the same leaves, those of a second state, or null
  const Leaves* sweeps_ = nullptr;   // the same leaves, or those that feed both states
  Convert round_ = nullptr;
  DType result_{};
  int fields_ = 0;
  i64 size_ = 0;
};

// Gives nothing for a call that is not of this kind.
std::optional<double> reduce_if_small(const Reduction& reduction);

}  // namespace nr::cpu
