// Small facts about a reduction's arrays.
#pragma once

#include <cstdint>

#include "core/addresses.h"
#include "core/reduction.h"

namespace nr::gpu {

inline std::int64_t address_of(const ArrayView& array) {
  return reinterpret_cast<std::intptr_t>(array.address.data);
}

// The dtype that a device holds in place of this one.
constexpr DType on_device(DType dtype, bool has_float64) {
  if (has_float64) return dtype;
  if (dtype == DType::kComplex128) return DType::kComplex64;
  return dtype == DType::kFloat64 ? DType::kFloat32 : dtype;
}

inline bool is_ragged(const Reduction& reduction) {
  return reduction.segments != nullptr && reduction.segments->size == 0;
}

}  // namespace nr::gpu
