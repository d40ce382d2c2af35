// The kernels, in the emulator, against plain loops on random layouts. A few ops with exact answers
// stand for all, since what is tested here is which value goes where; Python's tests cover the
// rest.
//
//   kernels_test lanes [cases [first seed [most values]]]
#include <algorithm>
#include <cstring>
#include <optional>

#include "core/errors.h"
#include "emulated_device.h"
#include "gpu/reduce.h"
#include "gpu/tuning.h"
#include "guarded_array.h"
#include "layouts.h"

namespace nr::test {
namespace {

struct Subject {
  Op op;
  DType dtype;
  bool masked;
};

// Each width of SIMD group has its own subjects, so that few kernels cover much.
struct Machine {
  int lanes;
  gpu::Vendor vendor;
  std::vector<Subject> subjects;
};

const std::array<Machine, 3> kMachines{{
    {32,
     gpu::Vendor::kNvidia,
     {{Op::sum, DType::kUInt8, false}, {Op::argmax, DType::kInt32, false}}},
    {64, gpu::Vendor::kAmd, {{Op::sum, DType::kInt16, true}, {Op::argmax, DType::kInt8, true}}},
    {1, gpu::Vendor::kApple, {{Op::sum, DType::kInt64, false}}},
}};

constexpr i64 kFill = -7;

class Array {
 public:
  Array(Random& random, Random for_layout, const Integers& shape, DType dtype, bool awkward)
      : shape_(shape), layout_(random_layout(for_layout, shape, size_of(dtype), true)) {
    bytes_ = {random, layout_.span, {}, awkward ? 1 : size_of(dtype)};
    // Few values, so that there are ties, zeros in a mask, and no overflow.
    for (std::byte& byte : bytes_) byte = static_cast<std::byte>(random.below(5));
    view = {{&bytes_[layout_.first]}, dtype, awkward && random.one_in(2), shape_, layout_.strides};
  }

  i64 at(const Integers& coordinate) const {
    std::array<std::byte, 8> bytes{};
    const i64 size = size_of(view.dtype);
    std::memcpy(bytes.data(), view.address.data + dot(coordinate, layout_.strides), size);
    if (view.swapped) std::reverse(bytes.begin(), bytes.begin() + size);
    return std::bit_cast<i64>(bytes);
  }

  ArrayView view;

 private:
  Integers shape_;
  Layout layout_;
  GuardedArray<std::byte> bytes_;
};

Integers random_offsets(Random& random, i64 length) {
  const i64 scale = random.pick(std::array<i64, 5>{2, 7, 100, 5000, length + 1});
  Integers offsets{random.one_in(3) ? random.below(length + 1) : 0};
  const i64 last = random.one_in(3) ? offsets[0] + random.below(length - offsets[0] + 1) : length;
  do {
    const i64 run = random.one_in(3) ? 0 : random.below(random.one_in(200) ? length + 1 : scale);
    offsets.push_back(std::min(last, offsets.back() + run));
  } while (offsets.back() < last || random.one_in(2));
  return offsets;
}

// Thresholds are moved about, so that small arrays reach every shape.
void shuffle_thresholds(Random& random, gpu::Vendor vendor) {
  const auto set = [&](std::string_view name, const Integers& values) {
    gpu::set_knob(vendor, name, random.pick(values));
  };
  set("segment_length", {4, 32, 0});
  set("long_run_bytes", {64, 256, 4096});
  set("row_bytes", {16, 128});
  set("odd_row_bytes", {16, 1024});
  set("column_bytes", {16, 16, 256});
  set("odd_column_bytes", {16, 16, 1 << 30});
  set("column_length", {8});
  set("lone_item", {8, 16});
  set("middling_strips", {0, 16});
  set("fan_in_bytes", {16, 128});
  set("tile_bytes", {4096});
  set("least_tile_bytes", {1024, 4096});
  set("least_segment_bytes", {1024, 4096});
  set("merge_wait", {0});
  set("merge_cost", {128, 2048});
  set("unsplit_bytes", {4096, 65536});
  set("split_bytes", {4096});
  set("scouted_bytes", {0, 1 << 24});
  set("scout_share", {1});
  set("scattered_bytes", {128, 1024});
}

struct Case {
  Case(Random& random, const Subject& subject, i64 most_values)
      : shape(random_shape(random, most_values)) {
    const auto rank = static_cast<i64>(shape.size());
    const Random for_layout(random.below(1 << 30));
    input.emplace(random, for_layout, shape, subject.dtype, random.one_in(8));
    if (subject.masked) {
      // Only a mask that lies as its input does is read straight into registers.
      mask.emplace(random, random.one_in(3) ? random : for_layout, shape, DType::kBool, false);
    }
    reduction = {.input = input->view,
                 .axes = static_cast<AxisSet>(random.below(i64{1} << rank)),
                 .element = subject.dtype,
                 .where = mask ? &mask->view : nullptr,
                 .outputs = {&output, 1},
                 .fill = &fill};
    // Indices this large call for the kernels that count in 64 bits.
    if (subject.dtype == DType::kInt32 && random.one_in(2)) reduction.index_origin = i64{1} << 40;
    if (rank > 0 && random.one_in(4))
      cut(random,
          random.one_in(2) ? std::ranges::max_element(shape) - shape.begin() : random.below(rank));
    for (i64 i = 0; i < rank; ++i) {
      const i64 runs = reduction.segments != nullptr ? segments.count : 1;
      extents.push_back(contains(reduction.axes, i) ? runs : shape[i]);
    }
    placement = random_layout(random, extents, 1, false);
    answers = {random, placement.span, -1};
    reduction.output_strides = placement.strides;
    output = {subject.op, DType::kInt64, {reinterpret_cast<std::byte*>(&answers[placement.first])}};
  }

