// How the CPU walks a plan. It depends on the plan and the program alone, never on the number of
// threads or on an address, and so neither do the bits of an answer.
//
// A *tile* is a few thousand lanes, whose states stay in the cache while *steps* feed them rows.
// Reduced axes may lie among the lanes; those are folded when the tile's last step is done.
#pragma once

#include <string>

#include "cpu/lanes.h"

namespace nr::cpu {

// What is prefetched.
enum class Ahead : std::uint8_t {
  kNothing,
  kEcho,   // for each value that is read, its like in the next step
  kAlong,  // whatever lies `lookahead` further along its row, which goes on in the next step
  kStep,   // `lookahead` bytes beyond each step, in their own order
  kTile,   // likewise, for each tile
};

struct Tiling {
  LaneChoice lanes;

  // The loops over tiles and over steps, innermost first.
  Axes tiles;
  int cut_loop;   // the one that walks the chunks of the cut axis, or -1
  Axis bundling;  // tiles in a row whose answers are written together
  Axes steps;
  int rows_loop;  // the one that walks the rows
  Axis rows;      // of one step
  i64 last_rows;
  bool strips;    // as a Sweep has it
  int tail_loop;  // the loop among the steps that ends in a tail, or -1

  i64 tile_count, step_count;
  i64 most_outputs;  // of a tile
  i64 splits;        // tasks that share the steps of each tile
  i64 task_count;
  i64 bytes;  // read and written, roughly
  Lineup lineup;
  Stop stop;

  Ahead ahead;
  Offsets lookahead;  // in the input and the mask
};

Tiling make_tiling(const ReductionPlan& plan, const Program& program);

std::string describe(const Tiling& tiling);

}  // namespace nr::cpu
