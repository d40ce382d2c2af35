// Runs cut at offsets.
//
// Each split takes an equal piece of the path of elements and run ends, and walks it tile by tile.
// Runs are dealt to the lanes in turn. Where one is long, its owner reads only up to the next chunk
// boundary; from there on, each lane reads the head of its own chunk, and a scan joins the heads.
// A second launch finishes the runs that cross from piece to piece.
//
// Offsets are checked as they are read, and clamped, so bad ones cannot lead outside any array.
// A scout may check them all beforehand, so that the host need wait only for that.
namespace nr {
namespace kernels {

template <class J, class Offset, bool Skewed, int TileBytes>
struct RaggedReduce {
  using C = Context<J, RaggedReduceArgs>;
  using Index = typename J::Index;
  using State = typename J::State;
  using Cuts = RaggedPath<C, Offset, Skewed>;
  using Path = typename Cuts::Path;
  using Point = typename Cuts::Point;
  using Heads = Exchange<State>;
  // Threadgroup memory holds the heads, then the runs' ends, then the staged tile.
  enum { ends_at = Heads::bytes, memory_bytes = TileBytes };

  // The part of a staged tile that can be reduced: whole runs, and then the start of an open one.
  struct Window {
    u32 ended, elements;
    bool has_long_run;  // if not, owners read their runs alone
  };

  // Where the i-th run of a window begins.
  NR_INLINE static u32 boundary(thread const C& c, Window window, u32 i) {
    if (i > window.ended) return window.elements;
    return lesser(u32(peek<u16>(c.memory, ends_at + 2 * i)), window.elements);
  }

  NR_INLINE static Window read_window(thread const C& c, Point at, Point end, u32 most_runs) {
    constant RaggedReduceArgs& args = c.args->shape;
    enum { reads = 4 };
    const u32 elements = u32(lesser(end.element - at.element, Index(args.elements)));
    const u32 runs = u32(lesser(end.run - at.run, Index(most_runs)));
    const Index beyond = lesser(at.element + elements + 1, end.element);
    const Index longest = Index(args.chunk.value);
    u32 counts = 0;  // of long runs, and of runs that end
    bool bad = false;
    if (c.id == 0) poke(c.memory, ends_at, u16(0));
    NR_NO_UNROLL
    for (u32 first = c.id; first < runs; first += reads * kThreads) {
      // A start is also some run's stop, and is checked in full as that.
      Index starts[reads];
      u64 stops[reads];
      NR_UNROLL
      for (int i = 0; i < reads; ++i) {
        const Index run = at.run + lesser(first + i * kThreads, runs - 1);
        starts[i] = Index(Cuts::offset(c, run));
        stops[i] = Cuts::offset(c, run + 1);
      }
      NR_UNROLL
      for (int i = 0; i < reads; ++i) {
        if (first + i * kThreads >= runs) break;
        const Index stop = Index(stops[i]);
        const u32 within = u32(greater(lesser(stop, beyond), at.element) - at.element);
        poke(c.memory, ends_at + 2 * (first + i * kThreads + 1), u16(within));
        counts +=
            u32(within <= elements) + (u32(stop - starts[i] > longest && starts[i] < beyond) << 16);
        bad |= stop < starts[i] || stops[i] > c.args->call.length;
      }
    }
    if (bad) binding<u32>(c, kMailbox)[kBadOffsets] = 1;
    await_copies();
    counts = total_over_group(c, counts);
    Window window = {u16(counts), elements, counts >> 16 != 0};
    if (window.ended < runs) return window;
    // The offsets ran out first. The next run is open at the piece's end, or else not yet known.
    window.has_long_run |= at.run + runs == end.run;
    if (at.run + runs < end.run) window.elements = boundary(c, window, runs);
    return window;
  }

  NR_INLINE static State take(thread const C& c, State state, Place<Index> start, u32 first,
                              u32 end) {
    constant Pace& along = c.args->shape.along;
    return accumulate_line(c, state, moved(start, along.step, first), along,
                           greater(first, end) - first);
  }

