#include "cpu/bundling.h"

#include <algorithm>

#include "cpu/tuning.h"
#include "cpu/workspace.h"

namespace nr::cpu {
namespace {

// The axis that goes on from a contiguous piece of the output, or -1.
int continuing(const Axes& axes, i64 piece) {
  const Axis* const found = std::ranges::find_if(
      axes, [&](const Axis& axis) { return std::abs(axis.step.output) == piece && axis.size > 1; });
  return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
}

i64 tiles_wanted(const Program& program, i64 outputs, i64 piece) {
  const i64 piece_bytes = piece * size_of(program.reduction.outputs[0].dtype);
  if (piece >= outputs || piece_bytes >= kLineBytes) return 1;
  i64 held = 0;
  for (const Output& output : program.reduction.outputs)
    held += pitch_for(outputs * size_of(output.dtype));
  return std::min(kBundledPieceBytes / piece_bytes, kMostHeldBytes / held);
}

}  // namespace

void choose_bundling(const ReductionPlan& plan, const Program& program, Tiling& tiling) {
  tiling.bundling = {1};
  // Where there is much more to read than to write, it is the input that must stay in order.
  if (tiling.tiles.empty() || plan.length > kLineBytes / program.input.size) return;
  const Axes& lanes = tiling.lanes.axes;
  i64 piece = 1;
  for (int axis = continuing(lanes, 1); axis >= 0; axis = continuing(lanes, piece))
    piece *= lanes[axis].size;
  const i64 wanted = tiles_wanted(program, tiling.most_outputs, piece);

  Axis* const loops = tiling.tiles.begin();
  i64 tiles = 1;
  for (int moved = 0; tiles < wanted; tiles *= loops[moved++].size) {
    const int loop = continuing(tiling.tiles, piece * tiles);
    if (loop < 0) break;
    std::rotate(loops + moved, loops + loop, loops + loop + 1);
    if (tiling.cut_loop >= moved && tiling.cut_loop <= loop)
      tiling.cut_loop = tiling.cut_loop == loop ? moved : tiling.cut_loop + 1;
  }
  if (tiles > 1) tiling.bundling = {std::min(tiles, wanted), loops[0].step};
}

}  // namespace nr::cpu
