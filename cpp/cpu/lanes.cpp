#include "cpu/lanes.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "cpu/tuning.h"
#include "cpu/workspace.h"

namespace nr::cpu {
namespace {

class Chooser {
 public:
  Chooser(const ReductionPlan& plan, const Program& program, i64 bytes, LaneChoice& lanes)
      : plan_(plan),
        program_(program),
        bytes_(bytes),
        capacity_(lane_capacity(program)),
        lanes_(lanes),
        others_(lanes.others) {}

  // Lanes are the innermost kept axis, and each is read along its runs of memory.
  bool try_runs() {
    restart(Method::kRuns);
    if (others_.size() < 2 || !suits_a_run(others_[0])) return false;
    const int kept = first_kept();
    if (kept < 0 || others_[kept].size < program_.lanes) return false;
    const i64 bytes = bytes_ < kUncachedBytes ? kTileBytes : 4 * kStreamBytes;
    take_chunk(kept, std::clamp(bytes / (others_[0].size * program_.input.size), program_.lanes,
                                capacity_));
    end_columns();
    lanes_.rows = 0;
    return true;
  }

  // Columns are a run of memory: as many of the innermost axes as it takes to fill registers.
  bool try_in_place() {
    restart(Method::kInPlace);
    while (!others_.empty() && continues_run(others_[0]) && lanes_.cut < 0 && lanes_.widened < 0) {
      if (!(others_[0].role == Role::kKept ? grow_by_kept() : grow_by_reduced())) break;
    }
    const bool folds = lanes_.depth < plan_.length;
    if (lanes_.count < program_.lanes || (folds && lanes_.depth < shallowest_fold())) return false;
    const i64 run = lanes_.count * (lanes_.widened < 0 ? 1 : others_[0].size);
    if (plan_.axes[0].step.input != program_.input.size && run < kShortestGatheredRun) return false;

    end_columns();
    lanes_.rows = lanes_.widened >= 0 || lanes_.method == Method::kInterleaved ? 0 : choose_rows();
    const bool rows_inside = lanes_.rows >= 0 && lanes_.rows < first_kept();
    const i64 lane_bytes = program_.widest * (rows_inside ? others_[lanes_.rows].size : kStreams);
    const i64 tile_bytes =
        in_place_tile_bytes(rows_inside && others_[lanes_.rows].size == lanes_.depth);
    const i64 most = std::min(capacity_, tile_bytes / lane_bytes);
    take_kept(1, most);
    // Each further axis costs a call for each of its places, so it is only for small tiles.
    if (lanes_.count * lane_bytes < kTileBytes / 8) take_kept(kMaxRank, most);
    return true;
  }

  // Lanes are the kept axes, and part of a reduced one if those are too few.
  void regroup() {
    restart(Method::kRegrouped);
    if (rows_ride_along()) take_whole(0);
    lanes_.rows = !others_.empty() && others_[0].role == Role::kReduced ? 0 : choose_rows();
    // Memory is slow to give narrow strips of long rows.
    if (bytes_ >= kUncachedBytes && lanes_.rows >= 0 &&
        others_[lanes_.rows].step.input * kBatch > kPrefetchedBytes)
      lanes_.batch = kFewRows;
    const i64 rows = lanes_.rows < 0 ? 1 : std::min(others_[lanes_.rows].size, lanes_.batch);
    const i64 staged = bytes_ < kUncachedBytes ? kPieceBytes : kPrefetchedBytes;
    const i64 most = std::clamp(std::min(staged / (rows * program_.widest), shallow_lanes()),
                                2 * program_.lanes, capacity_);
    const std::optional<int> near = kept_axes_of_one_stream(most);
    take_kept(near.value_or(kMaxRank), most);
    const i64 enough = std::max(2 * program_.lanes,
                                std::min(most / 2, kRegistersWorthACall * program_.lanes / rows));
    if (lanes_.cut < 0 && (near || (lanes_.count < enough && plan_.length >= 4 * kDeepFold)))
      widen_longest(most, near ? kSureFold : kDeepFold);
    end_columns();
  }

