#include "cpu/feeder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/staging.h"
#include "cpu/states.h"
#include "cpu/tuning.h"

namespace nr::cpu {

bool Feeder::feed_direct(const Program::State& pass, const Slab& slab, Planes states) const {
  const auto source = [&](const Operand& operand, i64 Offsets::* which) -> Source {
    return {operand.data + slab.at.*which, slab.blocks.step.*which, slab.rows.step.*which};
  };
  return sweep(pass, slab, source(program_.input, &Offsets::input),
               source(program_.mask, &Offsets::mask), states, slab.ahead, true);
}

// Each pass takes all of it in turn, the later ones from the L2 cache.
bool Feeder::feed_strip(const Slab& slab, Planes states) const {
  for (const Program::State& pass : program_.passes) {
    const i64 most = pass.leaves->takes_strips ? kStripRows : kStreams;
    Slab part = slab;
    part.ahead = {};
    for (i64 row = 0; row < slab.rows.size;
         row += most, part.at += slab.rows.step * most, part.fresh = false) {
      part.rows.size = std::min(most, slab.rows.size - row);
      feed_direct(pass, part, states);
    }
  }
  return false;
}

void Feeder::feed_stretches(Slab slab, Planes states) const {
  for (const Program::State& pass : program_.passes) {
    feed_direct(pass, slab, states);
    slab.echo = {};
  }
}

bool Feeder::feed(const Slab& slab, Planes states) {
  if (is_direct(slab)) {
    if (program_.passes.size() == 1) return feed_direct(program_.passes[0], slab, states);
    if (slab.strip) return feed_strip(slab, states);
  }
  const i64 column_bytes = slab.rows.size * program_.widest;
  const i64 block_bytes = column_bytes * slab.columns.size;
  if (block_bytes * slab.blocks.size <= kPieceBytes && !slab.along) return feed_piece(slab, states);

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
      if (slab.along) {
        const bool ends_row = next + columns >= slab.columns.size;
        const Offsets onward = block + blocks < slab.blocks.size
                                   ? slab.at + slab.blocks.step * (block + blocks)
                                   : slab.at + slab.next;
        piece.echo = ends_row ? onward + piece.at * -1 : slab.columns.step * columns;
      }
      piece.lane = slab.lane + block * slab.lane_step + column;
      settled &= feed_piece(piece, states);
    }
  }
  return settled;
}

void Feeder::feed_runs(Slab slab, Planes states) {
  const Planes started = slab.fresh ? states : Planes{workspace_.spare_states.data(), states.pitch};
  std::swap(slab.rows, slab.columns);
  slab.runs = true;
  const i64 runs = slab.rows.size;
  const i64 pitch = slab.rows.step.input;
  const i64 lanes = program_.lanes;
  const Source values{program_.input.data + slab.at.input, 0, pitch};
  const i64 cached =
      lanes * std::max<i64>(1, kPieceBytes / (slab.columns.size * program_.widest * lanes));

  // The register of a short run must not reach past the array's end.
  const auto overreach = [&](i64 some) {
    return program_.input.end - values.data < (some - 1) * pitch + lanes * program_.input.size;
  };
  i64 direct = is_direct(slab) ? runs : 0;
  while (direct > 0 && overreach(direct)) --direct;
  if (direct < lanes) direct = 0;
  slab.rows.size = direct;
  const i64 most = program_.passes.size() > 1 ? cached : direct + lanes;
  for (i64 next = 0; next < direct; next += most) {
    for (const Program::State& pass : program_.passes)
      start_runs(pass, slab, values, started, next, next + most);
  }

  slab.copies = overreach(runs);
  for (i64 next = direct; next < runs; next += cached) {
    Slab piece = slab;
    piece.lane = std::min(next, runs - lanes);
    piece.rows.size = std::min(cached, runs - piece.lane);
    piece.at.input += piece.lane * pitch;
    if (slab.along) piece.echo.input = piece.rows.size * pitch;
    feed_piece(piece, started);
  }
  if (!slab.fresh) merge_states(program_, states, started, runs);
}

void Feeder::start_runs(const Program::State& pass, const Slab& slab, const Source& values,
                        Planes states, i64 first, i64 last) const {
  // Short runs with gaps between them are prefetched some whole runs ahead.
  const i64 bytes = slab.columns.size * pass.size;
  i64 echo = program_.kernels.follows_streams() ? kAlongRunBytes / 4 : kAlongRunBytes;
  if (bytes < echo && values.row_step > bytes + kLineBytes)
    echo = ceil_div(echo, bytes) * values.row_step;
  // Where they are staged, it is the source of the next piece.
  if (slab.echo.input != 0) {
    echo = std::bit_cast<i64>(program_.input.data) + slab.at.input + slab.echo.input -
           std::bit_cast<i64>(values.data);
  }
  pass.leaves->start_runs(Program::planes_of(pass, states),
                          {values.data, values.row_step, slab.rows.size, first, last, slab.lane,
                           static_cast<int>(slab.columns.size), slab.at.index,
                           slab.columns.step.index, program_.reduction.order, echo});
}

bool Feeder::feed_piece(Slab slab, Planes states) {
  const Source values = compact(program_, slab, program_.input, &Offsets::input,
                                workspace_.gathered.data(), &slab.ahead);
  if (program_.mask.data == nullptr) return feed_rows(slab, values, {}, states);
  return feed_rows(
      slab, values,
      compact(program_, slab, program_.mask, &Offsets::mask, workspace_.mask.data(), nullptr),
      states);
}

