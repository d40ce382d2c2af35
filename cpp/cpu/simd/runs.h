// The batch for reduced rows: each lane is a contiguous run. A fold reads along the runs a register
// at a time and joins across the lanes at the end, so a run needs neither a transposed copy nor a
// state for each of its columns.
#pragma once

#include "cpu/simd/across.h"
#include "cpu/simd/links.h"
#include "cpu/simd/planes.h"
#include "cpu/simd/prefetch.h"
#include "cpu/simd/reading.h"

namespace nr::cpu::NR_ISA {

// The lanes come in equal parts from a few streams, which are read side by side.
template <class Read>
struct Runs {
  static constexpr int N = Read::kLanes;
  static constexpr int kQuarters = std::min(N, 4);
  static constexpr int kRunsPerQuarter = N / kQuarters;
  using Value = typename Read::Value;
  static constexpr bool dense = !Read::kSkipsNan;
  static constexpr bool skips_nan = Read::kSkipsNan;

  NR_INLINE static int count(const Runs& b) { return b.length; }
  NR_INLINE static Vec<i64, N> position(const Runs& b, Vec<i64, N> rank) {
    return stepped(rank, b.index_step) + b.index;
  }
  NR_INLINE static wide order(const Runs& b) { return b.ord; }

  const std::byte* data;
  std::array<i64, kQuarters> streams;  // where each starts, from there
  i64 pitch;
  int length;
  i64 index, index_step;
  double ord;
  i64 echo;
};

// Floats are added in pieces of this many registers, and those by Kahan's method. With the joins
// across lanes, none then passes through more than 12 plain additions.
inline constexpr int kPieceRegisters = kVectorBytes == 64 ? 8 : 9;

template <class Join, class V>
struct Pieces {
  static constexpr bool kRounds = std::same_as<Join, Add> && std::floating_point<Scalar<V>>;
  Compensated<V> sum{Join::identity(V()), Join::identity(V())};

  NR_INLINE void add(V piece) {
    if constexpr (kRounds) {
      sum = plus(sum, piece);
    } else {
      sum.total = Join::of(sum.total, piece);
    }
  }
  NR_INLINE V result() const { return sum.total; }
};
template <class First, class Second, class A, class B>
struct Pieces<Both<First, Second>, Pair<A, B>> {
  static constexpr bool kRounds = Pieces<First, A>::kRounds;
  Pieces<First, A> first;
  Pieces<Second, B> second;

  NR_INLINE void add(Pair<A, B> piece) {
    first.add(piece.first);
    second.add(piece.second);
  }
  NR_INLINE Pair<A, B> result() const { return {first.result(), second.result()}; }
};

template <class Join, class Read, class Term>
class RunFolder {
 public:
  NR_INLINE static auto all(Runs<Read> batch, Term term) {
    std::array<Result, kPerQuarter> parts;
    NR_UNROLL
    for (int run = 0; run < kPerQuarter; ++run) {
      parts[run] = side_by_side(batch, term, run, std::make_integer_sequence<int, kQuarters>());
    }
    return join_parts<kPerQuarter, kVectorBytes / kQuarters / 2>(parts);
  }

 private:
  using Value = typename Read::Value;
  static constexpr int N = Read::kLanes;
  static constexpr int kQuarters = Runs<Read>::kQuarters;
  static constexpr int kPerQuarter = Runs<Read>::kRunsPerQuarter;

  // A term may ask for the rank of its register's first value.
  NR_INLINE static auto term_of(Term term, Value x, [[maybe_unused]] i64 rank) {
    if constexpr (requires { Term::ranked; }) {
      return Term::of(term, x, rank);
    } else {
      return Term::of(term, x);
    }
  }
  using Result = decltype(term_of(Term(), Value(), 0));
  static constexpr bool kInPieces = Pieces<Join, Result>::kRounds;

