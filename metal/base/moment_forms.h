// Faster ways for var and std to take in a batch.
namespace nr {
namespace kernels {

// A batch's deviations from a center, their squares, and how many there are.
template <class V>
struct Deviations {
  using Sums = Pair<Pair<V, Real<V>>, f32>;
  V center;
  NR_INLINE static Sums of(Deviations, V) { return Sums(); }
};
template <class V>
struct Link<Both<Both<Add, Add>, Add>, Deviations<V>> {
  using Sums = typename Deviations<V>::Sums;
  NR_INLINE static Sums of(Deviations<V> from, Sums sums, V x, bool keeps) {
    // Predicates are not free beyond a word.
    const bool zeroed = sizeof(V) > 4;
    const V deviation = pick(keeps || !zeroed, x - from.center, splat<V>(0));
    const Pair<V, Real<V>> next = {sums.first.first + deviation,
                                   plus_square(sums.first.second, deviation)};
    return {pick(keeps || zeroed, next, sums.first), keeps ? sums.second + 1 : sums.second};
  }
};

// A batch's sum and count. The sum is in units of kLongBatchLimit, so that it cannot overflow.
struct Shrunk {
  template <class V>
  NR_INLINE static Pair<V, f32> of(Shrunk, V) {
    return Pair<V, f32>();
  }
};
template <>
struct Link<Both<Add, Add>, Shrunk> {
  template <class V>
  NR_INLINE static Pair<V, f32> of(Shrunk, Pair<V, f32> sums, V x, bool keeps) {
    const Pair<V, f32> next = {multiply_add(x, Real<V>(1) / kLongBatchLimit, sums.first),
                               sums.second + 1};
    return pick(keeps, next, sums);
  }
};

// The sum of a batch of narrow integers, that of their squares, and how many there are.
struct Powers {
  using Sums = Pair<Pair<i32, i64>, f32>;
  NR_INLINE static Sums of(Powers, i32) { return Sums(); }
};
template <>
struct Link<Both<Both<Add, Add>, Add>, Powers> {
  NR_INLINE static Powers::Sums of(Powers, Powers::Sums sums, i32 x, bool keeps) {
    const i32 kept = keeps ? x : 0;
    return {{sums.first.first + kept, sums.first.second + i64(kept) * kept},
            keeps ? sums.second + 1 : sums.second};
  }
};

// A batch less a finite center. NaN is tested for anew, unless predicates can remember it all.
template <class B>
struct Centered {
  using Value = typename B::Value;
  B batch;
  Value center;
  NR_INLINE static int count(Centered c) { return B::count(c.batch); }
  NR_INLINE static Value value(Centered c, int i) { return B::value(c.batch, i) - c.center; }
  NR_INLINE static bool keeps(Centered c, int i) {
    if (count(c) <= kBatchGrain) return B::keeps(c.batch, i);
    return B::admits(c.batch, i) & !(B::skips_nan && is_nan(value(c, i)));
  }
};

template <class V>
struct TakesLines<Moments<V>> {
  enum { value = 1 };
};

template <class V>
struct Growth<Moments<V>> {
  using Fold = Moments<V>;
  using State = typename Fold::State;
  using Sums = typename Fold::Sums;

  template <class B>
  NR_INLINE static B afresh_if_masked(B batch) {
    return pick(B::masked != 0, afresh(batch), batch);
  }
  template <class B>
  NR_INLINE static Sums sums_about(V center, B batch) {
    const auto sums = fold<typename Fold::Together>(batch, Deviations<V>{center});
    return {sums.first, Real<V>(sums.second)};
  }

  NR_INLINE static Real<V> units_of(Pair<V, f32> shrunk) {
    return Real<V>(greater(shrunk.second, f32(1))) / kLongBatchLimit;
  }

