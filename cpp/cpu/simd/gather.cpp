// Brings any layout into rows of contiguous lanes.
#include "cpu/simd/prefetch.h"
#include "cpu/simd/shuffles.h"
#include "cpu/tuning.h"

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
  // The longer loop goes inside, unless an item's excess must be covered by the next.
  if (Size == g.size && last - first < kFewLanes && g.rows > kFewLanes) {
    for (i64 lane = first; lane < last; ++lane) {
#pragma GCC unroll 4
      for (i64 row = 0; row < g.rows; ++row)
        std::memcpy(g.target + row * g.pitch + lane * Size,
                    g.source + row * g.row_step + offset(lane), Size);
    }
    return;
  }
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

constexpr int kLinesPerTurn = std::max(1, kVectorBytes / 32);

// The first Rows of every Period items, for at least a register of lanes.
template <int Size, int Period, int Rows>
void deinterleave(const std::byte* source, std::byte* target, i64 pitch, i64 lanes, Pacer& shared) {
  using Net = Network<Unsigned<Size>>;
  Pacer pacer = shared;
  for (i64 next = 0; next < lanes; next += Net::kCount) {
    const i64 lane = std::min(next, lanes - Net::kCount);
    const auto out = Net::template deinterleave<Period>(source + lane * Period * Size);
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      store(target + row * pitch + lane * Size, Vec<Unsigned<Size>, Net::kCount>(out[row]));
    }
    pacer.turn<kLinesPerTurn>();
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
  Pacer pacer(g, ceil_div(roomy, kCount) * (whole ? 1 : g.rows), 64 * kLinesPerTurn);
  if (whole) deinterleave<Size, Period, Period>(g.source, g.target, g.pitch, roomy, pacer);
  for (i64 row = 0; row < g.rows && !whole; ++row) {
    if (g.echo != 0) {
      pacer.next = g.source + row * g.row_step + g.echo;
      pacer.pace = i64{Period} * kVectorBytes;
    }
    deinterleave<Size, Period, 1>(g.source + row * g.row_step, g.target + row * g.pitch, 0, roomy,
                                  pacer);
  }
  if (roomy < g.lanes) copy_items<Size>(g, offset, roomy, g.lanes);
}

// Stores `rows` rows, which is Rows if Exact and else no more.
template <int Rows, bool Exact, class Registers>
NR_INLINE void store_rows(std::byte* row, i64 pitch, i64 rows, Registers lines) {
#pragma GCC unroll 16
  for (int i = 0; i < Rows; ++i) {
    if (!Exact && i >= rows) break;
    store(row, Vec<u8, kVectorBytes>(Register<u8>(lines[i])));
    row = opaque(row + pitch);
  }
}

// Transposes 16 bytes of each lane.
template <int Size, int Rows, bool Exact, class Offset>
void transpose_strip(const std::byte* source, Offset offset, i64 lanes, std::byte* target,
                     i64 pitch, i64 rows, Pacer& shared) {
  using T = Unsigned<Size>;
  using Net = Network<T, 16>;
  Pacer pacer = shared;
  for (i64 next = 0; next < lanes; next += Net::kCount) {
    const i64 lane = std::min(next, lanes - Net::kCount);
    typename Net::template Registers<Net::kSide> lines;
    const std::byte* line = source + offset(lane);
#pragma GCC unroll 16
    for (int i = 0; i < Net::kSide; ++i) {
      if constexpr (std::same_as<Offset, Stepped>) {
        lines[i] =
            load_pieces<T>([&](int piece) NR_LAMBDA { return line + offset(piece * Net::kSide); });
        line = opaque(line + offset(1));
      } else {
        lines[i] = load_pieces<T>(
            [&](int piece) NR_LAMBDA { return source + offset(lane + piece * Net::kSide + i); });
      }
    }
    store_rows<Rows, Exact>(target + lane * Size, pitch, rows, Net::transpose(lines));
    pacer.turn<std::max(1, Net::kSide * kVectorBytes / 128)>();
  }
  shared = pacer;
}

