// Functions on real and integer lanes. The first few are for scalars, and the CPU overloads them
// for its vectors; the rest serve both, unless a backend has an instruction for one.
namespace nr {
namespace ops {

template <class T>
NR_INLINE T pick(bool mask, T chosen, T other) {
  if (mask) return chosen;
  return other;
}
NR_INLINE bool any_lane(bool mask) { return mask; }
template <class To, class From>
NR_INLINE To convert(From x) {
  return static_cast<To>(x);
}
template <class To, class From>
NR_INLINE To reinterpret(From x) {
  return bit_cast<To>(x);
}

// The fields of an IEEE float.
template <class T>
struct Format {
  enum {
    fraction_bits = sizeof(T) == 4 ? 23 : 52,
    bias = sizeof(T) == 4 ? 127 : 1023,
    special = sizeof(T) == 4 ? 255 : 2047
  };
};

template <class V>
NR_INLINE As<V, Word<V>> bits_of(V x) {
  return reinterpret<Word<V>>(x);
}
// The float with this exponent field and no fraction.
template <class T, class Bits>
NR_INLINE As<Bits, T> from_exponent(Bits field) {
  return reinterpret<T>(field << int(Format<T>::fraction_bits));
}
// For the exponents of normal numbers, in lanes of any signed integer.
template <class V, class Exponent>
NR_INLINE V two_to(Exponent exponent) {
  return from_exponent<Scalar<V>>(
      convert<Word<V>>(exponent + Exponent(int(Format<Scalar<V>>::bias))));
}
template <class V>
NR_INLINE V infinity() {
  return splat<V>(from_exponent<Scalar<V>>(Word<V>(Format<Scalar<V>>::special)));
}
template <class V>
NR_INLINE V not_a_number() {
  using T = Scalar<V>;
  return splat<V>(
      bit_cast<T>(Word<V>(2 * Format<T>::special + 1) << (Format<T>::fraction_bits - 1)));
}

// The ends of a type's order, and its NaN.
template <class V>
struct Limits {
  using T = Scalar<V>;
  NR_INLINE static V highest(Is<kReal>) { return infinity<V>(); }
  NR_INLINE static V highest(Is<kSigned>) { return splat<V>(T(Word<V>(-1) >> 1)); }
  NR_INLINE static V highest(Is<kUnsigned>) { return splat<V>(T(-1)); }
  NR_INLINE static V highest() { return highest(typename About<T>::Tag()); }
  NR_INLINE static V lowest(Is<kReal>) { return -highest(); }
  template <Family F>
  NR_INLINE static V lowest(Is<F>) {
    return V(~highest());
  }
  NR_INLINE static V lowest() { return lowest(typename About<T>::Tag()); }
  NR_INLINE static V missing() { return not_a_number<V>(); }
};

template <class V>
NR_INLINE auto is_nan(V x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}
template <class V>
NR_INLINE auto is_number(V x) {
  return x == x;  // NOLINT(misc-redundant-expression)
}

template <class V>
NR_INLINE V magnitude(V x, Is<kReal>) {
  return reinterpret<Scalar<V>>(bits_of(x) & (Word<V>(-1) >> 1));
}
template <class V>
NR_INLINE As<V, Word<V>> magnitude(V x, Is<kSigned>) {
  using Bits = As<V, Word<V>>;
  return pick(x < V(0), Bits(Bits(0) - bits_of(x)), bits_of(x));
}
template <class V>
NR_INLINE V magnitude(V x, Is<kUnsigned>) {
  return x;
}
template <class V>
NR_INLINE auto magnitude(V x) {
  return magnitude(x, typename About<Scalar<V>>::Tag());
}
template <class V>
NR_INLINE V squared(V x) {
  return x * x;
}
template <class V>
NR_INLINE V scaled(V x, V factor) {
  return x * factor;
}
// A count is zero or far from either end of the range, which spares a GPU most of a division.
template <class V>
NR_INLINE V over_count(V x, V count) {
  return x / count;
}
// The inner product, which complex lanes overload.
template <class V>
NR_INLINE V dot(V a, V b) {
  return a * b;
}
// `chosen` where `test` is finite.
template <class V>
NR_INLINE V if_finite(V test, V chosen, V other) {
  return pick(magnitude(test) < infinity<V>(), chosen, other);
}

// Zero only where x is false. Read from the bits, since a GPU may flush denormals.
template <class V>
NR_INLINE As<V, Word<V>> truth(V x) {
  return bits_of(x) << int(int(About<Scalar<V>>::family) == int(kReal));
}

// With a NaN on either side, these two give b...
template <class V>
NR_INLINE V greater(V a, V b) {
  return pick(b < a, a, b);
}
template <class V>
NR_INLINE V lesser(V a, V b) {
  return pick(a < b, a, b);
}
// ...these give the NaN...
template <class V>
NR_INLINE V larger(V a, V b) {
  return pick(is_nan(a), a, greater(a, b));
}
template <class V>
NR_INLINE V smaller(V a, V b) {
  return pick(is_nan(a), a, lesser(a, b));
}
// ...these give whichever is quicker...
template <class V>
NR_INLINE V larger_or_either(V a, V b) {
  return larger(a, b);
}
template <class V>
NR_INLINE V smaller_or_either(V a, V b) {
  return smaller(a, b);
}
// ...and these give the number.
template <class V>
NR_INLINE V larger_number(V a, V b) {
  return pick(is_nan(b), a, greater(a, b));
}
template <class V>
NR_INLINE V smaller_number(V a, V b) {
  return pick(is_nan(b), a, lesser(a, b));
}

// e^x for x up to about 1, in a unit that a backend may choose so as to keep clear of denormals.
template <class V>
NR_INLINE V weight_of(V x) {
  return exponential(x);
}
template <class V>
NR_INLINE V unit_of_weight(V) {
  return V(1);
}

// log(1 + x), with the rounding of 1 + x given back to first order.
template <class V>
NR_INLINE V log_one_plus(V x) {
  const V rounded = V(1) + x;
  const V lost = (x - (rounded - V(1))) / rounded;
  return logarithm(rounded) + if_finite(lost, lost, V(0));
}

}  // namespace ops
}  // namespace nr
