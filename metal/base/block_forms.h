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

  // Bools come as their bits, and all true ones are level.
  template <class Extreme, bool Decisive>
  NR_INLINE static i32 level_of(Logical<Extreme, Decisive>, i32 x, i32 one) {
    return lesser(x, one);
  }
  template <class Extreme>
  NR_INLINE static i32 level_of(Extreme, i32 x, i32) {
    return x;
  }

  // A narrow integer and its rank fit in one word, whose least is the answer.
  template <class B>
  NR_INLINE static State scan_keys(B batch) {
    const i32 none = Limits<i32>::highest();
    // With constants that the compiler cannot know, a key takes one instruction and a truth
    // another. It would turn them into shifts and tests, which take more.
    const i32 sign = Maximum ? -1 : 1, zero = i32(batch.batch.zero);
    i32 key = none;
    NR_UNROLL
    for (int i = 0; i < B::count(batch); ++i) {
      const i32 x = level_of(Join(), i32(real_value(B::value(batch, i))), 1 + zero);
      const i32 next = x * (sign * kBatchLimit + zero) + i;
      key = lesser(key, B::keeps(batch, i) ? next : none);
    }
    if (!B::dense && key == none) return Fold::identity();
    const i32 rank = key & (kBatchLimit - 1);
    const i32 best = sign * ((key - rank) / kBatchLimit);
    return {B::position(batch, rank), splat<V>(best)};
  }

  template <class B>
  NR_INLINE static State start(B batch) {
    if (B::is_narrow && About<V>::is_integer) return scan_keys(batch);
    return scan(batch);
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    const State next = Fold::merge(s, start(batch));
    return {next.index, next.value};  // a plain copy would keep each byte of padding in a register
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
    if (B::count(batch) * B::reach < Fold::kBias) return {0, product};
    // For a double this bound is a little above its own least normal.
    if (least >= ScaledProduct<f32>::least_normal() && extent(product) < infinity<Real<V>>())
      return {0, product};
    return Fold::start_scaled(afresh(batch));
  }
  // A product that is well within the range needs no tests to give up its exponent.
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    const State more = start(batch);
    const V product = s.value * more.value;
    const i32 field = i32(bits_of(top_of(product)) >> (Fold::kFraction + 32 - 8 * sizeof(Real<V>)));
    if (field == 0 || field >= 2 * Fold::kBias) return Fold::merge(s, more);
    const i32 exponent = field - Fold::kBias;
    return {s.exponent + more.exponent + exponent, scaled(product, two_to<Real<V>>(-exponent))};
  }
};

// Only a batch near either end of the range is read again, by the op's own code.
template <class V>
struct Growth<PowerSum<V, Euclidean>> {
  using Fold = PowerSum<V, Euclidean>;
  using State = typename Fold::State;

  template <class B>
  NR_INLINE static bool is_safe(B, Real<V> plain) {
    if (3 * B::reach < Fold::kSafe) return true;
    return !(plain < Fold::power_of_two(-int(Fold::kSafe)) ||
             Fold::power_of_two(Fold::kSafe) < plain);
  }
  template <class B>
  NR_INLINE static State start(B batch) {
    const Real<V> plain = fold<Add>(batch, Euclidean());
    if (!is_safe(batch, plain)) return Fold::start(afresh(batch));
    return {exactly(plain), Fold::identity().unit};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    const State more = start(batch);
    if (s.unit.size != more.unit.size) return Fold::merge(s, more);
    return {plus(s.sum, more.sum.total), s.unit};
  }
};

// Terms that are 0 or 1 are counted in a float. A GPU adds those at twice the rate of integers, and
// a compiler would first turn each test into an integer.
template <class Term>
struct Counted {
  template <class V>
  NR_INLINE static f32 of(Counted, V) {
    return 0;
  }
};
template <class Term>
struct Link<Add, Counted<Term>> {
  template <class V>
  NR_INLINE static f32 of(Counted<Term>, f32 count, V x, bool keeps) {
    return pick(keeps & (Term::of(Term(), x) != 0), count + 1, count);
  }
};
NR_INLINE bool is_count(One) { return true; }
NR_INLINE bool is_count(Nonzero) { return true; }
template <class Term>
NR_INLINE bool is_count(Term) {
  return false;
}

template <class V, class Term>
struct Growth<WrappingSum<V, Term>> {
  using Fold = WrappingSum<V, Term>;
  using State = typename Fold::State;

  template <class B>
  NR_INLINE static State start(B batch) {
    if (!is_count(Term()) && !B::is_truth) return Fold::start(batch);
    return {u32(fold<Add>(batch, Counted<Term>()))};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return Fold::merge(s, start(batch));
  }
};

// The weights of the values below a peak, and how many are level with it. If Rough, the answer has
// 16 bits and can do with the GPU's own exponential, at a quarter of the cost.
template <class V, bool Rough>
struct Weights {
  V peak;
  NR_INLINE static Pair<V, f32> of(Weights, V) { return Pair<V, f32>(); }
};
template <class V, bool Rough>
struct Link<Both<Add, Add>, Weights<V, Rough>> {
  NR_INLINE static Pair<V, f32> of(Weights<V, Rough> w, Pair<V, f32> sums, V x, bool keeps) {
    const V weight = Rough ? V(rough_exponential(f32(x - w.peak))) : weight_of(x - w.peak);
    return {pick(keeps & (x != w.peak), sums.first + weight, sums.first),
            pick(keeps & (x == w.peak), sums.second + 1, sums.second)};
  }
};

// Reading a line twice pays only where a merge takes an exponential of doubles.
template <class V>
struct TakesLines<ExpSum<V>> {
  enum { value = sizeof(V) > 4 };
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
    using Term = Weights<V, B::is_narrow != 0>;
    const Pair<V, f32> sums = fold<Both<Add, Add>>(batch, Term{peak});
    return {peak, exactly(sums.first * unit_of_weight(V()) + V(sums.second - 1))};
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