  struct Run {
    const std::byte* start;
    i64 echo;
  };
  NR_INLINE static Value read(Run run, i64 rank) {
    const std::byte* const address = run.start + rank * i64{sizeof(typename Read::Input)};
    // Where streams are followed, only a fold of several fields has too few loads in flight.
    if constexpr (sizeof(Result) > kVectorBytes || !kFollowsStreams)
      prefetch<kReadBytes<Read>>(address + run.echo);
    return Read::values_at(address);
  }
  NR_INLINE static Result at(Run run, i64 rank, Term term, auto keeps) {
    const Value x = read(run, rank);
    if constexpr (Read::kSkipsNan) {
      return pick(keeps && is_number(x), term_of(term, x, rank), Join::identity(Result()));
    } else {
      return pick(keeps, term_of(term, x, rank), Join::identity(Result()));
    }
  }
  NR_INLINE static Result with_next(Result sum, Run run, i64 rank, Term term) {
    if constexpr (Read::kSkipsNan && kSkipsLanes<Join>) {
      const Value x = read(run, rank);
      return pick(is_number(x), linked<Join>(sum, term, x), sum);
    } else if constexpr (!Read::kSkipsNan && Squares<Term>) {
      return linked<Join>(sum, term, read(run, rank));
    } else {
      return Join::of(sum, at(run, rank, term, Always()));
    }
  }

  // One run of each stream. Its first register takes only what the others will leave over.
  template <int... S>
  NR_INLINE static Result side_by_side(Runs<Read> batch, const Term& term, int run,
                                       std::integer_sequence<int, S...>) {
    const i64 head = ((batch.length - 1) & (N - 1)) + 1;
    const std::array starts{Run{batch.data + batch.streams[S] + run * batch.pitch, batch.echo}...};
    std::array terms{spread_lane(term, S * kPerQuarter + run)...};
    std::array sums{at(starts[S], 0, terms[S], first_lanes<Value, N>(head))...};
    Pieces<Join, Result> pieces;
    for (i64 first = head, end = head - N;;
         first = end, ((sums[S] = Join::identity(Result())), ...)) {
      end = kInPieces ? std::min<i64>(end + kPieceRegisters * N, batch.length) : batch.length;
      const auto add = [&]<int... Some>() NR_LAMBDA {
        NR_UNROLL
        for (i64 rank = first; rank < end; rank += N)
          ((sums[Some] = with_next(sums[Some], starts[Some], rank, terms[Some])), ...);
      };
      // Two streams at a time, if the sums of four would not fit in the registers.
      if constexpr (kQuarters == 4 && sizeof(Result) > kRegisters / 5 * kVectorBytes) {
        add.template operator()<0, 2>();
        add.template operator()<1, 3>();
      } else {
        add.template operator()<S...>();
      }
      Result piece = join_parts<kQuarters, kVectorBytes / 2>(sums);
      if (!kInPieces || batch.length <= kPieceRegisters * N) return piece;
      pieces.add(piece);
      if (end == batch.length) return pieces.result();
    }
  }

  template <int Count, int Bytes, class Parts>
  NR_INLINE static Result join_parts(Parts& parts) {
    if constexpr (Count == 1) {
      return parts[0];
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < Count / 2; ++i)
        parts[i] = join_pairs<Join, Bytes>(parts[i], parts[i + Count / 2]);
      return join_parts<Count / 2, Bytes / 2>(parts);
    }
  }
};

template <class Read>
NR_INLINE auto any_kept(Runs<Read> batch) {
  using Plain = Reading<typename Read::Input, typename Read::Work, false, false>;
  const int length = Read::kSkipsNan ? batch.length : std::min(batch.length, Read::kLanes);
  return fold<ExtremeNumber<true>>(Runs<Plain>{batch.data, batch.streams, batch.pitch, length},
                                   Itself());
}

template <class Read>
NR_INLINE Runs<Read> sample_of(Runs<Read> batch) {
  batch.length = std::min(batch.length, 16);
  return batch;
}

// Ranks count down from no_rank() here, so that no match is 0. They fit in the narrowest lanes
// that have an instruction for the maximum.
template <class Batch, class Rank>
struct Match {
  using V = typename Batch::Value;
  static constexpr bool ranked = true;
  using T = Scalar<Rank>;
  V best;

