// var and std, and the mean that comes free with them.
namespace nr {
namespace ops {

// A count, a mean and M2, the sum of squared deviations. Each has two words, so the count is
// exact, and a mean far larger than the spread costs no accuracy. M2 is NaN only if a value was.
template <class V>
struct Moments {
  using R = Real<V>;
  enum { takes_long_batches };
  struct State {
    Compensated<R> count;
    Compensated<V> mean;
    Compensated<R> m2;
  };

  struct Deviation {
    V center;
    NR_INLINE static V of(Deviation d, V x) { return x - d.center; }
  };
  struct DeviationAndSquare {
    V center;
    NR_INLINE static Pair<V, R> of(DeviationAndSquare d, V x) {
      return {x - d.center, squared(x - d.center)};
    }
  };

  // Counts in the same pass, so that nothing has to remember which values were kept.
  struct AndOne {
    V center;
    NR_INLINE static Pair<Pair<V, R>, R> of(AndOne d, V x) {
      return {DeviationAndSquare::of({d.center}, x), R(1)};
    }
  };

  NR_INLINE static R at_least_one(R n) { return greater(n, R(1)); }

  NR_INLINE static State identity() { return {exactly(R(0)), exactly(splat<V>(0)), exactly(R(0))}; }
  // Two passes. The second also measures what the first one's mean lost to rounding.
  template <class B>
  NR_INLINE static State start(B batch) {
    const R n = kept<Scalar<V>>(batch);
    const R share = R(1) / at_least_one(n);
    const V pivot = finite_or_zero(any_kept(batch));  // so constant data deviates by exactly 0
    const V center = finite_or_zero(pivot + scaled(fold<Add>(batch, Deviation{pivot}), share));
    const Pair<V, R> sums = fold<Both<Add, Add>>(batch, DeviationAndSquare{center});
    const V drift = scaled(sums.first, share);
    const R m2 = sums.second - finite_or_zero(dot(sums.first, drift));
    return {exactly(n), plus(exactly(center), drift), exactly(m2)};
  }
  // One pass, about the running mean, once that weighs about as much as the batch can: little more
  // than half then cancels.
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    const R enough = R(Scalar<V>(B::dense ? B::count(batch) : (3 * B::count(batch) + 3) / 4));
    if (any_lane(s.count.total < enough)) return merge(s, start(batch));
    const Pair<Pair<V, R>, R> counted =
        fold<Both<Both<Add, Add>, Add>>(batch, AndOne{finite_or_zero(s.mean.total)});
    const Pair<V, R> sums = counted.first;
    const R n = B::dense ? enough : counted.second;
    const Compensated<R> count = plus(s.count, n);
    const R share = R(1) / at_least_one(count.total);
    const V deviation = sums.first - scaled(s.mean.error, n);
    const V drift = scaled(deviation, share);
    const R excess = dot(s.mean.error, sums.first + deviation) + dot(deviation, drift);
    return {count, plus(s.mean, drift), plus(s.m2, sums.second - finite_or_zero(excess))};
  }
  // Chan's formula. It is the heavier mean that moves, so the step's rounding stays small.
  NR_INLINE static State merge(State a, State b) {
    const auto swap = a.count.total < b.count.total;
    const State heavy = pick(swap, b, a);
    const State light = pick(swap, a, b);
    const Compensated<R> count = plus(a.count, b.count);
    const R share = light.count.total / at_least_one(count.total);
    const V gap = (light.mean.total - heavy.mean.total) + (light.mean.error - heavy.mean.error);
    const V far_step =
        scaled(light.mean.total, share) - scaled(finite_or_zero(heavy.mean.total), share);
    const V step = if_finite(gap, scaled(gap, share), far_step);
    const R between = dot(gap, scaled(step, heavy.count.total));
    return {count, plus(heavy.mean, step),
            plus(plus(a.m2, b.m2), lesser(magnitude(between), infinity<R>()))};
  }

