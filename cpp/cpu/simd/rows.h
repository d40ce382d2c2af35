// The usual batch: some rows of one register's worth of columns. They are read when asked for, so
// an op's second pass comes from the L1 cache and nothing spills.
#pragma once

#include "cpu/simd/links.h"
#include "cpu/simd/prefetch.h"
#include "cpu/simd/reading.h"

namespace nr::cpu::NR_ISA {

template <class Read, int Limit>
struct Rows {
  static constexpr int N = Read::kLanes;
  using Input = typename Read::Input;
  using Value = typename Read::Value;
  static constexpr bool dense = !Read::kMasked;
  static constexpr bool skips_nan = false;

  // The top of a sweep's first group.
  NR_INLINE explicit Rows(const Sweep& s)
      : values(s.values.data),
        mask(s.mask.data),
        ahead(s.ahead.data),
        value_step(s.values.row_step),
        mask_step(s.mask.row_step),
        pace(s.ahead.row_step),
        mask_echo(s.mask_echo),
        index(s.index),
        index_step(s.index_step),
        ord(s.order),
        rows(static_cast<int>(s.rows)),
        spread(s.spread) {}

  template <int Other>
  NR_INLINE explicit Rows(const Rows<Read, Other>& same) : Rows(std::bit_cast<Rows>(same)) {}

  NR_INLINE void move_down(i64 by) {
    values += by * value_step;
    if constexpr (!dense) mask += by * mask_step;
    ahead += by * pace;
    index += by * index_step;
  }
  NR_INLINE void move_across(const Sweep& s, i64 groups) {
    values = opaque(values + groups * s.values.group_step);
    if constexpr (!dense) mask = opaque(mask + groups * s.mask.group_step);
    ahead = opaque(ahead + groups * s.ahead.group_step);
  }
  NR_INLINE auto batch() const { return typename Read::template Policy<Rows>{*this}; }

  NR_INLINE static int count(const Rows& b) {
    if (b.rows < 1 || b.rows > Limit) __builtin_unreachable();
    return b.rows;
  }
  NR_INLINE static Value value(const Rows& b, int i) {
    Value values = Read::values_at(b.values + i * b.value_step);
    // Among rows that are written out, GCC would spill it.
    if constexpr (std::is_arithmetic_v<Input> && std::same_as<Input, typename Read::Work> &&
                  Limit > kFewRows)
      return Value(loaded_once(values.raw));
    return values;
  }
  NR_INLINE static auto keeps(const Rows& b, int i) {
    return Read::mask_at(b.mask + i * b.mask_step);
  }
  template <class Rank>
  NR_INLINE static Rank rank(const Rows&, int i) {
    return Rank(kCounting<Scalar<Rank>>[i]);
  }
  NR_INLINE static Vec<i64, N> position(const Rows& b, Vec<i64, N> rank) {
    return stepped(rank, b.index_step) + b.index;
  }
  NR_INLINE static wide order(const Rows& b) { return b.ord; }

  const std::byte* values;
  const std::byte* mask;
  const std::byte* ahead;
  i64 value_step, mask_step, pace, mask_echo;
  i64 index, index_step;
  double ord;
  int rows;
  bool spread;
};

template <class Batch>
inline constexpr bool kIsRows = false;
template <class Read, int Limit>
inline constexpr bool kIsRows<Rows<Read, Limit>> = true;
template <class Batch>
inline constexpr bool kIsRows<SkippingNan<Batch>> = kIsRows<Batch>;

// Where the next memory is one stream, registers that share a line need only one prefetch.
template <class Read>
inline constexpr int kRegistersPerPrefetch =
    kFollowsStreams ? std::clamp(64 / kReadBytes<Read>, 1, 4) : 1;

template <int Count, class Read, int Limit>
NR_INLINE void look_ahead(Rows<Read, Limit> b, int i) {
  if (b.pace == 0) return;
  if (kFollowsStreams && b.spread) {
#pragma GCC unroll 4
    for (int row = 0; row < Count; row += kRegistersPerPrefetch<Read>)
      prefetch_spread(b.ahead + (i + row) * b.pace);
    return;
  }
#pragma GCC unroll 4
  for (int row = 0; row < Count; row += kRegistersPerPrefetch<Read>) {
    prefetch<kReadBytes<Read>>(b.ahead + (i + row) * b.pace);
    if constexpr (Read::kMasked && !kFollowsStreams)
      prefetch(b.mask + (i + row) * b.mask_step + b.mask_echo);
  }
}

template <class Join, int Count, class Result, class Batch, class Term>
  requires(kIsRows<Batch> && (Batch::dense != 0 ? Squares<Term> : kSkipsLanes<Join>))
NR_INLINE Result with_terms(Result result, Batch batch, Term term, int first) {
  Result chain = Count == 1 ? result : kept_term<Join>(batch, term, first);
#pragma GCC unroll 4
  for (int i = Count == 1 ? 0 : 1; i < Count; ++i) {
    chain = pick(Batch::keeps(batch, first + i),
                 linked<Join>(chain, term, Batch::value(batch, first + i)), chain);
  }
  return Count == 1 ? chain : Join::of(result, chain);
}

template <class Read, int Limit>
NR_INLINE auto unmasked(Rows<Read, Limit> b, int i) {
  return Rows<Read, Limit>::keeps(b, i);
}
template <class Batch>
NR_INLINE auto unmasked(SkippingNan<Batch> b, int i) {
  return unmasked(b.batch, i);
}

// Ranks rise with the rows, so a search from the last needs no comparison of them.
template <class Rank, class Batch>
  requires kIsRows<Batch>
NR_INLINE Rank first_rank(Batch batch, typename Batch::Value best) {
  const auto note = [&](Rank& first, int i, auto attained) NR_LAMBDA {
    // A NaN that is skipped attains nothing, so only the mask needs a look.
    first = pick(unmasked(batch, i) && attained, Batch::template rank<Rank>(batch, i), first);
  };
  Rank first = no_rank<Rank>();
  Rank other = first;  // halves the chain
  int i = Batch::count(batch) - 1;
  if (Batch::skips_nan || !any_lane(is_nan(best))) [[likely]] {
    for (; i > 0; i -= 2) {
      note(other, i, Batch::value(batch, i) == best);
      note(first, i - 1, Batch::value(batch, i - 1) == best);
    }
  }
  for (; i >= 0; --i) note(first, i, attains<Batch>(Batch::value(batch, i), best));
  return lesser(first, other);
}

}  // namespace nr::cpu::NR_ISA
