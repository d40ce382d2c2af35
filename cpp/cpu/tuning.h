// The CPU's thresholds, each beside what it trades. They were fitted with AVX-512 on AMD's Zen 5,
// and checked on an Intel Xeon; those for following streams, with AVX2 on Zen 3. Only the
// instruction set may choose among them, or the bits of answers would depend on more of the
// machine.
#pragma once

#include <algorithm>

#include "cpu/kernels.h"

namespace nr::cpu {

// Rows that an op takes at once.
inline constexpr i64 kBatch = 32;
// Up to this length, one lane is quicker than a fold of many.
inline constexpr i64 kOneLaneLength = 32;

// Small calls: this many registers pay for folding one, and more columns than this need tiles.
inline constexpr i64 kRegistersWorthAFold = 8;
inline constexpr i64 kUntiledColumnBytes = 64 << 10;
// This share of an array, up to this many bytes, is searched for a decisive value before planning.
inline constexpr i64 kInputPerProbe = 128;
inline constexpr i64 kLongestProbe = 64 << 10;

// With this many values in each lane, a fold beats regrouping however large the state...
inline constexpr i64 kSureFold = 12;
// ...and with this many, its cost no longer matters.
inline constexpr i64 kDeepFold = 32;
// Shorter runs are cheaper to list lane by lane than to gather one call at a time.
inline constexpr i64 kShortestGatheredRun = 32;
// Fewer lanes than this are copied one at a time, down all the rows.
inline constexpr i64 kFewLanes = 8;
// A window costs as much as moving this many items one by one, and finding it as much as this many
// uses of it for each byte of an element.
inline constexpr i64 kItemsWorthAWindow = 4;
inline constexpr i64 kUsesWorthAWindow = 8;
// A call of a leaf costs little beside this many registers.
inline constexpr i64 kRegistersWorthACall = 64;
// A state of this many fields costs more for each batch than for a dozen rows.
inline constexpr int kCostlyFields = 5;

// A strip of columns is as wide as this, to amortise the start of each row's stream...
inline constexpr i64 kStripBytes = 16 << 10;
// ...unless it has to be narrower for every thread to have one.
inline constexpr i64 kNarrowestStripBytes = 4 << 10;
// Larger steps and tiles have less overhead, and smaller ones stay in the L1 and L2 caches.
inline constexpr i64 kStepBytes = 64 << 10;
inline constexpr i64 kTileBytes = 64 << 10;
// Of states and answers, which are written and read back at once if a tile has a single step.
inline constexpr i64 kShallowTileBytes = 32 << 10;
// What is staged, or read by several states, shares the L1 cache with its source.
inline constexpr i64 kPieceBytes = 16 << 10;

// Rows up to this far apart are one stream to the memory, and spread over the sets of the L1 cache.
inline constexpr i64 kCloseRowBytes = 1 << 10;
// Longer strips would have longer chains of additions.
inline constexpr i64 kStripRows = 120;
inline constexpr i64 kNarrowestStreamedStripBytes = 384;

// Rows this far apart all fall in one set of the L1 cache, which holds kStreams of them. A core's
// prefetchers follow twice as many streams.
inline constexpr i64 kCacheWayBytes = 4096;
inline constexpr i64 kStreams = 8;

// Smaller inputs are likely to be in a cache already.
inline constexpr i64 kUncachedBytes = 8 << 20;
// Others are read along so short an axis as this, sooner than out of the order of their addresses.
inline constexpr i64 kFewestUncachedRows = 3;
// Anything fetched further ahead would leave the L2 cache before it is used.
inline constexpr i64 kFarthestLookahead = 192 << 10;
// Anything nearer would not have arrived.
inline constexpr i64 kNearestLookahead = 6 << 10;
// A core has only about this much on its way from memory, which idles through any longer fold, cast
// or finish. Such a step or tile also fits in the L1 cache beside the next. Longer rows share it,
// and are each prefetched a little way along.
inline constexpr i64 kPrefetchedBytes = 8 << 10;
// Each of the four streams of runs has its share, or a quarter of it where the processor helps.
inline constexpr i64 kAlongRunBytes = kPrefetchedBytes / 4;
// Along a mask's rows, fewer lines would not have arrived.
inline constexpr i64 kFewestMaskLines = 4;
// Interleaved streams are read a row of this size at a time, and are of these lengths.
inline constexpr i64 kInterleavedRowBytes = 2 << 10;
inline constexpr i64 kShortestStreamBytes = 16 << 10;
inline constexpr i64 kStreamBytes = 64 << 10;
// Rows that are staged go one by one, and longer ones would act as a single stream.
inline constexpr i64 kStagedRowBytes = 512;
// A register that is emptier than this costs more than transposing its runs.
inline constexpr i64 kShortestRunBytes = 20;
// A register of runs should stay in the L1 cache for a second pass.
inline constexpr i64 kRunGroupBytes = 32 << 10;
// Registers of 64 bytes cost so much more to fold that the L2 cache will do.
inline constexpr i64 kWideRunGroupBytes = 128 << 10;
// Each further run of a lane costs a merge.
inline constexpr i64 kFewRepeats = 4;
// Beyond this many plain merges, the low word of a sum would need a low word of its own.
inline constexpr i64 kMostMergedRuns = 1024;

// Of an axis that is cut at offsets, runs up to this long may be transposed.
inline constexpr i64 kLongestShortRun = 2 * kMostLanes;
// A long run's fold and mispredicted branches take as long as regrouping this much.
inline constexpr i64 kBytesWorthALongRun = 768;
// Any run costs as much as this many values, in sharing them out.
inline constexpr i64 kValuesWorthARun = 4;
// Wider strips of columns would leave a tile few runs.
inline constexpr i64 kRunStripBytes = 4 << 10;
// Runs this large, and this large a share of the axis, are each worth a walk by all threads.
inline constexpr i64 kSmallestGiantBytes = 256 << 10;
inline constexpr i64 kMostGiants = 128;

// With this many values for each answer, the output is not worth prefetching.
inline constexpr i64 kInputPerPrefetchedAnswer = 256;
// Where answers are transposed on their way out, they are held until pieces of this size can be
// written.
inline constexpr i64 kBundledPieceBytes = 256;

// A task costs as much as reading 10 KiB, and the last one keeps the other threads waiting.
inline constexpr i64 kTaskBytes = 128 << 10;
inline constexpr i64 kMostTasks = 256;
// Partial states are kept to this share of the input, since one thread merges them.
inline constexpr i64 kInputPerPartialByte = 64;
inline constexpr i64 kMostPartialBytes = 8 << 20;

constexpr i64 tasks_for(i64 bytes) { return std::clamp<i64>(bytes / kTaskBytes, 1, kMostTasks); }

// For a of 1 or more. Small calls mostly take the branch that does not divide.
constexpr i64 ceil_div(i64 a, i64 b) { return a <= b ? 1 : (a - 1) / b + 1; }

}  // namespace nr::cpu
