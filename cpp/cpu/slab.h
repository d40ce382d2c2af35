#pragma once

#include "core/plan.h"
#include "cpu/kernels.h"

namespace nr::cpu {

// Values to accumulate. Each column of each block is a lane, and rows are reduced.
struct Slab {
  Offsets at;
  Axis blocks, rows, columns;
  i64 skip;  // leading columns that the states have had already
  i64 lane;  // of the first state
  i64 lane_step;
  bool runs;   // each row is a lane instead, and its columns are reduced
  bool strip;  // as a Sweep has it
  bool fresh;
  bool copies;  // even if the values could be read in place
  Lineup lineup;
  Stop stop;
  const Stretch* stretches;  // one for each block, or none
  Lookahead ahead;
  // Where not 0, each value or mask has the memory this far beyond it prefetched.
  Offsets echo;
  bool along;    // that is further along its row, and from the row's end on into the next step
  Offsets next;  // to that step
};

}  // namespace nr::cpu
