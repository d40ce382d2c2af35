// The leaves: a few loops, which with an op's fold and rule are all the code that it has here.
#pragma once

#include "cpu/simd/runs.h"

#include "cpu/simd/sweep.h"

namespace nr::cpu::NR_ISA {

// An op gets one register of its work type at a time.
template <class Rule>
inline constexpr int kLanes = kVectorBytes / sizeof(Scalar<typename Rule::Work>);

template <class Fold, class Work, int N>
NR_LEAF void merge(Planes into, Planes from, i64 first, i64 lanes, [[maybe_unused]] i64 shift) {
  using State = typename Fold::State;
  for (i64 lane = 0; lane < lanes; lane += N) {
    const auto old = load_state<State>(into, lane);
    auto other = load_state<State>(from, first + lane);
    if constexpr (Shifts<Fold>) other = Fold::shift(other, shift);
    State merged = Fold::merge(old, other);
    if (lanes - lane < N) merged = pick(first_lanes<Work, N>(lanes - lane), merged, old);
    store_state(into, lane, merged);
  }
}

template <class Fold>
NR_INLINE auto count_of(typename Fold::State state) {
  if constexpr (Counts<Fold>) {
    return Fold::count(state);
  } else {
    return reinterpret<f64>(state.total | std::bit_cast<u64>(0x1p52)) - 0x1p52;  // of a Count
  }
}

template <class Fold, int N>
NR_LEAF double count(Planes planes, i64 lanes, double* counts) {
  using Kept = decltype(count_of<Fold>(Fold::identity()));
  Kept fewest = Limits<Kept>::highest();
  for (i64 lane = 0; lane < lanes; lane += N) {
    Kept kept = count_of<Fold>(load_state<typename Fold::State>(planes, lane));
    if (counts != nullptr) store(counts + lane, convert<f64>(kept));
    if (lanes - lane < N) [[unlikely]]
      kept = pick(first_lanes<Kept, N>(lanes - lane), kept, fewest);
    fewest = lesser(fewest, kept);
  }
  std::array<Scalar<Kept>, N> each;
  store(each.data(), fewest);
  return std::ranges::min(each);
}

template <class Rule, class Center>
NR_LEAF void finish(Planes planes, const Finish& request) {
  using Work = typename Rule::Work;
  constexpr int N = kLanes<Rule>;
  using Fold = typename Rule::template Fold<As<Vec<u8, N>, Work>>;
  using State = typename Fold::State;
  using Result = typename Rule::Result;
  using Part = Scalar<Center>;
  constexpr i64 kSize = sizeof(Loaded<Result>);
  const Finish f = request;

  for (i64 lane = 0; lane < f.lanes; lane += N) {
    Finishing<As<Vec<u8, N>, Center>> finishing{
        Part(f.count), {}, f.centers != nullptr, Part(f.ddof), Part(f.order)};
    if (f.counts != nullptr) finishing.count = convert<Part>(load<f64, N>(f.counts + lane));
    if (f.centers != nullptr)
      finishing.center = load_elements<Center, N>(f.centers + lane * i64{sizeof(Center)});
    State state = load_state<State>(planes, lane);
    // An op may choose its path by all of its lanes, so the idle ones must not hold leftovers.
    if (f.lanes - lane < N) [[unlikely]]
      state = pick(first_lanes<Work, N>(f.lanes - lane), state, Fold::identity());
    const auto answers = with_plain_nan(Rule::finish(state, finishing));
    if (f.lanes - lane >= N) [[likely]] {
      store_elements<Result>(f.answers + lane * kSize, answers);
    } else {
      std::array<std::byte, N * kSize> last;
      store_elements<Result>(last.data(), answers);
      std::memcpy(f.answers + lane * kSize, last.data(), (f.lanes - lane) * kSize);
    }
  }
}

// The longest run that a fold can take as one batch. Narrow lanes would overflow, as sums or ranks.
template <class Fold, class Work>
inline constexpr int kLongestRun = kOnlyJoins<Fold> || std::floating_point<Scalar<Work>> ? 1 << 20
                                   : sizeof(Work) > 1 ? (1 << 15) - 1
                                                      : kLongBatchLimit;
template <class V, class Term, class Work>
  requires(sizeof(Work) == 2)
inline constexpr int kLongestRun<WrappingSum<V, Term>, Work> = 256;
// The product of more floats under 2 might overflow.
template <class V, class Work>
inline constexpr int kLongestRun<ScaledProduct<V>, Work> =
    std::floating_point<Work> ? kLongBatchLimit - 1 : 0;

template <class Rule, class E, bool SkipsNan>
constexpr Leaves make_leaves() {
  if constexpr (Defined<Rule>) {
    using Input = typename Rule::Input;
    using Work = typename Rule::Work;
    constexpr int N = kLanes<Rule>;
    using Fold = typename Rule::template Fold<As<Vec<u8, N>, Work>>;
    constexpr bool kSkips = SkipsNan && !is_integer(dtype_of<E>());
    Leaves leaves{.lanes = N,
                  .settles = Settles<Fold>,
                  .takes_strips = Sweeper<Fold, Reading<Input, Work, kSkips, false>>::kTakesStrips,
                  .is_slow = kIsSlow<Fold>,
                  .sweep = {Sweeper<Fold, Reading<Input, Work, kSkips, false>>::run,
                            Sweeper<Fold, Reading<Input, Work, kSkips, true>>::run},
                  .merge = merge<Fold, Work, N>,
                  .finish = finish<Rule, Loaded<Inexact<E>>>};
    if constexpr (kHasShortLoops && !kIsSlow<Fold> && kLongestRun<Fold, Work> > 0) {
      leaves.longest_run = kLongestRun<Fold, Work>;
      leaves.start_runs = start_runs<Fold, Reading<Input, Work, kSkips, false>>;
    }
    if constexpr (Shifts<Fold>)
      leaves.search_lanes = Search<Fold, Reading<Input, Work, false, false>>::search_lanes;
    if constexpr (Counts<Fold> || std::same_as<Rule, Count<E>>) leaves.count = count<Fold, N>;
    return leaves;
  } else {
    return {};
  }
}

template <DType D>
const Leaves* leaves_of() {
  using E = Element<D>;
  static constexpr std::array kLeaves{
#define NR_OP(name, rule, skips_nan) make_leaves<rule<E>, E, skips_nan>(),
#include "ops/table.def"
#undef NR_OP
  };
  return kLeaves.data();
}

template <template <class> class FoldOf, class E, bool SkipsNan, bool Masked,
          class Work = Loaded<E>>
constexpr Leaves make_sweeps() {
  using Read = Reading<E, Work, SkipsNan, Masked>;
  using Fold = FoldOf<typename Read::Value>;
  Leaves leaves{.lanes = Read::kLanes, .takes_strips = TakesStrips<Fold>};
  leaves.sweep[Masked] = Sweeper<Fold, Read>::run;
  if constexpr (!Masked) {
    leaves.longest_run = kLongestRun<Fold, Work>;
    leaves.start_runs = start_runs<Fold, Read>;
  }
  return leaves;
}

template <DType D>
std::span<const Fusion> fusions_of() {
  if constexpr (kHasShortLoops) {
    using E = Element<D>;
    static constexpr std::array kFusions{
        Fusion{Op::var, Op::ptp, make_sweeps<Summary, E, false, false>()},
        Fusion{Op::nansum, Op::nancount, make_sweeps<CountedSum, E, true, false>()},
        Fusion{Op::sum, Op::count, make_sweeps<CountedSum, E, false, true>()}};
    return kFusions;
  } else {
    return {};
  }
}

template <template <class> class FoldOf, class E, bool SkipsNan>
constexpr Casting make_casting() {
  using To = Select<std::same_as<E, f64>, f32, f64>;
  return {make_sweeps<FoldOf, To, SkipsNan, false>().sweep[0],
          make_sweeps<FoldOf, E, SkipsNan, false, To>()};
}

template <class V>
using PlainSum = CompensatedSum<V>;

template <DType D>
std::span<const Casting> castings_of() {
  if constexpr (kHasShortLoops) {
    using E = Element<D>;
    static constexpr std::array kCastings{
        make_casting<PlainSum, E, false>(), make_casting<PlainSum, E, true>(),
        make_casting<CountedSum, E, true>(), make_casting<Moments, E, false>(),
        make_casting<Moments, E, true>()};
    return kCastings;
  } else {
    return {};
  }
}

}  // namespace nr::cpu::NR_ISA
