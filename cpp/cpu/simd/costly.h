// The fold for terms that take many registers. Unrolled, they would only spill.
#pragma once

#include "cpu/simd/rows.h"

namespace nr::cpu::NR_ISA {

template <class Batch, class Term>
concept Costly = kIsRows<Batch> && requires { Term::costly; };

// Joins in three levels, so that no value passes through more than 13 additions.
template <class Join, class Batch, class Term>
struct NestedFolder {
  using Result = decltype(Term::of(Term(), typename Batch::Value()));

  NR_INLINE static Result all(Batch batch, Term term) {
    return chain<kLongBatchLimit, kBatchLimit, 8, 1>(batch, term, 0);
  }

 private:
  template <int Length, int Step, int... Rest>
  NR_INLINE static Result chain(Batch batch, Term term, int first) {
    const int end = std::min(first + Length, Batch::count(batch));
    Result result = Join::identity(Result());
    int i = first;
    do {
      if constexpr (Step == 1) {
        look_ahead<1>(batch, i);
        result = Join::of(result, kept_term<Join>(batch, term, i));
      } else {
        result = Join::of(result, chain<Step, Rest...>(batch, term, i));
      }
    } while ((i += Step) < end);
    return result;
  }
};

}  // namespace nr::cpu::NR_ISA

template <class Join, class Batch, class Term>
  requires nr::cpu::NR_ISA::Costly<Batch, Term>
struct nr::ops::Folder<Join, Batch, Term> : cpu::NR_ISA::NestedFolder<Join, Batch, Term> {};
