#include "gpu/kernel_cache.h"

#include <mutex>
#include <stdexcept>
#include <string_view>

#include "gpu/arguments.h"

namespace nr::gpu {

const Kernel* KernelCache::loaded(const Job& job, const Variant& variant) {
  const KernelKey key = key_of(job, variant);
  const std::shared_lock lock(mutex_);
  const auto found = kernels_.find(std::string_view(key.data(), key.size()));
  return found != kernels_.end() ? found->second : nullptr;
}

const Kernel& KernelCache::find(Device& device, const Job& job, const Variant& variant) {
  if (const Kernel* kernel = loaded(job, variant)) return *kernel;
  const KernelSource source = source_of(job, variant);
  const Kernel& kernel = device.kernel(source);
  if (kernel.max_threads < kernels::kThreads) {
    throw std::runtime_error("this GPU cannot run " + source.name + " with " +
                             std::to_string(kernels::kThreads) + " threads in a threadgroup");
  }
  const KernelKey key = key_of(job, variant);
  const std::unique_lock lock(mutex_);
  kernels_.emplace(std::string(key.data(), key.size()), &kernel);
  return kernel;
}

}  // namespace nr::gpu
