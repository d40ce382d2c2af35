// Everything that one call launches: planned first, then compiled, then recorded.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/planning/launch_plan.h"
#include "gpu/reduce.h"

namespace nr::gpu {

// What the caller will do with the outcome.
enum class Interest : std::uint8_t { kErrors, kWarnings };

// It holds no address, so it serves every reduction that differs from the first only in where its
// arrays lie, and not in their alignment.
class Schedule {
 public:
  Schedule(const Traits& traits, const Reduction& reduction, Interest interest);

  void compile(Device& device, const Reduction& reduction);
  // Sets the outcome, and waits only if that depends on the data. Returns false if there are
  // offsets, and no kernel found them all good.
  bool record(Commands& commands, const Reduction& reduction, Outcome& outcome) const;
  void describe(Description& description) const;

 private:
  struct Part {
    LaunchPlan plan;
    const Kernel* kernel = nullptr;
  };

  void launch(Commands& commands, const Reduction& reduction, const Part& part,
              Address mailbox) const;

  const Traits& traits_;
  bool watched_;
  bool has_scout_ = false;
  double shortest_;
  Recipe recipe_;
  std::vector<Part> parts_;  // most calls have one; a scout comes first
};

}  // namespace nr::gpu
