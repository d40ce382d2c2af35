namespace nr {
namespace ops {

// Within a factor of two of the magnitude, and cheap.
template <class V>
NR_INLINE V extent(V x) {
  return magnitude(x);
}
template <class V>
NR_INLINE V extent(Complex<V> x) {
  return magnitude(x.re) + magnitude(x.im);
}

// A product, value x 2^exponent, which cannot overflow or underflow on the way.
template <class V>
struct ScaledProduct {
  using T = Scalar<V>;
  using R = Real<V>;
  using Bits = As<V, Word<V>>;
  using Short = As<V, Signed<sizeof(T)>>;
  using Long = As<V, i64>;
  enum { kFraction = Format<T>::fraction_bits, kBias = Format<T>::bias };
  struct State {
    Long exponent;
    V value;
  };

  NR_INLINE static R least_normal() { return two_to<R>(Short(1 - int(kBias))); }
  // In two steps, of which only the second can round.
  NR_INLINE static V times_two_to(V x, Short exponent) {
    const Short first_step = exponent >> 1;
    return scaled(scaled(x, two_to<R>(first_step)), two_to<R>(exponent - first_step));
  }

  // x as an exponent, and a value whose larger part is in [1, 2) unless it is 0, infinite or NaN.
  struct Split {
    enum { costly };
    NR_INLINE static Pair<R, Short> of(Split, R x) {
      const Bits special = Bits(int(Format<T>::special));
      const auto denormal = magnitude(x) < least_normal();
      const Bits bits = bits_of(pick(denormal, x * two_to<R>(Short(int(kFraction))), x));
      const Bits field = (bits >> int(kFraction)) & special;
      const R value = reinterpret<T>((bits & ~(special << int(kFraction))) | bits_of(R(1)));
      const Short bias = pick(denormal, Short(int(kBias) + int(kFraction)), Short(int(kBias)));
      return {pick(field == Bits(0) || field == special, x, value),
              reinterpret<Scalar<Short>>(field) - bias};
    }
    template <class Part>
    NR_INLINE static Pair<V, Short> of(Split split, Complex<Part> x) {
      const Short exponent = of(split, larger(magnitude(x.re), magnitude(x.im))).second;
      return {times_two_to(x, -exponent), exponent};
    }
  };

  // A plain product, beside the least extent that it passed through.
  struct Watched {
    NR_INLINE static Pair<V, R> identity(Pair<V, R>) { return {splat<V>(1), R(1)}; }
    NR_INLINE static Pair<V, R> of(Watched, V x) { return {x, R(1)}; }
    NR_INLINE static Pair<V, R> of(Pair<V, R> a, Pair<V, R> b) {
      const V product = a.first * b.first;
      return {product, lesser(extent(product), lesser(a.second, b.second))};
    }
  };

  NR_INLINE static State identity() { return {Long(0), splat<V>(1)}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    const Pair<V, R> plain = fold<Watched>(batch, Watched());
    const auto stayed_normal =
        plain.second >= least_normal() && extent(plain.first) < infinity<R>();
    if (!any_lane(!stayed_normal)) return {Long(0), plain.first};
    return start_scaled(batch);
  }
  template <class B>
  NR_INLINE static State start_scaled(B batch) {
    const Pair<V, Short> split = fold<Both<Multiply, Add>>(batch, Split());
    return {convert<i64>(split.second), split.first};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  NR_INLINE static State merge(State a, State b) {
    const Pair<V, Short> x = Split::of(Split(), a.value);
    const Pair<V, Short> y = Split::of(Split(), b.value);
    return {a.exponent + b.exponent + convert<i64>(x.second + y.second), x.first * y.first};
  }
  NR_INLINE static State seed(V x) { return {Long(0), x}; }

  NR_INLINE static V value(State s) {
    if (!any_lane(s.exponent != Long(0))) return s.value;
    const Pair<V, Short> x = Split::of(Split(), s.value);
    const Long reach = Long(2 * int(kBias) - 2);
    const Long exponent = s.exponent + convert<i64>(x.second);
    return times_two_to(x.first, convert<Scalar<Short>>(greater(lesser(exponent, reach), -reach)));
  }
};

template <class E>
struct FloatProd {
  using Input = E;
  using Work = Loaded<E>;
  using Result = E;
  enum { traits = 0 };
  template <class V>
  using Fold = ScaledProduct<V>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F) {
    return ScaledProduct<decltype(s.value)>::value(s);
  }
};

// Narrow integers multiply exactly in 32-bit lanes, Group at a time, before each wrapping step.
template <class V, int Group>
struct GroupedProduct {
  using U = As<V, u64>;
  struct State {
    U value;
  };
  NR_INLINE static State identity() { return {U(1)}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    const int count = B::count(batch);
    U product = U(1);
    NR_UNROLL
    for (int first = 0; first < count; first += Group) {
      const int end = count - first < Group ? count : first + Group;
      V group = V(1);
      NR_UNROLL
      for (int i = first; i < end; ++i) {
        look_ahead<1>(batch, i);
        group = group * pick(B::keeps(batch, i), B::value(batch, i), V(1));
      }
      product = first == 0 ? convert<u64>(group) : product * convert<u64>(group);
    }
    return {product};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  NR_INLINE static State merge(State a, State b) { return {a.value * b.value}; }
  template <class T>
  NR_INLINE static State seed(T x) {
    return {convert<u64>(x)};
  }
};

template <class E>
struct NarrowProd {
  using Input = E;
  using Work = IfFamily<E, kSigned, i32, u32>;
  using Result = Total<E>;
  enum { traits = 0 };
  template <class V>
  using Fold = GroupedProduct<V, int(About<E>::family) == int(kBoolean) ? int(kBatchLimit)
                                                                        : 4 / int(sizeof(E))>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F) {
    return s.value;
  }
};

template <class E>
using IntegerProd = Select<sizeof(E) <= 2, NarrowProd<E>,
                           JoinRule<Select<sizeof(E) == 8, u64, E>, u64, Total<E>, 0, Multiply>>;

template <class E>
using Prod = IfInteger<E, IntegerProd<E>, IfFamily<E, kTicks, Undefined, FloatProd<E>>>;

}  // namespace ops
}  // namespace nr