  // Leaves for each chunk the state of the run that it starts in, from there to the window's end.
  NR_INLINE static void publish_heads(thread const C& c, Window window, Place<Index> start,
                                      bool busy) {
    constant Grid& grid = c.args->grid;
    const u32 chunk = u32(c.args->shape.chunk.value), first = seat_of(c).lane * chunk;
    u32 low = 1, high = window.ended + 1;
    while (low < high) {
      const u32 middle = (low + high) / 2;
      if (boundary(c, window, middle) > first) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    const u32 end = busy ? boundary(c, window, low) : 0;
    State head = take(c, J::Tally::identity(), start, first, lesser(end, first + chunk));
    NR_NO_UNROLL
    for (u32 reach = 1; reach < grid.lanes; reach *= 2) {
      const bool takes = first + reach * chunk < end;
      barrier();
      const State next = Heads::from_ahead(c, head, reach * u32(grid.slots.value), true, takes);
      if (takes) head = J::Tally::merge(head, next);
    }
    barrier();
    Heads::publish(c.memory, c.id, pun<Words<State>>(head), 0);
    barrier();
  }

  NR_INLINE static State take_run(thread const C& c, State state, Place<Index> start, u32 first,
                                  u32 end, bool has_heads) {
    constant Divisor& chunk = c.args->shape.chunk;
    const u32 lane = quotient(first + u32(chunk.value) - 1, chunk);
    const u32 handover = has_heads ? lane * u32(chunk.value) : end;
    state = take(c, state, start, first, lesser(end, handover));
    if (handover >= end) return state;
    Words<State> head;
    Heads::collect(c.memory, lane * u32(c.args->grid.slots.value) + seat_of(c).slot, head, 0);
    return J::Tally::merge(state, pun<State>(head));
  }

  // Each piece has two rows of partials: for the run that it leaves open, and for its first.
  enum Row { kOpenRun, kFirstRun };
  NR_INLINE static u32 row_of(thread const C& c, Row kind, Share<Index> share) {
    return (u32(share.group) * 2 + kind) * c.args->grid.splits + share.split;
  }

  // After those comes the number of each piece's first run, or `runs` if none ends in it.
  using Halves = Pair<u32, u32>;
  NR_INLINE static device Halves* first_run_of(thread const C& c, Share<Index> share) {
    const u32 rows = row_of(c, kOpenRun, {Index(c.args->grid.groups.value), 0});
    return reinterpret_cast<device Halves*>(partial(c, rows, 0)) +
           (u32(share.group) * c.args->grid.splits + share.split);
  }

  NR_INLINE static void reduce_piece(thread const C& c, Share<Index> share, Place<Index> corner,
                                     Place<Index> within, bool busy) {
    constant RaggedReduceArgs& args = c.args->shape;
    const Seat seat = seat_of(c);
    const Path path = Cuts::path_of(c);
    const Pair<Point, Point> ends = Cuts::ends_of(c, path, share.split);
    const Point begin = ends.first, end = ends.second;
    if (c.id == 0 && Cuts::offset(c, 0) > c.args->call.length)
      binding<u32>(c, kMailbox)[kBadOffsets] = 1;
    if (c.id == 0 && share.split > 0) {
      *first_run_of(c, share) =
          pun<Halves>(u64(begin.run < end.run ? begin.run : Index(args.runs)));
    }

    State state = J::Tally::identity();
    Index length = 0;
    u32 most_runs = 2 * kThreads;  // twice as many as the last tile held
    u32 owned = seat.lane;         // this thread's next run, counted from the window's first
    NR_NO_UNROLL
    for (Point at = begin; at.run < end.run || at.element < end.element;) {
      barrier();
      const Place<Index> staged = stage_tile(c, moved(corner, args.step, at.element));
      const Place<Index> start = {staged.input + within.input, staged.mask + within.mask, 0,
                                  staged.index};
      const Window window = read_window(c, at, end, most_runs);
      most_runs = lesser((2 * window.ended / 32 + 1) * 32, u32(kRaggedWindow));
      if (window.has_long_run) publish_heads(c, window, start, busy);
      NR_NO_UNROLL
      for (; busy && owned <= window.ended; owned += c.args->grid.lanes) {
        const u32 first = boundary(c, window, owned), last = boundary(c, window, owned + 1);
        state = take_run(c, state, start, first, last, window.has_long_run);
        length += last - first;
        if (owned == window.ended) break;
        const Index run = at.run + owned;
        if (run == begin.run && share.split > 0) {
          *partial(c, row_of(c, kFirstRun, share), seat.slot) = pun<Words<State>>(state);
        } else {
          const Index output = corner.output + within.output + run * Index(args.step.output);
          J::Answer::write(c, state, output, terms_of(c, length));
        }
        state = J::Tally::identity();
        length = 0;
      }
      owned -= window.ended;
      at = Point{at.run + window.ended, at.element + window.elements};
    }
    if (busy && owned == 0 && c.args->grid.splits > 1) {
      *partial(c, row_of(c, kOpenRun, share), seat.slot) = pun<Words<State>>(state);
    }
  }

  NR_INLINE static void finish_first_run(thread const C& c, Share<Index> share, Index output,
                                         bool busy) {
    if (share.split == 0) return;
    const Path path = Cuts::path_of(c);
    const Index run = Index(pun<u64, Halves>(*first_run_of(c, share)));
    if (run == Index(c.args->shape.runs)) return;
    const u32 since = u32(lesser(Cuts::distance_to(c, path, run) / path.piece, Index(share.split)));
    const u32 count = share.split - since;
    const Seat seat = seat_for_partials(c, count);
    const State some = gather_partials(c, seat, row_of(c, kOpenRun, {share.group, since}), count);
    const State earlier = merge_lanes<typename J::Tally>(c, some, seat);
    if (!busy || seat.lane != 0) return;
    const State last = pun<State>(*partial(c, row_of(c, kFirstRun, share), c.id));
    J::Answer::write(c, J::Tally::merge(earlier, last),
                     output + run * Index(c.args->shape.step.output),
                     terms_of(c, Cuts::offset(c, run + 1) - Cuts::offset(c, run)));
  }

  NR_INLINE static void check_offsets(thread const C& c) {
    NR_NO_UNROLL
    for (Index run = share_of<Index>(c).group * kThreads + c.id; run < Index(c.args->shape.runs);
         run += Index(c.args->grid.groups.value) * kThreads) {
      const u64 start = Cuts::offset(c, run), stop = Cuts::offset(c, run + 1);
      if (stop < start || stop > c.args->call.length) binding<u32>(c, kMailbox)[kBadOffsets] = 1;
      if ((J::options & (kWatched | kFilled)) == kWatched && stop == start)
        binding<u32>(c, kMailbox)[kNothingKept] = 1;
    }
  }

  NR_INLINE static void run(thread const C& c) {
    if (c.args->grid.checks_offsets != 0) return check_offsets(c);
    constant TileArgs& tile = c.args->shape.tile;
    const Share<Index> share = share_of<Index>(c);
    const Seat seat = seat_of(c);
    const Place<Index> corner = locate(c, tile.tiling.tiles, origin(c), share.group);
    const int size = is_short(tile.tiling, share.group);
    const Place<Index> within = locate(c, tile.kept[size].walk, Place<Index>(), seat.slot);
    const bool busy = seat.slot < tile.outputs[size] && seat.lane < seat.lanes;
    if (c.args->grid.resumes == 0) {
      reduce_piece(c, share, corner, within, busy);
    } else {
      finish_first_run(c, share, corner.output + within.output, busy);
    }
  }
};

}  // namespace kernels
}  // namespace nr
