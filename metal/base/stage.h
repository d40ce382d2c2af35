// Tiles: boxes of the input that are copied to threadgroup memory in the order that suits the
// memory, and then read in the order that suits the reduction.
namespace nr {
namespace kernels {

// Packs that are copied together.
struct Copies {
  threadgroup u8* to[kCopiesTogether];
  device const Block<16>* from[kCopiesTogether];
};

// Copy i is made if its number, `first` + i x `each`, is below `end`. All are in flight at once.
template <bool Cached>
NR_INLINE void copy_together(Copies copies, u32 first, u32 each, u32 end) {
  Block<16> packs[kCopiesTogether];
  bool under_way = false;
  NR_UNROLL
  for (u32 i = 0; i < kCopiesTogether; ++i) {
    if (first + i * each >= end) continue;
    under_way = copy_async<Cached>(copies.to[i], copies.from[i]);
    if (!under_way) packs[i] = *copies.from[i];
  }
  if (under_way) return;
  NR_UNROLL
  for (u32 i = 0; i < kCopiesTogether; ++i) {
    if (first + i * each < end) poke(copies.to[i], 0, packs[i]);
  }
}

// One thread's pieces, from the one with this number. They are packs that lie in the array.
template <bool Cached, class C>
NR_INLINE void copy_packs(thread const C& c, constant Stage& stage, Source<IndexOf<C>> array,
                          PlaceOf<C> piece, u32 number) {
  const u32 stride = stage.pieces.stride;
  NR_NO_UNROLL
  for (; number < stage.count; number += kCopiesTogether * stride) {
    Copies copies;
    NR_UNROLL
    for (int i = 0; i < kCopiesTogether; ++i) {
      copies.to[i] = c.memory + aligned<16>(u32(piece.output));
      copies.from[i] = block_at<16>(array, aligned<16>(piece.input));
      piece = moved(piece, stage.pieces.hop, 1);
    }
    copy_together<Cached>(copies, number, stride, stage.count);
  }
}

// Whether the piece is a block of this size that the array holds, and so has been copied.
template <int Bytes, class Index>
NR_INLINE bool copy_block(threadgroup u8* memory, u32 to, Source<Index> array, Index from,
                          u32 grain) {
  if (grain != Bytes || !holds<Bytes>(array, from)) return false;
  device const Block<Bytes>* block = block_at<Bytes>(array, from);
  if (!copy_async<true>(memory + to, block)) poke(memory, to, *block);
  return true;
}

// Likewise for any pieces at all. What lies outside the array is no part of the tile.
template <class C>
NR_INLINE void copy_singly(thread const C& c, constant Stage& stage, Source<IndexOf<C>> array,
                           PlaceOf<C> piece, u32 number) {
  enum { item_bytes = sizeof(typename C::Job::Stored) };
  const u32 grain = stage.grain;
  NR_NO_UNROLL
  for (; number < stage.count; number += stage.pieces.stride) {
    const u32 to = u32(piece.output) & ~(grain - 1);
    const IndexOf<C> from = piece.input & ~IndexOf<C>(grain - 1);
    piece = moved(piece, stage.pieces.hop, 1);
    if (copy_block<16>(c.memory, to, array, from, grain)) continue;
    if (item_bytes % 16 > 1 && copy_block<item_bytes>(c.memory, to, array, from, grain)) continue;
    if (!overlaps(array, from, grain)) continue;
    NR_NO_UNROLL
    for (u32 i = 0; i < grain; ++i) {
      if (holds<1>(array, from + i)) poke(c.memory, to + i, array.base[from + i]);
    }
  }
}

// Returns where the element at `from` will be. Runs are copied in aligned packs and keep their
// skew; scattered elements go one by one, and unaligned or swapped ones byte by byte.
template <class C>
NR_INLINE u32 stage_array(thread const C& c, constant Stage& stage, Source<IndexOf<C>> array,
                          IndexOf<C> from) {
  using Index = IndexOf<C>;
  const u32 skew = (u32(from) + stage.phase) & stage.skew_mask;
  const Place<Index> corner = {from, 0, stage.start + skew, 0};
  const bool in_packs = (stage.grain == 16) &
                        holds<16>(array, aligned<16>(from + Index(stage.lowest))) &
                        holds<16>(array, aligned<16>(from + Index(stage.highest)));
  // Long runs lie alike in the cache lines of both ends, and need no first-level cache. Segment
  // kernels run so many to a core that little of it is left.
  const bool cached = C::Job::resident > 0 && stage.skew_mask < 16;
  NR_NO_UNROLL
  for (u32 first = c.id; first < stage.pieces.stride; first += kThreads) {
    const Place<Index> piece = locate(c, stage.pieces.walk, corner, first);
    if (!in_packs) {
      copy_singly(c, stage, array, piece, first);
    } else if (cached) {
      copy_packs<true>(c, stage, array, piece, first);
    } else {
      copy_packs<false>(c, stage, array, piece, first);
    }
  }
  return stage.origin + skew;
}

// Starts to copy the tile at `corner`. Returns that place with the copy's input and mask.
template <class C>
NR_INLINE PlaceOf<C> stage_tile(thread const C& c, PlaceOf<C> corner) {
  // One copy of the code serves both arrays, and is the quicker to compile.
  NR_NO_UNROLL
  for (int which = kInput; which <= (C::Job::masked ? kMask : kInput); ++which) {
    const bool is_mask = which == kMask;
    const u32 staged = stage_array(c, c.args->shape.tile.stages[which], source(c, Binding(which)),
                                   is_mask ? corner.mask : corner.input);
    corner.input = is_mask ? corner.input : staged;
    corner.mask = is_mask ? staged : corner.mask;
  }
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

}  // namespace kernels
}  // namespace nr
