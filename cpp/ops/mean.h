namespace nr {
namespace ops {

template <class E>
struct FloatMean {
  using Input = E;
  using Work = Loaded<E>;
  using Result = E;
  enum { traits = kUsesCount };
  template <class V>
  using Fold = CompensatedSum<V>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    return over_count(rounded(s), f.count);
  }
};

// Sixty-four bits hold the sum of 2^47 integers of up to 16 bits.
template <class E>
struct NarrowMean {
  using Input = E;
  using Work = Roomy<E>;
  using Result = wide;
  enum { traits = kUsesCount };
  template <class V>
  using Fold = WrappingSum<V>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    return over_count(convert<wide>(reinterpret<i64>(s.total)), f.count);
  }
};

// The exact 128-bit sum of 64-bit lanes. If Split, their halves are added apart within a batch.
template <class V, bool Split>
struct ExactSum {
  using U = As<V, u64>;
  using I = As<V, i64>;
  struct State {
    U low, high;
  };
  struct Halves {
    template <class T>
    NR_INLINE static Pair<U, I> of(Halves, T x) {
      const auto whole = real_value(x);
      if (Split) return {bits_of(whole) & U(0xffffffffu), reinterpret<i64>(whole >> 32)};
      return {bits_of(whole), I(0)};
    }
  };
  NR_INLINE static State extended(I x) { return {bits_of(x), pick(x < I(0), ~U(0), U(0))}; }

  NR_INLINE static State identity() { return {U(0), U(0)}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    const Pair<U, I> sums = fold<Both<Add, Add>>(batch, Halves());
    const State low = extended(reinterpret<i64>(sums.first));
    if (!Split) return low;
    return merge(low, {bits_of(sums.second) << 32, bits_of(sums.second >> 32)});
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  NR_INLINE static State merge(State a, State b) {
    const U low = a.low + b.low;
    return {low, a.high + b.high + pick(low < a.low, U(1), U(0))};
  }
};

// The low word is read as signed, so that a small negative sum does not cancel.
template <class S>
NR_INLINE auto approximate(S sum) {
  const auto low = reinterpret<i64>(sum.low);
  const auto high = reinterpret<i64>(sum.high + (sum.low >> 63));
  return convert<wide>(high) * (wide(u64(1) << 63) * 2) + convert<wide>(low);
}

template <class E>
struct WideMean {
  using Input = E;
  using Work = Roomy<E>;
  using Result = wide;
  enum { traits = kUsesCount };
  template <class V>
  using Fold = ExactSum<V, sizeof(E) == 8>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    return over_count(approximate(s), f.count);
  }
};

template <class V>
struct TicksSum {
  using Exact = ExactSum<Real<V>, true>;
  struct State {
    typename Exact::State sum;
    V least;  // NaT if any value was
  };
  NR_INLINE static State identity() { return {Exact::identity(), Limits<V>::highest()}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    return {Exact::start(batch), fold<Smallest>(batch, Itself())};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  NR_INLINE static State merge(State a, State b) {
    return {Exact::merge(a.sum, b.sum), smaller(a.least, b.least)};
  }
};

// Rounded toward zero: a floating estimate, then the exact remainder that it leaves.
template <class E>
struct TicksMean {
  using Input = E;
  using Work = E;
  using Result = E;
  enum { traits = kUsesCount };
  template <class V>
  using Fold = TicksSum<V>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    using V = decltype(s.least);
    using I = Real<V>;
    const auto divisor = greater(f.count, As<V, wide>(1));
    const I n = convert<i64>(divisor);
    const wide inside_range = 1 - 1 / wide(u64(1) << 48);
    const I estimate = convert<i64>(approximate(s.sum) / divisor * inside_range);
    const I rest = reinterpret<i64>(s.sum.low - bits_of(estimate) * bits_of(n));
    const I step = rest / n;
    const I left = rest - step * n;
    const I overshoot = pick(reinterpret<i64>(s.sum.high) < I(0), pick(left > I(0), I(-1), I(0)),
                             pick(left < I(0), I(1), I(0)));
    return pick(is_nan(s.least) || f.count < divisor, Limits<V>::missing(),
                V{estimate + (step - overshoot)});
  }
};

template <class E>
using Mean = IfInteger<E, Select<sizeof(E) <= 2, NarrowMean<E>, WideMean<E>>,
                       IfFamily<E, kTicks, TicksMean<E>, FloatMean<E>>>;

}  // namespace ops
}  // namespace nr
