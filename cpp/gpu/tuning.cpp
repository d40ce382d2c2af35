#include "gpu/tuning.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/errors.h"

namespace nr::gpu {
namespace {

struct Row {
  std::string_view name;
  std::int64_t Tuning::* field;
  std::array<std::int64_t, 3> values;  // in the order of Vendor
  std::int64_t least, most;
};

constexpr std::array kRows{
#define NR_KNOB(name, nvidia, amd, apple, least, most) \
  Row{#name, &Tuning::name, {apple, nvidia, amd}, least, most},
#include "gpu/tuning.def"
#undef NR_KNOB
};

constinit std::array<Tuning, 3> tables = [] {
  std::array<Tuning, 3> columns{};
  for (const Row& row : kRows) {
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].*row.field = row.values[i];
  }
  return columns;
}();
constinit std::int64_t changes = 0;

}  // namespace

const Tuning& tuning_for(Vendor vendor) { return tables[static_cast<int>(vendor)]; }

std::vector<Knob> knobs_of(Vendor vendor) {
  std::vector<Knob> knobs;
  knobs.reserve(kRows.size());
  for (const Row& row : kRows) {
    knobs.push_back({row.name, tuning_for(vendor).*row.field, row.least, row.most});
  }
  return knobs;
}

void set_knob(Vendor vendor, std::string_view name, std::int64_t value) {
  const auto* row = std::ranges::find(kRows, name, &Row::name);
  if (row == kRows.end()) throw ValueError("no GPU threshold is called " + std::string(name));
  if (value < row->least || value > row->most) {
    throw ValueError(std::string(name) + " must be from " + std::to_string(row->least) + " to " +
                     std::to_string(row->most));
  }
  tables[static_cast<int>(vendor)].*row->field = value;
  ++changes;
}

std::int64_t tuning_changes() { return changes; }

Traits stock_traits(Vendor vendor) {
  constexpr std::int64_t kMost31 = 0x7fffffff;
  constexpr std::int64_t kMost32 = 0xffffffff;
  switch (vendor) {
    case Vendor::kApple: return {vendor, 32, 32, 32768, kMost32, kMost32, false};  // M1 Max
    case Vendor::kAmd: return {vendor, 64, 304, 65536, kMost31, kMost32, true};    // MI300X
    default: return {vendor, 32, 132, 49152, kMost31, kMost31 * 1024, true};       // H100
  }
}

}  // namespace nr::gpu
