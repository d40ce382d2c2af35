// Complex lanes: two real fields, ordered by real and then by imaginary part.
namespace nr {
namespace ops {

template <class V>
NR_INLINE Complex<V> operator+(Complex<V> a, Complex<V> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class V>
NR_INLINE Complex<V> operator-(Complex<V> a, Complex<V> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class V>
NR_INLINE Complex<V> operator*(Complex<V> a, Complex<V> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class V>
NR_INLINE Complex<V> scaled(Complex<V> x, V factor) {
  return {x.re * factor, x.im * factor};
}
template <class V>
NR_INLINE Complex<V> over_count(Complex<V> x, V count) {
  return {over_count(x.re, count), over_count(x.im, count)};
}
template <class V>
NR_INLINE V dot(Complex<V> a, Complex<V> b) {
  return a.re * b.re + a.im * b.im;
}
template <class V>
NR_INLINE V squared(Complex<V> x) {
  return dot(x, x);
}
// Scaled by the larger part, so that it overflows only when the answer does.
template <class V>
NR_INLINE V magnitude(Complex<V> x) {
  const V re = magnitude(x.re);
  const V im = magnitude(x.im);
  const V big = larger(re, im);
  const V ratio = pick(big == V(0), V(0), lesser(re, im) / big);
  const V endless = infinity<V>();
  return pick(re == endless || im == endless, endless, big * square_root(V(1) + ratio * ratio));
}
template <class V>
NR_INLINE Complex<V> if_finite(Complex<V> test, Complex<V> chosen, Complex<V> other) {
  return {if_finite(test.re, chosen.re, other.re), if_finite(test.im, chosen.im, other.im)};
}
template <class V>
NR_INLINE As<V, Word<V>> truth(Complex<V> x) {
  return truth(x.re) | truth(x.im);
}

template <class V>
NR_INLINE auto is_nan(Complex<V> x) {
  return is_nan(x.re) || is_nan(x.im);
}
template <class V>
NR_INLINE auto operator==(Complex<V> a, Complex<V> b) {
  return a.re == b.re && a.im == b.im;
}
// False beside a NaN, as for reals.
template <class V>
NR_INLINE auto operator<(Complex<V> a, Complex<V> b) {
  return (a.re < b.re && !(is_nan(a.im) || is_nan(b.im))) || (a.re == b.re && a.im < b.im);
}

template <class V>
struct Limits<Complex<V>> {
  NR_INLINE static Complex<V> highest() { return {infinity<V>(), infinity<V>()}; }
  NR_INLINE static Complex<V> lowest() { return {-infinity<V>(), -infinity<V>()}; }
  NR_INLINE static Complex<V> missing() { return {not_a_number<V>(), V(0)}; }
};

}  // namespace ops
}  // namespace nr
