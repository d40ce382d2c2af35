// Joins a value's term to a result in fewer instructions than making the term and then joining it:
// squares are fused into their sums, and with mask registers, a join skips lanes by itself.
#pragma once

#include "cpu/simd/math.h"

namespace nr::cpu::NR_ISA {

// Other joins gain nothing by it, and would lose by the longer chain.
template <class Join>
inline constexpr bool kSkipsLanes = kVectorBytes == 64 && std::same_as<Join, Add>;
template <class First, class Second>
inline constexpr bool kSkipsLanes<Both<First, Second>> = kSkipsLanes<First> && kSkipsLanes<Second>;

template <class Term>
concept Deviates = requires(Term term) { term.center; };
template <class Term>
concept Squares = kFusesMultiplyAdd && (Deviates<Term> || std::same_as<Term, Euclidean>);

template <class V>
NR_INLINE V plus_squared(V sum, V x) {
  if constexpr (std::integral<Scalar<V>>) {
    return sum + squared(x);
  } else {
    return multiply_add(x, x, sum);
  }
}
template <class V>
NR_INLINE V plus_squared(V sum, Complex<V> x) {
  return plus_squared(plus_squared(sum, x.re), x.im);
}

// Among the sums of a term that deviates, which may have others beside them.
template <class Sums>
NR_INLINE auto& squares_in(Sums& sums) {
  if constexpr (requires { sums.first.second; }) {
    return sums.first.second;
  } else {
    return sums.second;
  }
}

template <class Join, class Result, class Term, class V>
NR_INLINE Result linked(Result result, Term term, V x) {
  if constexpr (Squares<Term> && !Deviates<Term>) {
    return plus_squared(result, x);
  } else {
    Result joined = Join::of(result, Term::of(term, x));
    if constexpr (Squares<Term>)
      squares_in(joined) = plus_squared(squares_in(result), x - term.center);
    return joined;
  }
}

}  // namespace nr::cpu::NR_ISA
