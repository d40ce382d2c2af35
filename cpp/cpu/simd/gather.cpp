// Brings any layout into rows of contiguous lanes.
#include "cpu/simd/prefetch.h"
#include "cpu/simd/shuffles.h"

namespace nr::cpu::NR_ISA {
namespace {

// The items of a Gather with an even step between lanes, and of one with a table.
struct Stepped {
  i64 step;
  NR_INLINE i64 operator()(i64 lane) const { return lane * step; }
};
struct Listed {
  const i64* offsets;
  NR_INLINE i64 operator()(i64 lane) const { return offsets[lane]; }
};

// How many leading lanes may be read `reach` bytes beyond their first item.
template <class Offset>
i64 roomy_lanes(const Gather& g, Offset offset, i64 reach) {
  const i64 limit = (g.end - g.source) - reach;
  i64 lanes = g.lanes;
  if constexpr (std::same_as<Offset, Stepped>) {
    if (limit < 0) return 0;
    while (lanes > 0 && offset(lanes - 1) > limit) --lanes;
  } else {
    i64 beyond = 0;
    for (i64 lane = 0; lane < lanes; ++lane) beyond |= limit - offset(lane);
    if (beyond < 0) {
      for (lanes = 0; offset(lanes) <= limit;) ++lanes;
    }
  }
  return lanes;
}

// Moves Size bytes of each item, or exactly the item if Size is 0.
template <int Size, class Offset>
void copy_items(const Gather g, Offset offset, i64 first, i64 last) {
  for (i64 row = 0; row < g.rows; ++row) {
    const std::byte* const source = g.source + row * g.row_step;
    std::byte* const target = g.target + row * g.pitch;
#pragma GCC unroll 4
    for (i64 lane = first; lane < last; ++lane) {
      std::memcpy(target + lane * g.size, source + offset(lane), Size == 0 ? g.size : Size);
    }
  }
}

// Items of an odd size move as the next size up, each covering the excess of the one before.
template <int Size, class Offset>
void copy_odd_items(const Gather& g, Offset offset) {
  const i64 roomy = roomy_lanes(g, offset, std::max<i64>(0, (g.rows - 1) * g.row_step) + Size);
  if (roomy == g.lanes) return copy_items<Size>(g, offset, 0, roomy);
  // The excess of one row may reach the next, whose items must therefore all come later.
  Gather row = g;
  row.rows = 1;
  for (i64 i = 0; i < g.rows; ++i, row.source += g.row_step, row.target += g.pitch) {
    copy_items<Size>(row, offset, 0, roomy);
    copy_items<0>(row, offset, roomy, g.lanes);
  }
}

// Takes half of what there is to prefetch, to be asked for in `turns` of at most `most` bytes.
struct Pacer {
  Pacer(const Gather& g, i64 turns, i64 most) : next(g.source) {
    if (g.ahead == nullptr || g.ahead->bytes == 0) return;
    pace = std::min(g.ahead->bytes / 2 / turns, most);
    next = g.ahead->take(pace * turns).next;
  }
  template <int Lines>
  NR_INLINE void turn() {
#pragma GCC unroll 4
    for (i64 line = 0; line < Lines; ++line) prefetch(next + line * 64);
    next += pace;
  }

