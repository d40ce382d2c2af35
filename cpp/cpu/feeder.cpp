#include "cpu/feeder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "cpu/states.h"
#include "cpu/tuning.h"

namespace nr::cpu {
namespace {

constexpr i64 kRegistersWorthACall = 64;

// Applies a cast, in as few runs as the source allows.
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

// Clears the bools of `screen`, which convert() laid out, wherever `mask` is false.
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

}  // namespace

LaneMap::LaneMap(const Axes& lanes, i64 Offsets::* operand, i64 element_size) {
  struct Level {
    i64 size, step;
  };
  FixedVector<Level, kMaxRank + 2> levels;
  for (const Axis& axis : lanes) {
    if (!levels.empty() && axis.step.*operand == levels.back().step * levels.back().size) {
      levels.back().size *= axis.size;
    } else {
      levels.push_back({axis.size, axis.step.*operand});
    }
  }
  if (levels.size() > 1 && levels[0].step == element_size) {
    width = levels[0].size;
    levels.erase(0);
  }
  if (levels.size() == 1 || (!levels.empty() && levels[0].size >= kShortestGatheredRun)) {
    run = levels[0].size;
    step = levels[0].step;
    levels.erase(0);
  }
  if (levels.empty()) return;
  i64 count = 1;
  for (const Level& level : levels) count *= level.size;
  offsets.resize(count);
  count = 1;
  for (const Level& level : levels) {
    for (i64 i = count; i < count * level.size; ++i) offsets[i] = offsets[i - count] + level.step;
    count *= level.size;
  }
}

bool Feeder::feed(const Slab& slab, Planes states) {
  if (in_place(slab)) {
    const auto source = [&](const Operand& operand, i64 Offsets::* which) -> Source {
      return {operand.data + slab.at.*which, slab.blocks.step.*which, slab.rows.step.*which};
    };
    return sweep(0, slab, source(program_.input, &Offsets::input),
                 source(program_.mask, &Offsets::mask), states, slab.ahead);
  }
  const i64 column_bytes = slab.rows.size * program_.widest;
  const i64 block_bytes = column_bytes * slab.columns.size;
  if (block_bytes * slab.blocks.size <= kPieceBytes) return feed_piece(slab, states);

  const i64 blocks = std::max<i64>(1, kPieceBytes / block_bytes);
  const i64 columns =
      std::max<i64>(1, kPieceBytes / column_bytes / program_.lanes) * program_.lanes;
  bool settled = true;
  Slab piece = slab;
  Lookahead ahead = slab.ahead;
  const i64 ahead_per_lane =
      ahead.bytes / (slab.blocks.size * slab.columns.size) + (ahead.bytes > 0 ? 1 : 0);
  for (i64 block = 0; block < slab.blocks.size; block += blocks) {
    piece.blocks.size = std::min(blocks, slab.blocks.size - block);
    for (i64 next = slab.skip; next < slab.columns.size; next += columns) {
      const i64 column = std::min(next, slab.columns.size - program_.lanes);
      piece.columns.size = std::min(columns, slab.columns.size - column);
      piece.skip = next - column;
      piece.ahead = ahead.take(ahead_per_lane * piece.blocks.size * piece.columns.size);
      piece.at = slab.at + slab.blocks.step * block + slab.columns.step * column;
      piece.at.index = slab.at.index;
      piece.lane = slab.lane + block * slab.lane_step + column;
      settled &= feed_piece(piece, states);
    }
  }
  return settled;
}

void Feeder::feed_runs(const Slab& slab, Planes states) {
  const Planes started = slab.fresh ? states : Planes{workspace_.spare_states.data(), states.pitch};
  const i64 runs = slab.columns.size;
  const i64 lanes = program_.lanes;
  const bool staged = program_.converts || slab.rows.step.input != program_.input.size;
  const i64 most =
      !staged && program_.states.size() == 1
          ? runs + lanes
          : std::max<i64>(1, kPieceBytes / (slab.rows.size * program_.widest * lanes)) * lanes;
  Slab piece = slab;
  std::swap(piece.rows, piece.columns);
  piece.runs = true;
  Lookahead ahead = slab.ahead;
  for (i64 next = 0; next < runs; next += most) {
    if (staged) {
      piece.lane = std::min(next, runs - lanes);
      piece.rows.size = std::min(most, runs - piece.lane);
      piece.at.input = slab.at.input + piece.lane * piece.rows.step.input;
      if (ahead.bytes > 0) piece.ahead = ahead.take(piece.rows.size * piece.rows.step.input);
      feed_piece(piece, started);
      continue;
    }
    const Source values{program_.input.data + slab.at.input, 0, piece.rows.step.input};
    for (int i = 0; i < program_.states.size(); ++i)
      start_runs(i, piece, values, program_.planes_of(i, started), next, next + most);
  }
  if (!slab.fresh) merge_states(program_, states, started, runs);
}

void Feeder::start_runs(int which, const Slab& slab, const Source& values, Planes states, i64 first,
                        i64 last) const {
  program_.states[which].leaves->start_runs(
      states, {values.data, values.row_step, slab.rows.size, first, last, slab.lane,
               static_cast<int>(slab.columns.size), slab.at.index, slab.columns.step.index,
               program_.reduction.order});
}

bool Feeder::feed_piece(Slab slab, Planes states) {
  const Source values =
      compact(slab, program_.input, &Offsets::input, workspace_.gathered.data(), &slab.ahead);
  if (program_.mask.data == nullptr) return feed_rows(slab, values, {}, states);
  return feed_rows(slab, values,
                   compact(slab, program_.mask, &Offsets::mask, workspace_.mask.data(), nullptr),
                   states);
}

// Closes the gaps between columns, and keeps the order of everything.
Source Feeder::compact(const Slab& slab, const Operand& operand, i64 Offsets::* which,
                       std::byte* buffer, Lookahead* ahead) const {
  const std::byte* const first = operand.data + slab.at.*which;
  const i64 step = slab.columns.step.*which;
  const i64 row_step = slab.rows.step.*which;
  const i64 block_step = slab.blocks.step.*which;
  if (step == operand.size && !slab.copies) return {first, block_step, row_step};

  const i64 row_bytes = slab.columns.size * operand.size;
  const Source result{buffer, slab.rows.size * row_bytes, row_bytes};
  Gather gather{first,          operand.end, operand.size, slab.columns.size, step, nullptr,
                slab.rows.size, row_step,    buffer,       row_bytes,         ahead};
  i64 blocks = slab.blocks.size;
  if (gather.rows == 1 || row_step == step * gather.lanes) {
    gather.lanes *= gather.rows;
    gather.rows = std::exchange(blocks, 1);
    gather.row_step = block_step;
    gather.pitch = result.group_step;
  }
  for (i64 block = 0; block < blocks; ++block) {
    program_.kernels.gather(gather);
    gather.source += block_step;
    gather.target += result.group_step;
  }
  return result;
}

bool Feeder::feed_regrouped(const Slab& slab, const LaneMap& values, const LaneMap& mask,
                            Planes states) {
  Slab padded = slab;
  if (slab.columns.size < program_.lanes) padded.columns = {program_.lanes, {}, Role::kKept};
  const Source rows = regroup(slab, program_.input, &Offsets::input, values,
                              workspace_.gathered.data(), &padded.ahead);
  if (program_.mask.data == nullptr) return feed_rows(padded, rows, {}, states);
  return feed_rows(
      padded, rows,
      regroup(slab, program_.mask, &Offsets::mask, mask, workspace_.mask.data(), nullptr), states);
}

Source Feeder::regroup(const Slab& slab, const Operand& operand, i64 Offsets::* which,
                       const LaneMap& map, std::byte* buffer, Lookahead* ahead) const {
  const i64 lanes = slab.columns.size;
  const i64 items = map.width == 1 ? lanes : lanes / map.width;
  const i64 pitch = pitch_for(std::max(lanes, program_.lanes) * operand.size);
  const std::byte* const first = operand.data + slab.at.*which;
  Gather gather{first,   operand.end,    map.width * operand.size, items,  map.step,
                nullptr, slab.rows.size, slab.rows.step.*which,    buffer, pitch};
  if (map.offsets.empty() || map.run == 1) {
    if (!map.offsets.empty()) gather.offsets = map.offsets.data();
    gather.ahead = ahead;
    program_.kernels.gather(gather);
  } else {
    const i64* offset = map.offsets.data();
    for (i64 item = 0; item < items; item += map.run, gather.target += map.run * gather.size) {
      gather.source = first + *offset++;
      gather.lanes = std::min(map.run, items - item);
      program_.kernels.gather(gather);
    }
  }
  // An op may choose its path by all of its lanes, so even the idle ones must be the same each
  // time.
  for (i64 row = 0; row < slab.rows.size && lanes < program_.lanes; ++row) {
    for (i64 byte = lanes * operand.size; byte < program_.lanes * operand.size;
         byte += kGatherSlack) {
      std::memset(buffer + row * pitch + byte, 0, kGatherSlack);
    }
  }
  return {buffer, 0, pitch};
}

bool Feeder::feed_rows(const Slab& slab, const Source& values, const Source& mask, Planes states) {
  const ArrayView& input = program_.reduction.input;
  const DType element = program_.recipe.element;
  const Kernels& kernels = program_.kernels;
  const i64 size = program_.input.size;
  Source uncast = values;
  if (input.swapped) {
    uncast = convert(kernels.swaps[static_cast<int>(input.dtype)], values, size, size, slab,
                     workspace_.swapped.data());
  }
  Source elements = uncast;
  if (element != input.dtype) {
    elements = convert(program_.cast(input.dtype, element), uncast, size, size_of(element), slab,
                       workspace_.cast.data());
  }

  Lookahead ahead = slab.ahead;
  bool settled = true;
  for (int i = 0; i < program_.states.size(); ++i) {
    const Program::State& state = program_.states[i];
    Source own_values = elements;
    Source own_mask = mask;
    if (state.convert != nullptr) {
      own_values = convert(state.convert, elements, size_of(element), state.size, slab,
                           workspace_.converted.data());
    }
    if (state.screens_nan) {
      own_mask = convert(kernels.screens[static_cast<int>(input.dtype)], uncast, size, 1, slab,
                         workspace_.screen.data());
      if (mask.data != nullptr) intersect(workspace_.screen.data(), mask, slab);
    }
    if (slab.runs) {
      start_runs(i, slab, own_values, program_.planes_of(i, states), 0,
                 slab.rows.size + program_.lanes);
      continue;
    }
    settled &= sweep(i, slab, own_values, own_mask, program_.planes_of(i, states),
                     ahead.take(ahead.bytes == 0 ? 0 : ahead.bytes / (program_.states.size() - i)));
  }
  return settled;
}

// Cuts a slab into registers, and hands the leaf the longest lines of them that it can.
bool Feeder::sweep(int which, const Slab& slab, const Source& values, const Source& mask,
                   Planes states, Lookahead ahead) const {
  const Program::State& state = program_.states[which];
  const auto leaf = state.leaves->sweep[mask.data != nullptr ? 1 : 0];
  const i64 width = state.leaves->lanes;
  // An index op takes its rows in the order of their indices.
  const i64 first_row = slab.rows.step.index < 0 ? slab.rows.size - 1 : 0;
  const i64 direction = slab.rows.step.index < 0 ? -1 : 1;
  const std::byte* const first_value = values.data + first_row * values.row_step;
  const std::byte* const first_mask = mask.data + first_row * mask.row_step;
  Sweep s{.values = {.row_step = direction * values.row_step},
          .mask = {.row_step = direction * mask.row_step},
          .rows = slab.rows.size,
          .index = slab.at.index + first_row * slab.rows.step.index,
          .index_step = direction * slab.rows.step.index,

          .order = program_.reduction.order,
          .fresh = slab.fresh,
          .one_output = slab.columns.role == Role::kReduced,

          .ahead = ahead.bytes > 0 ? ahead.next : values.data};
  if (ahead.bytes > 0) {
    const i64 registers = slab.blocks.size * s.rows * ((slab.columns.size + width - 1) / width);
    s.pace = (ahead.bytes + registers - 1) / registers;
  }

  bool settled = true;
  const auto run = [&](i64 block, i64 column, i64 groups, bool across_blocks) {
    s.values.data = first_value + block * values.group_step + column * state.size;
    s.values.group_step = across_blocks ? values.group_step : width * state.size;
    if (mask.data != nullptr) s.mask.data = first_mask + block * mask.group_step + column;
    s.mask.group_step = across_blocks ? mask.group_step : width;
    s.lane = slab.lane + block * slab.lane_step + column;
    s.lane_step = across_blocks ? slab.lane_step : width;
    s.groups = groups;
    s.stop = slab.stop == Stop::kAtAnyLane && !across_blocks ? Stop::kAtAnyGroup : slab.stop;
    settled &= leaf(states, s);
    s.ahead += groups * s.rows * s.pace;
  };

  const i64 blocks = slab.blocks.size;
  const i64 whole =
      (slab.columns.size - slab.skip) >> std::countr_zero(static_cast<std::uint64_t>(width));
  const i64 end = slab.skip + whole * width;
  if (whole == 1) {
    run(0, slab.skip, blocks, true);
  } else if (blocks < whole || whole * s.rows >= kRegistersWorthACall) {
    for (i64 block = 0; block < blocks && whole > 0; ++block) run(block, slab.skip, whole, false);
  } else if (whole > 0) {
    const i64 most = kPieceBytes / (whole * s.rows * width * state.size);
    for (i64 block = 0; block < blocks; block += most) {
      for (i64 column = slab.skip; column < end; column += width)
        run(block, column, std::min(most, blocks - block), true);
    }
  }
  // The last register ends with the row, and so overlaps lanes that are done.
  if (end < slab.columns.size) {
    if (!slab.fresh) s.stale = static_cast<int>(end + width - slab.columns.size);

    run(0, slab.columns.size - width, blocks, true);
  }
  return settled;
}

}  // namespace nr::cpu
