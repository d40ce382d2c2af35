// A batch is how a backend hands an op its input: up to kBatchLimit values for each lane.
//
//   Value                 the lanes
//   dense                 an enumerator: whether every value is kept
//   skips_nan             another: whether no NaN is
//   count(b)              how many values each lane has, at least 1
//   value(b, i)           the i-th value; any bits at all where it is not kept
//   keeps(b, i)           a mask of the lanes that keep it, or Always
//   rank<R>(b, i)         lanes R in 0..126 that order the batch's values by logical index
//   position(b, rank)     the logical index of the value with that rank, in i64 lanes
//   order(b)              the call's `ord`
namespace nr {
namespace ops {

// With this many, no value passes through more than 12 plain additions in fold(). Long batches
// are for folds whose work on a batch as a whole is costly.
enum { kBatchLimit = 32, kLongBatchLimit = 4 * kBatchLimit };

struct Always {};
template <class T>
NR_INLINE T pick(Always, T chosen, T) {
  return chosen;
}
template <class Mask>
NR_INLINE Mask operator&&(Always, Mask mask) {
  return mask;
}

// A backend may overload this to ask for memory at the pace at which values are used: here,
// Count of them from the i-th.
template <int Count, class B>
NR_INLINE void look_ahead(B, int) {}

// A backend whose batches are long may overload this to give a few values of each lane.
template <class B>
NR_INLINE B sample_of(B batch) {
  return batch;
}

// One of each lane's kept values, if it has any.
template <class B>
NR_INLINE typename B::Value any_kept(B batch) {
  auto x = splat<typename B::Value>(0);
  const int count = B::dense ? 1 : B::count(batch);
  NR_UNROLL
  for (int i = 0; i < count; ++i) x = pick(B::keeps(batch, i), B::value(batch, i), x);
  return x;
}

// The load policy of the NaN-skipping ops.
template <class B>
struct SkippingNan {
  B batch;
  using Value = typename B::Value;
  enum { dense = 0, skips_nan = 1 };
  NR_INLINE static int count(SkippingNan b) { return B::count(b.batch); }
  NR_INLINE static Value value(SkippingNan b, int i) { return B::value(b.batch, i); }
  NR_INLINE static auto keeps(SkippingNan b, int i) {
    return B::keeps(b.batch, i) && is_number(value(b, i));
  }
  template <class R>
  NR_INLINE static R rank(SkippingNan b, int i) {
    return B::template rank<R>(b.batch, i);
  }
  NR_INLINE static As<Value, i64> position(SkippingNan b, As<Value, i64> rank) {
    return B::position(b.batch, rank);
  }
  NR_INLINE static wide order(SkippingNan b) { return B::order(b.batch); }
};

template <int Count, class B>
NR_INLINE void look_ahead(SkippingNan<B> b, int i) {
  look_ahead<Count>(b.batch, i);
}

// Two results from one pass.
template <class A, class B>
struct Pair {
  A first;
  B second;
};

template <class Join, class B, class Term>
NR_INLINE auto kept_term(B batch, Term term, int i) {
  using Result = decltype(Term::of(term, B::value(batch, i)));
  return pick(B::keeps(batch, i), Term::of(term, B::value(batch, i)), Join::identity(Result()));
}

// Joins the terms of 1 or 4 values, from the i-th, to a result. A backend may overload this.
template <class Join, int Count, class Result, class B, class Term>
NR_INLINE Result with_terms(Result result, B batch, Term term, int i) {
  Result terms = kept_term<Join>(batch, term, i);
  if (Count == 1) return Join::of(result, terms);
  terms = Join::of(terms, kept_term<Join>(batch, term, i + 1));
  return Join::of(result, Join::of(terms, Join::of(kept_term<Join>(batch, term, i + 2),
                                                   kept_term<Join>(batch, term, i + 3))));
}

// Joins Term::of(term, x) over the kept values x, four at a time so that the chain stays short.
// A term with an enumerator `costly` tells backends that it is long, or seldom used.
template <class Join, class B, class Term>
struct Folder {
  using Result = decltype(Term::of(Term(), typename B::Value()));
  NR_INLINE static Result some(B batch, Term term, int i, int end) {
    Result result = Join::identity(Result());
    NR_UNROLL
    for (; i + 4 <= end; i += 4) {
      look_ahead<4>(batch, i);
      result = with_terms<Join, 4>(result, batch, term, i);
    }
    NR_UNROLL
    for (; i < end; ++i) {
      look_ahead<1>(batch, i);
      result = with_terms<Join, 1>(result, batch, term, i);
    }
    return result;
  }
  NR_INLINE static Result all(B batch, Term term) {
    const int count = B::count(batch);
    Result result = Join::identity(Result());
    int i = 0;
    do {
      const int end = count - i < kBatchLimit ? count : i + kBatchLimit;
      Result part = some(batch, term, i, end);  // GCC would keep a const struct in memory
      result = pick(i == 0, part, Join::of(result, part));
      i += kBatchLimit;
    } while (i < count);
    return result;
  }
};
template <class Join, class B, class Term>
NR_INLINE auto fold(B batch, Term term) {
  return Folder<Join, B, Term>::all(batch, term);
}

}  // namespace ops
}  // namespace nr
