#pragma once

#include <cstdint>

#include "cpu/simd/vec.h"

namespace nr::cpu::NR_ISA {

inline constexpr bool kFollowsStreams = follows_streams(kVectorBytes);

template <int Bytes = 64>
NR_INLINE void prefetch(const std::byte* first) {
#pragma GCC unroll 2
  for (int byte = 0; byte < Bytes; byte += 64)
    __builtin_prefetch(first + byte, 0, kFollowsStreams ? 2 : 3);
}

// Asks for a line of the next window of memory. As `cursor` walks through a window, the lines come
// from its four quarters in turn, since memory answers several streams faster than one.
NR_INLINE void prefetch_spread(const std::byte* cursor) {
  constexpr std::uintptr_t kWindow = 128 << 10;
  constexpr std::uintptr_t kQuarter = kWindow / 4;
  const auto address = reinterpret_cast<std::uintptr_t>(cursor);
  const std::uintptr_t offset = address % kWindow;
  const std::uintptr_t line = address - offset + offset / 4 + address / 64 % 4 * kQuarter;
  prefetch(reinterpret_cast<const std::byte*>(line + kWindow));  // NOLINT(*-int-to-ptr)
}

}  // namespace nr::cpu::NR_ISA
