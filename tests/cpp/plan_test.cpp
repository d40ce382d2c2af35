// A plan visits what the plain loop nest visits, and is as simple as it can be.
//
//   plan_test [cases [seed]]
#include "core/plan.h"

#include <tuple>

#include "check.h"
#include "core/recipe.h"
#include "layouts.h"

namespace nr::test {
namespace {

using Visit = std::tuple<i64, i64, i64, i64>;

struct Call {
  Integers shape, strides;
  AxisSet axes;

  ReductionPlan plan(bool indexes = false, const ArrayView* where = nullptr) {
    Reduction reduction{{{}, DType::kFloat32, false, shape, strides}, axes, DType::kFloat32, where};
    Integers extents = shape;
    for (std::size_t i = 0; i < shape.size(); ++i) extents[i] = contains(axes, i) ? 1 : shape[i];
    output_strides.resize(shape.size());
    lay_out_output(reduction.input, extents, false, output_strides);
    reduction.output_strides = output_strides;
    return make_plan(reduction, indexes);
  }
  Integers output_strides;
};

void check_visits(Random& random, Tally& tally) {
  const Integers shape = random_shape(random, 500);
  Call call{shape, random_layout(random, shape, 4, true).strides,
            static_cast<AxisSet>(random.below(i64{1} << shape.size()))};
  const Integers mask_strides = random_layout(random, shape, 1, true).strides;
  const ArrayView mask{{}, DType::kBool, false, shape, mask_strides};
  context = text_of(shape) + text_of(call.strides) + std::to_string(call.axes);
  const ReductionPlan plan = call.plan(true, &mask);
  tally.add(name_of(plan.kind));
  CHECK((plan.kind == Kind::kEmpty) == (product(shape) == 0));
  CHECK(plan.outputs * plan.length == product(shape));
  if (plan.kind == Kind::kEmpty) return;

  std::vector<Visit> expected;
  for_each_coordinate(shape, [&](const Integers& at) {
    i64 output = 0;
    i64 index = 0;
    for (std::size_t i = 0; i < at.size(); ++i) {
      if (contains(call.axes, i)) {
        index = index * shape[i] + at[i];
      } else {
        output += at[i] * call.output_strides[i];
      }
    }
    expected.emplace_back(dot(at, call.strides), dot(at, mask_strides), output, index);
  });

  Integers sizes;
  for (int i = 0; i < plan.axes.size(); ++i) {
    const Axis& axis = plan.axes[i];
    sizes.push_back(axis.size);
    CHECK(axis.size > 1 && axis.step.input >= 0);
    if (i == 0) continue;
    const Axis& inner = plan.axes[i - 1];
    CHECK(axis.step.input == 0 || (inner.step.input > 0 && inner.step.input <= axis.step.input));
    CHECK(axis.role != inner.role || axis.step != inner.step * inner.size);
  }
  std::vector<Visit> visited;
  for_each_coordinate(sizes, [&](const Integers& at) {
    Offsets place = plan.origin;
    for (int i = 0; i < plan.axes.size(); ++i) place += plan.axes[i].step * at[i];
    visited.emplace_back(place.input, place.mask, place.output, place.index);
  });
  std::ranges::sort(expected);
  std::ranges::sort(visited);
  CHECK(visited == expected);
}

void check_kinds() {
  context = "kinds";
  CHECK(Call{{0, 5}, {20, 4}, 0b01}.plan().kind == Kind::kEmpty);
  CHECK(Call{{7, 5}, {4, 28}, 0b11}.plan().kind == Kind::kAll);
  CHECK(Call{{7, 32}, {128, 4}, 0b10}.plan().kind == Kind::kRow);
  CHECK(Call{{7, 31}, {124, 4}, 0b10}.plan().kind == Kind::kSegment);
  CHECK(Call{{7, 32}, {128, 4}, 0b01}.plan().kind == Kind::kColumn);
  CHECK(Call{{31, 7}, {4, 124}, 0b10}.plan().kind == Kind::kNarrowColumn);
  CHECK(Call{{7, 32}, {256, 8}, 0b10}.plan().kind == Kind::kStrided);
  // A Fortran array is one run, unless indices have to count in C order.
  CHECK(Call{{7, 5}, {4, 28}, 0b11}.plan().axes.size() == 1);
  CHECK(Call{{7, 5}, {4, 28}, 0b11}.plan(true).axes.size() == 2);
  CHECK(describe(Call{{2, 3, 4}, {48, 16, 4}, 0b100}.plan()) == "6 kept x 4 reduced");
}

int states_for(std::initializer_list<Op> ops) {
  std::vector<Output> outputs;
  for (const Op op : ops) outputs.push_back({op});
  return make_recipe(
             {.input = {.dtype = DType::kFloat32}, .element = DType::kFloat32, .outputs = outputs})
      .states.size();
}

void check_sharing() {
  context = "sharing";
  CHECK(states_for({Op::mean, Op::var, Op::std}) == 1);
  CHECK(states_for({Op::min, Op::max, Op::ptp}) == 1);
  CHECK(states_for({Op::max, Op::argmax}) == 1);
  CHECK(states_for({Op::sum, Op::mean}) == 1);
  CHECK(states_for({Op::nansum, Op::nanmean, Op::nancount}) == 2);
  CHECK(states_for({Op::sum, Op::nansum}) == 2);
}

}  // namespace
}  // namespace nr::test

int main(int argc, char** argv) {
  const nr::test::CommandLine arguments{argc, argv};
  nr::test::check_kinds();
  nr::test::check_sharing();
  nr::test::Random random(arguments.get(2, 1));
  nr::test::Tally tally;
  for (auto left = arguments.get(1, 20000); left > 0; --left) nr::test::check_visits(random, tally);
  tally.print();
}
