#include "gpu/source.h"

#include <array>

#include "gpu/embedded.h"

namespace nr::gpu {

std::string source_for(Dialect dialect, int lanes, std::string_view definitions) {
  constexpr std::array kDialects{embedded::kMetal, embedded::kCuda, embedded::kHip};
  return ("#define NR_LANES " + std::to_string(lanes) + "\n")
      .append(kDialects[static_cast<int>(dialect)])
      .append(kEndOfDialect)
      .append(embedded::kKernels)
      .append(definitions);
}

}  // namespace nr::gpu
