// The commonest call in an inner loop: one op on a small array. Planning and tiling it would take
// several times as long as reducing it.
#pragma once

#include <optional>

#include "core/recipe.h"
#include "cpu/box.h"
#include "cpu/tuning.h"

namespace nr::cpu {

// One op on one dtype.
class SmallReducer {
 public:
  SmallReducer() = default;
  SmallReducer(Op op, DType dtype, const Kernels& kernels, const SmallReducer* narrower);
  static const SmallReducer& of(Op op, DType dtype);

  DType result() const { return result_; }
  bool indexes() const { return indexes_; }
  // Whether a box's blocks are so short that going from one to the next costs more than a copy.
  bool is_choppy(const Box& box) const {
    return box.outer > 4 && box.length * box.inner <= (box.inner > 1 || is_costly() ? 6 : 0);
  }
  std::optional<Box> box_from(Boxer& boxer) const;
  // This or the same op in narrower registers, whichever suits the box. Null if neither takes it.
  const SmallReducer* fit(const Box& box) const;
  // Returns the fewest values that any answer was reduced from.
  double reduce(Box box, std::byte* answers, double ddof = 0, double order = 0) const;
  // For a box that is too large: whether its first values decide its one answer, which is then
  // written.
  bool settle(Box box, std::byte* answer) const;

 private:
  enum class Way : std::uint8_t { kNone, kColumns, kRuns, kRows };
  struct Scratch {
    Planes states;
    double* counts;
    std::byte* unrounded;
  };
  bool is_costly() const { return fold_ != nullptr && fold_->field_count >= kCostlyFields; }
  bool takes(const Box& box) const;
  Way way_for(const Box& box) const;
  i64 bytes_read(const Box& box, Way way) const;
  void start(const Leaves& leaves, const Box& box, Way way, double order, Planes states) const;
  double reduce(const Box& box, Way way, Finish finish, const Scratch& scratch) const;

  const Leaves* leaves_ = nullptr;   // null if the op is undefined, or needs a cast
  const Leaves* counter_ = nullptr;  // the same leaves, those of a second state, or null
  const Leaves* sweeps_ = nullptr;   // the same leaves, or those that feed both states
  const FoldInfo* fold_ = nullptr;
  const FoldInfo* counter_fold_ = nullptr;
  const SmallReducer* narrower_ = nullptr;
  Convert round_ = nullptr;
  DType result_{};
  bool indexes_ = false;
  i64 size_ = 0;
};

// Gives nothing for a call that is not of this kind.
std::optional<double> reduce_if_small(const Reduction& reduction);

}  // namespace nr::cpu
