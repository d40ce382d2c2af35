// Tiles: boxes of the input that are copied to threadgroup memory in the order that suits the
// memory, and then read in the order that suits the reduction.
namespace nr {
namespace kernels {

// Blocks that are copied together.
template <int Bytes, int Count>
struct Copies {
  threadgroup u8* to[Count];
  device const Block<Bytes>* from[Count];
};

// Copy i is made if its number, `first` + i x `each`, is below `end`. All are in flight at once.
template <bool Cached, int Bytes, int Count>
NR_INLINE void copy_blocks(Copies<Bytes, Count> copies, u32 first, u32 each, u32 end) {
  Block<Bytes> blocks[Count];
  bool under_way = false;
  NR_UNROLL
  for (u32 i = 0; i < Count; ++i) {
    if (first + i * each >= end) continue;
    under_way = copy_async<Cached>(copies.to[i], copies.from[i]);
    if (!under_way) blocks[i] = *copies.from[i];
  }
  if (under_way) return;
  NR_UNROLL
  for (u32 i = 0; i < Count; ++i) {
    if (first + i * each < end) poke(copies.to[i], 0, blocks[i]);
  }
}

// A piece that lies outside the array is skipped: it belongs to a short tile's missing part.
template <int Bytes, class Index>
NR_INLINE void copy_piece(threadgroup u8* memory, u32 to, Source<Index> array, Index from) {
  if (holds<Bytes>(array, from)) {
    device const Block<Bytes>* block = block_at<Bytes>(array, from);
    if (!copy_async<true>(memory + to, block)) poke(memory, to, *block);
  } else if (Bytes == 16) {
    poke(memory, to, load_edge<Bytes>(array, from));
  }
}

// Long runs. A thread's packs lie a constant apart, so they need no arithmetic.
template <class C>
NR_INLINE void copy_runs(thread const C& c, constant Stage& stage, Source<IndexOf<C>> array,
                         PlaceOf<C> corner) {
  NR_NO_UNROLL
  for (u32 number = c.id / kCopyTeam; number < stage.count; number += kThreads / kCopyTeam) {
    const PlaceOf<C> run = locate(c, stage.pieces.walk, corner, number);
    const IndexOf<C> from = aligned<16>(run.input);
    const u32 to = aligned<16>(u32(run.output));
    const bool held = holds<16>(array, from) && holds<16>(array, from + 16 * (stage.packs - 1));
    // Teams begin at a cache line, which may be before the run does.
    int pack = int(run.index) + int(c.id % kCopyTeam) - int(to % kLineBytes / 16);
    NR_NO_UNROLL
    for (; held && pack < int(stage.packs); pack += int(stage.pieces.stride)) {
      Copies<16, kCopiesTogether> copies;
      NR_UNROLL
      for (int i = 0; i < kCopiesTogether; ++i) {
        copies.to[i] = c.memory + (to + u32(16 * pack)) + 16 * i * kCopyTeam;
        copies.from[i] = block_at<16>(array, from) + pack + i * kCopyTeam;
      }
      copy_blocks<false>(copies, u32(pack), kCopyTeam, stage.packs);
    }
    NR_NO_UNROLL
    for (; pack < int(stage.packs); pack += int(stage.pieces.stride)) {
      NR_NO_UNROLL
      for (int i = 0; i < kCopiesTogether; ++i) {
        const u32 next = u32(pack + i * kCopyTeam);
        if (next < stage.packs) copy_piece<16>(c.memory, to + 16 * next, array, from + 16 * next);
      }
    }
  }
}

// One thread's pieces, from the one with this number.
template <int Bytes, class C>
NR_INLINE void copy_singly(thread const C& c, constant Stage& stage, Source<IndexOf<C>> array,
                           PlaceOf<C> piece, u32 number) {
  NR_NO_UNROLL
  for (; number < stage.count; number += stage.pieces.stride) {
    copy_piece<Bytes>(c.memory, aligned<Bytes>(u32(piece.output)), array,
                      aligned<Bytes>(piece.input));
    piece = moved(piece, stage.pieces.hop, 1);
  }
}

// Likewise for packs that are known to lie in the array.
template <class C>
NR_INLINE void copy_packs(thread const C& c, constant Stage& stage, Source<IndexOf<C>> array,
                          PlaceOf<C> piece, u32 number) {
  // Segment kernels run so many to a core that little of its first-level cache is left.
  enum { cached = C::Job::resident > 0 };
  const u32 stride = stage.pieces.stride;
  NR_NO_UNROLL
  for (; number < stage.count; number += kCopiesTogether * stride) {
    Copies<16, kCopiesTogether> copies;
    NR_UNROLL
    for (int i = 0; i < kCopiesTogether; ++i) {
      copies.to[i] = c.memory + aligned<16>(u32(piece.output));
      copies.from[i] = block_at<16>(array, aligned<16>(piece.input));
      piece = moved(piece, stage.pieces.hop, 1);
    }
    copy_blocks<cached>(copies, number, stride, stage.count);
  }
}

template <int ItemBytes, class C>
NR_INLINE void copy_pieces(thread const C& c, constant Stage& stage, Source<IndexOf<C>> array,
                           PlaceOf<C> corner) {
  using Index = IndexOf<C>;
  const bool all_held = holds<16>(array, aligned<16>(corner.input + Index(stage.lowest))) &&
                        holds<16>(array, aligned<16>(corner.input + Index(stage.highest)));
  NR_NO_UNROLL
  for (u32 first = c.id; first < stage.pieces.stride; first += kThreads) {
    const Place<Index> piece = locate(c, stage.pieces.walk, corner, first);
    if (stage.grain == 16 && all_held) {
      copy_packs(c, stage, array, piece, first);
    } else if (stage.grain == 16) {
      copy_singly<16>(c, stage, array, piece, first);
    } else if (ItemBytes == 1 || ItemBytes == 16 || stage.grain == 1) {
      copy_singly<1>(c, stage, array, piece, first);
    } else {
      copy_singly<ItemBytes>(c, stage, array, piece, first);
    }
  }
}

// Returns where the element at `from` will be. Runs are copied in aligned blocks and keep their
// skew; scattered elements go one by one, and unaligned or swapped ones byte by byte.
template <int ItemBytes, class C>
NR_INLINE u32 stage_array(thread const C& c, constant Stage& stage, Binding which, IndexOf<C> from,
                          u32 buffer) {
  const u32 skew = (u32(from) + stage.phase) & stage.skew_mask;
  const PlaceOf<C> corner = {from, 0, buffer + stage.start + skew, 0};
  if (stage.packs != 0) {
    copy_runs(c, stage, source(c, which), corner);
  } else {
    copy_pieces<ItemBytes>(c, stage, source(c, which), corner);
  }
  return buffer + stage.origin + skew;
}

// Starts to copy the tile at `corner`, `buffer` bytes beyond where it was planned. Returns that
// place with the copy's input and mask.
template <class C>
NR_INLINE PlaceOf<C> stage_tile(thread const C& c, PlaceOf<C> corner, u32 buffer = 0) {
  enum { item_bytes = sizeof(typename C::Job::Stored) };
  constant TileArgs& tile = c.args->shape.tile;
  corner.input = stage_array<item_bytes>(c, tile.input, kInput, corner.input, buffer);
  if (C::Job::masked) corner.mask = stage_array<1>(c, tile.mask, kMask, corner.mask, buffer);
  return corner;
}

NR_INLINE void await_tile() {
  await_copies();
  barrier();
}

// Which of a pair of sizes a tile has.
template <class N>
NR_INLINE int is_short(constant Tiling& tiling, N number) {
  return int(modulo(quotient(number, tiling.pitch), tiling.across) == N(tiling.across.value) - 1);
}

// Up to Count values in a tile that lie a fixed step apart. Only the last Optional may be missing,
// so the rest cost no test.
template <class J, int Count, int Optional>
struct InTile {
  threadgroup const u8* memory;
  u32 input, mask, input_step, mask_step, length;
  enum { dense = !J::masked && Optional == 0 };
  NR_INLINE static bool has(InTile v, u32 i) { return i < Count - Optional || i < v.length; }
  NR_INLINE static int count(InTile) { return Count; }
  NR_INLINE static typename J::Stored stored(InTile v, u32 i) {
    using Stored = typename J::Stored;
    const u32 offset = has(v, i) ? v.input + i * v.input_step : v.input;
    return pun<Stored>(peek<Block<sizeof(Stored)>>(v.memory, offset));
  }
  NR_INLINE static bool keeps(InTile v, u32 i) {
    if (!J::masked) return has(v, i);
    return has(v, i) & (peek<u8>(v.memory, has(v, i) ? v.mask + i * v.mask_step : v.mask) != 0);
  }
  NR_INLINE static InTile afresh(InTile v, u32 zero) {
    return {v.memory, v.input + zero, v.mask, v.input_step + zero, v.mask_step, v.length + zero};
  }
  NR_INLINE static InTile mask_afresh(InTile v, u32 zero) {
    return {v.memory, v.input, v.mask + zero, v.input_step, v.mask_step + zero, v.length};
  }
};

template <int Count, int Optional, class C>
NR_INLINE StateOf<C> accumulate_staged(thread const C& c, StateOf<C> state, PlaceOf<C> first,
                                       constant Step& along, u32 length) {
  using J = typename C::Job;
  const InTile<J, Count, Optional> values = {c.memory,         u32(first.input), u32(first.mask),
                                             u32(along.input), u32(along.mask),  length};
  const Spaced<J> indices = {first.index, IndexOf<C>(along.index), 0};
  return J::Tally::accumulate(state, batch_of(c, values, indices));
}

// Any number of values, a few at a time.
template <class C>
NR_INLINE StateOf<C> accumulate_some(thread const C& c, StateOf<C> state, PlaceOf<C> first,
                                     constant Step& along, u32 length) {
  NR_NO_UNROLL
  for (u32 done = 0; done < length; done += kBatchGrain) {
    state = accumulate_staged<kBatchGrain, kBatchGrain - 1>(c, state, moved(first, along, done),
                                                            along, length - done);
  }
  return state;
}

}  // namespace kernels
}  // namespace nr