bool Feeder::feed_regrouped(const Slab& slab, const LaneMap& values, const LaneMap& mask,
                            Planes states) {
  Slab padded = slab;
  if (slab.columns.size < program_.lanes) padded.columns = {program_.lanes};
  const Source rows = regroup(program_, slab, program_.input, &Offsets::input, values,
                              workspace_.gathered.data(), &padded.ahead);
  if (program_.mask.data == nullptr) return feed_rows(padded, rows, {}, states);
  return feed_rows(
      padded, rows,
      regroup(program_, slab, program_.mask, &Offsets::mask, mask, workspace_.mask.data(), nullptr),
      states);
}

bool Feeder::feed_rows(const Slab& slab, const Source& values, const Source& mask, Planes states) {
  const ArrayView& input = program_.reduction.input;
  const DType element = program_.fed;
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
  i64 passes_left = program_.passes.size();
  for (const Program::State& pass : program_.passes) {
    Source own_values = elements;
    Source own_mask = mask;
    if (pass.convert != nullptr) {
      own_values = convert(pass.convert, elements, size_of(element), pass.size, slab,
                           workspace_.converted.data());
    }
    if (pass.screens_nan) {
      own_mask = convert(kernels.screens[static_cast<int>(input.dtype)], uncast, size, 1, slab,
                         workspace_.screen.data());
      if (mask.data != nullptr) intersect(workspace_.screen.data(), mask, slab);
    }
    if (slab.runs) {
      start_runs(pass, slab, own_values, states, 0, slab.rows.size + program_.lanes);
      continue;
    }
    settled &= sweep(pass, slab, own_values, own_mask, states,
                     ahead.take(ahead.bytes == 0 ? 0 : ahead.bytes / passes_left--), false);
  }
  return settled;
}

// Cuts a slab into registers, and hands the leaf the longest lines of them that it can.
bool Feeder::sweep(const Program::State& pass, const Slab& slab, const Source& values,
                   const Source& mask, Planes states, Lookahead ahead, bool in_place) const {
  const auto leaf = pass.leaves->sweep[mask.data != nullptr ? 1 : 0];
  const i64 width = pass.leaves->lanes;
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
          .strip = slab.strip && slab.rows.size > 2 * kStreams,
          .lineup = slab.lineup,
          .ahead = {ahead.next},
          .mask_echo = slab.echo.mask,
          .spread = in_place && !slab.along,
          .stretches = slab.stretches};
  // A strip reads its rows out of order, and only an echo can keep up with that.
  if (ahead.bytes > 0 && !s.strip) {
    const i64 registers = slab.blocks.size * s.rows * ((slab.columns.size + width - 1) / width);
    s.ahead.row_step = (ahead.bytes + registers - 1) / registers;
    s.ahead.group_step = s.rows * s.ahead.row_step;
  }

  bool settled = true;
  i64 echo = slab.echo.input;
  const auto run = [&](i64 block, i64 column, i64 groups, bool across_blocks) {
    s.values.data = first_value + block * values.group_step + column * pass.size;
    s.values.group_step = across_blocks ? values.group_step : width * pass.size;
    if (mask.data != nullptr) {
      s.mask.data = first_mask + block * mask.group_step + column;
      s.mask.group_step = across_blocks ? mask.group_step : width;
    }
    s.lane = slab.lane + block * slab.lane_step + column;
    s.lane_step = across_blocks ? slab.lane_step : width;
    s.groups = groups;
    s.stop = slab.stop == Stop::kAtAnyLane && !across_blocks ? Stop::kAtAnyGroup : slab.stop;
    if (slab.echo.input != 0) {
      const Offsets at = slab.at + slab.blocks.step * block + slab.rows.step * first_row +
                         slab.columns.step * column;
      s.ahead = {program_.input.data + at.input + echo,
                 across_blocks ? slab.blocks.step.input : width * slab.columns.step.input,
                 direction * slab.rows.step.input};
    }
    settled &= leaf(Program::planes_of(pass, states), s);
    s.ahead.data += groups * s.ahead.group_step;
  };

  const i64 blocks = slab.blocks.size;
  const i64 whole =
      (slab.columns.size - slab.skip) >> std::countr_zero(static_cast<std::uint64_t>(width));
  const i64 end = slab.skip + whole * width;
  if (whole == 1 || s.stretches != nullptr) {
    for (i64 column = slab.skip; column < end; column += width) run(0, column, blocks, true);
  } else if (slab.along && in_place && blocks == 1 && !s.strip &&
             2 * echo < whole * width * pass.size) {
    const i64 wrapping = ceil_div(echo, width * pass.size);
    run(0, slab.skip, whole - wrapping, false);
    echo += slab.next.input - slab.columns.size * pass.size;
    s.mask_echo += slab.next.mask - slab.columns.size;
    run(0, end - wrapping * width, wrapping, false);
  } else if (blocks < whole || whole * s.rows >= kRegistersWorthACall) {
    for (i64 block = 0; block < blocks && whole > 0; ++block) run(block, slab.skip, whole, false);
  } else if (whole > 0) {
    const i64 most = kPieceBytes / (whole * s.rows * width * pass.size);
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
