// How a thread folds a batch: in a few chains of predicated steps.
namespace nr {
namespace kernels {

NR_INLINE i32 multiply_add(i32 a, i32 b, i32 c) { return a * b + c; }
template <class T>
NR_INLINE Complex<T> multiply_add(Complex<T> a, T b, Complex<T> c) {
  return {multiply_add(a.re, b, c.re), multiply_add(a.im, b, c.im)};
}

template <class T>
NR_INLINE T plus_square(T sum, T x) {
  return multiply_add(x, x, sum);
}
template <class T>
NR_INLINE T plus_square(T sum, Complex<T> x) {
  return plus_square(plus_square(sum, x.re), x.im);
}

// One step of a fold. It skips a value by not joining it, which a GPU does for free with a
// predicate. Choosing an identity in its place would cost an instruction for each word.
template <class Join, class Term>
struct Link {
  template <class R, class V>
  NR_INLINE static R of(Term term, R result, V x, bool keeps) {
    return pick(keeps, Join::of(result, Term::of(term, x)), result);
  }
};
template <>
struct Link<Add, Euclidean> {
  template <class R, class V>
  NR_INLINE static R of(Euclidean, R sum, V x, bool keeps) {
    return pick(keeps, plus_square(sum, x), sum);
  }
};

enum { kChainLength = 8 };

template <class Join, class B, class Term>
struct Chained {
  using Result = decltype(Term::of(Term(), typename B::Value()));
  NR_INLINE static Result chain(B batch, Term term, int first, int chains) {
    Result result = Join::identity(Result());
    NR_UNROLL
    for (int i = first; i < B::count(batch); i += chains) {
      result = Link<Join, Term>::of(term, result, B::value(batch, i), B::keeps(batch, i));
    }
    return result;
  }
  NR_INLINE static Result all(B batch, Term term) {
    const int chains = (B::count(batch) + kChainLength - 1) / kChainLength;
    Result result = chain(batch, term, 0, chains);
    NR_UNROLL
    for (int i = 1; i < chains; ++i) result = Join::of(result, chain(batch, term, i, chains));
    return result;
  }
};

}  // namespace kernels

namespace ops {

template <class Join, class Input, class V, kernels::NanPolicy Nan, class B, class Term>
struct Folder<Join, kernels::Feed<Input, V, Nan, B>, Term> {
  NR_INLINE static auto all(kernels::Feed<Input, V, Nan, B> batch, Term term) {
    return kernels::Chained<Join, kernels::Feed<Input, V, Nan, B>, Term>::all(batch, term);
  }
};

}  // namespace ops
}  // namespace nr
