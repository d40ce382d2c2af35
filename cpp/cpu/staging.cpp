#include "cpu/staging.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/workspace.h"

namespace nr::cpu {

Source compact(const Program& program, const Slab& slab, const Operand& operand,
               i64 Offsets::* which, std::byte* buffer, Lookahead* ahead) {
  const std::byte* const first = operand.data + slab.at.*which;
  const i64 step = slab.columns.step.*which;
  const i64 row_step = slab.rows.step.*which;
  const i64 block_step = slab.blocks.step.*which;
  if (step == operand.size && !slab.copies) return {first, block_step, row_step};

  const i64 row_bytes = slab.columns.size * operand.size;
  const Source result{buffer, slab.rows.size * row_bytes, row_bytes};
  Gather gather{first,  operand.end, operand.size,   slab.columns.size,
                step,   nullptr,     slab.rows.size, row_step,
                buffer, row_bytes,   ahead,          slab.echo.*which};
  i64 blocks = slab.blocks.size;
  if (gather.rows == 1 || row_step == step * gather.lanes) {
    gather.lanes *= gather.rows;
    gather.rows = std::exchange(blocks, 1);
    gather.row_step = block_step;
    gather.pitch = result.group_step;
  }
  for (i64 block = 0; block < blocks; ++block) {
    program.kernels.gather(gather);
    gather.source += block_step;
    gather.target += result.group_step;
  }
  return result;
}

Source regroup(const Program& program, const Slab& slab, const Operand& operand,
               i64 Offsets::* which, const LaneMap& map, std::byte* buffer, Lookahead* ahead) {
  const i64 lanes = slab.columns.size;
  const i64 items = map.width == 1 ? lanes : lanes / map.width;
  const i64 pitch = pitch_for(std::max(lanes, program.lanes) * operand.size);
  const std::byte* const first = operand.data + slab.at.*which;
  Gather gather{first,   operand.end,    map.width * operand.size, items,  map.step,
                nullptr, slab.rows.size, slab.rows.step.*which,    buffer, pitch};
  // Every other value of a row comes quicker by transposing them all.
  const bool is_narrow = gather.size <= 2 || gather.size == 4;
  const i64 stride = is_narrow && gather.row_step == 2 * gather.size && map.windows.empty() ? 2 : 1;
  if (stride == 2) {
    gather.rows = 2 * gather.rows - 1;
    gather.row_step = gather.size;
  }
  if (!map.windows.empty()) {
    gather.ahead = ahead;
    program.kernels.gather_windows(gather, map.windows);
  } else if (map.offsets.empty() || map.run == 1) {
    if (!map.offsets.empty()) gather.offsets = map.offsets.data();
    gather.ahead = ahead;
    program.kernels.gather(gather);
  } else {
    const i64* offset = map.offsets.data();
    for (i64 item = 0; item < items; item += map.run, gather.target += map.run * gather.size) {
      gather.source = first + *offset++;
      gather.lanes = std::min(map.run, items - item);
      program.kernels.gather(gather);
    }
  }
  // An op may choose its path by all of its lanes, so even idle ones must not vary.
  for (i64 row = 0; row < slab.rows.size && lanes < program.lanes; ++row) {
    for (i64 byte = lanes * operand.size; byte < program.lanes * operand.size;
         byte += kGatherSlack) {
      std::memset(buffer + row * stride * pitch + byte, 0, kGatherSlack);
    }
  }
  return {buffer, 0, stride * pitch};
}

Source convert(Convert function, Source from, i64 from_size, i64 to_size, const Slab& slab,
               std::byte* buffer) {
  i64 run = slab.columns.size;
  i64 rows = slab.rows.size;
  i64 blocks = slab.blocks.size;
  const Source to{buffer, rows * run * to_size, run * to_size};
  if (rows == 1 || from.row_step == run * from_size) run *= std::exchange(rows, 1);
  if (rows == 1 && from.group_step == run * from_size) run *= std::exchange(blocks, 1);
  for (i64 block = 0; block < blocks; ++block) {
    for (i64 row = 0; row < rows; ++row) {
      function(from.data + block * from.group_step + row * from.row_step,
               buffer + block * to.group_step + row * to.row_step, run);
    }
  }
  return to;
}

void intersect(std::byte* screen, Source mask, const Slab& slab) {
  for (i64 block = 0; block < slab.blocks.size; ++block) {
    for (i64 row = 0; row < slab.rows.size; ++row) {
      const std::byte* const kept = mask.data + block * mask.group_step + row * mask.row_step;
      for (i64 column = 0; column < slab.columns.size; ++column, ++screen) {
        if (kept[column] == std::byte{0}) *screen = {};
      }
    }
  }
}

}  // namespace nr::cpu