  NR_INLINE static Rank of(Match match, V x, i64 rank) {
    const Rank ranks = counting<T, Batch::N>() + T(rank);
    return pick(attains<Batch>(x, match.best), no_rank<Rank>() - ranks, Rank(0));
  }
  NR_INLINE static Rank identity(Rank) { return 0; }
  NR_INLINE static Rank of(Rank a, Rank b) {
    using Part = Unsigned<std::min<int>(sizeof(T), 4)>;
    using Parts = Vec<Part, kVectorBytes / sizeof(Part)>;
    return std::bit_cast<Rank>(greater(std::bit_cast<Parts>(a), std::bit_cast<Parts>(b)));
  }
};

// Leaving a search at its first match costs a mispredicted branch.
inline constexpr int kRegistersWorthAnExit = 16;

// For a run of at least a register.
template <class Rank, class Read>
NR_INLINE Scalar<Rank> first_match(const std::byte* run, i64 length, typename Read::Value best) {
  constexpr i64 N = Read::kLanes;
  const auto at = [&](i64 rank) NR_LAMBDA {
    return attains<Runs<Read>>(Read::values_at(run + rank * i64{sizeof(typename Read::Input)}),
                               best);
  };
  i64 rank = 0;
  while (rank + 4 * N < length &&
         !any_lane((at(rank) || at(rank + N)) || (at(rank + 2 * N) || at(rank + 3 * N))))
    rank += 4 * N;
  Rank first = no_rank<Rank>();
  for (i64 i = 3; i >= 0; --i) {
    const i64 start = std::min(rank + i * N, length - N);
    first = pick(at(start), counting<Scalar<Rank>, N>() + Scalar<Rank>(start), first);
  }
  return least_lane(first);
}

template <class Rank, class Read>
NR_INLINE Rank first_rank(Runs<Read> batch, typename Read::Value best) {
  constexpr int N = Read::kLanes;
  constexpr int kPerQuarter = Runs<Read>::kRunsPerQuarter;
  if (sizeof(Scalar<Rank>) > 1 && batch.length >= kRegistersWorthAnExit * N) {
    std::array<Scalar<Rank>, N> firsts;
    for (int lane = 0; lane < N; ++lane) {
      const i64 run = batch.streams[lane / kPerQuarter] + lane % kPerQuarter * batch.pitch;
      firsts[lane] =
          first_match<Rank, Read>(batch.data + run, batch.length, spread_lane(best, lane));
    }
    return load<Scalar<Rank>, N>(firsts.data());
  }
  using Matches = Match<Runs<Read>, Rank>;
  return no_rank<Rank>() - fold<Matches>(batch, Matches{best});
}

// Each stream is a quarter of the runs. The last ones overlap if that does not come out even.
template <class Fold, class Read>
NR_LEAF void start_runs(Planes planes, const RunSweep& request) {
  using Batch = Runs<Read>;
  const RunSweep s = request;
  const i64 groups = (s.runs + Batch::N - 1) / Batch::N;
  const i64 share = groups * Batch::kRunsPerQuarter;
  std::array<i64, Batch::kQuarters> firsts;
  Batch batch{nullptr, {}, s.pitch, s.length, s.index, s.index_step, s.order, s.echo};
#pragma GCC unroll 4
  for (int i = 0; i < Batch::kQuarters; ++i) {
    firsts[i] = i == 0 ? 0 : std::min(i * share, s.runs - share);
    batch.streams[i] = firsts[i] * s.pitch;
  }
  const i64 end = std::min(s.last / Batch::kQuarters, share);
  for (i64 run = s.first / Batch::kQuarters; run < end; run += Batch::kRunsPerQuarter) {
    batch.data = s.data + run * s.pitch;
    scatter_state(planes, firsts, s.lane + run, Fold::start(batch));
  }
}

}  // namespace nr::cpu::NR_ISA

template <class Join, class Read, class Term>
struct nr::ops::Folder<Join, nr::cpu::NR_ISA::Runs<Read>, Term>
    : cpu::NR_ISA::RunFolder<Join, Read, Term> {};
