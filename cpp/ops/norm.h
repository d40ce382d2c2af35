// vector_norm of finite order. Order 0 is count_nonzero, and the infinite orders are in absmax.h.
namespace nr {
namespace ops {

struct Taxicab {
  template <class V>
  NR_INLINE static auto of(Taxicab, V x) {
    return magnitude(x);
  }
  template <class V>
  NR_INLINE static V root(V sum, Scalar<V>) {
    return sum;
  }
};

// The next two can measure in a Unit near a peak. ratio(a, b) is a's term when measured in b.
struct Euclidean {
  template <class R>
  struct Unit {
    R size;
  };
  template <class V>
  NR_INLINE static Real<V> of(Euclidean, V x) {
    return squared(x);
  }
  template <class V>
  NR_INLINE static Real<V> of(Euclidean, V x, Real<V> unit) {
    return squared(scaled(x, inverse(unit)));
  }
  template <class V>
  NR_INLINE static V root(V sum, Scalar<V>) {
    return square_root(sum);
  }
  // A power of two whose inverse is a normal number too, so that scaling is an exact product.
  template <class R>
  NR_INLINE static Unit<R> unit(Euclidean, R peak) {
    const auto field = bits_of(peak) >> int(Format<Scalar<R>>::fraction_bits);
    const As<R, Word<R>> least(1), most(2 * Format<Scalar<R>>::bias - 1);
    return {from_exponent<Scalar<R>>(lesser(greater(field, least), most))};
  }
  template <class R>
  NR_INLINE static R inverse(R unit) {
    return reinterpret<Scalar<R>>(bits_of(R(1)) + (bits_of(R(1)) - bits_of(unit)));
  }
  template <class R>
  NR_INLINE static R ratio(Unit<R> a, Unit<R> b) {
    return squared(a.size * inverse(b.size));
  }
};

struct Minkowski {
  enum { costly };
  wide order;
  template <class R>
  struct Unit {
    R size, order;
  };
  template <class V>
  NR_INLINE static Real<V> of(Minkowski m, V x) {
    return power(magnitude(x), Scalar<V>(m.order));
  }
  template <class V>
  NR_INLINE static Real<V> of(Minkowski m, V x, Real<V> unit) {
    return of(m, magnitude(x) / unit);
  }
  template <class V>
  NR_INLINE static V root(V sum, Scalar<V> order) {
    return power(sum, 1 / order);
  }
  // The peak itself, since a large order takes any other ratio out of range.
  template <class R>
  NR_INLINE static Unit<R> unit(Minkowski m, R peak) {
    return {peak, splat<R>(m.order)};
  }
  template <class R>
  NR_INLINE static R ratio(Unit<R> a, Unit<R> b) {
    return exponential(logarithm(a.size / b.size) * b.order);
  }
};
NR_INLINE Euclidean with_order(Euclidean, wide) { return {}; }
NR_INLINE Minkowski with_order(Minkowski, wide order) { return {order}; }

// A sum of powers that leaves the range only if its root does. A batch is added plainly, and again
// in a unit near its peak if that came too close to either end of the range.
template <class V, class Metric>
struct PowerSum {
  using R = Real<V>;
  using Unit = typename Metric::template Unit<R>;
  enum { kBias = Format<Scalar<V>>::bias, kSafe = 5 * kBias / 8 };
  struct State {
    Compensated<R> sum;
    Unit unit;
  };
  struct InUnits {
    enum { costly };
    Metric metric;
    R unit;
    NR_INLINE static R of(InUnits u, V x) { return Metric::of(u.metric, x, u.unit); }
  };
  NR_INLINE static R power_of_two(int exponent) { return two_to<R>(As<V, i32>(exponent)); }

  NR_INLINE static State identity() { return {exactly(R(0)), Metric::unit(Metric(), R(1))}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    const Metric metric = with_order(Metric(), B::order(batch));
    const State plain = {exactly(fold<Add>(batch, metric)), Metric::unit(metric, R(1))};
    const R sum = plain.sum.total;
    const auto unsafe = sum < power_of_two(-int(kSafe)) || power_of_two(kSafe) < sum;
    if (!any_lane(unsafe)) return plain;

    R peak = fold<Largest>(batch, Magnitude());
    if (B::order(batch) < 0) peak = fold<Smallest>(batch, Magnitude());
    const auto scalable = unsafe && R(0) < peak && peak < infinity<R>();
    if (!any_lane(scalable)) return plain;
    const Unit unit = Metric::unit(metric, pick(scalable, peak, R(1)));
    return {exactly(fold<Add>(batch, InUnits{metric, unit.size})), unit};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  // The unit changes only when well beaten, or a slow ramp would round the sum at every batch.
  NR_INLINE static State merge(State a, State b) {
    if (any_lane(a.unit.size != b.unit.size)) {
      const R most = power_of_two(8);
      const auto swap =
          a.sum.total == R(0) || (b.sum.total != R(0) && most < Metric::ratio(b.unit, a.unit));
      const State other = pick(swap, a, b);
      a = pick(swap, b, a);
      const R factor =
          lesser(greater(Metric::ratio(other.unit, a.unit), power_of_two(1 - int(kBias))), most);
      b.sum = Compensated<R>{other.sum.total * factor, other.sum.error * factor};
    }
    return {plus(Compensated<R>{a.sum.total, a.sum.error + b.sum.error}, b.sum.total),
            pick(a.sum.total == R(0), b.unit, a.unit)};  // the identity's unit knows no order
  }
};

template <class E, class Metric>
struct ScaledNormRule {
  using Input = E;
  using Work = Loaded<Inexact<E>>;
  using Result = RealPart<Inexact<E>>;
  enum { traits = 0 };
  template <class V>
  using Fold = PowerSum<V, Metric>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    return Metric::root(rounded(s.sum), f.order) * s.unit.size;
  }
};

template <class E, class Metric>
struct NormRule {
  using Input = E;
  using Work = Loaded<Inexact<E>>;
  using Result = RealPart<Inexact<E>>;
  enum { traits = 0 };
  template <class V>
  using Fold = CompensatedSum<V, Metric>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    return Metric::root(rounded(s), f.order);
  }
};

// The magnitudes and squares of bytes add up exactly, in integers.
template <class E, class Metric>
struct ByteNormRule {
  using Input = E;
  using Work = i32;
  using Result = wide;
  enum { traits = 0 };
  template <class V>
  using Fold = WrappingSum<V, Metric>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F f) {
    return Metric::root(convert<wide>(s.total), f.order);
  }
};
template <class E, class Metric>
using Norm = IfFamily<E, kTicks, Undefined,
                      Select<sizeof(E) == 1, ByteNormRule<E, Metric>, NormRule<E, Metric>>>;

template <class E>
using Norm1 = Norm<E, Taxicab>;
// The squares of an integer no wider than its lanes cannot leave their range.
template <class E>
using Norm2 = Select<About<E>::is_integer && sizeof(E) <= sizeof(wide), Norm<E, Euclidean>,
                     IfFamily<E, kTicks, Undefined, ScaledNormRule<E, Euclidean>>>;
template <class E>
using NormP = IfFamily<E, kTicks, Undefined, ScaledNormRule<Inexact<E>, Minkowski>>;

}  // namespace ops
}  // namespace nr