 private:
  // Each of these takes from the innermost other axis, and returns whether to go on.
  bool grow_by_kept() {
    if (2 * lanes_.count > capacity_) return false;
    take_chunk(0, std::max<i64>(2, strip_lanes() / lanes_.count));
    return true;
  }
  bool grow_by_reduced() {
    const Axis& axis = others_[0];
    const i64 width = lanes_.count;
    if (worth_interleaving(axis)) {
      const i64 grain = rows_to_widen(width, program_, axis.size);
      const i64 rows =
          (is_staged() ? kStagedRowBytes : kInterleavedRowBytes) / (width * program_.input.size);
      if (rows > 1) widen(0, rows > grain ? rows - rows % grain : rows);
      lanes_.method = Method::kInterleaved;
      return false;
    }
    if (width % program_.lanes == 0 || width >= 4 * program_.lanes) return false;

    // Short rows go whole into the lanes, if another axis has the depth to pay for their fold.
    const i64 rows = rows_to_widen(width, program_, axis.size);
    const i64 shallowest = shallowest_fold();
    const bool has_blocks = others_.size() > 1 && others_[1].role == Role::kKept;
    const i64 depth_needed = axis.size < 4 * rows ? std::max<i64>(shallowest, 4) : kDeepFold;
    const bool whole = (axis.size < 16 * rows || !has_blocks) && width * axis.size <= capacity_ &&
                       lanes_.depth / axis.size >= depth_needed;
    const bool idle_lanes = width < program_.lanes;
    const bool widened =
        axis.size >= rows * std::min<i64>(shallowest, 3) &&
        lanes_.depth / rows >= (idle_lanes ? std::max<i64>(shallowest, 4) : kDeepFold);
    if (whole || width * axis.size < program_.lanes) {
      take_whole(0);
    } else if (widened) {
      widen(0, rows);
    } else {
      return false;
    }
    return true;
  }

