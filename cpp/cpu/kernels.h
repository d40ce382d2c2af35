// The only code that is compiled for each instruction set, as the rest of the backend calls it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/op.h"

namespace nr::cpu {

using i64 = std::int64_t;

inline constexpr i64 kLineBytes = 64;

// No op has more lanes than this. Every buffer that a kernel is given has this many to spare.
inline constexpr i64 kMostLanes = 64;

// Up to this many rows are folded in one chain, with no loop.
inline constexpr int kFewRows = 12;

// States with one array for each field: field f of lane i is item i at data + f * pitch.
struct Planes {
  std::byte* data;
  i64 pitch;
};

// Rows of contiguous columns, in groups or blocks.
struct Source {
  const std::byte* data = nullptr;
  i64 group_step = 0;
  i64 row_step = 0;
};

// Memory that will be wanted next. It is asked for a little at a time, amid the arithmetic: a burst
// of prefetches stalls the core just as the loads would.
struct Lookahead {
  const std::byte* next;
  i64 bytes;

  Lookahead take(i64 some) {
    const Lookahead part{next, some};
    *this = {next + some, bytes - some};
    return part;
  }
};

// When a fold that can settle may leave the rest of its rows unread.
enum class Stop : std::uint8_t {
  kNever,
  kAtAllLanes,
  kAtAnyLane,   // of each group
  kAtAnyGroup,  // at any lane of it, since all groups share an output
};

// Where the rows of one group are, if groups differ.
struct Stretch {
  i64 offset;  // from the values, and from what is prefetched
  int rows;    // which may be 0
  int index;   // of the first row
};

// What the lanes of a group have to do with one another.
enum class Lineup : std::uint8_t {
  kApart,
  kOneOutput,
  kInOrder,  // likewise, and every index in a row is below those in the next
};

// Accumulates down the rows of each group of Leaves::lanes columns, into the states from
// `lane + group * lane_step` on.
struct Sweep {
  Source values{};
  Source mask{};
  i64 groups = 1;
  i64 rows = 1;
  i64 lane = 0;
  i64 lane_step = 0;
  i64 index = 0;       // of the first row
  i64 index_step = 1;  // not negative
  double order = 0;
  int stale = 0;       // leading lanes of each group whose states stay as they are
  bool fresh = true;   // the states hold nothing yet
  bool strip = false;  // read a few rows of all groups at a time, if the leaves take strips
  Lineup lineup = Lineup::kApart;
  Stop stop = Stop::kNever;
  Source ahead{};       // what to prefetch for each row of each group, unless it has no row step
  i64 mask_echo = 0;    // how far beyond each mask to prefetch with it
  bool spread = false;  // from further on, and in several streams
  const Stretch* stretches = nullptr;  // one for each group, or none
};

// Starts a state from each of `runs` contiguous runs. There are at least Leaves::lanes, and
// that many values are read from the start of each, however short.
struct RunSweep {
  const std::byte* data;
  i64 pitch;
  i64 runs;
  i64 first, last;  // the part of the work to do now: multiples of the lanes, in its own order
  i64 lane;         // of the first state
  int length;
  i64 index;       // of each run's first value
  i64 index_step;  // not negative
  double order;
  i64 echo;  // how far beyond each value to prefetch
};

struct Finish {
  i64 lanes;
  const double* counts;  // for each lane; if null, every lane has `count`
  double count;
  const std::byte* centers;
  double ddof;
  double order;
  std::byte* answers;  // of dtype OpInfo::unrounded
};

// One op on one dtype.
struct Leaves {
  using Sweeper = bool (*)(Planes, const Sweep&);

