#include "cpu/small.h"

#include <bit>
#include <cstring>

#include "cpu/items.h"
#include "cpu/program.h"
#include "cpu/tuning.h"
#include "cpu/workspace.h"

namespace nr::cpu {
namespace {

// The states of this many outputs are on the stack, which is quicker to come by than a workspace.
constexpr i64 kFewOutputs = 256;
constexpr i64 kMostOutputs = kMostTileLanes / 2;
// A register that would reach past the array's end is read from a copy.
constexpr i64 kMostCopiedBytes = 8 << 10;

i64 registers_in(i64 values, i64 lanes) {
  return values >> std::countr_zero(static_cast<std::uint64_t>(lanes));
}

// Into a register of lanes for each row. Returns whether all of them settled before their ends.
bool start_from_rows(const Leaves& leaves, const Box& box, i64 size, double order, Planes states) {
  const i64 lanes = leaves.lanes;
  Sweep sweep{.values = {box.data, box.length * size, lanes * size},
              .groups = box.outer,
              .rows = registers_in(box.length, lanes),
              .lane_step = lanes,
              .index_step = lanes,
              .order = order,
              .lineup = Lineup::kInOrder,
              .stop = Stop::kAtAnyLane};
  const i64 over = box.length - sweep.rows * lanes;
  if (leaves.sweep[0](states, sweep)) return true;
  if (over > 0) {
    sweep.index = box.length - lanes;
    sweep.values.data += sweep.index * size;
    sweep.rows = 1;
    // An index op may as well see a value twice.
    if (leaves.search_lanes == nullptr) sweep.stale = static_cast<int>(lanes - over);
    sweep.fresh = false;
    leaves.sweep[0](states, sweep);
  }
  return false;
}

// Leaves a lane for each register. On the way, the upper lanes of one take in those of the next,
// and are never used again.
void fold_registers(const Leaves& leaves, const FoldInfo& fold, i64 registers, Planes states) {
  if (leaves.search_lanes != nullptr) return leaves.search_lanes(states, registers);
  for (i64 half = leaves.lanes / 2; half > 0; half /= 2)
    leaves.merge(states, states, half, (registers - 1) * leaves.lanes + half, 0);
  for (int field = 0; field < fold.field_count && registers > 1; ++field) {
    const i64 size = fold.field_sizes[field];
    std::byte* const plane = states.data + field * states.pitch;
    copy_items(plane + size, size, plane + leaves.lanes * size, leaves.lanes * size, size,
               registers - 1);
  }
}

}  // namespace

SmallReducer::SmallReducer(Op op, DType dtype, const Kernels& kernels, const SmallReducer* narrower)
    : narrower_(narrower), size_(size_of(dtype)) {
  if (!is_defined(op, dtype) || !reads_as_it_is(info_of(op, dtype), dtype)) return;
  result_ = info_of(op, dtype).result;
  const std::array outputs{Output{op, result_}};
  const Reduction reduction{.input = {.dtype = dtype}, .element = dtype, .outputs = outputs};
  const Recipe recipe = make_recipe(reduction);
  const Program program(reduction, recipe, kernels);
  const Recipe::Answer& answer = recipe.answers[0];
  leaves_ = program.states[0].leaves;
  sweeps_ = program.passes[0].leaves;
  if (answer.counter != Recipe::kNoCounter) {
    counter_ = program.states[answer.counter].leaves;
    counter_fold_ = program.states[answer.counter].fold;
  }
  if (answer.info->unrounded != result_) round_ = program.cast(answer.info->unrounded, result_);
  indexes_ = recipe.indexes;
  fold_ = program.states[0].fold;
}

const SmallReducer& SmallReducer::of(Op op, DType dtype) {
  struct Table {
    Table(const Kernels& kernels, const Table* narrower) {
      for (int i = 0; i < kDTypeCount; ++i) {
        for (int j = 0; j < kOpCount; ++j) {
          all[i][j] = {static_cast<Op>(j), static_cast<DType>(i), kernels,
                       narrower != nullptr ? &narrower->all[i][j] : nullptr};
        }
      }
    }
    std::array<std::array<SmallReducer, kOpCount>, kDTypeCount> all;
  };
  static const Table& table = []() -> const Table& {
    static const Table narrow(narrow_kernels(), nullptr);
    if (&narrow_kernels() == &kernels()) return narrow;
    static const Table wide(kernels(), &narrow);
    return wide;
  }();
  return table.all[static_cast<int>(dtype)][static_cast<int>(op)];
}

std::optional<Box> SmallReducer::box_from(Boxer& boxer) const {
  const std::optional<Box> box = boxer.in_place();
  if (box && !is_choppy(*box)) return box;
  const std::optional<Box> copy = boxer.copied();
  return copy ? copy : box;
}

const SmallReducer* SmallReducer::fit(const Box& box) const {
  if (leaves_ == nullptr) return nullptr;
  const i64 lanes = leaves_->lanes;
  const i64 filled = box.inner > 1 ? box.inner
                     : box.outer > 1 && way_for(box) != Way::kRows
                         ? std::min(box.outer, box.length / 2)
                         : box.length / kRegistersWorthAFold;
  if (filled < lanes && box.outer * box.inner <= kFewOutputs && narrower_ != nullptr &&
      narrower_->takes(box))
    return narrower_;
  return takes(box) ? this : nullptr;
}

SmallReducer::Way SmallReducer::way_for(const Box& box) const {
  if (box.inner > 1) return Way::kColumns;
  // One lane is quicker than a fold of many, and is all that a single column needs.
  if (box.outer == 1)
    return box.length <= kOneLaneLength || box.length < leaves_->lanes ? Way::kColumns : Way::kRows;
  // Runs take a register of rows, and would waste most of their work on a few long ones.
  const i64 lanes = leaves_->lanes;
  if (box.outer < lanes && box.outer * lanes <= kFewOutputs &&
      box.length >= kRegistersWorthAFold * lanes)
    return Way::kRows;
  return box.length <= leaves_->longest_run ? Way::kRuns : Way::kNone;
}

i64 SmallReducer::bytes_read(const Box& box, Way way) const {
  const i64 lanes = leaves_->lanes;
  if (way == Way::kRuns)
    return ((std::max(box.outer, lanes) - 1) * box.length + std::max(box.length, lanes)) * size_;
  const i64 excess = way == Way::kColumns ? std::max<i64>(0, lanes - box.inner) : 0;
  return (box.outer * box.length * box.inner + excess) * size_;
}

bool SmallReducer::takes(const Box& box) const {
  const i64 outputs = box.outer * box.inner;
  const i64 bytes = outputs * box.length * size_;
  if (outputs > kMostOutputs || tasks_for(bytes) > 1) return false;
  const Way way = way_for(box);
  if (way == Way::kColumns && bytes > kUntiledColumnBytes) return false;
  // Regrouping pays for its planning if many outputs would leave registers mostly empty.
  const i64 filled = way == Way::kRuns ? box.length / (is_costly() ? 3 : 1) : box.inner / 2;
  if (outputs > kFewOutputs && filled < leaves_->lanes) return false;
  const i64 read = bytes_read(box, way);
  return way != Way::kNone && (read == bytes || read <= kMostCopiedBytes);
}

void SmallReducer::start(const Leaves& leaves, const Box& box, Way way, double order,
                         Planes states) const {
  const i64 lanes = leaves.lanes;
  if (way == Way::kRows) {
    start_from_rows(leaves, box, size_, order, states);
    return;
  }
  if (way == Way::kRuns) {
    const i64 runs = std::max(box.outer, lanes);
    return leaves.start_runs(states,
                             {box.data, box.length * size_, runs, 0, runs + lanes, 0,
                              static_cast<int>(box.length), 0, 1, order, kAlongRunBytes / 2});
  }
  const i64 whole = std::max<i64>(1, registers_in(box.inner, lanes));
  Sweep sweep{.values = {nullptr, lanes * size_, box.inner * size_},
              .rows = box.length,
              .lane_step = lanes,
              .order = order};
  for (i64 block = 0; block < box.outer; ++block) {
    const auto run = [&](i64 column, i64 groups) {
      sweep.values.data = box.data + (block * box.length * box.inner + column) * size_;
      sweep.lane = block * box.inner + column;
      sweep.groups = groups;
      leaves.sweep[0](states, sweep);
    };
    run(0, whole);
    if (whole * lanes < box.inner) run(box.inner - lanes, 1);
  }
}

double SmallReducer::reduce(Box box, std::byte* answers, double ddof, double order) const {
  const Way way = way_for(box);
  const i64 outputs = box.outer * box.inner;
  const i64 bytes = outputs * box.length * size_;
  alignas(64) std::array<std::byte, kMostCopiedBytes + kGatherSlack> copy;
  if (const i64 read = bytes_read(box, way); read > bytes) {
    for (i64 byte = bytes; byte < read; byte += kGatherSlack)
      std::memset(&copy[byte], 0, kGatherSlack);
    std::memcpy(copy.data(), box.data, bytes);
    box.data = copy.data();
  }

  const Finish finish{.lanes = outputs,
                      .count = static_cast<double>(box.length),
                      .ddof = ddof,
                      .order = order,
                      .answers = answers};
  if (outputs > kFewOutputs) {
    const WorkspaceLoan loan;
    Workspace& workspace = *loan;
    return reduce(box, way, finish,
                  {{workspace.states.data(), plane_pitch(outputs)},
                   workspace.counts.data(),
                   workspace.answers.data()});
  }
  constexpr i64 kPitch = plane_pitch(kFewOutputs);
  alignas(64) std::array<std::byte, kMaxFields * kPitch> states;
  std::array<double, kFewOutputs + kMostLanes> counts;
  std::array<std::byte, kFewOutputs * sizeof(float)> unrounded;
  return reduce(box, way, finish, {{states.data(), kPitch}, counts.data(), unrounded.data()});
}

inline double SmallReducer::reduce(const Box& box, Way way, Finish finish,
                                   const Scratch& scratch) const {
  const Planes states = scratch.states;
  start(*sweeps_, box, way, finish.order, states);
  if (way == Way::kRows) fold_registers(*leaves_, *fold_, box.outer, states);
  if (counter_ != nullptr) {
    Planes counted = states;
    if (counter_ != leaves_) {
      counted.data += fold_->field_count * states.pitch;
      if (sweeps_ == leaves_) start(*counter_, box, way, finish.order, counted);
      if (way == Way::kRows) fold_registers(*counter_, *counter_fold_, box.outer, counted);
    }
    finish.counts = scratch.counts;
    finish.count = counter_->count(counted, finish.lanes, scratch.counts);
  }
  std::byte* const answers = finish.answers;
  if (round_ != nullptr) finish.answers = scratch.unrounded;
  leaves_->finish(states, finish);
  if (round_ != nullptr) round_(finish.answers, answers, finish.lanes);
  return finish.count;
}

bool SmallReducer::settle(Box box, std::byte* answer) const {
  if (leaves_ == nullptr || !leaves_->settles || counter_ != nullptr || box.outer * box.inner > 1)
    return false;
  box.length = std::min(box.length / kInputPerProbe, kLongestProbe / size_);
  if (box.length < leaves_->lanes) return false;
  constexpr i64 kPitch = plane_pitch(kMostLanes);
  alignas(64) std::array<std::byte, kMaxFields * kPitch> planes;
  const Planes states{planes.data(), kPitch};
  if (!start_from_rows(*leaves_, box, size_, 0, states)) return false;
  fold_registers(*leaves_, *fold_, 1, states);
  leaves_->finish(states, {.lanes = 1, .answers = answer});
  return true;
}

std::optional<double> reduce_if_small(const Reduction& reduction) {
  const ArrayView& input = reduction.input;
  const Output& output = reduction.outputs[0];
  const bool plain = reduction.outputs.size() == 1 && reduction.element == input.dtype &&
                     !input.swapped && !reduction.where && !reduction.segments &&
                     !reduction.initial && !reduction.fill && !reduction.center &&
                     !reduction.records;
  if (!plain) return {};
  const SmallReducer& reducer = SmallReducer::of(output.op, input.dtype);
  Boxer boxer(input, reduction.axes, reduction.output_strides, reducer.indexes());
  const std::optional<Box> box = reducer.box_from(boxer);
  if (!box) return {};
  const SmallReducer* const fit = reducer.fit(*box);
  if (fit == nullptr || fit->result() != output.dtype) return {};
  return fit->reduce(*box, output.address.data, reduction.ddof, reduction.order);
}

}  // namespace nr::cpu
