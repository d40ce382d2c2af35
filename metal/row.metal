// Reduced rows, read straight into registers.
//
// Rows are cut into packs of Width values: 16 bytes, or one wide value where there are gaps. The
// packs of all of an output's rows are numbered as one sequence. A team of 1 to 256 neighbouring
// threads takes them in turn, Reads at a time each. With few outputs, as when everything is
// reduced, several threadgroups split the sequence. An index op has one row for each output, so
// that its batches are in logical order.
namespace nr {
namespace kernels {

template <class J, int Width, int Reads, int Alignment>
struct RowReduce {
  using C = Context<J, RowReduceArgs>;
  using Index = typename J::Index;
  using State = typename J::State;
  enum {
    batch_packs = Least<Reads, kBatchLimit / Width>::value,
    tail_packs = Least<batch_packs, 16 / Width>::value,
    memory_bytes = Exchange<State>::bytes
  };
  using Loads = Packs<J, Reads, Width>;

  template <int Count, bool Full>
  NR_INLINE static State take(thread const C& c, State state, thread const Loads& loads, int first,
                              Index index, u32 present) {
    const Index step = Index(c.args->shape.index_step);
    const InRegisters<J, Loads, Count * Width, 1, Full> values = {&loads, first * Width, present};
    const Spaced<J, Width> indices = {index, step, step * Width << c.args->shape.team_bits};
    return J::Tally::accumulate(state, batch_of(c, values, indices));
  }

  // For packs that are short or missing. Its batches are small, to spare registers and code.
  NR_INLINE static State take_some(thread const C& c, State state, thread Loads& loads,
                                   thread const Place<Index>* places, u32 first_pack) {
    constant RowReduceArgs& args = c.args->shape;
    u64 present = 0;
    NR_UNROLL
    for (int i = 0; i < Reads; ++i) {
      const u32 count = u32(lesser(Index(args.row_length) - places[i].output, Index(Width)));
      const bool exists = first_pack + (i << args.team_bits) < args.packs;
      present |= u64(exists ? (1u << count) - 1 : 0) << (i * Width);
    }
    Index index = places[0].index;
    NR_NO_UNROLL
    for (; present != 0; present >>= tail_packs * Width) {
      state = take<tail_packs, false>(c, state, loads, 0, index, u32(present));
      advance<tail_packs>(loads);
      index += Index(args.index_step) * (tail_packs * Width) << args.team_bits;
      if (tail_packs == Reads) break;
    }
    return state;
  }

  // Along one row a team agrees, so that it takes one path. Across many, each thread looks for
  // itself.
  NR_INLINE static bool are_full(thread const C& c, thread const Place<Index>* places, u32 end) {
    constant RowReduceArgs& args = c.args->shape;
    if (end <= args.full_packs) return true;
    if (end > args.packs || args.reduced.is_nested == 0) return false;
    Index furthest = 0;
    NR_UNROLL
    for (int i = 0; i < Reads; ++i) furthest = greater(furthest, places[i].output);
    return furthest + Width <= Index(args.row_length);
  }

  NR_INLINE static State reduce(thread const C& c, Place<Index> start, u32 split, u32 lane) {
    constant RowReduceArgs& args = c.args->shape;
    const u32 span = Reads << args.team_bits, stride = c.args->grid.splits * span;
    State state = J::Tally::identity();
    start.output = 0;
    NR_NO_UNROLL
    for (u32 first = split * span; first + lane < args.packs; first += stride) {
      u32 numbers[Reads];
      Place<Index> places[Reads];
      Loads loads;
      NR_UNROLL
      for (int i = 0; i < Reads; ++i) {
        numbers[i] = lesser(first + lane + (i << args.team_bits), args.packs - 1);
      }
      locate_each<Reads>(c, args.reduced, start, numbers, places);
      load_packs<Alignment>(c, args.reduced, places, loads);
      if (!are_full(c, places, first + span)) {
        state = take_some(c, state, loads, places, first + lane);
        continue;
      }
      NR_UNROLL
      for (int i = 0; i < Reads; i += batch_packs) {
        state = take<batch_packs, true>(c, state, loads, i, places[i].index, 0);
      }
    }
    return state;
  }

  NR_INLINE static void run(thread const C& c) {
    constant RowReduceArgs& args = c.args->shape;
    const Share<u32> share = share_of<u32>(c);
    const u32 first_output = share.group * u32(c.args->grid.slots.value);
    const u32 lanes = c.args->grid.lanes;
    const Seat seat = {c.id >> args.team_bits, c.id & (lanes - 1), lanes, 1};
    State state = J::Tally::identity();
    if (c.args->grid.resumes == 0 && first_output + seat.slot < args.outputs) {
      const Place<Index> start = locate(c, args.kept, origin(c), first_output + seat.slot);
      state = reduce(c, start, share.split, seat.lane);
    }
    const Holding<State> mine = merge_all(c, state, seat);
    if (mine.held && first_output + mine.slot < args.outputs) {
      write_answer(c, mine.state, locate(c, args.kept, origin(c), first_output + mine.slot).output);
    }
  }
};

}  // namespace kernels
}  // namespace nr
