#include "gpu/kernel_cache.h"

#include <mutex>
#include <stdexcept>
#include <string_view>

#include "gpu/arguments.h"

namespace nr::gpu {

const Kernel& KernelCache::find(Device& device, const Job& job, const Variant& variant) {
  const KernelKey bytes = key_of(job, variant);
  const std::string_view key(bytes.data(), bytes.size());
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = kernels_.find(key); found != kernels_.end()) return *found->second;
  }
  const KernelSource source = source_of(job, variant);
  const Kernel& kernel = device.kernel(source);
  if (kernel.max_threads < kernels::kThreads) {
    throw std::runtime_error("this GPU cannot run " + source.name + " with " +
                             std::to_string(kernels::kThreads) + " threads in a threadgroup");
  }
  const std::unique_lock lock(mutex_);
  kernels_.emplace(key, &kernel);
  return kernel;
}

}  // namespace nr::gpu