  NR_INLINE static R count(State s) { return rounded(s.count); }
  NR_INLINE static V mean(State s) { return scaled(rounded(s.mean), count(s) / count(s)); }
  NR_INLINE static R m2(State s) { return rounded(s.m2); }
  NR_INLINE static auto has_infinity(State s) { return is_nan(s.mean.total - s.mean.total); }
  NR_INLINE static V mean_less(State s, V x) { return (s.mean.total - x) + s.mean.error; }
};

// Bytes are summed and squared exactly, in integers, at a third of the cost of floats.
template <class V>
struct ByteMoments {
  using U = As<V, u64>;
  using R = As<V, wide>;
  struct State {
    U count, sum, squares;
  };
  struct AndSquare {
    NR_INLINE static Pair<V, V> of(AndSquare, V x) { return {x, x * x}; }
  };
  NR_INLINE static R real(U x) { return convert<wide>(reinterpret<i64>(x)); }

  NR_INLINE static State identity() { return {U(0), U(0), U(0)}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    const Pair<V, V> sums = fold<Both<Add, Add>>(batch, AndSquare());
    return {kept<u64>(batch), convert<u64>(sums.first), convert<u64>(sums.second)};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  NR_INLINE static State merge(State a, State b) {
    return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
  }

  NR_INLINE static R count(State s) { return real(s.count); }
  NR_INLINE static R mean(State s) { return real(s.sum) / count(s); }
  // Exact about the integer nearest the mean; what is then taken off is at most half.
  NR_INLINE static R m2(State s) {
    const R n = greater(count(s), R(1));
    if (!any_lane(s.count >> 22 != U(0))) {
      return divided(real(s.count * s.squares - s.sum * s.sum), n);  // nothing wraps
    }
    const U center = convert<u64>(convert<i32>(real(s.sum) / n + R(256.5f)) - V(256));
    const U rest = s.sum - s.count * center;
    return real(s.squares - center * (s.sum + rest)) - real(rest) * (real(rest) / n);
  }
  NR_INLINE static bool has_infinity(State) { return false; }
  NR_INLINE static R mean_less(State s, R x) { return mean(s) - x; }
};

// With no degrees of freedom left, NumPy's var gives inf, and its nanvar of floats gives NaN.
template <bool Root, bool NanWithoutFreedom>
struct Spread {
  template <class E>
  using Result = RealPart<Inexact<E>>;
  template <class Fold, class F>
  NR_INLINE static auto of(typename Fold::State s, F f) {
    using R = decltype(f.count);
    const R n = Fold::count(s);
    const R freedom = n - R(f.ddof);
    R m2 = greater(R(0), Fold::m2(s));
    // Infinite values lie infinitely far from a given center, and at no known distance from their
    // own.
    if (f.has_center) {
      m2 = if_finite(m2, m2 + n * squared(Fold::mean_less(s, f.center)), m2);
    } else {
      m2 = pick(Fold::has_infinity(s), not_a_number<R>(), m2);
    }
    R variance = divided(m2, greater(R(0), freedom));
    if (NanWithoutFreedom) variance = pick(freedom > R(0), variance, not_a_number<R>());
    return Root ? square_root(variance) : variance;
  }
};
struct TheMean {
  template <class E>
  using Result = Inexact<E>;
  template <class Fold, class F>
  NR_INLINE static auto of(typename Fold::State s, F) {
    return Fold::mean(s);
  }
};

template <class E, class Answer>
struct MomentsRule {
  using Input = E;
  using Work = Select<sizeof(E) == 1, i32, Loaded<Inexact<E>>>;
  using Result = typename Answer::template Result<E>;
  enum { traits = 0 };
  template <class V>
  using Fold = Select<sizeof(E) == 1, ByteMoments<V>, Moments<V>>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    return Answer::template of<Fold<As<decltype(f.count), Work>>>(s, f);
  }
};
template <class E, class Answer>
struct PivotedRule;
template <class E, class Answer>
using OfMoments =
    Select<About<E>::is_integer && sizeof(E) >= 4 && sizeof(wide) == 4, PivotedRule<E, Answer>,
           IfFamily<E, kTicks, Undefined, MomentsRule<E, Answer>>>;

template <class E>
using Var = OfMoments<E, Spread<false, false>>;
template <class E>
using Std = OfMoments<E, Spread<true, false>>;
template <class E>
using NanVar = OfMoments<E, Spread<false, !About<E>::is_integer>>;
template <class E>
using NanStd = OfMoments<E, Spread<true, !About<E>::is_integer>>;
// Not for 64-bit integers, which Moments rounds and `mean` does not.
template <class E>
using MomentsMean =
    Select<About<E>::is_integer && sizeof(E) == 8, Undefined, OfMoments<E, TheMean>>;

}  // namespace ops
}  // namespace nr
