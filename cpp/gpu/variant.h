// What a kernel is compiled for. No size of an array is in it, so a sweep of shapes needs few.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/fixed_vector.h"
#include "core/recipe.h"
#include "gpu/device.h"

namespace nr::gpu {

// One for each file in metal/.
enum class Shape : std::uint8_t { kFill, kRow, kColumn, kSegment, kTile, kRagged };

std::string_view name_of(Shape shape);

// What planning chooses. Each shape leaves the fields that it has no use for at zero.
struct Variant {
  Shape shape = Shape::kFill;
  std::uint8_t reads = 0;     // packs in flight, or the values of a segment
  std::uint8_t width = 0;     // values in a pack
  std::uint8_t resident = 0;  // threadgroups that a core should have registers for
  std::uint8_t memory_kib = 0;
  // Of packs: 16 if they are aligned, and else 8, 4 or 1. Of offsets: 16 if plain, and else 1.
  std::uint8_t alignment = 0;
  std::uint8_t digits = 0;  // that its arguments have room for
  bool wide = false;        // 64-bit indices
  DType offsets = DType::kBool;

  bool operator==(const Variant&) const = default;
};

// What the call chooses.
struct Job {
  const Reduction& reduction;
  const Recipe& recipe;
  bool watched;  // the kernel posts notices of low counts
};

// Equal keys mean equal kernels. Making one allocates nothing.
using KernelKey = FixedVector<char, 16 + 2 * kMaxOutputs>;
KernelKey key_of(const Job& job, const Variant& variant);

KernelSource source_of(const Job& job, const Variant& variant);

}  // namespace nr::gpu
