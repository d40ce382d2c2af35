// Moving and merging the states of many lanes, for all of a program's folds at once.
#pragma once

#include "core/plan.h"
#include "cpu/program.h"

namespace nr::cpu {

// Sets `lanes` states of one fold to the same record.
void fill_states(const FoldInfo& fold, const StateRecord& record, Planes planes, i64 lanes);
void clear_states(const Program& program, Planes planes, i64 lanes);
void copy_states(const Program& program, Planes to, i64 to_lane, Planes from, i64 from_lane,
                 i64 lanes);

// Copies `count` runs of `width` lanes, the i-th to run number places[i] of `to`.
void scatter_states(const Program& program, Planes to, const i64* places, Planes from, i64 count,
                    i64 width);

void merge_states(const Program& program, Planes into, Planes from, i64 lanes);

// Merges `parts` runs of `lanes` states into the first. Each run's indices are `index_step` on
// from those of the one before.
void merge_parts(const Program& program, Planes planes, i64 parts, i64 lanes, i64 index_step);

// Merges along every reduced axis of `lanes`, and removes it. Returns whichever of `planes` and
// `spare` then holds the states.
Planes fold_lanes(const Program& program, Axes& lanes, Planes planes, Planes spare);

// From `count` lanes that lie `lane_step` apart, to records that lie `step` apart.
void write_records(const Program& program, Planes planes, i64 lane, i64 lane_step, i64 count,
                   std::byte* records, i64 step);
void read_records(const Program& program, Planes planes, i64 count, const std::byte* records);

}  // namespace nr::cpu
