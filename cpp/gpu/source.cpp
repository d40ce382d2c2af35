#include "gpu/source.h"

#include <array>

#include "gpu/embedded.h"
#include "gpu/operands.h"
#include "gpu/planning/launch_plan.h"
#include "gpu/reduce.h"

namespace nr::gpu {

std::string source_for(Dialect dialect, int lanes, std::string_view definitions) {
  constexpr std::array kDialects{embedded::kMetal, embedded::kCuda, embedded::kHip};
  return ("#define NR_LANES " + std::to_string(lanes) + "\n")
      .append(kDialects[static_cast<int>(dialect)])
      .append(kEndOfDialect)
      .append(embedded::kKernels)
      .append(definitions);
}

std::vector<KernelSource> prebuilt_kernels() {
  const Traits traits = stock_traits(Vendor::kApple);
  std::vector<KernelSource> sources;
  for (const Op op : {Op::sum, Op::prod, Op::min, Op::max, Op::any, Op::all}) {
    for (int number = 0; number < static_cast<int>(DType::kTime); ++number) {
      const auto dtype = static_cast<DType>(number);
      if (on_device(dtype, traits.has_float64) != dtype) continue;
      const Output output{op, info_of(op, dtype).result};
      const Reduction reduction{
          .input = {.dtype = dtype}, .element = dtype, .outputs = {&output, 1}};
      const Recipe recipe = make_recipe(reduction);
      const Job job{reduction, recipe, false};
      for (const Variant& variant : plain_variants(traits, job)) {
        sources.push_back(source_of(job, variant));
      }
    }
  }
  return sources;
}

}  // namespace nr::gpu
