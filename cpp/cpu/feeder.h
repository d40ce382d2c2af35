// Puts values in front of the leaves: in place where it can, and otherwise through the cache.
#pragma once

#include <vector>

#include "core/plan.h"
#include "cpu/program.h"
#include "cpu/workspace.h"

namespace nr::cpu {

// Values to accumulate. Each column of each block is a lane, and rows are reduced.
struct Slab {
  Offsets at;
  Axis blocks, rows, columns;  // the columns count as reduced if all of them share an output
  i64 skip;                    // leading columns that the states have had already
  i64 lane;                    // of the first state
  i64 lane_step;
  bool runs;  // each row is a lane instead, and its columns are reduced
  bool fresh;
  bool copies;  // even if the values could be read in place
  Stop stop;
  Lookahead ahead;
};

// Where the lanes of a regrouped tile lie in one operand: `width` adjacent lanes make an item,
// `run` items at `step` make a run, and runs start at `offsets`, or there is only one.
struct LaneMap {
  LaneMap() = default;
  LaneMap(const Axes& lanes, i64 Offsets::* operand, i64 element_size);

  i64 width = 1;
  i64 run = 1;
  i64 step = 0;
  std::vector<i64> offsets;
};

class Feeder {
 public:
  Feeder(const Program& program, Workspace& workspace) : program_(program), workspace_(workspace) {}

  // Each of these returns whether every state has settled.
  bool feed(const Slab& slab, Planes states);
  // For a slab of one block, whose columns lie as the maps say.
  bool feed_regrouped(const Slab& slab, const LaneMap& values, const LaneMap& mask, Planes states);
  // For a slab of one block, in which the rows of each column are a run.
  void feed_runs(const Slab& slab, Planes states);
  // For values, and a mask or none, that are in rows of contiguous columns already.
  bool feed_rows(const Slab& slab, const Source& values, const Source& mask, Planes states);

 private:
  bool in_place(const Slab& slab) const {
    return !slab.copies && !program_.converts && program_.states.size() == 1 &&
           slab.columns.step.input == program_.input.size &&
           (program_.mask.data == nullptr || slab.columns.step.mask == 1);
  }
  bool feed_piece(Slab slab, Planes states);
  bool sweep(int which, const Slab& slab, const Source& values, const Source& mask, Planes states,
             Lookahead ahead) const;
  void start_runs(int which, const Slab& slab, const Source& values, Planes states, i64 first,
                  i64 last) const;
  Source compact(const Slab& slab, const Operand& operand, i64 Offsets::* which, std::byte* buffer,
                 Lookahead* ahead) const;
  Source regroup(const Slab& slab, const Operand& operand, i64 Offsets::* which, const LaneMap& map,
                 std::byte* buffer, Lookahead* ahead) const;

  const Program& program_;
  Workspace& workspace_;
};

}  // namespace nr::cpu
