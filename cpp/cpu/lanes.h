// Which of a plan's axes lie across the lanes of a tile, and which one gives the rows.
#pragma once

#include "core/plan.h"
#include "cpu/program.h"

namespace nr::cpu {

enum class Method : std::uint8_t {
  kInPlace,      // the columns are contiguous, or nearly
  kInterleaved,  // likewise, with rows from kStreams places at once, which memory answers faster
  kRuns,         // the rows of each lane are contiguous instead
  kRegrouped,    // neither, so they must be gathered
};

struct LaneChoice {
  // Innermost first. The first `column_axes` are the columns of a slab, and the rest count blocks.
  Axes axes;
  int column_axes;
  Method method;
  i64 columns;
  i64 count;  // of lanes in a tile
  i64 most;   // in any tile, since the last may be larger
  i64 depth;  // values for each lane
  i64 batch;  // the most rows that are regrouped at once

  // The axis of which a tile has only a chunk, or -1. Then the loop over its chunks, and the last.
  int cut;
  Axis chunks;
  i64 last_chunk;

  // The plan's other axes, and the places among them of the rows and of the axis that gave
  // several of its rows to the lanes. Either may be -1.
  Axes others;
  int rows;
  int widened;
  // What that axis has left over is read by a slab that ends with the axis: this far beyond the
  // last whole one, and skipping this many lanes that it would repeat. 0 if nothing is left over.
  Offsets tail_offset;
  i64 tail_skip;
};

// `bytes` is the size of the whole job.
void choose_lanes(const ReductionPlan& plan, const Program& program, i64 bytes, LaneChoice& lanes);

// The most lanes that a tile of this program should have. Its last tile may have twice as many.
i64 lane_capacity(const Program& program);

// How many rows of `width` lanes to read as one, so as to fill registers, out of `available`.
i64 rows_to_widen(i64 width, const Program& program, i64 available);

}  // namespace nr::cpu
