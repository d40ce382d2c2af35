// argmin and argmax. NaN beats every number, and a tie goes to the lower index.
namespace nr {
namespace ops {

// Given that `best` is the extreme of a batch B, whether its value x is one that attains it.
template <class B, class V>
NR_INLINE auto attains(V x, V best) {
  if (B::skips_nan) return x == best;
  return x == best || is_nan(x);
}

// Above every real rank, and yet safe to turn into a position.
template <class Rank>
NR_INLINE Rank no_rank() {
  return splat<Rank>(sizeof(Scalar<Rank>) < 4 ? i32(Limits<Scalar<Rank>>::highest()) : 1 << 20);
}

// The lowest rank at which a batch attains its extreme, or none if it keeps nothing.
template <class Rank, class B>
NR_INLINE Rank first_rank(B batch, typename B::Value best) {
  const Rank none = no_rank<Rank>();
  Rank first = none;
  const int count = B::count(batch);
  NR_UNROLL
  for (int i = 0; i < count; ++i) {
    const auto found = B::keeps(batch, i) && attains<B>(B::value(batch, i), best);
    first = lesser(first, pick(found, B::template rank<Rank>(batch, i), none));
  }
  return first;
}

template <class V, class Join, bool Maximum>
struct FirstExtreme {
  using Extreme = Join;
  enum { is_maximum = Maximum };
  using Index = As<V, i64>;
  using Rank = As<V, Signed<sizeof(Scalar<V>)>>;
  struct State {
    Index index;
    V value;
  };
  // Stays far above every real index, however it is shifted.
  NR_INLINE static Index nowhere() { return Index(i64(3) << 61); }

  // Of numbers, of any values, and of values with their indices.
  NR_INLINE static auto exceeds(V a, V b) { return Maximum ? b < a : a < b; }
  NR_INLINE static auto outdoes(V a, V b) { return exceeds(a, b) || (is_nan(a) && !is_nan(b)); }
  NR_INLINE static auto beats(State a, State b) {
    const auto level = a.value == b.value || (is_nan(a.value) && is_nan(b.value));
    return outdoes(a.value, b.value) || (level && a.index < b.index);
  }
  template <class B>
  NR_INLINE static V extreme_of(B batch) {
    return fold<Select<B::skips_nan != 0, ExtremeOrEither<Maximum>, Join>>(batch, Itself());
  }
  template <class B>
  NR_INLINE static State locate(B batch, V best) {
    const Rank first = first_rank<Rank>(batch, best);
    const Index index = B::position(batch, convert<i64>(first));
    return {B::dense ? index : pick(first == no_rank<Rank>(), nowhere(), index), best};
  }

  NR_INLINE static State identity() { return {nowhere(), Join::identity(V())}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    return locate(batch, extreme_of(batch));
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  NR_INLINE static State merge(State a, State b) { return pick(beats(b, a), b, a); }
  NR_INLINE static State shift(State s, i64 offset) { return {s.index + Index(offset), s.value}; }
  NR_INLINE static As<V, i32> count(State s) {
    return pick(s.index < Index(i64(1) << 62), As<V, i32>(1), As<V, i32>(0));
  }
  // Only while the input comes in logical order.
  template <class J = Join>
  NR_INLINE static auto settled(State s) -> decltype(J::settled(s.value)) {
    return J::settled(s.value);
  }
};

// What argmax and max take from the state that they share.
struct TheIndex {
  template <class E>
  using Result = i64;
  template <class S>
  NR_INLINE static auto of(S s) {
    return s.index;
  }
};
struct TheValue {
  template <class E>
  using Result = E;
  template <class S>
  NR_INLINE static auto of(S s) {
    return s.value;
  }
};

template <class E, bool Maximum, class Answer>
struct ArgRule {
  using Input = E;
  using Work = Loaded<E>;
  using Result = typename Answer::template Result<E>;
  enum { traits = kNoIdentity | kIndexes };
  using Join = IfFamily<E, kBoolean, Select<Maximum, Or, And>, Select<Maximum, Largest, Smallest>>;
  template <class V>
  using Fold = FirstExtreme<V, Join, Maximum>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F) {
    return Answer::of(s);
  }
};

template <class E>
using ArgMin = ArgRule<E, false, TheIndex>;
template <class E>
using ArgMax = ArgRule<E, true, TheIndex>;
template <class E>
using ValueAtMin = ArgRule<E, false, TheValue>;
template <class E>
using ValueAtMax = ArgRule<E, true, TheValue>;

}  // namespace ops
}  // namespace nr