// For less than a register of lanes, which the last of them fills up.
template <int Size, class Offset>
void transpose_few(const Gather& g, Offset offset) {
  constexpr int kSide = 16 / Size;
  constexpr int kCount = kVectorBytes / Size;
  std::array<i64, kCount> offsets;
  for (i64 lane = 0; lane < kCount; ++lane) offsets[lane] = offset(std::min(lane, g.lanes - 1));
  Pacer pacer(g, ceil_div(g.rows, kSide), std::max(64, kSide * kVectorBytes / 2));
  for (i64 row = 0; row < g.rows; row += kSide) {
    alignas(64) std::array<std::byte, kSide * kVectorBytes> rows;
    transpose_strip<Size, kSide, true>(g.source + row * Size, Listed{offsets.data()}, kCount,
                                       rows.data(), kVectorBytes, kSide, pacer);
    for (i64 i = 0; i < std::min<i64>(kSide, g.rows - row); ++i)
      std::memcpy(g.target + (row + i) * g.pitch, &rows[i * kVectorBytes], g.lanes * Size);
  }
}

template <int Size, class Offset>
void transpose(const Gather& g, Offset offset) {
  constexpr int kSide = 16 / Size;
  constexpr int kCount = kVectorBytes / Size;
  const i64 strips = ceil_div(g.rows, kSide);
  const i64 roomy = roomy_lanes(g, offset, strips * 16);
  if (roomy < kCount) {
    if (roomy < g.lanes || g.lanes * std::min<i64>(g.rows, kSide) < 3 * kCount)
      return copy_items<Size>(g, offset, 0, g.lanes);
    return transpose_few<Size>(g, offset);
  }
  Pacer pacer(g, ceil_div(roomy, kCount) * strips, std::max(64, kSide * kVectorBytes / 2));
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

#ifdef __AVX512VBMI__
// For lanes so close that one load holds a Block of each of their rows. A permutation sorts its
// bytes into those blocks, and a square of blocks is then transposed.
template <class Block>
bool transpose_blocks(const Gather& g) {
  using Net = Network<Block>;
  const int shift = std::countr_zero(static_cast<u64>(g.size));
  const i64 count = kVectorBytes >> shift;
  const i64 per_load = i64{sizeof(Block)} >> shift;
  const i64 span = (per_load - 1) * g.lane_step + (g.rows - 1) * g.row_step + g.size;
  if (per_load == 0 || g.rows > Net::kSide || span > kVectorBytes ||
      std::min(g.lane_step, g.row_step) < 0)
    return false;
  const i64 roomy = roomy_lanes(g, Stepped{g.lane_step}, kVectorBytes);
  if (roomy < count) return false;

  std::array<u8, kVectorBytes> places;
  for (u8 i = 0; i < kVectorBytes; ++i) {
    const u8 in_block = i % sizeof(Block);
    places[i] = i / sizeof(Block) * u8(g.row_step) + (in_block >> shift) * u8(g.lane_step) +
                (i & u8(g.size - 1));
  }
  const Gather own = g;
  Pacer pacer(g, ceil_div(roomy, count), Net::kSide * kVectorBytes / 2);
  for (i64 next = 0; next < roomy; next += count) {
    const i64 lane = std::min(next, roomy - count);
    typename Net::template Registers<Net::kSide> lines;
    const std::byte* line = own.source + lane * own.lane_step;
#pragma GCC unroll 16
    for (auto& blocks : lines) {
      blocks = Register<Block>(
          permute_bytes(load<u8, kVectorBytes>(line), load<u8, kVectorBytes>(places.data())).raw);
      line = opaque(line + per_load * own.lane_step);
    }
    store_rows<Net::kSide, false>(own.target + (lane << shift), own.pitch, own.rows,
                                  Net::transpose(lines));
    pacer.turn<Net::kSide / 2>();
  }
  if (roomy < g.lanes) copy_items<0>(g, Stepped{g.lane_step}, roomy, g.lanes);
  return true;
}

// For contiguous rows of items a little short of a Block. They are spread out to whole blocks,
// transposed, and closed up again.
template <class Block>
bool transpose_odd_items(const Gather& request) {
  using Net = Network<Block>;
  const Gather g = request;
  if (g.row_step != g.size || g.rows <= Net::kSide / 4) return false;
  const i64 roomy = roomy_lanes(g, Stepped{g.lane_step}, g.rows * g.size + kVectorBytes);
  if (roomy < Net::kSide) return false;

  std::array<u8, kVectorBytes> spreading{};
  std::array<u8, kVectorBytes + sizeof(Block)> closing{};
  for (i64 item = 0; item < Net::kSide; ++item) {
    for (i64 i = 0; i < i64{sizeof(Block)}; ++i) {
      spreading[item * sizeof(Block) + i] = item * g.size + i;
      closing[item * g.size + i] = item * sizeof(Block) + i;
    }
  }
  const auto spread = load<u8, kVectorBytes>(spreading.data());
  const auto close = load<u8, kVectorBytes>(closing.data());
  const u64 used = (u64{1} << Net::kSide * g.size) - 1;
  Pacer pacer(g, ceil_div(roomy, Net::kSide) * ceil_div(g.rows, Net::kSide),
              Net::kSide * kVectorBytes / 2);
  for (i64 next = 0; next < roomy; next += Net::kSide) {
    const i64 lane = std::min(next, roomy - Net::kSide);
    for (i64 first = 0; first < g.rows; first += Net::kSide) {
      typename Net::template Registers<Net::kSide> lines;
      const std::byte* line = g.source + lane * g.lane_step + first * g.size;
#pragma GCC unroll 16
      for (auto& items : lines) {
        items = Register<Block>(permute_bytes(load<u8, kVectorBytes>(line), spread).raw);
        line = opaque(line + g.lane_step);
      }
      lines = Net::transpose(lines);
      std::byte* row = g.target + first * g.pitch + lane * g.size;
#pragma GCC unroll 16
      for (int i = 0; i < Net::kSide; ++i, row = opaque(row + g.pitch)) {
        if (first + i == g.rows) break;
        const auto items = permute_bytes(WindowBytes(Register<u8>(lines[i])), close);
        _mm512_mask_storeu_epi8(row, used, as_integers(items.raw));
      }
      pacer.turn<Net::kSide / 2>();
    }
  }
  if (roomy < g.lanes) copy_items<0>(g, Stepped{g.lane_step}, roomy, g.lanes);
  return true;
}
#endif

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
#ifdef __AVX512VBMI__
      if (g.rows * (8 / Size) >= 5 && transpose_blocks<u64>(g)) return;
      if (g.rows * (4 / Size) >= 5 && (Size <= 2 || !contiguous_rows) && transpose_blocks<u32>(g))
        return;
#endif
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
#ifdef __AVX512VBMI__
  if constexpr (std::same_as<Offset, Stepped>) {
    if (g.size == 3 ? transpose_odd_items<u32>(g) : g.size < 8 && transpose_odd_items<u64>(g))
      return;
  }
#endif
  if (g.size < 8) return copy_odd_items<8>(g, offset);
  if (g.size < 16) return copy_odd_items<16>(g, offset);
  if (g.size <= 32) return copy_odd_items<32>(g, offset);
  if (g.size <= 64) return copy_odd_items<64>(g, offset);
  copy_items<0>(g, offset, 0, g.lanes);
}

}  // namespace

