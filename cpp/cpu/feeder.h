// Puts values in front of the leaves: in place where it can, and otherwise through the cache.
#pragma once

#include "cpu/lane_map.h"
#include "cpu/program.h"
#include "cpu/slab.h"
#include "cpu/workspace.h"

namespace nr::cpu {

class Feeder {
 public:
  Feeder(const Program& program, Workspace& workspace) : program_(program), workspace_(workspace) {}

  // Each of these returns whether every state has settled.
  bool feed(const Slab& slab, Planes states);
  // For a slab of one block, whose columns lie as the maps say.
  bool feed_regrouped(const Slab& slab, const LaneMap& values, const LaneMap& mask, Planes states);
  // For a slab of one block, in which the rows of each column are a run.
  void feed_runs(Slab slab, Planes states);
  // For values, and a mask or none, that are in rows of contiguous columns already.
  bool feed_rows(const Slab& slab, const Source& values, const Source& mask, Planes states);
  // For a direct slab that has stretches.
  void feed_stretches(Slab slab, Planes states) const;

  bool is_direct(const Slab& slab) const {
    return !program_.stages(slab.columns.step.input) &&
           (program_.mask.data == nullptr || slab.columns.step.mask == 1);
  }

 private:
  bool feed_direct(const Program::State& pass, const Slab& slab, Planes states) const;
  bool feed_strip(const Slab& slab, Planes states) const;
  bool feed_piece(Slab slab, Planes states);
  bool sweep(const Program::State& pass, const Slab& slab, const Source& values, const Source& mask,
             Planes states, Lookahead ahead, bool in_place) const;
  void start_runs(const Program::State& pass, const Slab& slab, const Source& values, Planes states,
                  i64 first, i64 last) const;

  const Program& program_;
  Workspace& workspace_;
};

}  // namespace nr::cpu