  const std::byte* next;
  i64 pace = 0;
};

// Items that lie Period apart, for Period -1, 0 and 1: loops that compilers vectorise unaided.
template <int Size, int Period>
void copy_adjacent(const Gather& g) {
  const i64 lanes = g.lanes;
  Pacer pacer(g, g.rows, 192);
  for (i64 row = 0; row < g.rows; ++row) {
    pacer.turn<3>();
    const std::byte* __restrict const source = g.source + row * g.row_step;
    std::byte* __restrict const target = g.target + row * g.pitch;
    for (i64 lane = 0; lane < lanes; ++lane) {
      Unsigned<Size> item;
      std::memcpy(&item, source + lane * Period * Size, Size);
      std::memcpy(target + lane * Size, &item, Size);
    }
  }
}

// The first Rows of every Period items, for at least a register of lanes.
template <int Size, int Period, int Rows>
void deinterleave(const std::byte* source, std::byte* target, i64 pitch, i64 lanes, Pacer& shared) {
  using Net = Network<Unsigned<Size>>;
  Pacer pacer = shared;
  for (i64 next = 0; next < lanes; next += Net::kCount) {
    const i64 lane = std::min(next, lanes - Net::kCount);
    const std::byte* const items = source + lane * Period * Size;
    typename Net::template Registers<Period> in;
#pragma GCC unroll 4
    for (i64 i = 0; i < Period; ++i)
      in[i] = load_halves<Unsigned<Size>>(items + 16 * i, items + 16 * (Period + i));
    const auto out = Net::deinterleave(in);
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      store(target + row * pitch + lane * Size, Vec<Unsigned<Size>, Net::kCount>(out[row]));
    }
    pacer.turn<1>();
  }
  shared = pacer;
}

template <int Size, int Period>
void deinterleave(const Gather& g) {
  constexpr i64 kCount = kVectorBytes / Size;
  const Stepped offset{g.lane_step};
  const bool whole = g.rows == Period && g.row_step == Size;
  const i64 reach = (whole ? 0 : std::max<i64>(0, (g.rows - 1) * g.row_step)) + i64{Period} * Size;
  const i64 roomy = roomy_lanes(g, offset, reach);
  if (roomy < kCount) return copy_items<Size>(g, offset, 0, g.lanes);
  Pacer pacer(g, (roomy + kCount - 1) / kCount * (whole ? 1 : g.rows), 64);
  if (whole) deinterleave<Size, Period, Period>(g.source, g.target, g.pitch, roomy, pacer);
  for (i64 row = 0; row < g.rows && !whole; ++row) {
    deinterleave<Size, Period, 1>(g.source + row * g.row_step, g.target + row * g.pitch, 0, roomy,
                                  pacer);
  }
  if (roomy < g.lanes) copy_items<Size>(g, offset, roomy, g.lanes);
}

// Hides how a pointer came about, or the compiler keeps a spilled offset for every row of a square.
template <class Byte>
NR_INLINE Byte* opaque(Byte* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// Transposes 16 bytes of each lane into `rows` rows, which is Rows if Exact and else no more.
template <int Size, int Rows, bool Exact, class Offset>
void transpose_strip(const std::byte* source, Offset offset, i64 lanes, std::byte* target,
                     i64 pitch, i64 rows, Pacer& shared) {
  using T = Unsigned<Size>;
  using Net = Network<T>;
  constexpr int kHigh = Net::kCount - Net::kSide;
  Pacer pacer = shared;
  for (i64 next = 0; next < lanes; next += Net::kCount) {
    const i64 lane = std::min(next, lanes - Net::kCount);
    typename Net::template Registers<Net::kSide> lines;
    const std::byte* line = source + offset(lane);
#pragma GCC unroll 16
    for (int i = 0; i < Net::kSide; ++i) {
      if constexpr (std::same_as<Offset, Stepped>) {
        lines[i] = load_halves<T>(line, line + offset(kHigh));
        line = opaque(line + offset(1));
      } else {
        lines[i] = load_halves<T>(source + offset(lane + i), source + offset(lane + kHigh + i));
      }
    }
    lines = Net::transpose(lines);
    std::byte* row = target + lane * Size;
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) {
      if (!Exact && i >= rows) break;
      store(row, Vec<T, Net::kCount>(lines[i]));
      row = opaque(row + pitch);
    }
    pacer.turn<std::max(1, Net::kSide * kVectorBytes / 128)>();
  }
  shared = pacer;
}

template <int Size, class Offset>
void transpose(const Gather& g, Offset offset) {
  constexpr int kSide = 16 / Size;
  constexpr int kCount = kVectorBytes / Size;
  const i64 strips = (g.rows + kSide - 1) / kSide;
  const i64 roomy = roomy_lanes(g, offset, strips * 16);
  if (roomy < kCount) return copy_items<Size>(g, offset, 0, g.lanes);
  Pacer pacer(g, (roomy + kCount - 1) / kCount * strips, std::max(64, kSide * kVectorBytes / 2));
  for (i64 row = 0; row < g.rows; row += kSide) {
    const i64 left = g.rows - row;
    const auto strip = left >= kSide      ? transpose_strip<Size, kSide, true, Offset>
                       : left > kSide / 2 ? transpose_strip<Size, kSide, false, Offset>
                       : left > kSide / 4 ? transpose_strip<Size, kSide / 2, false, Offset>
                                          : transpose_strip<Size, (kSide + 3) / 4, false, Offset>;
    strip(g.source + row * Size, offset, roomy, g.target + row * g.pitch, g.pitch, left, pacer);
  }
  if (roomy < g.lanes) copy_items<Size>(g, offset, roomy, g.lanes);
}

template <int Size, class Offset>
void gather_sized(const Gather& g, Offset offset) {
  if constexpr (Size <= 8) {
    const bool contiguous_rows = g.rows > 1 && g.row_step == Size;
    if constexpr (std::same_as<Offset, Stepped>) {
      if (!contiguous_rows || g.lane_step <= g.rows * Size) {
        switch (g.lane_step) {
          case -Size: return copy_adjacent<Size, -1>(g);
          case 0: return copy_adjacent<Size, 0>(g);
          case Size: return copy_adjacent<Size, 1>(g);
          case 2 * Size: return deinterleave<Size, 2>(g);
          case 3 * Size: return deinterleave<Size, 3>(g);
          case 4 * Size: return deinterleave<Size, 4>(g);
          default: break;
        }
      }
    }
    if (contiguous_rows) return transpose<Size>(g, offset);
  }
  copy_items<Size>(g, offset, 0, g.lanes);
}

template <class Offset>
void gather_with(const Gather& g, Offset offset) {
  switch (g.size) {
    case 1: return gather_sized<1>(g, offset);
    case 2: return gather_sized<2>(g, offset);
    case 4: return gather_sized<4>(g, offset);
    case 8: return gather_sized<8>(g, offset);
    case 16: return gather_sized<16>(g, offset);
    default: break;
  }
  if (g.size < 8) return copy_odd_items<8>(g, offset);
  if (g.size < 16) return copy_odd_items<16>(g, offset);
  if (g.size <= 32) return copy_odd_items<32>(g, offset);
  if (g.size <= 64) return copy_odd_items<64>(g, offset);
  copy_items<0>(g, offset, 0, g.lanes);
}

}  // namespace

void gather(const Gather& g) {
  if (g.offsets != nullptr) {
    gather_with(g, Listed{g.offsets});
  } else {
    gather_with(g, Stepped{g.lane_step});
  }
}

}  // namespace nr::cpu::NR_ISA
