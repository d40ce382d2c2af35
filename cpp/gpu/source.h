// The kernels' source, as the build embedded it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nr::gpu {

enum class Dialect : std::uint8_t { kMetal, kCuda, kHip };

// The line between a program's dialect and the source that all dialects share.
inline constexpr std::string_view kEndOfDialect = "// The dialect ends here.\n";

// A program that includes nothing of ours: the dialect, the ops, the kernels, and last of all
// `definitions`, each of which is one line that begins with "NR_KERNEL(name,".
// `lanes` is Traits::lanes.
std::string source_for(Dialect dialect, int lanes, std::string_view definitions);

}  // namespace nr::gpu
