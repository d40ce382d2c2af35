#include "gpu/device.h"

#include "gpu/kernel_cache.h"
#include "gpu/schedule_cache.h"

namespace nr::gpu {

Device::Device()
    : kernel_cache_(std::make_unique<KernelCache>()),
      schedule_cache_(std::make_unique<ScheduleCache>()) {}
Device::~Device() = default;

}  // namespace nr::gpu
