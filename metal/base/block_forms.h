// Faster ways to take in a batch, which rest on each lane being a thread of its own.
namespace nr {
namespace kernels {

// A fold that skips a value by not joining it, which a GPU does for free with a predicate. Choosing
// an identity in its place would cost an instruction for each word. No chain is longer than eight.
template <class Join, class B, class Term>
struct Chained {
  using Result = decltype(Term::of(Term(), typename B::Value()));
  NR_INLINE static Result chain(B batch, Term term, int first, int chains) {
    Result result = Join::identity(Result());
    NR_UNROLL
    for (int i = first; i < B::count(batch); i += chains) {
      const Result next = Join::of(result, Term::of(term, B::value(batch, i)));
      result = pick(B::keeps(batch, i), next, result);
    }
    return result;
  }
  NR_INLINE static Result all(B batch, Term term) {
    const int chains = (B::count(batch) + 7) / 8;
    Result result = chain(batch, term, 0, chains);
    NR_UNROLL
    for (int i = 1; i < chains; ++i) result = Join::of(result, chain(batch, term, i, chains));
    return result;
  }
};

// Searching only the batches that hold a new extreme saves nothing here, since some thread of a
// SIMD group nearly always has one. So one pass finds both value and rank, from the last rank to
// the first, and takes each value that is no worse.
template <class V, class Join, bool Maximum>
struct Growth<FirstExtreme<V, Join, Maximum>> {
  using Fold = FirstExtreme<V, Join, Maximum>;
  using State = typename Fold::State;

  template <class T>
  NR_INLINE static bool is_ordered(T a, T b) {
    return a <= b;
  }
  template <class T>
  NR_INLINE static bool is_ordered(Complex<T> a, Complex<T> b) {
    return ((a.re < b.re) & !is_nan(a.im) & !is_nan(b.im)) | ((a.re == b.re) & (a.im <= b.im));
  }

  template <bool TakesNan, class B>
  NR_INLINE static State scan(B batch) {
    V best = Join::identity(V());
    int rank = -1;
    NR_UNROLL
    for (int i = B::count(batch) - 1; i >= 0; --i) {
      const V x = B::value(batch, i);
      const bool no_worse = Maximum ? is_ordered(best, x) : is_ordered(x, best);
      const bool taken = B::keeps(batch, i) & (no_worse | (TakesNan & is_nan(x)));
      best = pick(taken, x, best);
      rank = taken ? i : rank;
    }
    return {rank < 0 ? Fold::nowhere() : B::position(batch, greater(rank, 0)), best};
  }

  // A narrow integer and its rank fit in one word, whose least is the answer.
  template <class B>
  NR_INLINE static State scan_keys(B batch) {
    const i32 none = Limits<i32>::highest();
    i32 key = none;
    NR_UNROLL
    for (int i = 0; i < B::count(batch); ++i) {
      const i32 next =
          i32(real_value(B::value(batch, i))) * (Maximum ? -kBatchLimit : +kBatchLimit) + i;
      key = lesser(key, B::keeps(batch, i) ? next : none);
    }
    if (key == none) return Fold::identity();
    const i32 rank = key & (kBatchLimit - 1);
    const i32 best = (key - rank) / (Maximum ? -kBatchLimit : +kBatchLimit);
    return {B::position(batch, rank), splat<V>(best)};
  }

  template <class B>
  NR_INLINE static State start(B batch) {
    if (B::is_narrow && About<V>::is_integer) return scan_keys(batch);
    return scan<true>(batch);
  }
  template <class B>
  NR_INLINE static State start(SkippingNan<B> skipping) {
    return scan<false>(skipping.batch);
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return Fold::merge(s, start(batch));
  }
};

// Whether a plain product left the normal range shows in the top word of each step.
template <class V>
struct Growth<ScaledProduct<V>> {
  using Fold = ScaledProduct<V>;
  using State = typename Fold::State;

  // Read as a float, so that its sign and its comparison cost one instruction together.
  NR_INLINE static f32 top_of(Real<V> x) {
    return magnitude(bit_cast<f32>(u32(bits_of(x) >> (8 * sizeof(x) - 32))));
  }
  template <class T>
  NR_INLINE static f32 top_of(Complex<T> x) {
    return top_of(extent(x));
  }

  template <class B>
  NR_INLINE static State start(B batch) {
    V product = splat<V>(1);
    f32 least = top_of(product);
    NR_UNROLL
    for (int i = 0; i < B::count(batch); ++i) {
      product = product * pick(B::keeps(batch, i), B::value(batch, i), splat<V>(1));
      least = smaller_number(least, top_of(product));
    }
    // For a double this bound is a little above its own least normal.
    if (least >= ScaledProduct<f32>::least_normal() && extent(product) < infinity<Real<V>>())
      return {0, product};
    return Fold::start_scaled(batch);
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return Fold::merge(s, start(batch));
  }
};

// An answer of 16 bits can do with the GPU's own exponential, at a quarter of the instructions.
template <>
struct Growth<ExpSum<f32>> {
  using Fold = ExpSum<f32>;
  using State = Fold::State;

  template <class B>
  NR_INLINE static State start(B batch) {
    if (!B::is_narrow) return Fold::start(batch);
    const f32 peak = fold<Largest>(batch, Itself());
    f32 below = 0, peaks = 0;
    NR_UNROLL
    for (int i = 0; i < B::count(batch); ++i) {
      const f32 x = B::value(batch, i);
      const f32 more = below + rough_exponential(x - peak);
      below = B::keeps(batch, i) && x != peak ? more : below;
      peaks = B::keeps(batch, i) && x == peak ? peaks + 1 : peaks;
    }
    return {peak, exactly(below + (peaks - 1))};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return Fold::merge(s, start(batch));
  }
};

}  // namespace kernels

namespace ops {

template <class Join, class Input, class V, bool Screens, class B, class Term>
struct Folder<Join, kernels::Feed<Input, V, Screens, B>, Term> {
  NR_INLINE static auto all(kernels::Feed<Input, V, Screens, B> batch, Term term) {
    return kernels::Chained<Join, kernels::Feed<Input, V, Screens, B>, Term>::all(batch, term);
  }
};
template <class Join, class B, class Term>
struct Folder<Join, SkippingNan<B>, Term> {
  NR_INLINE static auto all(SkippingNan<B> batch, Term term) {
    return kernels::Chained<Join, SkippingNan<B>, Term>::all(batch, term);
  }
};

}  // namespace ops
}  // namespace nr
