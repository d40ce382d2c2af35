// Merges states across threads, and across threadgroups. The order is fixed by the launch alone.
// Every thread of a threadgroup must call these functions.
namespace nr {
namespace kernels {

// Passes states between threads, at the start of threadgroup memory, a few words at a time.
template <class State>
struct Exchange {
  enum {
    all_words = Words<State>::count,
    words = Least<all_words, kExchangeBytes / 4>::value,
    bytes = words * 4 * kThreads
  };

  NR_INLINE static void publish(threadgroup u8* memory, u32 id, Words<State> mine, int first) {
    NR_UNROLL
    for (int w = 0; w < words; ++w) {
      if (first + w < all_words) poke(memory, (w * kThreads + id) * 4, mine.at[first + w]);
    }
  }
  NR_INLINE static void collect(threadgroup const u8* memory, u32 id, thread Words<State>& theirs,
                                int first) {
    NR_UNROLL
    for (int w = 0; w < words; ++w) {
      if (first + w < all_words) theirs.at[first + w] = peek<u32>(memory, (w * kThreads + id) * 4);
    }
  }

  // The state of the thread `distance` further on, in the same SIMD group.
  NR_INLINE static State shuffled(State state, u32 distance) {
    Words<State> moving = pun<Words<State>>(state);
    NR_UNROLL
    for (int w = 0; w < all_words; ++w) moving.at[w] = shuffle_down(moving.at[w], distance);
    return pun<State>(moving);
  }

