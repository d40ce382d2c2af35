// The fold for a few rows, written out row by row. A loop would cost more than the rows do, and
// prefetchers follow a row best if it has a load instruction to itself.
#pragma once

#include "cpu/simd/costly.h"

namespace nr::cpu::NR_ISA {

template <class Read>
using FewRows = Rows<Read, kFewRows>;

template <class Batch>
inline constexpr bool kIsFew = false;
template <class Read, int Limit>
inline constexpr bool kIsFew<Rows<Read, Limit>> = Limit <= kFewRows;
template <class Batch>
inline constexpr bool kIsFew<SkippingNan<Batch>> = kIsFew<Batch>;

template <class Batch, class Term>
concept WrittenOut = kIsFew<Batch> && !Costly<Batch, Term>;

// Visits each row after the first.
template <class Batch>
NR_INLINE void for_later_rows(Batch batch, auto visit) {
  look_ahead<1>(batch, 0);
#pragma GCC unroll 12
  for (int i = 1; i < kFewRows; ++i) {
    if (i == Batch::count(batch)) break;
    look_ahead<1>(batch, i);
    visit(i);
  }
}

// The odd and the even rows have a chain each.
template <class Join, class Batch, class Term>
struct FewFolder {
  NR_INLINE static auto all(Batch batch, Term term) {
    auto even = kept_term<Join>(batch, term, 0);
    auto odd = Join::identity(even);
    for_later_rows(batch, [&](int i) NR_LAMBDA {
      if (i == 1) {
        odd = kept_term<Join>(batch, term, i);
      } else if (i % 2 == 0) {
        even = with_terms<Join, 1>(even, batch, term, i);
      } else {
        odd = with_terms<Join, 1>(odd, batch, term, i);
      }
    });
    return Join::of(even, odd);
  }
};

}  // namespace nr::cpu::NR_ISA

template <class Join, class Batch, class Term>
  requires nr::cpu::NR_ISA::WrittenOut<Batch, Term>
struct nr::ops::Folder<Join, Batch, Term> : cpu::NR_ISA::FewFolder<Join, Batch, Term> {};
