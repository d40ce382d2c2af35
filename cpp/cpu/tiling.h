// How the CPU walks a plan. It depends on the plan and the program alone, never on the number of
// threads or on an address, and so neither do the bits of an answer.
//
// A *tile* is a few thousand lanes, whose states stay in the cache while *steps* feed them rows.
// Reduced axes may lie among the lanes; those are folded when the tile's last step is done.
#pragma once

#include <string>

#include "cpu/lanes.h"

namespace nr::cpu {

struct Tiling {
  LaneChoice lanes;

  // The loops over tiles and over steps, innermost first. The first walks the chunks of the cut
  // axis, if there is one, or of the rows.
  Axes tiles;
  Axes steps;
  Axis rows;  // of one step
  i64 last_rows;
  bool strips;    // as a Sweep has it
  int tail_loop;  // the loop among the steps that ends in a tail, or -1

  i64 tile_count, step_count;
  i64 most_outputs;  // of a tile
  i64 splits;        // tasks that share the steps of each tile
  i64 task_count;
  i64 bytes;  // read and written, roughly
  Stop stop;

  // If not 0, memory is one stream, of which this much is prefetched during each step, or during
  // each tile as a whole.
  i64 lookahead;
  bool looks_a_tile_ahead;
};

Tiling make_tiling(const ReductionPlan& plan, const Program& program);

std::string describe(const Tiling& tiling);

}  // namespace nr::cpu
