// Any layout at all: narrow columns, odd rows, interleaved axes, gaps, swapped bytes.
//
// A threadgroup stages one tile after another along the reduced axes, in the two halves of its
// memory by turns, so that one arrives while the other is read. The lanes of each output share its
// batches. A tile that holds whole reductions has all of the memory, and may have more outputs than
// there are threads, which then take them in rounds.
namespace nr {
namespace kernels {

// A full tile's batches have Length values, or up to kBatchGrain fewer.
template <class J, int Length, int TileBytes>
struct TileReduce {
  using C = Context<J, TileReduceArgs>;
  using Index = typename J::Index;
  using State = typename J::State;

  enum { memory_bytes = TileBytes < Exchange<State>::bytes ? Exchange<State>::bytes : TileBytes };

  NR_INLINE static State take(thread const C& c, State state, Place<Index> staged,
                              Place<Index> within, u32 lane) {
    constant TileReduceArgs& args = c.args->shape;
    constant Batches& batches = args.batches[int(staged.output == Index(args.short_tile))];
    const Place<Index> start = {staged.input + within.input, staged.mask + within.mask, 0,
                                staged.index + within.index};
    NR_NO_UNROLL
    for (u32 batch = lane; batch < batches.count; batch += c.args->grid.lanes) {
      Place<Index> first = locate(c, batches.walk, start, batch);
      const u32 count = batches.shortest + u32(u32(first.output) < batches.longer);
      if (J::Tally::indexes && batches.backward != 0)
        first = moved(first, batches.along, 1 - int(count));
      if (Length > kBatchGrain && batches.shortest >= Length - kBatchGrain) {
        state = accumulate_staged<Length, kBatchGrain>(c, state, first, batches.along, count);
      } else {
        state = accumulate_some(c, state, first, batches.along, count);
      }
    }
    return state;
  }

  NR_INLINE static void run(thread const C& c) {
    constant TileReduceArgs& args = c.args->shape;
    constant Grid& grid = c.args->grid;
    const Share<Index> share = share_of(c);
    const Place<Index> corner = locate(c, args.tile.tiling.tiles, origin(c), share.group);
    const Place<Index> first_tile = {corner.input, corner.mask, 0, corner.index};
    const int size = is_short(args.tile.tiling, share.group);
    const u32 outputs = args.tile.outputs[size];
    const Seat seat = seat_of(c);
    Index next = share.split;
    Place<Index> staged = first_tile;
    NR_NO_UNROLL
    for (u32 round = 0; round < outputs; round += u32(grid.slots.value)) {
      const u32 number = round + seat.slot;
      const bool busy = number < outputs && seat.lane < seat.lanes;
      const Place<Index> within = locate(c, args.tile.kept[size].walk, Place<Index>(), number);
      State state = J::Tally::identity();
      // Each turn asks for one tile and reads the one before. Later rounds only read.
      NR_NO_UNROLL
      for (u32 buffer = 0; grid.resumes == 0; buffer ^= TileBytes / 2) {
        const Place<Index> ready = staged;
        const bool has_next = next < Index(args.tile_count);
        if (has_next) staged = stage_tile(c, locate(c, args.tiles, first_tile, next), buffer);
        if (busy && next != share.split) state = take(c, state, ready, within, seat.lane);
        if (!has_next) break;
        await_tile();
        next += grid.splits;
      }
      const Holding<State> mine = merge_all(c, state, seat);
      if (mine.held && number < outputs) write_answer(c, mine.state, corner.output + within.output);
    }
  }
};

}  // namespace kernels
}  // namespace nr