  // Likewise for any thread that `takes`, from one that `gives`. Since the last barrier, no thread
  // may have read a giver's place.
  template <class C>
  NR_INLINE static State from_ahead(thread const C& c, State state, u32 distance, bool gives,
                                    bool takes) {
    Words<State> moving = pun<Words<State>>(state);
    NR_UNROLL
    for (int first = 0; first < all_words; first += words) {
      if (first > 0) barrier();
      if (gives) publish(c.memory, c.id, moving, first);
      barrier();
      if (takes) collect(c.memory, c.id + distance, moving, first);
    }
    return pun<State>(moving);
  }
};

// A thread's part in a threadgroup's outputs. Each slot's `lanes` lie `stride` threads apart: they
// are neighbours and a power of two, or else lane 0 is among the first `stride` threads. Threads
// beyond the last lane are idle.
struct Seat {
  u32 slot, lane, lanes, stride;
};

// Where slots run fastest.
template <class C>
NR_INLINE Seat seat_among(thread const C& c, u32 lanes) {
  constant Divisor& slots = c.args->grid.slots;
  return {modulo(c.id, slots), quotient(c.id, slots), lanes, u32(slots.value)};
}
template <class C>
NR_INLINE Seat seat_of(thread const C& c) {
  return seat_among(c, c.args->grid.lanes);
}

// Leaves in lane 0 the merge of its slot's states.
template <class Tally, class C>
NR_INLINE typename Tally::State merge_lanes(thread const C& c, typename Tally::State state,
                                            Seat seat) {
  const u32 lane = seat.lane, stride = seat.stride;
  u32 lanes = seat.lanes;
  using Way = Exchange<typename Tally::State>;
  if (lanes > 1 && lanes * stride > NR_LANES) barrier();
  NR_NO_UNROLL
  while (lanes > 1) {
    const u32 staying = (lanes + 1) / 2;
    const bool gives = lane >= staying && lane < lanes, takes = lane + staying < lanes;
    auto other = state;
    if (lanes * stride > NR_LANES) {
      other = Way::from_ahead(c, state, staying * stride, gives, takes);
    } else {
      other = Way::shuffled(state, staying * stride);
    }
    if (takes) state = Tally::merge(state, other);
    lanes = staying;
  }
  return state;
}

struct Adding {
  using State = u32;
  NR_INLINE static u32 merge(u32 a, u32 b) { return a + b; }
};

// Gives every thread the sum of all threads' words.
template <class C>
NR_INLINE u32 total_over_group(thread const C& c, u32 mine) {
  enum { team = NR_LANES > 1 ? NR_LANES : int(kThreads) };
  if (NR_LANES == 1) mine = merge_lanes<Adding>(c, mine, Seat{0, c.id, team, 1});
  NR_UNROLL
  for (u32 distance = NR_LANES / 2; distance > 0; distance /= 2)
    mine += shuffle_down(mine, distance);
  barrier();
  if (c.id % team == 0) poke(c.memory, c.id / team * 4, mine);
  barrier();
  u32 total = 0;
  NR_UNROLL
  for (int i = 0; i < int(kThreads) / team; ++i) total += peek<u32>(c.memory, i * 4);
  return total;
}

// Partial states lie in rows, with one state for each slot.
template <class C>
NR_INLINE device Words<StateOf<C>>* partial(thread const C& c, u32 row, u32 slot) {
  return binding<Words<StateOf<C>>>(c, kPartials) + (row * u32(c.args->grid.slots.value) + slot);
}

// For merging `count` rows of them.
template <class C>
NR_INLINE Seat seat_for_partials(thread const C& c, u32 count) {
  return seat_among(c, lesser(quotient(u32(kThreads), c.args->grid.slots), count));
}

// A lane's share of those rows, merged.
template <class C>
NR_INLINE StateOf<C> gather_partials(thread const C& c, Seat seat, u32 first_row, u32 count) {
  using Tally = typename C::Job::Tally;
  using State = StateOf<C>;
  // The whole launch waits on these loads, so several fly at once.
  enum { reads = sizeof(State) <= 8 ? 8 : sizeof(State) <= 24 ? 4 : sizeof(State) <= 64 ? 2 : 1 };
  enum { unrolled = sizeof(State) <= 8 ? int(reads) : 1 };  // larger merges are slow to compile
  State state = Tally::identity();
  NR_NO_UNROLL
  for (u32 row = seat.lane; row < count && seat.lane < seat.lanes;) {
    Words<State> loaded[reads];
    NR_UNROLL
    for (int i = 0; i < reads; ++i) {
      loaded[i] = *partial(c, first_row + lesser(row + i * seat.lanes, count - 1), seat.slot);
    }
    NR_NO_UNROLL
    for (int done = 0; done < reads && row < count; done += unrolled) {
      NR_UNROLL
      for (int i = 0; i < unrolled; ++i, row += seat.lanes) {
        if (row < count) state = Tally::merge(state, pun<State>(loaded[i]));
      }
      NR_UNROLL
      for (int i = unrolled; i < reads; ++i) loaded[i - unrolled] = loaded[i];
    }
  }
  return state;
}

// Whether this is the last of the threadgroups that share a ticket to have stored its partials.
template <class C>
NR_INLINE bool is_last_sibling(thread const C& c, u32 ticket, u32 siblings) {
  barrier();
  if (c.id == 0) poke(c.memory, 0, u32(arrives_last(binding<u32>(c, kTickets) + ticket, siblings)));
  barrier();
  return peek<u32>(c.memory, 0) != 0;
}

// The state of one of a threadgroup's outputs, in the thread that holds it.
template <class State>
struct Holding {
  State state;
  u32 slot;
  bool held;
};

// Merges the lanes of each slot, and then climbs the tree of splits as far as this launch can. Only
// at its root is anything left held. All levels run the same code, which is then in the cache.
template <class C>
NR_INLINE Holding<StateOf<C>> merge_all(thread const C& c, StateOf<C> state, Seat seat) {
  constant Grid& grid = c.args->grid;
  if (grid.splits == 1 && seat.lanes == 1) return {state, seat.slot, seat.lane == 0};
  const Share<u32> share = share_of<u32>(c);
  const u32 group = share.group, groups = u32(grid.groups.value);
  const u32 fan_in = u32(grid.fan_in.value);
  u32 level = grid.first_partial, nodes = grid.splits, node = share.split;
  NR_NO_UNROLL
  for (bool gathers = grid.resumes != 0;; gathers = true) {
    if (gathers) {
      const u32 children = lesser(fan_in, nodes - node * fan_in);
      seat = seat_for_partials(c, children);
      state = gather_partials(c, seat, level + group * nodes + node * fan_in, children);
      level += groups * nodes;
      nodes = quotient(nodes + fan_in - 1, grid.fan_in);
    }
    state = merge_lanes<typename C::Job::Tally>(c, state, seat);
    if (nodes == 1) break;
    if (seat.lane == 0) {
      *partial(c, level + group * nodes + node, seat.slot) = pun<Words<StateOf<C>>>(state);
    }
    if (!kMayHaveTickets || grid.has_tickets == 0) break;

    // Each parent has the ticket of its own row, counted from the tree's second level.
    node = quotient(node, grid.fan_in);
    const u32 parents = quotient(nodes + fan_in - 1, grid.fan_in);
    const u32 ticket = level + groups * (nodes - grid.splits) + group * parents + node;
    if (!is_last_sibling(c, ticket, lesser(fan_in, nodes - node * fan_in))) break;
  }
  return {state, seat.slot, nodes == 1 && seat.lane == 0};
}

}  // namespace kernels
}  // namespace nr
