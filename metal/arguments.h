// What the host tells each kernel. Both sides compile this file, so they cannot disagree.
//
// Offsets and steps are unsigned and wrap, so a step backward is a large number. A kernel with
// 32-bit indices reads only their low halves.
namespace nr {
namespace kernels {

using namespace ops;  // NOLINT(google-build-using-namespace): kernels are written in the ops' terms

enum { kThreads = 256, kLineBytes = 128 };

// Metal has thirty of these, which must leave an output for every op.
enum Binding {
  kInput,
  kMask,
  kPartials,
  kMailbox,
  kFirstOutput,
  kOperand,       // var's center, or the offsets of ragged runs; such calls have one output
  kTickets = 30,  // never on Metal
  kBindingCount
};

// The words of the mailbox. The first two kinds have one for each output.
enum Notice { kNothingKept = 0, kNoFreedom = 32, kBadOffsets = 64, kNoticeCount = 68 };

// What a kernel is compiled to do, beyond its ops and dtypes.
enum Option {
  kMasked = 1,
  kSeeded = 2,
  kFilled = 4,
  kCentered = 8,
  kWatched = 16,  // post notices of low counts
};

// Divides by multiplying: 2^shift / value is just under 1 + factor / 2^64, and likewise for 32
// bits.
struct Divisor {
  u64 value, factor;
  u32 short_factor, shift;
};

struct Step {
  u64 input, mask;  // bytes
  u64 output;       // elements
  u64 index;
};

struct Digit {
  Divisor size;
  Step step;
};

// Maps a flat number to a place: through its digits, innermost first, and then along an outermost
// axis, which needs no division. Few have more than one digit, so the others are those from `first`
// to `end` of the launch.
struct Walk {
  u32 is_nested;  // else it has no digit
  u32 ascends;    // in the input and the mask, no place lies before that of a lower number
  u32 first, end;
  Digit innermost;
  Step outermost;
};

// The bytes of a binding that may be read.
struct Extent {
  u64 first, size;
};

// How threadgroups share the work. Each of `groups` has up to `slots` outputs, which `lanes`
// threads reduce; `splits` threadgroups do so side by side, and merge in a tree.
struct Grid {
  u64 first_group;  // of this launch, where one cannot hold them all
  Divisor groups;
  Divisor slots;
  Divisor fan_in;
  u32 lanes;
  u32 splits;
  u32 first_partial;  // of the tree's level that has `splits` nodes
  u32 resumes;        // that level is already stored: this launch merges it
  u32 has_tickets;
  u32 checks_offsets;  // and does nothing else
};

struct Call {
  Extent input, mask;
  Step origin;
  u64 length;
  u32 ddof[2], order[2];  // of the type `wide`
  u32 seed[16];           // the state of `initial`
  u32 fill[4];
  u32 zero;  // which no compiler can know
};

struct FillArgs {
  Walk kept;
  u64 outputs;
};

// Rows and columns number their outputs and packs in 31 bits, even where offsets need 64.
struct RowReduceArgs {
  Walk kept;
  Walk reduced;  // over packs; its output step counts elements along a row
  u64 row_length;
  u64 index_step;
  u32 outputs;
  u32 packs;
  u32 full_packs;  // how many come before the first that a row's end cuts short
  u32 team_bits;
};

struct ColReduceArgs {
  Walk kept;  // over packs
  Walk reduced;
  Divisor strip;      // packs side by side in a threadgroup
  Divisor row_packs;  // packs along the innermost axis
  u64 width;
  u64 output_step;
  u32 packs;
  u32 depth;  // rows that a threadgroup reads side by side
};

// A walk that divides once for each thread, and not for each place: numbers that lie `stride` apart
// differ only along the outermost axis, by `hop`.
struct HoppingWalk {
  Walk walk;
  Step hop;
  u32 stride;
};

// Packs that a thread copies with no loop between them.
enum { kCopiesTogether = 3 };

// Copies one array's part of a tile to threadgroup memory.
struct Stage {
  HoppingWalk pieces;   // its input step is in the array, and its output step in the copy
  u64 lowest, highest;  // of its input offsets
  u32 count;
  u32 grain;  // bytes in a piece
  // A tile's copy is moved by these bits of its offset plus `phase`, to lie as the tile does.
  u32 skew_mask, phase;
  u32 start;   // of the first piece's copy
  u32 origin;  // of the first element's copy
};

// Tiles along the kept axes. One of those axes may end in a short tile: it has `across` tiles,
// whose numbers lie `pitch` apart.
struct Tiling {
  Walk tiles;
  Divisor pitch, across;
};

// Within a tile, input and mask steps are in threadgroup memory. Sizes come in pairs: for a full
// tile, and for a short one.
struct TileArgs {
  Stage stages[2];  // of kInput and kMask
  Tiling tiling;
  HoppingWalk kept[2];
  u32 outputs[2];
};

// Beyond kExactSegment, there are kernels only for lengths that are multiples of kSegmentGrain.
enum { kExactSegment = 16, kSegmentGrain = 8, kLongestSegment = 32 };

struct SegmentReduceArgs {
  TileArgs tile;
  // The values of one output, in the order of their indices.
  u32 input[kLongestSegment];
  u16 mask[kLongestSegment];
  u64 index[kLongestSegment];
};

// Batches that may lack values come in multiples of this length.
enum { kBatchGrain = 4 };

// Lines are read in parts of up to kLongestPart values. One with rows has at most kLongestLine.
enum { kLongestPart = 16, kLongestLine = 128 };

// From one value of a line to the next, and from the first of a part to each. A GPU reads such a
// table in half the instructions that it would take to multiply.
struct Pace {
  Step step;
  Step row;  // to the next of a line's rows, which are all as long
  i32 input[kLongestPart], mask[kLongestPart];
};

// One output's lines in a tile. They interleave along one reduced axis: each has `shortest` values,
// and the first `longer` have one more. Sizes come in pairs here too.
struct Lines {
  Walk walk;  // its output step counts them along that axis
  Pace along;
  u32 count[2], shortest[2], longer[2], rows[2];
  u32 backward;  // `along` points against the axis, so that indices rise
};

struct TileReduceArgs {
  TileArgs tile;
  Walk tiles;  // its output step counts them along the axis that they cut
  u64 tile_count;
  u64 short_tile;  // on that axis
  Lines lines;
};

// The most offsets read for one tile, and how many elements the end of a run is taken to cost.
enum { kRaggedWindow = 2048, kRunWeight = 4 };

struct RaggedReduceArgs {
  TileArgs tile;
  Step step;   // along the ragged axis; for the output, from run to run
  Pace along;  // the same axis, within a tile
  u64 runs;
  u64 first_offset, offset_step;  // bytes
  Divisor chunk;                  // elements for each lane
  u32 elements;                   // in a tile
  u32 offsets_swapped;
};

// Kernels with 32-bit indices take few digits, since each call copies its arguments several times.
// Most launches need none, and their kernels are the quicker to compile.
enum { kFewDigits = 6, kManyDigits = 40 };

template <class Shape, int Digits>
struct Arguments {
  Call call;
  Grid grid;
  Shape shape;
  Digit digits[Digits > 0 ? Digits : 1];
};

// The most bytes of states that a thread passes through threadgroup memory at once.
enum { kExchangeBytes = 96 };

}  // namespace kernels
}  // namespace nr
