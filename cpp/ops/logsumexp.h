namespace nr {
namespace ops {

// e^x over its magnitude.
template <class V>
NR_INLINE V phase_of(V) {
  return V(1);
}
template <class V>
NR_INLINE Complex<V> phase_of(Complex<V> x) {
  return {cosine(x.im), sine(x.im)};
}

// A peak always has a phase, even that of no values.
template <class V>
NR_INLINE V as_peak(V x) {
  return x;
}
template <class V>
NR_INLINE Complex<V> as_peak(Complex<V> x) {
  return {x.re, finite_or_zero(x.im)};
}

// log(e^peak + rest x |e^peak|)
template <class V>
NR_INLINE V log_beside(V peak, V rest) {
  return peak + log_one_plus(rest);
}
template <class V>
NR_INLINE Complex<V> log_beside(Complex<V> peak, Complex<V> rest) {
  const Complex<V> phase = phase_of(peak);
  const Complex<V> total = phase + rest;
  const V near_one = log_one_plus(dot(rest, phase + total)) * V(0.5f);
  return {peak.re + pick(squared(rest) < V(0.25f), near_one, logarithm(magnitude(total))),
          arc_tangent(total.im, total.re)};
}

// The sum is e^peak + rest x |e^peak|. Keeping the peak apart keeps terms that it would round away.
template <class V>
struct ExpSum {
  using R = Real<V>;
  enum { takes_long_batches };
  struct State {
    V peak;
    Compensated<V> rest;
  };
  // A value's weight if it is below the peak, and its phase if it is level with it.
  struct Weight {
    enum { costly };
    R peak;
    NR_INLINE static Pair<V, V> of(Weight w, V x) {
      const auto level = bits_of(real_value(x)) == bits_of(w.peak);
      const V phase = phase_of(x);
      return {pick(level, splat<V>(0), scaled(phase, weight_of(real_value(x) - w.peak))),
              pick(level, phase, splat<V>(0))};
    }
  };

  NR_INLINE static State identity() {
    return {splat<V>(-infinity<Scalar<V>>()), exactly(splat<V>(-1))};
  }
  template <class B>
  NR_INLINE static V peak_of(B batch) {
    return as_peak(fold<LargestOrEither>(batch, Itself()));
  }
  template <class B>
  NR_INLINE static State start(B batch) {
    return start(batch, peak_of(batch));
  }
  template <class B>
  NR_INLINE static State start(B batch, V peak) {
    const Pair<V, V> sums = fold<Both<Add, Add>>(batch, Weight{real_value(peak)});
    return {peak,
            exactly(scaled(sums.first, unit_of_weight(R())) + (sums.second - phase_of(peak)))};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  // The peak moves only when well beaten, or a slow ramp would round the sum at every batch.
  NR_INLINE static auto moves(V peak, V to) { return real_value(to) > real_value(peak) + R(1); }
  NR_INLINE static State merge(State a, State b) {
    const auto swap = moves(a.peak, b.peak);
    const State base = pick(swap, b, a);
    const State other = pick(swap, a, b);
    const R high = real_value(base.peak);
    const R low = real_value(other.peak);
    const R weight = weight_of(pick(low == high, R(0), low - high));  // both may be infinite
    const V total = phase_of(other.peak) + rounded(other.rest);
    return {base.peak, plus(base.rest, scaled(scaled(total, weight), unit_of_weight(R())))};
  }
};

template <class E>
struct ExpSumRule {
  using Input = Inexact<E>;
  using Work = Loaded<Input>;
  using Result = Input;
  enum { traits = 0 };
  template <class V>
  using Fold = ExpSum<V>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F) {
    return log_beside(s.peak, rounded(s.rest));
  }
};

template <class E>
using LogSumExp = IfFamily<E, kTicks, Undefined, ExpSumRule<Inexact<E>>>;

}  // namespace ops
}  // namespace nr