  // Always two passes: in a SIMD group, some thread would nearly always need the second.
  template <class B>
  NR_INLINE static State start_from_pivot(B batch) {
    const V pivot = finite_or_zero(any_kept(batch));
    const V center = Fold::better_center(pivot, sums_about(pivot, batch));
    return Fold::from_sums(center, sums_about(center, afresh_if_masked(batch)));
  }
  template <class B>
  NR_INLINE static State start(B batch, Is<kComplex>) {
    return start_from_pivot(batch);
  }
  // Two narrow values need no center, and their halves are exact. Each stands in for the other, if
  // that is not kept.
  template <class B>
  NR_INLINE static State start_from_pair(B batch) {
    const bool has_a = B::keeps(batch, 0), has_b = B::keeps(batch, 1);
    const V b = pick(has_b, B::value(batch, 1), pick(has_a, B::value(batch, 0), V(0))) * V(0.5f);
    const V a = pick(has_a, B::value(batch, 0) * V(0.5f), b);
    const V m2 = pick(a == b, V(0), (a - b) * (a - b) * 2);
    const V n = pick(has_a & has_b, V(2), pick(has_a | has_b, V(1), V(0)));
    return {{n, -V(0)}, plus(exactly(a), exactly(b)), {m2, -V(0)}};
  }
  // Values of half the lanes' width, if they lie close together, add up exactly. That gives their
  // mean in two words with no pivot.
  template <class B>
  NR_INLINE static State start(B batch, Is<kReal>) {
    if (2 * B::own_bytes > sizeof(V)) return start_from_pivot(batch);
    if (B::count(batch) == 2) return start_from_pair(batch);
    const Pair<V, f32> sums = fold<Both<Add, Add>>(batch, Shrunk());
    const V n = V(sums.second), units = units_of(sums);
    const V share = reciprocal(units), guess = sums.first * share;
    const V center = multiply_add(multiply_add(-guess, units, sums.first), share, guess);
    const V rest = if_finite(guess, multiply_add(-center, units, sums.first) * share, V(0));
    // Doubles would not all fit in registers from one pass to the next.
    const Centered<B> centered = {pick(sizeof(V) > 4, afresh(batch), mask_afresh(batch)),
                                  if_finite(guess, center, V(0))};
    const V squares = Chained<Add, Centered<B>, Euclidean>::all(centered, Euclidean());
    const V nothing = -V(0);  // unlike zero, a compiler may leave it out of a sum
    return {{n, nothing},
            {if_finite(guess, center, guess), rest},
            {multiply_add(-n * rest, rest, squares), nothing}};
  }
  template <class B>
  NR_INLINE static State start(B batch) {
    return start(batch, typename About<V>::Tag());
  }

  // It is finite, even where the mean of the largest numbers would round up.
  template <class B>
  NR_INLINE static V rough_mean(B batch) {
    const Pair<V, f32> sums = fold<Both<Add, Add>>(batch, Shrunk());
    const Real<V> share = reciprocal(units_of(sums));
    const V mean = scaled(sums.first, share);
    return if_finite(mean, mean, finite_or_zero(scaled(sums.first, share * Real<V>(0.999f))));
  }
  // What a state of only a few values would add to such sums.
  NR_INLINE static Sums sums_of(State s, V center) {
    const V gap = Fold::mean_less(s, center), pull = scaled(gap, s.count.total);
    const Real<V> squares = lesser(magnitude(dot(pull, gap)), infinity<Real<V>>());
    return {{pull, Fold::m2(s) + squares}, s.count.total};
  }

  // One pass, about the running mean, or for a thread's first batch about that of a sample. Over
  // half can cancel only if the batch outweighs the state, and then seldom does, for any thread of
  // a SIMD group. The same code then takes both again, about the mean that it has found.
  template <class B>
  NR_INLINE static State accumulate(State s, B batch, Is<kReal>) {
    if (s.count.total == 0) s.mean = exactly(rough_mean(first_few(batch)));
    V center = finite_or_zero(s.mean.total);
    NR_NO_UNROLL
    for (int pass = 0;; ++pass) {
      Sums sums = sums_about(center, afresh(batch, pass));
      State base = s;
      if (pass > 0) {
        sums = Fold::Together::of(sums, sums_of(s, center));
        base = Fold::identity();
        base.mean = exactly(center);
      }
      const State next = Fold::plus_sums(base, sums);
      const Real<V> squares = sums.first.second;
      const bool is_poor =
          next.m2.total + next.m2.total < squares || squares == infinity<Real<V>>();
      if (!is_poor || sums.second <= base.count.total || pass == 2) return next;
      center = finite_or_zero(next.mean.total);
    }
  }
  // Integers of up to 16 bits need no center: their sums are exact, and stay so in doubles.
  template <class Input, NanPolicy Nan, class B>
  NR_INLINE static State accumulate(State s, Feed<Input, V, Nan, B> feed, Is<kSigned>) {
    const auto sums = fold<typename Fold::Together>(Feed<Input, i32, Nan, B>{feed.batch}, Powers());
    const V n = V(sums.second), sum = V(sums.first.first), divisor = Fold::at_least_one(n);
    // The mean of constant data must come out exact, or later batches would deviate from it.
    if (s.count.total == 0) s.mean = exactly(over_count(sum, divisor));
    const V pull = multiply_add(-n, s.mean.total, sum) - n * s.mean.error;
    const Compensated<V> count = plus(s.count, n);
    const V step = pull * reciprocal(Fold::at_least_one(count.total));
    const V within = n * V(sums.first.second) - sum * sum, between = pull * step * s.count.total;
    return {count, plus(s.mean, step), plus(s.m2, (within + between) * reciprocal(divisor))};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    enum { is_double = int(About<V>::family) == int(kReal) && sizeof(V) == 8 };
    return accumulate(s, batch, Is<(is_double && B::is_short_integer ? kSigned : kReal)>());
  }
};

}  // namespace kernels
}  // namespace nr
