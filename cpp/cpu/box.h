// The one layout that small calls are reduced in, and how any other is brought to it.
#pragma once

#include <optional>

#include "core/array_view.h"
#include "core/fixed_vector.h"
#include "cpu/kernels.h"

namespace nr::cpu {

// A contiguous array of shape (outer, length, inner), to be reduced along the middle.
struct Box {
  const std::byte* data;
  i64 outer, length, inner;
};

class Boxer {
 public:
  // The strides count outputs. An index op needs its values in their logical order.
  Boxer(const ArrayView& input, AxisSet axes, std::span<const i64> output_strides, bool indexes);

  std::optional<Box> in_place() const;
  // Into this object, once. Gives nothing if the input is too large.
  std::optional<Box> copied();

 private:
  // Beyond this, planning costs less than copying.
  static constexpr i64 kMostCopied = 512;

  struct Level {
    i64 size;
    i64 from;  // in bytes
    i64 to;    // in outputs if it is kept, and else in values of one output
    bool reduced;
  };

  void copy(int level, const std::byte* from, std::byte* to) const;

  const ArrayView& input_;
  bool indexes_;
  i64 length_ = 1;
  i64 outputs_ = 1;
  FixedVector<Level, kMaxRank> levels_;  // by rising step in the input
  alignas(64) std::array<std::byte, kMostCopied * 16> copy_;
};

}  // namespace nr::cpu
