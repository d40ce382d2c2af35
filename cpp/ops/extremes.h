// min and max, with and without NaN, and ptp.
namespace nr {
namespace ops {

// A join that passes over NaN, and so is left with NaN only where there was no number.
template <bool Maximum>
struct ExtremeNumber {
  template <class V>
  NR_INLINE static V identity(V) {
    return Limits<V>::missing();
  }
  template <class V>
  NR_INLINE static V of(V a, V b) {
    if (Maximum) return larger_number(a, b);
    return smaller_number(a, b);
  }
  template <class V>
  NR_INLINE static As<V, i32> count(V x) {
    return pick(is_nan(x), As<V, i32>(0), As<V, i32>(1));
  }
};

template <class E, class Join>
using Extreme = JoinRule<E, Loaded<E>, E, kNoIdentity, Join>;
template <class E, bool Maximum>
using NanExtreme = JoinRule<E, Loaded<E>, E, kNoIdentity | kDropsNan, ExtremeNumber<Maximum>>;

template <class E>
using Min = Extreme<E, IfFamily<E, kBoolean, And, Smallest>>;
template <class E>
using Max = Extreme<E, IfFamily<E, kBoolean, Or, Largest>>;
template <class E>
using NanMin = IfInteger<E, Min<E>, NanExtreme<E, false>>;
template <class E>
using NanMax = IfInteger<E, Max<E>, NanExtreme<E, true>>;

struct Twice {
  template <class V>
  NR_INLINE static Pair<V, V> of(Twice, V x) {
    return {x, x};
  }
};

// What min, max and ptp take from the state that they share.
struct Low {
  template <class V>
  NR_INLINE static V of(Pair<V, V> range) {
    return pick(is_nan(range.second), range.second, range.first);
  }
};
struct High {
  template <class V>
  NR_INLINE static V of(Pair<V, V> range) {
    return range.second;
  }
};
struct Width {
  template <class V>
  NR_INLINE static V of(Pair<V, V> range) {
    return range.second - range.first;
  }
};
struct WrappingWidth {
  template <class V>
  NR_INLINE static As<V, Word<V>> of(Pair<V, V> range) {
    return bits_of(range.second) - bits_of(range.first);
  }
};

template <class E, class Answer>
struct RangeRule {
  using Input = E;
  using Work = Loaded<E>;
  using Result = E;
  enum { traits = kNoIdentity };
  template <class V>
  using Fold =
      Joined<V, IfFamily<E, kBoolean, Both<And, Or>, Both<SmallestOrEither, Largest>>, Twice>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F) {
    return Answer::of(s.value);
  }
};

template <class E>
using RangeMin = RangeRule<E, Low>;
template <class E>
using RangeMax = RangeRule<E, High>;
template <class E>
using Ptp = IfFamily<E, kBoolean, Undefined, RangeRule<E, IfInteger<E, WrappingWidth, Width>>>;

}  // namespace ops
}  // namespace nr