  int lanes;
  bool settles;
  bool takes_strips;
  bool is_slow;  // for each value, however small its state
  // Without and with a mask. Returns whether every state has settled.
  std::array<Sweeper, 2> sweep;
  int longest_run;  // 0 if there is no start_runs
  void (*start_runs)(Planes, const RunSweep&);
  // Merges `lanes` states, from lane `first` of `from`, into the first of `into`. Their indices
  // move by `shift` on the way.
  void (*merge)(Planes into, Planes from, i64 first, i64 lanes, i64 shift);
  // Only for an index op, whose merges are slow. Leaves in lane i the first extreme of register i,
  // in which each lane is one index beyond the last.
  void (*search_lanes)(Planes, i64 registers);
  // Returns the fewest values that any state kept. `counts`, unless null, gets the number of each.
  double (*count)(Planes, i64 lanes, double* counts);
  void (*finish)(Planes, const Finish&);
};

// Sweeps for the states of two ops at once, whose planes must follow one another. It has either
// the one with a mask or those without.
struct Fusion {
  Op first, second;
  Leaves leaves;
};

// Sweeps without a mask that cast floats as they read them, in place of a pass through a buffer.
struct Casting {
  Leaves::Sweeper replaced;  // that would have read the buffer
  Leaves leaves;
};

// Copies item (row, lane) from source + row * row_step + offset(lane) to
// target + row * pitch + lane * size. It may read anything below `end`, and unless `size` is a
// power of two, scribble on kGatherSlack bytes after each row of the target before the next row.
struct Gather {
  const std::byte* source;
  const std::byte* end;
  i64 size;
  i64 lanes;
  i64 lane_step;
  const i64* offsets;  // if null, offset(lane) is lane * lane_step
  i64 rows;
  i64 row_step;
  std::byte* target;
  i64 pitch;
  Lookahead* ahead;  // if set, the gather may take a part of it
  i64 echo;          // if not 0, it may prefetch this far beyond what it reads instead
};
inline constexpr i64 kGatherSlack = 64;

// Some of a Gather's items that lie so close together that one shuffle brings them side by side:
// byte i goes from `source + places[i]` to `target + i`, in each row.
struct Window {
  std::array<std::uint8_t, kGatherSlack> places;
  i64 source, target, bytes;
};

using Convert = void (*)(const std::byte* from, std::byte* to, i64 count);

// Loops over the runs of an axis that is cut at offsets. Each run ends at the next one's cut.
struct CutKernels {
  struct Extremes {
    int shortest, longest;
  };
  bool (*never_fall)(const i64* cuts, i64 runs);  // nor start below 0
  Extremes (*measure)(const i64* cuts, i64 runs, int* lengths);
  int (*count_longer)(const int* lengths, i64 runs, int limit);
  void (*scale)(const i64* cuts, i64 runs, i64 step, i64* offsets);
  // Keeps counts[lane] rows of each lane, from row firsts[lane].
  void (*mask_rows)(const std::uint8_t* firsts, const std::uint8_t* counts, i64 lanes, int rows,
                    std::byte* mask, i64 pitch);
};

// Whether processors with such registers read several streams, unaided, faster than one. The others
// are fastest when all that they read has been prefetched in the order of its addresses.
constexpr bool follows_streams(int register_bytes) { return register_bytes < 64; }

struct Kernels {
  std::string_view name;
  int register_bytes;
  std::array<const Leaves*, kDTypeCount> leaves;  // [dtype][op]
  std::array<std::span<const Fusion>, kDTypeCount> fusions;
  std::array<std::span<const Casting>, kDTypeCount> castings;       // [from]
  std::array<std::array<Convert, kDTypeCount>, kDTypeCount> casts;  // [from][to]
  std::array<Convert, kDTypeCount> swaps;
  std::array<Convert, kDTypeCount> screens;  // to bools that are false for NaN
  void (*gather)(const Gather&);
  int window_bytes, window_reach;  // the most that a Window holds, and spans
  void (*gather_windows)(const Gather&, std::span<const Window>);
  CutKernels cuts;

  bool follows_streams() const { return cpu::follows_streams(register_bytes); }
};

// Those of the instruction set in use.
const Kernels& kernels();
// The same, or those of AVX2 beside AVX-512, whose registers a small call may be unable to fill.
const Kernels& narrow_kernels();

}  // namespace nr::cpu
