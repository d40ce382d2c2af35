// Launch planning, on random layouts of any size. Nothing is compiled or run.
#include <algorithm>
#include <cstdio>
#include <set>

#include "check.h"
#include "gpu/planning/launch_plan.h"
#include "gpu/prebuilt.h"
#include "layouts.h"

namespace nr::test {
namespace {

using gpu::Vendor;
using Names = std::set<std::string>;

constexpr i64 kSmall = i64{1} << 22;

class Call {
 public:
  Call(Random& random, Op op, DType dtype, i64 most)
      : shape_(random_shape(random, most)),
        layout_(random_layout(random, shape_, size_of(dtype), true)),
        strides_(shape_.size()),
        output_{op, info_of(op, dtype).result} {
    reduction_ = {.input = {{}, dtype, false, shape_, layout_.strides},
                  .axes = static_cast<AxisSet>(random.below(i64{1} << shape_.size())),
                  .element = dtype,
                  .outputs = {&output_, 1},
                  .output_strides = strides_};
    recipe_ = make_recipe(reduction_);
    Integers extents = shape_;
    for (std::size_t i = 0; i < extents.size(); ++i) {
      if (contains(reduction_.axes, i)) extents[i] = 1;
    }
    lay_out_output(reduction_.input, extents, false, strides_);
    context = text_of(shape_) + " by " + text_of(layout_.strides) + ", axes " +
              std::to_string(reduction_.axes);
  }

  gpu::Job job() const { return {reduction_, recipe_, false}; }
  i64 outputs() const { return make_plan(reduction_, false).outputs; }
  bool has_outputs() const { return outputs() > 0; }
  i64 span() const { return layout_.span; }

  gpu::LaunchPlan plan(const gpu::Traits& traits, i64 address) {
    reduction_.input.address = {reinterpret_cast<std::byte*>(address)};  // NOLINT(*-no-int-to-ptr)
    gpu::LaunchPlan launch;
    gpu::plan_launch(traits, job(), make_plan(reduction_, job().recipe.indexes), launch);
    return launch;
  }

 private:
  Integers shape_;
  Layout layout_;
  Integers strides_;
  Output output_;
  Reduction reduction_;
  Recipe recipe_;
};

// Limits hold at every size, and an address changes nothing that decides the order of a sum.
void check_limits(Vendor vendor) {
  const gpu::Traits traits = gpu::stock_traits(vendor);
  Random random(1);
  for (int i = 0; i < 20000; ++i) {
    const Op op = random.pick(std::array{Op::sum, Op::var, Op::nanargmax, Op::ptp});
    const DType dtype = random.pick(std::array{DType::kUInt8, DType::kFloat16, DType::kComplex64});
    Call call(random, op, dtype, random.one_in(2) ? kSmall : i64{1} << 42);
    if (!call.has_outputs()) continue;
    const gpu::LaunchPlan plan = call.plan(traits, 0);
    CHECK(plan.scratch_bytes <= 32 << 20);
    CHECK(plan.variant.memory_kib * 1024 <= traits.threadgroup_bytes);
    CHECK(plan.variant.wide || plan.variant.shape == gpu::Shape::kFill ||
          call.span() < i64{1} << 31);
    const auto length = static_cast<i64>(plan.call.length);
    if (const auto* row = std::get_if<kernels::RowReduceArgs>(&plan.shape)) {
      CHECK(row->outputs == call.outputs() && row->packs * i64{16} >= length * size_of(dtype));
    } else if (const auto* column = std::get_if<kernels::ColReduceArgs>(&plan.shape)) {
      CHECK(length < i64{1} << 31 && i64{column->packs} * plan.variant.width >= call.outputs());
    }
    CHECK(gpu::passes_of(plan, false).size() <= (vendor == Vendor::kApple ? 3 : 4));

    const gpu::LaunchPlan moved = call.plan(traits, 1 + random.below(15));
    CHECK(moved.variant.shape == plan.variant.shape && moved.variant.reads == plan.variant.reads);
    const kernels::Grid& a = plan.grid;
    const kernels::Grid& b = moved.grid;
    CHECK(a.groups.value == b.groups.value && a.slots.value == b.slots.value);
    CHECK(a.lanes == b.lanes && a.splits == b.splits && a.fan_in.value == b.fan_in.value);
  }
}

// Apple's leaves out those with 64-bit indices, which the metallib does not claim to hold.
Names kernels_of_sweep(const gpu::Traits& traits, Op op, DType dtype, int shapes, i64 most) {
  Random random(2);
  Names names;
  for (int i = 0; i < shapes; ++i) {
    Call call(random, op, dtype, most);
    if (!call.has_outputs()) continue;
    const gpu::LaunchPlan plan = call.plan(traits, random.one_in(4) ? size_of(dtype) : 0);
    if (!plan.variant.wide || traits.vendor != Vendor::kApple)
      names.insert(gpu::source_of(call.job(), plan.variant).name);
  }
  return names;
}

// The metallib holds every kernel that can be asked of it, and each of them is reached.
void check_prebuilt() {
  Names prebuilt;
  for (const gpu::KernelSource& source : gpu::prebuilt_kernels()) prebuilt.insert(source.name);
  for (const auto& [op, dtype] : {std::pair{Op::sum, DType::kFloat32},
                                  {Op::max, DType::kInt8},
                                  {Op::prod, DType::kComplex64},
                                  {Op::all, DType::kBFloat16}}) {
    const std::string part =
        "_" + std::string(name_of(op)) + "_" + std::string(name_of(dtype)) + "_";
    const Names reached =
        kernels_of_sweep(gpu::stock_traits(Vendor::kApple), op, dtype, 20000, kSmall);
    for (const std::string& name : reached) {
      context = name;
      CHECK(prebuilt.contains(name));
    }
    for (const std::string& name : prebuilt) {
      context = name;
      CHECK(reached.contains(name) || name.find(part) == std::string::npos);
    }
  }
}

// A sweep of shapes does not keep compiling.
void check_few_kernels() {
  for (const Op op : {Op::sum, Op::var, Op::argmax}) {
    for (const DType dtype : {DType::kUInt8, DType::kFloat16, DType::kFloat32, DType::kFloat64}) {
      const Names names =
          kernels_of_sweep(gpu::stock_traits(Vendor::kNvidia), op, dtype, 1000, kSmall * 16);
      context = std::string(name_of(op)) + " of " + std::string(name_of(dtype));
      std::printf("%s: %zu kernels\n", context.c_str(), names.size());
      CHECK(names.size() <= 40);
    }
  }
}

}  // namespace
}  // namespace nr::test

int main() {
  using nr::gpu::Vendor;
  for (const Vendor vendor : {Vendor::kApple, Vendor::kNvidia, Vendor::kAmd})
    nr::test::check_limits(vendor);
  nr::test::check_prebuilt();
  nr::test::check_few_kernels();
}
