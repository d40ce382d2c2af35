// A device's recent schedules. Programs repeat their shapes, and planning is a tenth of a call.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/schedule.h"

namespace nr::gpu {

class ScheduleCache {
 public:
  // Compiled, for arrays on the device.
  std::shared_ptr<const Schedule> find(Device& device, const Reduction& reduction);

 private:
  static constexpr int kSlotBits = 8;

  struct Slot {
    std::vector<std::int64_t> key;
    std::shared_ptr<const Schedule> schedule;
  };

  std::mutex mutex_;
  std::array<Slot, 1 << kSlotBits> slots_;
};

}  // namespace nr::gpu