void gather_windows(const Gather& request, std::span<const Window> windows) {
  const Gather g = request;
  const i64 room = g.end - g.source - std::max<i64>(0, (g.rows - 1) * g.row_step);
  Pacer pacer(g, std::ssize(windows) * g.rows, 64);
  for (const Window& window : windows) {
    const i64 bytes = std::min(window.bytes, g.lanes * g.size - window.target);
    if (bytes <= 0) return;
    const std::byte* source = g.source + window.source;
    std::byte* target = g.target + window.target;
    if (window.source + kWindowReach > room) [[unlikely]] {
      for (i64 row = 0; row < g.rows; ++row, source += g.row_step, target += g.pitch) {
        for (i64 i = 0; i < bytes; ++i) target[i] = source[window.places[i]];
      }
      continue;
    }
    const auto places = load<u8, kWindowBytes>(window.places.data());
    for (i64 row = 0; row < g.rows; ++row, source += g.row_step, target += g.pitch) {
      store(target, load_window(source, places));
      pacer.turn<1>();
    }
  }
}

void gather(const Gather& g) {
  if (g.offsets != nullptr) {
    gather_with(g, Listed{g.offsets});
  } else {
    gather_with(g, Stepped{g.lane_step});
  }
}

}  // namespace nr::cpu::NR_ISA
