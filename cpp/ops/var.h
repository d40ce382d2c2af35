// var and std, and the mean that comes free with them.
namespace nr {
namespace ops {

// Two passes: one for a rough mean, and one for the sums about it, which also measure what it
// missed. If the first had only a sample, the second is repeated while its sums cancel.
template <class Fold, class B>
NR_INLINE typename Fold::State start_from_sums(B batch) {
  const B sample = sample_of(batch);
  const bool is_whole = B::count(sample) == B::count(batch);
  auto center = Fold::first_center(sample, is_whole);
  for (int passes = is_whole ? 1 : 3;;) {
    auto sums = Fold::sums_about(center, batch);
    if (--passes == 0 || !any_lane(Fold::cancels(sums))) return Fold::from_sums(center, sums);
    center = Fold::better_center(center, sums);
  }
}

// One pass, about the running mean, once that weighs about as much as the batch can: little more
// than half then cancels.
template <class Fold, class B>
NR_INLINE typename Fold::State accumulate_from_sums(typename Fold::State s, B batch) {
  if (Fold::is_outweighed(s, batch)) return Fold::merge(s, Fold::start(batch));
  return Fold::plus_sums(s, Fold::sums_about(Fold::running_center(s), batch));
}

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

  // Of a batch's deviations from a finite center and of their squares, and its count.
  using Sums = Pair<Pair<V, R>, R>;
  using Together = Both<Both<Add, Add>, Add>;

  struct DeviationAndSquare {
    V center;
    NR_INLINE static Pair<V, R> of(DeviationAndSquare d, V x) {
      return {x - d.center, squared(x - d.center)};
    }
  };

  // Counts in the same pass, so that nothing has to remember which values were kept.
  struct AndOne {
    V center;
    NR_INLINE static Sums of(AndOne d, V x) {
      return {DeviationAndSquare::of({d.center}, x), R(1)};
    }
  };

  NR_INLINE static R at_least_one(R n) { return greater(n, R(1)); }

  // The mean, measured from one of the values so that constant data deviates by exactly nothing.
  // Where that of a sample may be an outlier's doing, 0 is as good, and costs the mean no digits.
  template <class B>
  NR_INLINE static V first_center(B sample, bool is_whole) {
    const V pivot = finite_or_zero(any_kept(sample));
    const Sums sums = sums_about(pivot, sample);
    const V mean = better_center(pivot, sums);
    if (is_whole) return mean;
    const R m2 = sums.first.second - dot(sums.first.first, drift_of(sums));
    return pick(squared(mean + mean) * sums.second < m2, splat<V>(0), mean);
  }
  template <class B>
  NR_INLINE static Sums sums_about(V center, B batch) {
    if (!B::dense) return fold<Together>(batch, AndOne{center});
    return {fold<Both<Add, Add>>(batch, DeviationAndSquare{center}), splat<R>(B::count(batch))};
  }
  NR_INLINE static V drift_of(Sums sums) {
    return scaled(sums.first.first, over_count(R(1), at_least_one(sums.second)));
  }
  NR_INLINE static V better_center(V center, Sums sums) {
    return finite_or_zero(center + drift_of(sums));
  }
  // Whether the center's own error makes up over half of the squares, or took them out of range.
  NR_INLINE static auto cancels(Sums sums) {
    const R excess = dot(sums.first.first, drift_of(sums));
    return sums.first.second < excess + excess || sums.first.second == infinity<R>();
  }
  NR_INLINE static State from_sums(V center, Sums sums) {
    const V drift = drift_of(sums);
    const R m2 = sums.first.second - finite_or_zero(dot(sums.first.first, drift));
    return {exactly(sums.second), plus(exactly(center), drift), exactly(m2)};
  }
  NR_INLINE static V running_center(State s) { return finite_or_zero(s.mean.total); }
  // For sums about that.
  NR_INLINE static State plus_sums(State s, Sums sums) {
    const Compensated<R> count = plus(s.count, sums.second);
    const V deviation = sums.first.first - scaled(s.mean.error, sums.second);
    const V drift = scaled(deviation, over_count(R(1), at_least_one(count.total)));
    const R excess = dot(s.mean.error, sums.first.first + deviation) + dot(deviation, drift);
    return {count, plus(s.mean, drift), plus(s.m2, sums.first.second - finite_or_zero(excess))};
  }
  template <class B>
  NR_INLINE static bool is_outweighed(State s, B batch) {
    const int enough = B::dense ? B::count(batch) : (3 * B::count(batch) + 3) / 4;
    return any_lane(s.count.total < splat<R>(enough));
  }

  NR_INLINE static State identity() { return {exactly(R(0)), exactly(splat<V>(0)), exactly(R(0))}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    return start_from_sums<Moments>(batch);
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return accumulate_from_sums<Moments>(s, batch);
  }
  // Chan's formula. It is the heavier mean that moves, so the step's rounding stays small.
  NR_INLINE static State merge(State a, State b) {
    const auto swap = a.count.total < b.count.total;
    const State heavy = pick(swap, b, a);
    const State light = pick(swap, a, b);
    const Compensated<R> count = plus(a.count, b.count);
    const R share = over_count(light.count.total, at_least_one(count.total));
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
      return over_count(real(s.count * s.squares - s.sum * s.sum), n);  // nothing wraps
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
    R variance = over_count(m2, greater(R(0), freedom));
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
