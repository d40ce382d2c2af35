// Any layout at all: narrow columns, odd rows, interleaved axes, gaps, swapped bytes.
//
// A threadgroup stages one tile after another along the reduced axes, and the lanes of each output
// share its lines. While it waits for one, the other threadgroups of its core have work. A tile
// that holds whole reductions may have more outputs than there are threads, which then take them in
// rounds.
namespace nr {
namespace kernels {

template <class J, int TileBytes>
struct TileReduce {
  using C = Context<J, TileReduceArgs>;
  using Index = typename J::Index;
  using State = typename J::State;

  enum { memory_bytes = TileBytes < Exchange<State>::bytes ? Exchange<State>::bytes : TileBytes };

  NR_INLINE static State take(thread const C& c, State state, Place<Index> staged,
                              Place<Index> within, u32 lane) {
    constant Lines& lines = c.args->shape.lines;
    const int size = int(staged.output == Index(c.args->shape.short_tile));
    const Place<Index> start = {staged.input + within.input, staged.mask + within.mask, 0,
                                staged.index + within.index};
    NR_NO_UNROLL
    for (u32 line = lane; line < lines.count[size]; line += c.args->grid.lanes) {
      Place<Index> first = locate(c, lines.walk, start, line);
      const u32 length = lines.shortest[size] + u32(u32(first.output) < lines.longer[size]);
      if (J::Tally::indexes && lines.backward != 0)
        first = moved(first, lines.along.step, 1 - int(length));
      state = accumulate_line(c, state, first, lines.along, length, lines.rows[size]);
    }
    return state;
  }

  NR_INLINE static void run(thread const C& c) {
    constant TileReduceArgs& args = c.args->shape;
    constant Grid& grid = c.args->grid;
    const Share<Index> share = share_of<Index>(c);
    const Place<Index> corner = locate(c, args.tile.tiling.tiles, origin(c), share.group);
    const Place<Index> first_tile = {corner.input, corner.mask, 0, corner.index};
    const int size = is_short(args.tile.tiling, share.group);
    const u32 outputs = args.tile.outputs[size];
    const Seat seat = seat_of(c);
    Place<Index> staged = first_tile;
    NR_NO_UNROLL
    for (u32 round = 0; round < outputs; round += u32(grid.slots.value)) {
      const u32 number = round + seat.slot;
      const bool busy = number < outputs && seat.lane < seat.lanes;
      const Place<Index> within = locate(c, args.tile.kept[size].walk, Place<Index>(), number);
      State state = J::Tally::identity();
      NR_NO_UNROLL
      for (Index tile = share.split; tile < Index(args.tile_count) && grid.resumes == 0;
           tile += grid.splits) {
        if (round == 0) {
          if (tile != share.split) barrier();
          staged = stage_tile(c, locate(c, args.tiles, first_tile, tile));
          await_tile();
        }
        if (busy) state = take(c, state, staged, within, seat.lane);
      }
      const Holding<State> mine = merge_all(c, state, seat);
      if (mine.held && number < outputs) write_answer(c, mine.state, corner.output + within.output);
    }
  }
};

}  // namespace kernels
}  // namespace nr
