// Reductions of only a few values each, over any axes: short rows, short columns, pooling.
//
// A threadgroup stages a tile, and each thread then finishes whole outputs from one batch apiece.
// A thread's outputs lie a fixed hop apart, so the loop over them holds no division.
namespace nr {
namespace kernels {

// If Width is over 1, an output's values are contiguous, and aligned to packs of that many. Read
// singly, they would crowd into a few banks of threadgroup memory.
template <class J, int Length, int Width, int TileBytes>
struct SegmentReduce {
  using C = Context<J, SegmentReduceArgs>;
  using Index = typename J::Index;
  using Loads = Packs<J, Length / Width, Width>;
  enum { memory_bytes = TileBytes };

  struct Listed {
    constant SegmentReduceArgs* args;
    Index first;

    NR_INLINE static i64 position(Listed list, u32 i) {
      return i64(list.first + Index(list.args->index[i]));
    }
  };

  NR_INLINE static void reduce(thread const C& c, Place<Index> first) {
    constant SegmentReduceArgs& args = c.args->shape;
    enum { pack_bytes = Width * sizeof(typename J::Stored) };
    Loads loads;
    NR_UNROLL
    for (int i = 0; i < Length / Width; ++i) {
      loads.values[i] = peek<Block<pack_bytes>>(c.memory, u32(first.input) + args.input[i * Width]);
      if (J::masked) {
        loads.mask[i] = peek<Block<Width>>(c.memory, u32(first.mask) + args.mask[i * Width]);
      }
    }
    const InRegisters<J, Loads, Length, 1, true> values = {&loads, 0, 0};
    write_answer(c, J::Tally::start(batch_of(c, values, Listed{&args, first.index})), first.output);
  }

  NR_INLINE static void run(thread const C& c) {
    constant TileArgs& tile = c.args->shape.tile;
    const Index group = share_of(c).group;
    const Place<Index> corner = stage_tile(c, locate(c, tile.tiling.tiles, origin(c), group));
    const int size = is_short(tile.tiling, group);
    const u32 outputs = tile.outputs[size], stride = tile.kept[size].stride;
    const Step hop = tile.kept[size].hop;
    await_tile();
    NR_NO_UNROLL
    for (u32 first = c.id; first < stride; first += kThreads) {
      Place<Index> place = locate(c, tile.kept[size].walk, corner, first);
      NR_NO_UNROLL
      for (u32 number = first; number < outputs; number += stride) {
        reduce(c, place);
        place = moved(place, hop, 1);
      }
    }
  }
};

}  // namespace kernels
}  // namespace nr
