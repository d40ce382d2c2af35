// Arithmetic on the addresses of arrays.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/array_view.h"

namespace nr {

// Through an integer: on Metal `data` is an offset and may be null, which pointers do not allow.
inline Address operator+(Address address, std::int64_t bytes) {
  const std::intptr_t sum = reinterpret_cast<std::intptr_t>(address.data) + bytes;
  return {reinterpret_cast<std::byte*>(sum), address.buffer};  // NOLINT(performance-no-int-to-ptr)
}

// The bytes that an array spans, counted from its address. Both are 0 if it is empty.
struct Span {
  std::int64_t first;
  std::int64_t size;
};

inline Span span_of(const ArrayView& view) {
  Span span{0, size_of(view.dtype)};
  for (std::size_t i = 0; i < view.shape.size(); ++i) {
    if (view.shape[i] == 0) return {0, 0};
    const std::int64_t reach = (view.shape[i] - 1) * view.strides[i];
    span.first += std::min<std::int64_t>(reach, 0);
    span.size += std::abs(reach);
  }
  return span;
}

}  // namespace nr