  // Shorter ones are better regrouped: for a costly op, it is the joins across lanes that tell.
  i64 shortest_run() const {
    if (!program_.is_light)
      return std::min(kMostLanes,
                      program_.lanes * (program_.field_sizes.size() < kCostlyFields ? 2 : 3));
    if (program_.passes.size() > 1 || is_complex(program_.recipe.element)) return program_.lanes;
    return std::max(program_.lanes * 5 / 8, ceil_div(kShortestRunBytes, program_.input.size));
  }
  // What is too long for narrow lanes is taken in pieces.
  i64 longest_run() const {
    if (program_.longest_run == 0) return 0;
    return std::max(program_.longest_run, kCloseRowBytes / program_.input.size);
  }
  bool suits_a_run(const Axis& run) const {
    const bool gapless = run.step.input == program_.input.size;
    if (run.role != Role::kReduced || run.step.index < 0 || run.size > longest_run() ||
        run.size < std::max(shortest_run(), gapless ? 0 : kShortestGatheredRun)) {
      return false;
    }
    const i64 repeats = plan_.length / run.size;
    const i64 group_bytes = run.size * program_.lanes * program_.widest;
    // They are cast a whole register of runs at a time, and then read with the memory idle.
    if (bytes_ >= kUncachedBytes && program_.converts && group_bytes > kTileBytes) return false;
    const bool is_wide = program_.kernels.register_bytes == 64;
    if (group_bytes <= (is_wide ? kWideRunGroupBytes : kRunGroupBytes) && repeats <= kFewRepeats)
      return true;
    // Beyond that, a state for each column would do as well, but for the streams.
    return bytes_ >= kUncachedBytes && program_.is_light && !is_staged() &&
           repeats <= kMostMergedRuns && run.size * program_.input.size >= kCloseRowBytes &&
           group_bytes <= bytes_ / (kMostTasks / 4) &&
           (program_.passes.size() == 1 || group_bytes <= kFarthestLookahead);
  }
  bool is_staged() const { return program_.stages(plan_.axes[0].step.input); }
  bool continues_run(const Axis& axis) const {
    const Offsets unit = plan_.axes[0].step;
    return axis.step.input == unit.input * lanes_.count &&
           axis.step.mask == unit.mask * lanes_.count;
  }
  bool worth_interleaving(const Axis& rows) const {
    const i64 pitch = rows.step.input;
    // A mask doubles the streams, which only rows of several registers make up for.
    const bool narrow_mask = program_.mask.data != nullptr && program_.lanes % lanes_.count == 0;
    return program_.kernels.follows_streams() && !narrow_mask && program_.is_light &&
           bytes_ >= kUncachedBytes && pitch > 0 && pitch <= kShortestStreamBytes &&
           rows.size >= kStreams * kShortestStreamBytes / pitch;
  }
  // How many values each lane must have for a fold to beat regrouping.
  i64 shallowest_fold() const {
    if (plan_.outputs < program_.lanes) return 1;  // there is nothing to regroup
    const i64 registers =
        std::max<i64>(1, program_.state_bytes * program_.lanes / program_.kernels.register_bytes);
    return std::clamp<i64>(1 + registers * registers, 2, kSureFold);
  }
  // Rows too short to transpose well are copied along with the kept axis above them, and folded.
  bool rows_ride_along() const {
    if (others_.size() < 3 || others_[0].role != Role::kReduced || others_[1].role != Role::kKept)
      return false;
    const i64 row_bytes = others_[0].size * program_.input.size;
    return row_bytes < 16 && others_[1].step.input == row_bytes &&
           plan_.length / others_[0].size >= shallowest_fold();
  }
  // Each place of a kept axis beyond the longest reduced one would be another stream from memory.
  // This counts those before it, if they and its rows can make a tile without the others.
  std::optional<int> kept_axes_of_one_stream(i64 most) const {
    const int longest = longest_reduced();
    if (bytes_ < kUncachedBytes || longest <= 0) return {};
    const i64 rows = std::min(others_[longest].size, plan_.length / kSureFold);
    int kept = 0;
    i64 lanes = lanes_.count;
    for (const Axis& axis : std::span(others_.data(), longest)) {
      if (axis.role != Role::kKept) continue;
      ++kept;
      lanes *= axis.size;
    }
    if (rows < 2 || rows * lanes < most / 2) return {};
    return kept;
  }
  // Deep tiles of one step need not stay in a cache, and share the cost of their fold.
  i64 in_place_tile_bytes(bool is_one_step) const {
    if (!is_one_step) return kTileBytes;
    if (program_.is_light && bytes_ >= kUncachedBytes && !program_.kernels.follows_streams())
      return kPrefetchedBytes * 3 / 2;
    return lanes_.depth >= kDeepFold ? kTaskBytes : kTileBytes;
  }
  // With few values each, lanes are mostly their states and answers.
  i64 shallow_lanes() const {
    const i64 bytes = bytes_ < kUncachedBytes ? kShallowTileBytes : kShallowTileBytes / 2;
    return std::max(bytes / (program_.state_bytes + program_.answer_bytes), 4 * program_.lanes);
  }
  i64 strip_lanes() const {
    const i64 size = program_.input.size;
    const i64 widest =
        std::min(capacity_, (program_.takes_strips ? kStripBytes / 2 : kStripBytes) / size);
    // Short rows stay whole, and so make one stream.
    if (plan_.length <= kFewRows && others_[0].size * lanes_.count * size > kPrefetchedBytes)
      return std::min(widest, shallow_lanes());
    if (bytes_ <= kTaskBytes) return widest;
    const i64 splits = 1 + plan_.length / (kInputPerPartialByte * program_.state_bytes / size);
    const i64 strips = ceil_div(std::min(tasks_for(bytes_), kMostTasks / 4), splits);
    return std::min(widest, std::max(plan_.outputs / strips, kNarrowestStripBytes / size));
  }

  // The innermost reduced axis of a useful length, or else the longest.
  int choose_rows() const {
    const i64 fewest = bytes_ < kUncachedBytes ? kStreams : kFewestUncachedRows;
    const auto useful = [&](const Axis& axis) {
      return axis.role == Role::kReduced && axis.size >= fewest;
    };
    const auto* const found = std::ranges::find_if(others_, useful);
    return found == others_.end() ? longest_reduced() : static_cast<int>(found - others_.begin());
  }
  int longest_reduced() const {
    int best = -1;
    for (int i = 0; i < others_.size(); ++i) {
      if (others_[i].role == Role::kReduced && (best < 0 || others_[i].size > others_[best].size))
        best = i;
    }
    return best;
  }
  int first_kept() const {
    const auto* const found = std::ranges::find(others_, Role::kKept, &Axis::role);
    return found == others_.end() ? -1 : static_cast<int>(found - others_.begin());
  }

