// A device's kernels by key, so that a warm call builds no source and no name.
#pragma once

#include <functional>
#include <map>
#include <shared_mutex>
#include <string>

#include "gpu/device.h"
#include "gpu/variant.h"

namespace nr::gpu {

class KernelCache {
 public:
  // Null until find() has been asked for it.
  const Kernel* loaded(const Job& job, const Variant& variant);
  const Kernel& find(Device& device, const Job& job, const Variant& variant);

 private:
  std::shared_mutex mutex_;
  std::map<std::string, const Kernel*, std::less<>> kernels_;
};

}  // namespace nr::gpu
