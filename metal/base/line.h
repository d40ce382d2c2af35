// Lines: any number of values that lie a fixed step apart in a staged tile. A loop reads them a
// part at a time, so that one short kernel serves every length. A short line may go on in further
// rows, which then share what it costs to find it and to add it to a state.
namespace nr {
namespace kernels {

// Count values of a line, of which the last Optional may be missing. The rest cost no test.
// A Count of 0 stands for a whole line.
template <class J, int Count, int Optional>
struct InTile {
  threadgroup const u8* input;
  threadgroup const u8* mask;
  constant Pace* along;
  int length, rows;
  enum { dense = !J::masked && Optional == 0 };
  NR_INLINE static bool has(InTile v, int i) {
    return Optional == 0 || i < Count - Optional || i < v.length;
  }
  NR_INLINE static int count(InTile v) { return Count > 0 ? Count : v.length * v.rows; }
  // A missing value is read as the first.
  NR_INLINE static i32 offset(InTile v, constant i32* offsets, int i) {
    return i > 0 && has(v, i) ? offsets[i] : 0;
  }
  NR_INLINE static typename J::Stored stored(InTile v, int i) {
    using Stored = typename J::Stored;
    return pun<Stored>(peek<Block<sizeof(Stored)>>(v.input + offset(v, v.along->input, i), 0));
  }
  NR_INLINE static bool keeps(InTile v, int i) {
    if (!J::masked) return has(v, i);
    return has(v, i) & (peek<u8>(v.mask + offset(v, v.along->mask, i), 0) != 0);
  }
  // Rows are seldom so short that three of them make a poor sample.
  NR_INLINE static InTile sample(InTile v) {
    return {v.input, v.mask, v.along, lesser(v.length, +kSampleLength), lesser(v.rows, 3)};
  }
  NR_INLINE static InTile afresh(InTile v, u32 zero) {
    return {v.input + zero, v.mask, v.along, v.length, v.rows};
  }
  NR_INLINE static InTile mask_afresh(InTile v, u32) { return v; }
};

template <class J, int Count = 0, int Optional = 0>
using Line = Batch<J, InTile<J, Count, Optional>, Spaced<J>>;

// The first `length` values of a line.
template <int Count, int Optional, class J>
NR_INLINE Line<J, Count, Optional> head_of(Line<J> line, int length) {
  const InTile<J, 0, 0> v = line.values;
  return {{v.input, v.mask, v.along, length, v.rows}, line.indices, line.order, line.zero};
}
template <class J>
NR_INLINE Line<J> moved(Line<J> line, constant Step& step, int times) {
  line.values.input += times * i32(step.input);
  line.values.mask += times * i32(step.mask);
  line.indices.first += times * typename J::Index(step.index);
  return line;
}
// All but the first `length` values of each row.
template <class J>
NR_INLINE Line<J> rest_of(Line<J> line, int length) {
  line.values.length -= length;
  return moved(line, line.values.along->step, length);
}

// Takes the first Length values off a line, and passes a result through Taker::take with them.
template <int Length, class Taker, class Result, class J>
NR_INLINE Result take_part(Taker taker, Result result, thread Line<J>& line) {
  result = Taker::take(taker, result, head_of<Length, 0>(line, Length));
  line = rest_of(line, Length);
  return result;
}

// Likewise for all of a line, in parts of Length values while they last. A part that may lack
// values costs twice as much, so long ones are followed by their halves, and leave only one such.
template <int Length, class Taker, class Result, class J>
NR_INLINE Result take_parts(Taker taker, Result result, Line<J> line) {
  enum { few = kBatchGrain, halves = Length > 2 * few, last = halves ? few - 1 : few };
  NR_NO_UNROLL
  do {
    Line<J> rest = line;
    NR_NO_UNROLL
    while (rest.values.length >= Length) result = take_part<Length>(taker, result, rest);
    if (halves && rest.values.length >= 2 * few) result = take_part<2 * few>(taker, result, rest);
    if (halves && rest.values.length >= few) result = take_part<few>(taker, result, rest);
    NR_NO_UNROLL
    for (; rest.values.length > 0; rest = rest_of(rest, last)) {
      result = Taker::take(taker, result, head_of<last, last - 1>(rest, rest.values.length));
      if (halves) break;
    }
    line = moved(line, line.values.along->row, 1);
  } while (--line.values.rows > 0);
  return result;
}

// To most tallies each part is a batch. Narrow values come in longer ones, to spread its cost.
template <class Tally, bool Whole = Tally::takes_lines>
struct LineReader {
  using State = typename Tally::State;
  template <class Part>
  NR_INLINE static State take(LineReader, State state, Part part) {
    return Tally::accumulate(state, part);
  }
  template <class J>
  NR_INLINE static State read(State state, Line<J> line) {
    enum { length = sizeof(typename J::Stored) <= 2 ? +kLongestPart : +kChainLength };
    return take_parts<length>(LineReader(), state, line);
  }
};
template <class Tally>
struct LineReader<Tally, true> {
  static_assert(int(kLongestLine) <= int(kLongBatchLimit), "a batch must hold all of its rows");
  using State = typename Tally::State;
  template <class J>
  NR_INLINE static State read(State state, Line<J> line) {
    NR_NO_UNROLL
    for (; line.values.length > 0; line = rest_of(line, kLongBatchLimit)) {
      const int length = lesser(line.values.length, int(kLongBatchLimit));
      state = Tally::accumulate(state, head_of<0, 0>(line, length));
    }
    return state;
  }
};
template <class A, class B>
struct LineReader<Tallies<A, B>, true> {
  using State = typename Tallies<A, B>::State;
  template <class J>
  NR_INLINE static State read(State s, Line<J> line) {
    return {LineReader<A>::read(s.first, line), LineReader<B>::read(s.second, line)};
  }
};

template <class C>
NR_INLINE StateOf<C> accumulate_line(thread const C& c, StateOf<C> state, PlaceOf<C> first,
                                     constant Pace& along, u32 length, u32 rows = 1) {
  using J = typename C::Job;
  const InTile<J, 0, 0> values = {c.memory + u32(first.input), c.memory + u32(first.mask), &along,
                                  int(length), int(rows)};
  const Spaced<J> indices = {first.index, IndexOf<C>(along.step.index), 0};
  return LineReader<typename J::Tally>::read(state, batch_of(c, values, indices));
}

// A fold over a whole line has a chain for each part.
template <class Join, class Input, class V, NanPolicy Nan, class J, class Term>
struct Chained<Join, Feed<Input, V, Nan, Line<J>>, Term> {
  using Result = decltype(Term::of(Term(), V()));
  Term term;
  template <class Part>
  NR_INLINE static Result take(Chained chained, Result result, Part part) {
    return Join::of(result, fold<Join>(Feed<Input, V, Nan, Part>{part}, chained.term));
  }
  NR_INLINE static Result all(Feed<Input, V, Nan, Line<J>> line, Term term) {
    return take_parts<kChainLength>(Chained{term}, Join::identity(Result()), line.batch);
  }
};

}  // namespace kernels
}  // namespace nr