  void restart(Method method) {
    others_ = plan_.axes;
    lanes_.axes.resize(0);
    lanes_.method = method;
    lanes_.count = lanes_.most = 1;
    lanes_.depth = plan_.length;
    lanes_.cut = lanes_.rows = lanes_.widened = -1;
    lanes_.tail_skip = 0;
    lanes_.batch = kBatch;
  }
  void end_columns() {
    lanes_.column_axes = lanes_.axes.size();
    lanes_.columns = lanes_.count;
  }
  void add(const Axis& axis) {
    lanes_.axes.push_back(axis);
    lanes_.count *= axis.size;
    lanes_.most *= axis.size;
    if (axis.role == Role::kReduced) lanes_.depth /= axis.size;
  }
  void take_whole(int i) {
    add(others_[i]);
    others_.erase(i);
    if (lanes_.widened > i) --lanes_.widened;
    if (lanes_.rows > i) --lanes_.rows;
  }
  // Takes up to `axes` kept axes, innermost first, and stops at about `most` lanes.
  void take_kept(int axes, i64 most) {
    for (; axes > 0 && lanes_.cut < 0 && 2 * lanes_.count <= most && first_kept() >= 0; --axes) {
      take_chunk(first_kept(), most / lanes_.count);
    }
  }
  // Takes about `most` of a kept axis. A remainder too small for a register joins the last chunk.
  void take_chunk(int i, i64 most) {
    Axis& axis = others_[i];
    const i64 inner = lanes_.count;
    if (axis.size <= most + most / 2 && axis.size * inner <= capacity_) return take_whole(i);
    const i64 grain = most >= program_.lanes ? program_.lanes : 1;
    const i64 even = ceil_div(axis.size, ceil_div(axis.size, most));
    const i64 chunk = std::min(most / grain, ceil_div(even, grain)) * grain;
    const i64 chunks = axis.size / chunk + (axis.size % chunk * inner >= program_.lanes ? 1 : 0);
    lanes_.cut = lanes_.axes.size();
    lanes_.chunks = {chunks, axis.step * chunk, Role::kKept};
    lanes_.last_chunk = axis.size - (chunks - 1) * chunk;
    axis.size = chunk;
    take_whole(i);
    lanes_.most = inner * std::max(chunk, lanes_.last_chunk);
  }
  // Reads several rows of a reduced axis as one.
  void widen(int i, i64 rows) {
    Axis& axis = others_[i];
    const i64 over = axis.size % rows;
    lanes_.widened = i;
    lanes_.tail_skip = over == 0 ? 0 : (rows - over) * lanes_.count;
    lanes_.tail_offset = axis.step * over;
    add({rows, axis.step, Role::kReduced});
    axis = {axis.size / rows, axis.step * rows, Role::kReduced};
  }
  // Each lane is left with at least `depth` values.
  void widen_longest(i64 most, i64 depth) {
    const int longest = longest_reduced();
    if (longest == lanes_.rows) most = std::min(most, kPieceBytes / (kBatch * program_.widest));
    i64 rows = std::min({others_[longest].size, most / lanes_.count, plan_.length / depth});
    if (rows > program_.lanes) rows -= rows % program_.lanes;
    if (rows > 1) widen(longest, rows);
  }

  const ReductionPlan& plan_;
  const Program& program_;
  const i64 bytes_;
  const i64 capacity_;
  LaneChoice& lanes_;
  Axes& others_;
};

}  // namespace

void choose_lanes(const ReductionPlan& plan, const Program& program, i64 bytes, LaneChoice& lanes) {
  Chooser chooser(plan, program, bytes, lanes);
  const bool one_lane = plan.outputs == 1 && plan.length <= kOneLaneLength;
  if (plan.kind == Kind::kEmpty || one_lane || !(chooser.try_runs() || chooser.try_in_place()))
    chooser.regroup();
}

i64 lane_capacity(const Program& program) {
  const i64 planes = program.field_sizes.size();
  if (planes * kMostTileLanes * 8 <= kMostStateBytes) return kMostTileLanes / 2;
  return std::max(kMostStateBytes / (planes * 16), 4 * kMostLanes);
}

i64 rows_to_widen(i64 width, const Program& program, i64 available) {
  if (width == 1) return program.lanes;
  const i64 exact = program.lanes / std::gcd(width, program.lanes);
  const bool affordable = available >= exact * kDeepFold && width * exact <= lane_capacity(program);
  if (affordable || program.lanes % width == 0) return exact;
  return std::max<i64>(2, 2 * program.lanes / width);
}

}  // namespace nr::cpu