  void cut(Random& random, i64 axis) {
    reduction.axes = AxisSet{1} << axis;
    reduction.segments = &segments;
    Integers cuts;
    if (random.one_in(3)) {
      segments.size = 1 + random.below(random.one_in(2) ? 4 : shape[axis] + 2);
      for (i64 at = 0; at < shape[axis]; at += segments.size) cuts.push_back(at);
      cuts.push_back(shape[axis]);
    } else {
      cuts = random_offsets(random, shape[axis]);
    }
    offsets_shape = {static_cast<i64>(cuts.size())};
    offsets = {random, offsets_shape[0]};
    std::ranges::copy(cuts, offsets.begin());
    segments.count = offsets_shape[0] - 1;
    segments.offsets = {{reinterpret_cast<std::byte*>(offsets.data())},
                        DType::kInt64,
                        false,
                        offsets_shape,
                        offsets_stride};
  }

  Integers expected() const {
    Integers results(placement.span, -1);
    Integers best(placement.span, -1);
    for_each_coordinate(extents, [&](const Integers& at) {
      results[placement.first + dot(at, placement.strides)] = kFill;
    });
    for_each_coordinate(shape, [&](const Integers& at) {
      i64 place = placement.first;
      i64 index = 0;
      for (std::size_t i = 0; i < at.size(); ++i) {
        i64 along = at[i];
        if (contains(reduction.axes, i)) {
          index = index * shape[i] + at[i];
          along =
              offsets.empty() ? 0 : std::ranges::upper_bound(offsets, at[i]) - offsets.begin() - 1;
          if (along < 0 || along >= extents[i]) return;
        }
        place += along * placement.strides[i];
      }
      if (mask && mask->at(at) == 0) return;
      const i64 value = input->at(at);
      if (output.op == Op::sum) {
        const auto so_far = static_cast<std::uint64_t>(best[place] < 0 ? 0 : results[place]);
        results[place] = static_cast<i64>(so_far + value);
      } else if (value > best[place]) {
        results[place] = reduction.index_origin + index;
      }
      best[place] = std::max(best[place], value);
    });
    return results;
  }

  Integers shape, extents, offsets_shape, offsets_stride{8};
  GuardedArray<i64> offsets, answers;
  std::optional<Array> input, mask;
  Layout placement;
  Segments segments;
  Output output{};
  Value fill{DType::kInt64, std::bit_cast<std::array<std::byte, 16>>(std::array<i64, 2>{kFill})};
  Reduction reduction;
};

// They are refused, and on the way there no kernel leaves its arrays.
void check_bad_offsets(Random& random, gpu::Device& device, Case& c) {
  const i64 length = c.shape[std::countr_zero(c.reduction.axes)];
  const i64 count = c.offsets_shape[0];
  for (i64 left = random.one_in(2) ? 0 : count; left > 0; --left) {
    c.offsets[random.below(count)] = random.below(length + 1);
  }
  const i64 where = random.below(count);
  const i64 below = where > 0 ? c.offsets[where - 1] - 1 : -1;
  c.offsets[where] = random.pick(std::array{below, length + 1, i64{1} << 32, -(i64{1} << 62)});
  try {
    gpu::reduce(device, c.reduction, nullptr);
    CHECK(!"bad offsets were taken");
  } catch (const ValueError& error) {
    CHECK(std::string_view(error.what()).find("offsets") != std::string_view::npos);
  }
}

std::string shape_of(const std::string& launch) {
  const std::string shape = launch.substr(0, launch.find(' '));
  return launch.find("split") == std::string::npos ? shape : shape + " split";
}

void check_case(const Machine& machine, i64 seed, i64 most_values, Tally& tally) {
  Random random(seed);
  shuffle_thresholds(random, machine.vendor);
  gpu::Traits traits = gpu::stock_traits(machine.vendor);
  traits.lanes = machine.lanes;
  traits.cores = random.pick(std::array{1, 1, 3, 16, 64});
  if (random.one_in(4)) traits.max_groups = 3;
  EmulatedDevice device(traits);
  device.has_tickets = machine.vendor == gpu::Vendor::kNvidia && !random.one_in(3);

  Case c(random, random.pick(machine.subjects), most_values);
  context = "seed " + std::to_string(seed) + ", shape " + text_of(c.shape) + ", axes " +
            std::to_string(c.reduction.axes);
  const std::vector<std::string> launches = gpu::describe(traits, c.reduction).launches;
  for (const std::string& launch : launches) context += "\n  " + launch;
  tally.add(launches.empty() ? "no launch" : shape_of(launches[0]));
  gpu::reduce(device, c.reduction, nullptr);
  CHECK(std::ranges::equal(c.answers, c.expected()));
  if (c.reduction.segments != nullptr && c.segments.size == 0) check_bad_offsets(random, device, c);
}

}  // namespace
}  // namespace nr::test

int main(int argc, char** argv) try {
  using namespace nr::test;  // NOLINT(google-build-using-namespace)
  const CommandLine arguments{argc, argv};
  const Machine& machine = *std::ranges::find(kMachines, arguments.get(1, 32), &Machine::lanes);
  Tally tally;
  for (i64 i = 0; i < arguments.get(2, 600); ++i) {
    check_case(machine, arguments.get(3, 0) + i, arguments.get(4, 120000), tally);
  }
  tally.print();
  for (const char* name : {"fill", "segment", "row", "row split", "column", "column split", "tile",
                           "tile split", "ragged", "ragged split"}) {
    context = name;
    CHECK(argc > 2 || tally.has(name));
  }
} catch (const std::exception& error) {
  nr::test::check(false, error.what(), __FILE__, __LINE__);
}
