// The thresholds of launch planning, for each vendor. tuning.def says what each one trades.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/device.h"

namespace nr::gpu {

struct Tuning {
#define NR_KNOB(name, nvidia, amd, apple, least, most) std::int64_t name;
#include "gpu/tuning.def"
#undef NR_KNOB
};

const Tuning& tuning_for(Vendor vendor);

// A typical GPU of that vendor, for planning without one.
Traits stock_traits(Vendor vendor);

// For the sweep that refits a table, and for tests.
struct Knob {
  std::string_view name;
  std::int64_t value, least, most;
};
std::vector<Knob> knobs_of(Vendor vendor);
// No GPU call may be under way. Throws ValueError for an unknown name, or a value out of range.
void set_knob(Vendor vendor, std::string_view name, std::int64_t value);
// How often that has been done: plans made before a change are stale.
std::int64_t tuning_changes();

}  // namespace nr::gpu
