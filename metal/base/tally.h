// Feeds the ops: a kernel says where a batch's values and indices are, and a tally grows states.
namespace nr {
namespace kernels {

template <class To, class From,
          bool FromByte = sizeof(From) == 1 && int(About<From>::family) != int(kBoolean) &&
                          sizeof(To) >= 4 && int(About<To>::family) == int(kReal)>
struct Caster {
  NR_INLINE static To of(From x) { return cast<To>(x); }
};
template <class T>
struct Caster<T, T, false> {
  NR_INLINE static T of(T x) { return x; }
};
// A GPU converts bytes to floats more slowly than it reads them. It is quicker to put one in the
// fraction of a number whose last place is 1, and to take that number away.
template <class To, class From>
struct Caster<To, From, true> {
  NR_INLINE static To of(From x) {
    const i32 least = Limits<From>::lowest();
    const To large = two_to<To>(i32(Format<To>::fraction_bits));
    Words<To> sum = pun<Words<To>>(large);
    sum.at[0] |= u32(x - least);
    return pun<To>(sum) - (large - To(least));
  }
};
template <class To, class From>
NR_INLINE To recast(From x) {
  return Caster<To, From>::of(x);
}

template <class Input, class Element>
struct Reader {
  NR_INLINE static Input of(Element x) { return recast<Input>(x); }
};
// To a rule that asks for a bool's bits, only their truth matters.
template <>
struct Reader<u8, boolean> {
  NR_INLINE static u8 of(boolean x) { return x.bits; }
};

// A GPU computes in 32 bits, and would narrow again after every step of a narrower lane.
template <class T>
using Roomier = Select<(sizeof(T) < 4), IfFamily<T, kSigned, i32, u32>, T>;

// So many values tell the mean of a batch well enough.
enum { kSampleLength = 16 };

// Count values in registers: every Stride-th of some packs, from the one numbered `first`.
template <class J, class P, int Count, int Stride, bool Full>
struct InRegisters {
  thread const P* packs;
  int first;
  u32 present;  // a bit for each, unless Full
  u32 zero = 0, mask_zero = 0;
  enum { dense = Full && !J::masked };
  NR_INLINE static int count(InRegisters) { return Count; }
  NR_INLINE static typename J::Stored stored(InRegisters v, int i) {
    return item_of<typename J::Stored>(v.packs->values, v.first + i * Stride, v.zero);
  }
  NR_INLINE static bool keeps(InRegisters v, int i) {
    const bool wanted =
        !J::masked || item_of<u8>(v.packs->mask, v.first + i * Stride, v.mask_zero) != 0;
    return wanted & (Full || (v.present >> i & 1) != 0);
  }
  using Sample = InRegisters<J, P, Least<Count, kSampleLength>::value, Stride, Full>;
  NR_INLINE static Sample sample(InRegisters v) { return {v.packs, v.first, v.present}; }
  NR_INLINE static InRegisters afresh(InRegisters v, u32 zero) {
    return {v.packs, v.first, v.present ^ zero, zero, v.mask_zero};
  }
  NR_INLINE static InRegisters mask_afresh(InRegisters v, u32 zero) {
    return {v.packs, v.first, v.present, v.zero, zero};
  }
};

// The indices of values that lie `step` apart, in packs of Width that lie `jump` apart.
template <class J, int Width = kBatchLimit>
struct Spaced {
  using Index = typename J::Index;
  Index first, step, jump;
  NR_INLINE static i64 position(Spaced s, u32 i) {
    return i64(Index(s.first + i % Width * s.step + i / Width * s.jump));
  }
};

// Indices rise along every batch, so a value's rank is its place in it.
template <class J, class V, class I>
struct Batch {
  using Job = J;
  using Values = V;
  using Indices = I;
  V values;
  I indices;
  wide order;
  u32 zero;
};

template <class C, class Values, class Indices>
NR_INLINE Batch<typename C::Job, Values, Indices> batch_of(thread const C& c, Values values,
                                                           Indices indices) {
  return {values, indices, argument<wide>(c.args->call.order), c.args->call.zero};
}

// Whether NaN is dropped: as the rule sees it, or else before the casts, which would hide it.
enum NanPolicy { kKeepsNan, kSkipsNan, kScreensNan };

// A bound on the size of the binary exponent of any finite value but zero.
template <class T>
struct Reach {
  enum {
    value = About<T>::is_integer ? 8 * int(sizeof(T)) - (int(About<T>::family) == int(kSigned))
                                 : 1 << 16
  };
};
template <>
struct Reach<f16> {
  enum { value = 24 };
};

// A Batch as one rule wants it; ops/base/batch.h states the interface. Its tests are joined by `&`,
// since `&&` would cost a branch for each value.
template <class Input, class V, NanPolicy Nan, class B>
struct Feed {
  B batch;
  using Value = V;
  using Values = typename B::Values;
  enum {
    dense = Values::dense && Nan == kKeepsNan,
    skips_nan = Nan == kSkipsNan,
    masked = B::Job::masked,
    own_bytes = Least<sizeof(Input), sizeof(typename B::Job::Stored)>::value,
    is_narrow = sizeof(Input) <= 2,
    is_truth = int(About<typename B::Job::Stored>::family) == int(kBoolean),
    reach = Reach<typename B::Job::Stored>::value,
    // A cast to a wider integer might wrap.
    is_short_integer = reach <= 16 && (is_narrow || !About<Input>::is_integer)
  };
  NR_INLINE static int count(Feed f) { return Values::count(f.batch.values); }
  NR_INLINE static Value value(Feed f, int i) {
    const auto element = recast<typename B::Job::Element>(Values::stored(f.batch.values, i));
    return recast<Value>(Reader<Input, typename B::Job::Element>::of(element));
  }
  // Whether it would keep the value, if that were not NaN.
  NR_INLINE static bool admits(Feed f, int i) {
    const bool screened = Nan == kScreensNan && is_nan(unpack(Values::stored(f.batch.values, i)));
    return Values::keeps(f.batch.values, i) & !screened;
  }
  NR_INLINE static bool keeps(Feed f, int i) {
    return admits(f, i) & !(skips_nan && is_nan(value(f, i)));
  }
  template <class R>
  NR_INLINE static R rank(Feed, int i) {
    return R(i);
  }
  NR_INLINE static i64 position(Feed f, i64 of_rank) {
    return B::Indices::position(f.batch.indices, u32(of_rank));
  }
  NR_INLINE static wide order(Feed f) { return f.batch.order; }
};

template <class Input, class V, NanPolicy Nan, class J, class Values, class Indices>
NR_INLINE auto first_few(Feed<Input, V, Nan, Batch<J, Values, Indices>> f) {
  using Few = Batch<J, decltype(Values::sample(f.batch.values)), Indices>;
  return Feed<Input, V, Nan, Few>{
      {Values::sample(f.batch.values), f.batch.indices, f.batch.order, f.batch.zero}};
}

// The same batch, as far as a compiler can tell with another mask. A second pass over it then tests
// the mask again, which costs less than to keep a predicate for each value.
template <class B>
NR_INLINE B mask_afresh(B feed) {
  feed.batch.values = B::Values::mask_afresh(feed.batch.values, feed.batch.zero);
  return feed;
}
// With other values too, so that the first pass need not keep those in registers either. Each
// turn of a loop needs a batch of its own.
template <class B>
NR_INLINE B afresh(B feed, int turn = 0) {
  feed.batch.zero <<= turn;
  feed.batch.values = B::Values::afresh(feed.batch.values, feed.batch.zero);
  return mask_afresh(feed);
}

// How a fold takes in a batch, unless block_forms.h knows a way that suits a GPU better.
template <class Fold, class Enabled = void>
struct Growth {
  template <class B>
  NR_INLINE static typename Fold::State start(B batch) {
    return Fold::start(batch);
  }
  template <class B>
  NR_INLINE static typename Fold::State accumulate(typename Fold::State s, B batch) {
    return Fold::accumulate(s, batch);
  }
};

// Whether a fold works so hard on each batch that it should get whole lines of a tile. Its Growth
// must then read them only through fold().
template <class Fold>
struct TakesLines {
  enum { value = 0 };
};

// What a fold's values are read as. For the min and max of bools, their bits will do.
template <class Fold, class Input>
struct Reading {
  using Type = Input;
};
template <class V, class Extreme, bool Decisive>
struct Reading<Joined<V, Logical<Extreme, Decisive>>, boolean> {
  using Type = u8;
};

template <class V>
struct Reading<Joined<V, LargestFromZero, Magnitude>, boolean> {
  using Type = u8;
};

template <class V>
struct Reading<Joined<V, Both<And, Or>, Twice>, boolean> {
  using Type = u8;
};

template <class V, class Join, bool Maximum>
struct Reading<FirstExtreme<V, Join, Maximum>, boolean> {
  using Type = u8;
};

// One op's state. If AsOnHost it keeps the host's layout, as a seed or a record must.
template <class Rule, NanPolicy Nan, bool AsOnHost>
struct Tally {
  using Work = Select<AsOnHost, typename Rule::Work, Roomier<typename Rule::Work>>;
  using Fold = typename Rule::template Fold<Work>;
  using State = typename Fold::State;
  enum { indexes = (Rule::traits & kIndexes) != 0, takes_lines = TakesLines<Fold>::value };
  template <class B>
  using Fed = Feed<typename Reading<Fold, typename Rule::Input>::Type, Work, Nan, B>;
  template <class B>
  NR_INLINE static State start(B batch) {
    return Growth<Fold>::start(Fed<B>{batch});
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return Growth<Fold>::accumulate(s, Fed<B>{batch});
  }
  NR_INLINE static State identity() { return Fold::identity(); }
  NR_INLINE static State merge(State a, State b) { return Fold::merge(a, b); }
};

// Several states from one read. Lists nest to the right.
template <class A, class B>
struct Tallies {
  using State = Pair<typename A::State, typename B::State>;
  enum { indexes = A::indexes || B::indexes, takes_lines = A::takes_lines || B::takes_lines };
  template <class Values>
  NR_INLINE static State start(Values batch) {
    return {A::start(batch), B::start(batch)};
  }
  template <class Values>
  NR_INLINE static State accumulate(State s, Values batch) {
    return {A::accumulate(s.first, batch), B::accumulate(s.second, batch)};
  }
  NR_INLINE static State identity() { return {A::identity(), B::identity()}; }
  NR_INLINE static State merge(State a, State b) {
    return {A::merge(a.first, b.first), B::merge(a.second, b.second)};
  }
};

// The N-th tally of a list, and its part of the list's state.
template <int N, class List>
struct Nth {
  using Fold = typename List::Fold;
  NR_INLINE static typename Fold::State of(typename List::State s) { return s; }
};
template <class A, class B>
struct Nth<0, Tallies<A, B>> {
  using Fold = typename A::Fold;
  NR_INLINE static typename Fold::State of(typename Tallies<A, B>::State s) { return s.first; }
};
template <int N, class A, class B>
struct Nth<N, Tallies<A, B>> {
  using Fold = typename Nth<N - 1, B>::Fold;
  NR_INLINE static typename Fold::State of(typename Tallies<A, B>::State s) {
    return Nth<N - 1, B>::of(s.second);
  }
};

}  // namespace kernels
}  // namespace nr
