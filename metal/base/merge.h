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

// Leaves in lane 0 the merge of `lanes` states, held `stride` threads apart. Either the lanes are
// neighbours and a power of two, or lane 0 is among the first `stride` threads.
template <class Tally, class C>
NR_INLINE typename Tally::State merge_lanes(thread const C& c, typename Tally::State state,
                                            u32 lane, u32 lanes, u32 stride) {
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
  if (NR_LANES == 1) mine = merge_lanes<Adding>(c, mine, c.id, team, 1);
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

// A thread's place when slots run fastest. Threads beyond the last lane are idle.
struct Seat {
  u32 slot, lane;
};

template <class C>
NR_INLINE Seat seat_of(thread const C& c) {
  return {modulo(c.id, c.args->grid.slots), quotient(c.id, c.args->grid.slots)};
}

template <class C>
NR_INLINE StateOf<C> merge_seats(thread const C& c, StateOf<C> state, u32 lanes) {
  return merge_lanes<typename C::Job::Tally>(c, state, seat_of(c).lane, lanes,
                                             u32(c.args->grid.slots.value));
}

// Partial states lie in rows, with one state for each slot.
template <class C>
NR_INLINE device Words<StateOf<C>>* partial(thread const C& c, u32 row, u32 slot) {
  return binding<Words<StateOf<C>>>(c, kPartials) + (row * u32(c.args->grid.slots.value) + slot);
}

// Merges `count` rows of partials into the threads of lane 0.
template <class C>
NR_INLINE StateOf<C> merge_partials(thread const C& c, u32 first_row, u32 count) {
  using Tally = typename C::Job::Tally;
  using State = StateOf<C>;
  // The whole launch waits on these loads, so several fly at once.
  enum { reads = sizeof(State) <= 8 ? 8 : sizeof(State) <= 24 ? 4 : sizeof(State) <= 64 ? 2 : 1 };
  const Seat seat = seat_of(c);
  const u32 lanes = lesser(quotient(u32(kThreads), c.args->grid.slots), count);
  State state = Tally::identity();
  NR_NO_UNROLL
  for (u32 row = seat.lane; row < count && seat.lane < lanes; row += reads * lanes) {
    Words<State> loaded[reads];
    NR_UNROLL
    for (int i = 0; i < reads; ++i) {
      loaded[i] = *partial(c, first_row + lesser(row + i * lanes, count - 1), seat.slot);
    }
    NR_UNROLL
    for (int i = 0; i < reads; ++i) {
      if (row + i * lanes < count) state = Tally::merge(state, pun<State>(loaded[i]));
    }
  }
  return merge_seats(c, state, lanes);
}

// The state of one of a threadgroup's outputs, in the thread that holds it.
template <class State>
struct Holding {
  State state;
  u32 slot;
  bool held;
};

// Climbs the tree of splits, as far as this launch can. Only at its root is anything left held.
template <class C>
NR_INLINE Holding<StateOf<C>> merge_splits(thread const C& c, Holding<StateOf<C>> mine) {
  constant Grid& grid = c.args->grid;
  if (grid.splits == 1) return mine;
  const Share<IndexOf<C>> share = share_of(c);
  const u32 group = u32(share.group), groups = u32(grid.groups.value);
  const u32 fan_in = grid.fan_in;
  u32 level = grid.first_partial, nodes = grid.splits, node = share.split;
  NR_NO_UNROLL
  for (bool merges = grid.resumes != 0;; merges = true) {
    if (merges) {
      const u32 child = node * fan_in;
      const Seat seat = seat_of(c);
      mine = Holding<StateOf<C>>{
          merge_partials(c, level + group * nodes + child, lesser(fan_in, nodes - child)),
          seat.slot, seat.lane == 0};
      level += groups * nodes;
      nodes = (nodes + fan_in - 1) / fan_in;
      if (nodes == 1) return mine;
    }
    if (mine.held) {
      *partial(c, level + group * nodes + node, mine.slot) = pun<Words<StateOf<C>>>(mine.state);
    }
    mine.held = false;
    if (grid.has_tickets == 0) return mine;

    // Each parent has the ticket of its own row, counted from the tree's second level.
    node /= fan_in;
    const u32 parents = (nodes + fan_in - 1) / fan_in;
    const u32 ticket = level + groups * (nodes - grid.splits) + group * parents + node;
    barrier();
    if (c.id == 0) {
      const u32 siblings = lesser(fan_in, nodes - node * fan_in);
      poke(c.memory, 0, u32(arrives_last(binding<u32>(c, kTickets) + ticket, siblings)));
    }
    barrier();
    if (peek<u32>(c.memory, 0) == 0) return mine;
  }
}

}  // namespace kernels
}  // namespace nr
