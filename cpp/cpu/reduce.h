// The CPU backend.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/reduction.h"

namespace nr::cpu {

// Called on the caller's thread about every 50 ms. If it throws, the reduction stops and the
// exception comes out of reduce().
using Poll = std::function<void()>;

Outcome reduce(const Reduction& reduction, const Poll& poll = {});

// Merges records that reduce() wrote for the same ops and dtypes: `parts` contiguous arrays of
// `count` each. The result goes to reduction.records if that is set, and else to the contiguous
// outputs, finished as reductions of `length` values. The reduction's shapes are not read.
Outcome merge_records(const Reduction& reduction, const std::byte* records, std::int64_t parts,
                      std::int64_t count, std::int64_t length);

// What reduce() would do. Of the arrays, only segment offsets are read.
struct Description {
  std::string method;
  std::int64_t tasks;
  std::int64_t scratch_bytes;
};
Description describe(const Reduction& reduction);

// "baseline", "avx2", "avx512" or "neon": the best there is, unless NDREDUCE_ISA names one. Throws
// ValueError if this machine cannot run the one named.
std::string_view instruction_set();

// Includes the caller's thread.
int num_threads();
void set_num_threads(int count);

}  // namespace nr::cpu
