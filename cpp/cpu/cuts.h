#pragma once

#include "cpu/program.h"
#include "cpu/workspace.h"

namespace nr::cpu {

// Makes a checked copy of the offsets around `runs` runs of an axis, so that not even a change to
// them can mislead the reads.
i64* read_cuts(const Program& program, i64 length, i64 first, i64 runs, Workspace& scratch);

}  // namespace nr::cpu
