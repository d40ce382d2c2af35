// A call that is planned but not run.
#include <algorithm>
#include <array>
#include <string>

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/reduce.h"
#include "gpu/reduce.h"
#include "gpu/tuning.h"
#include "python/calls.h"
#include "python/request.h"

namespace nr::python {
namespace {

gpu::Traits traits_of(gpu::DeviceId id) {
  const auto usable = gpu::usable_devices();
  if (std::ranges::count(usable, gpu::name_of(id.platform)) > 0)
    return gpu::open_device(id).traits();
  constexpr std::array kVendors{gpu::Vendor::kNvidia, gpu::Vendor::kAmd, gpu::Vendor::kApple};
  return gpu::stock_traits(kVendors[static_cast<int>(id.platform)]);
}

}  // namespace

nb::object explain(const Function& function, Arguments& arguments) {
  Operands operands(function, arguments);
  if (operands.delegate) return operands.delegate;
  Request request(function, operands);
  Reduction& reduction = request.reduction;
  if (operands.mean) reduction.center = operands.mean->address;

  const ReductionPlan plan = make_plan(reduction, make_recipe(reduction).indexes);
  nb::list launches;
  std::int64_t scratch_bytes = 0;
  if (request.work) {
    const gpu::Description description = gpu::describe(traits_of(*request.work), reduction);
    for (const std::string& launch : description.launches) launches.append(str_of(launch));
    scratch_bytes = description.scratch_bytes;
  } else {
    const cpu::Description description = cpu::describe(reduction);
    launches.append(str_of(description.method + ", " + std::string(cpu::instruction_set()) + ", " +
                           std::to_string(description.tasks) +
                           (description.tasks == 1 ? " task" : " tasks")));
    scratch_bytes = description.scratch_bytes;
  }
  return nb::make_tuple(str_of(request.work ? gpu::name_of(request.work->platform) : "cpu"),
                        str_of(name_of(plan.kind)), str_of(describe(plan)), nb::tuple(launches),
                        scratch_bytes);
}

}  // namespace nr::python
