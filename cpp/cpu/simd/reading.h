// How elements become lanes, and which of them are kept.
#pragma once

#include "cpu/simd/math.h"

namespace nr::cpu::NR_ISA {

template <class InputType, class WorkType, bool SkipsNan, bool Masked>
struct Reading {
  using Input = InputType;
  using Work = WorkType;
  static constexpr int kLanes = kVectorBytes / sizeof(Scalar<Work>);
  using Value = As<Vec<u8, kLanes>, Work>;
  static constexpr bool kSkipsNan = SkipsNan;
  static constexpr bool kMasked = Masked;
  template <class Batch>
  using Policy = Select<SkipsNan, SkippingNan<Batch>, Batch>;

  NR_INLINE static Value values_at(const std::byte* address) {
    if constexpr (std::same_as<Loaded<Input>, Work>) {
      return load_elements<Input, kLanes>(address);
    } else {
      return convert<Work>(load_elements<Input, kLanes>(address));
    }
  }
  NR_INLINE static auto mask_at([[maybe_unused]] const std::byte* address) {
    if constexpr (Masked) {
      return load_mask<Work, kLanes>(address);
    } else {
      return Always();
    }
  }
};

template <class Read>
inline constexpr int kReadBytes = Read::kLanes * sizeof(typename Read::Input);

}  // namespace nr::cpu::NR_ISA
