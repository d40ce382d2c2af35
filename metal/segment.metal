// Reductions of only a few values each, over any axes: short rows, short columns, pooling.
//
// A threadgroup stages a tile, and each thread then finishes whole outputs from one batch apiece.
// A thread's outputs lie a fixed hop apart, so the loop over them holds no division.
namespace nr {
namespace kernels {

// Beyond kExactSegment, the last few of Length values may be missing.
//
// If Width is over 1, an output's values are contiguous, and aligned to packs of that many. Read
// singly, they would crowd into a few banks of threadgroup memory.
template <class J, int Length, int Width, int TileBytes>
struct SegmentReduce {
  using C = Context<J, SegmentReduceArgs>;
  using Index = typename J::Index;
  using Loads = Packs<J, Length / Width, Width>;
  enum { memory_bytes = TileBytes };
  enum { fewest = Length <= kExactSegment ? Length : Length - kSegmentGrain + 1 };
  // That takes predicates, and pays only where reads are most of the work.
  enum { skips_missing = sizeof(typename J::Stored) == 1 && sizeof(typename J::State) <= 8 };

  struct Listed {
    constant SegmentReduceArgs* args;
    Index first;

    NR_INLINE static i64 position(Listed list, u32 i) {
      return i64(list.first + Index(list.args->index[i]));
    }
  };

  NR_INLINE static void reduce(thread const C& c, Place<Index> first, Terms terms) {
    constant SegmentReduceArgs& args = c.args->shape;
    enum { pack_bytes = Width * sizeof(typename J::Stored) };
    threadgroup const u8* input = c.memory + u32(first.input);
    threadgroup const u8* mask = c.memory + u32(first.mask);
    Loads loads = {};
    NR_UNROLL
    for (int i = 0; i < Length / Width; ++i) {
      if (skips_missing && i >= fewest && u32(i) >= u32(terms.length)) continue;
      loads.values[i] = peek<Block<pack_bytes>>(input, args.input[i * Width]);
      if (J::masked) loads.mask[i] = peek<Block<Width>>(mask, args.mask[i * Width]);
    }
    const u32 present = ~0u >> (32 - u32(terms.length)) | ~0u >> (32 - fewest);
    const InRegisters<J, Loads, Length, 1, fewest == Length> values = {&loads, 0, present};
    const auto state = J::Tally::start(batch_of(c, values, Listed{&args, first.index}));
    J::Answer::write(c, state, first.output, terms);
  }

  NR_INLINE static void run(thread const C& c) {
    constant TileArgs& tile = c.args->shape.tile;
    const Index group = share_of<Index>(c).group;
    const Place<Index> corner = stage_tile(c, locate(c, tile.tiling.tiles, origin(c), group));
    const int size = is_short(tile.tiling, group);
    const u32 outputs = tile.outputs[size], stride = tile.kept[size].stride;
    const Step hop = tile.kept[size].hop;
    const Terms terms = terms_of(c, fewest == Length ? Length : c.args->call.length);
    await_tile();
    NR_NO_UNROLL
    for (u32 first = c.id; first < stride; first += kThreads) {
      Place<Index> place = locate(c, tile.kept[size].walk, corner, first);
      NR_NO_UNROLL
      for (u32 number = first; number < outputs; number += stride) {
        reduce(c, place, terms);
        place = moved(place, hop, 1);
      }
    }
  }
};

}  // namespace kernels
}  // namespace nr
