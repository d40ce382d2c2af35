// The extremes of 16-bit floats, found without converting them. Three of a batch's values stand for
// all of them, NaN included: those whose bits are the largest signed number, and the largest and
// the smallest unsigned one.
#pragma once

#include "cpu/simd/rows.h"

namespace nr::cpu::NR_ISA {

template <class Read>
concept DenseHalves = is_half(dtype_of<typename Read::Input>()) && !Read::kMasked;
template <class Join>
concept FindsExtremes = OneOf<Join, Largest, LargestOrEither, Smallest, LargestFromZero,
                              Both<SmallestOrEither, Largest>>;

template <class Join, class Read, int Limit, class Term>
struct HalvesFolder {
  using Batch = Rows<Read, Limit>;
  static constexpr int N = Read::kLanes;
  using Bits = Vec<u16, 2 * N>;  // two rows

  struct Candidates {
    Bits positive, negative, least;

    NR_INLINE void add(Bits x) {
      positive = reinterpret<u16>(greater(reinterpret<i16>(positive), reinterpret<i16>(x)));
      negative = greater(negative, x);
      least = lesser(least, x);
    }
  };

  NR_INLINE static Bits two_rows(Batch batch, int first, int second) {
    return join(load<u16, N>(batch.values + first * batch.value_step),
                load<u16, N>(batch.values + second * batch.value_step));
  }
  NR_INLINE static auto term_of(Term term, Vec<u16, N> bits) {
    return Term::of(term, to_floats<typename Read::Input>(bits));
  }

  NR_INLINE static auto all(Batch batch, Term term) {
    const int count = Batch::count(batch);
    const Bits last = two_rows(batch, 0, count - 1);
    Candidates both{last, last, last};
    int i = 0;
    for (; i + 4 <= count; i += 4) {
      look_ahead<4>(batch, i);
      both.add(two_rows(batch, i, i + 1));
      both.add(two_rows(batch, i + 2, i + 3));
    }
    if (i + 2 <= count) both.add(two_rows(batch, i, i + 1));
    const auto positive = reinterpret<i16>(both.positive);
    return Join::of(term_of(term, reinterpret<u16>(greater(half<0>(positive), half<1>(positive)))),
                    Join::of(term_of(term, greater(half<0>(both.negative), half<1>(both.negative))),
                             term_of(term, lesser(half<0>(both.least), half<1>(both.least)))));
  }
};

}  // namespace nr::cpu::NR_ISA

template <nr::cpu::NR_ISA::FindsExtremes Join, nr::cpu::NR_ISA::DenseHalves Read, int Limit,
          class Term>
  requires(Limit > nr::cpu::kFewRows && (!std::same_as<Term, nr::ops::Magnitude> ||
                                         std::same_as<Join, nr::ops::LargestFromZero>))
struct nr::ops::Folder<Join, nr::cpu::NR_ISA::Rows<Read, Limit>, Term>
    : cpu::NR_ISA::HalvesFolder<Join, Read, Limit, Term> {};
