// Chooses, once, which build of the kernels to run.
#include <cstdlib>
#include <string>
#include <vector>

#include "core/errors.h"
#include "cpu/kernels.h"
#include "cpu/reduce.h"

namespace nr::cpu {

namespace baseline {
Kernels make_kernels();
}
namespace avx2 {
Kernels make_kernels();
}
namespace avx512 {
Kernels make_kernels();
}
namespace neon {
Kernels make_kernels();
}

namespace {

// The best comes last.
std::vector<Kernels> runnable() {
  std::vector<Kernels> all;
#ifdef NR_HAS_baseline
  all.push_back(baseline::make_kernels());
#endif
#ifdef NR_HAS_avx2
  // Every processor with these also has F16C and BMI2.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    all.push_back(avx2::make_kernels());
  }
#endif
#ifdef NR_HAS_avx512
  // Those with VBMI have all of Skylake's parts too, and unlike it keep their clock speed.
  if (__builtin_cpu_supports("avx512vbmi")) all.push_back(avx512::make_kernels());
#endif
#ifdef NR_HAS_neon
  all.push_back(neon::make_kernels());
#endif
  return all;
}

Kernels choose() {
  const std::vector<Kernels> all = runnable();
  const char* const setting = std::getenv("NDREDUCE_ISA");
  const std::string wanted = setting != nullptr ? setting : "";
  if (wanted.empty() && !all.empty()) return all.back();
  std::string names;
  for (const Kernels& candidate : all) {
    if (candidate.name == wanted) return candidate;
    names += (names.empty() ? "" : ", ") + std::string(candidate.name);
  }
  throw ValueError("NDREDUCE_ISA is '" + wanted +
                   "', but on this machine this build can run only: " + names);
}

}  // namespace

const Kernels& kernels() {
  static const Kernels chosen = choose();
  return chosen;
}

const Kernels& narrow_kernels() {
#ifdef NR_HAS_avx2
  if (kernels().register_bytes == 64) {
    static const Kernels narrow = avx2::make_kernels();
    return narrow;
  }
#endif
  return kernels();
}

std::string_view instruction_set() { return kernels().name; }

}  // namespace nr::cpu
