// Faster ways to take in a batch, which rest on each lane being a thread of its own.
namespace nr {
namespace kernels {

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

  template <class B>
  NR_INLINE static State scan(B batch) {
    V best = Join::identity(V());
    int rank = -1;
    NR_UNROLL
    for (int i = B::count(batch) - 1; i >= 0; --i) {
      const V x = B::value(batch, i);
      const bool no_worse = Maximum ? is_ordered(best, x) : is_ordered(x, best);
      const bool taken = B::admits(batch, i) & (no_worse | (!B::skips_nan && is_nan(x)));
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
    return scan(batch);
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
    return Fold::start_scaled(afresh(batch));
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    const State more = start(batch);
    if (s.value == splat<V>(1)) return {s.exponent + more.exponent, more.value};
    return Fold::merge(s, more);
  }
};

// Only a batch near either end of the range is read again, by the op's own code.
template <class V>
struct Growth<PowerSum<V, Euclidean>> {
  using Fold = PowerSum<V, Euclidean>;
  using State = typename Fold::State;

  template <class B>
  NR_INLINE static State start(B batch) {
    const Real<V> plain = fold<Add>(batch, Euclidean());
    if (plain < Fold::power_of_two(-int(Fold::kSafe)) || Fold::power_of_two(Fold::kSafe) < plain)
      return Fold::start(afresh(batch));
    return {exactly(plain), Fold::identity().unit};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return Fold::merge(s, start(batch));
  }
};

// Every batch finds its own peak, since some thread of a SIMD group nearly always has a new one.
template <class V>
struct Growth<ExpSum<V>, IfFamily<V, kReal, void, V>> {
  using Fold = ExpSum<V>;
  using State = typename Fold::State;

  template <class B>
  NR_INLINE static State start(B batch) {
    const V peak = fold<LargestOrEither>(batch, Itself());
    // Doubles would leave no registers in which to work on several exponentials at once.
    if (sizeof(V) > 4) batch = afresh(batch);
    V below = 0;
    f32 peaks = 0;
    NR_UNROLL
    for (int i = 0; i < B::count(batch); ++i) {
      const V x = B::value(batch, i);
      // An answer of 16 bits can do with the GPU's own exponential, at a quarter of the cost.
      const V weight = B::is_narrow ? V(rough_exponential(f32(x - peak))) : weight_of(x - peak);
      below = pick(B::keeps(batch, i) & (x != peak), below + weight, below);
      peaks = pick(B::keeps(batch, i) & (x == peak), peaks + 1, peaks);
    }
    return {peak, exactly(below * unit_of_weight(V()) + V(peaks - 1))};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    const State more = start(batch);
    if (s.rest.total < 0) return more;
    return Fold::merge(s, more);
  }
};

}  // namespace kernels
}  // namespace nr
