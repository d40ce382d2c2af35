// Long columns side by side, read straight into registers.
//
// A thread owns a pack of Width neighbouring columns and reads it from Reads rows at a time. A
// threadgroup covers a strip of packs, several rows deep. With few strips, several threadgroups
// split the rows.
namespace nr {
namespace kernels {

template <class J, int Width, int Reads, int Alignment>
struct ColReduce {
  using C = Context<J, ColReduceArgs>;
  using Index = typename J::Index;
  using State = typename J::State;
  using Loads = Packs<J, Reads, Width>;
  // Threads hand over their states in a table with a row for each column of a pack. Its pitch lets
  // neighbours use different banks, whether they go along or across it.
  enum {
    state_bytes = sizeof(Words<State>),
    pitch = kThreads + kLineBytes / (Width * state_bytes),
    memory_bytes = Width * state_bytes * kThreads + kLineBytes
  };

  template <int Rows, bool Full>
  NR_INLINE static void take(thread const C& c, thread State* states, thread const Loads& loads,
                             Spaced<J> indices, u32 present) {
    NR_UNROLL
    for (int column = 0; column < Width; ++column) {
      const InRegisters<J, Loads, Rows, Width, Full> values = {&loads, column, present};
      states[column] = J::Tally::accumulate(states[column], batch_of(c, values, indices));
    }
  }

  NR_INLINE static void reduce(thread const C& c, thread State* states, u32 pack, u32 row) {
    constant ColReduceArgs& args = c.args->shape;
    const Place<Index> start = locate(c, args.kept, origin(c), pack);
    const u32 stride = c.args->grid.splits * Reads * args.depth;
    const u32 rows = u32(c.args->call.length);
    NR_NO_UNROLL
    for (; row < rows; row += stride) {
      u32 numbers[Reads];
      Place<Index> places[Reads];
      Loads loads;
      NR_UNROLL
      for (int i = 0; i < Reads; ++i) numbers[i] = lesser(row + i * args.depth, rows - 1);
      locate_each<Reads>(c, args.reduced, start, numbers, places);
      load_packs<Alignment>(c, args.reduced, places, loads);
      Spaced<J> indices = {places[0].index, Index(args.reduced.outermost.index) * args.depth, 0};
      if (row + (Reads - 1) * args.depth < rows) {
        take<Reads, true>(c, states, loads, indices, 0);
        continue;
      }
      // The last rows go in small batches, to spare registers and code.
      u32 present = 0;
      NR_UNROLL
      for (int i = 0; i < Reads; ++i) present |= u32(row + i * args.depth < rows) << i;
      NR_NO_UNROLL
      for (; present != 0; present >>= kBatchGrain) {
        take<kBatchGrain, false>(c, states, loads, indices, present);
        advance<kBatchGrain>(loads);
        indices.first += kBatchGrain * indices.step;
      }
    }
  }

  // Turns each thread's Width states into one, for its seat among the columns of the strip.
  NR_INLINE static State regroup(thread const C& c, thread const State* states) {
    NR_UNROLL
    for (int column = 0; column < Width; ++column) {
      poke(c.memory, (column * pitch + c.id) * state_bytes, pun<Words<State>>(states[column]));
    }
    barrier();
    const Seat seat = seat_of(c);
    State state = J::Tally::identity();
    NR_NO_UNROLL
    for (u32 row = seat.lane; row < c.args->shape.depth && seat.lane < seat.lanes;
         row += seat.lanes) {
      const u32 at = seat.slot % Width * pitch + seat.slot / Width + row * (seat.stride / Width);
      state = J::Tally::merge(state, pun<State>(peek<Words<State>>(c.memory, at * state_bytes)));
    }
    return state;
  }

  NR_INLINE static void run(thread const C& c) {
    constant ColReduceArgs& args = c.args->shape;
    const Share<u32> share = share_of<u32>(c);
    const u32 first_pack = share.group * u32(args.strip.value);
    State state = J::Tally::identity();
    if (c.args->grid.resumes == 0) {
      State states[Width];
      NR_UNROLL
      for (int column = 0; column < Width; ++column) states[column] = J::Tally::identity();
      const u32 pack = first_pack + modulo(c.id, args.strip);
      const u32 row = quotient(c.id, args.strip);
      if (pack < args.packs && row < args.depth) {
        reduce(c, states, pack, share.split * Reads * args.depth + row);
      }
      state = regroup(c, states);
    }
    const Holding<State> mine = merge_all(c, state, seat_of(c));

    const u32 pack = first_pack + mine.slot / Width;
    const Index column = Index(modulo(pack, args.row_packs)) * Width + mine.slot % Width;
    if (mine.held && pack < args.packs && column < Index(args.width)) {
      const Index first = locate(c, args.kept, origin(c), pack).output;
      write_answer(c, mine.state, first + mine.slot % Width * Index(args.output_step));
    }
  }
};

}  // namespace kernels
}  // namespace nr
