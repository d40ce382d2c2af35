// The CPU backend against plain loops in long double, on random calls whose arrays touch guard
// pages. Needing no Python, it also runs under the sanitizers and under emulators of other
// processors.
//
//   cpu_test [cases [first seed [most values]]]
#include <bit>
#include <cmath>
#include <cstring>

#include "check.h"
#include "core/plan.h"
#include "cpu/kernels.h"
#include "cpu/reduce.h"
#include "guarded_array.h"
#include "layouts.h"

namespace nr::test {
namespace {

using Real = long double;
using Bytes = GuardedArray<std::byte>;

struct Sample {
  Real value;
  i64 index;
};
using Samples = std::vector<Sample>;

constexpr std::array kOps{
    Op::sum,      Op::prod,      Op::min,    Op::max,     Op::any,    Op::all,
    Op::mean,     Op::var,       Op::argmin, Op::argmax,  Op::ptp,    Op::count_nonzero,
    Op::absmax,   Op::nansum,    Op::nanmax, Op::nanmean, Op::nanstd, Op::nanargmin,
    Op::nancount, Op::logsumexp, Op::norm2,  Op::normp};
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
constexpr double kOrder = 1.5;

Sample extreme(const Samples& samples, int sign) {
  Sample best = samples[0];
  for (const Sample& sample : samples) {
    if (!std::isnan(best.value) && !(sign * sample.value <= sign * best.value)) best = sample;
  }
  return best;
}

Real expected(Op op, const Samples& samples) {
  const auto n = static_cast<Real>(samples.size());
  const auto total = [&](auto term) {
    Real sum = 0;
    for (const Sample& sample : samples) sum += term(sample.value);
    return sum;
  };
  const Real sum = total([](Real x) { return x; });
  const auto variance = [&] {
    return total([&](Real x) { return (x - sum / n) * (x - sum / n); }) / n;
  };
  const auto nonzero = [&] { return total([](Real x) { return x != 0 ? 1 : 0; }); };
  switch (op) {
    case Op::sum:
    case Op::nansum: return sum;
    case Op::prod:
      return std::accumulate(samples.begin(), samples.end(), Real{1},
                             [](Real all, Sample s) { return all * s.value; });
    case Op::min: return extreme(samples, -1).value;
    case Op::max:
    case Op::nanmax: return extreme(samples, 1).value;
    case Op::ptp: return extreme(samples, 1).value - extreme(samples, -1).value;
    case Op::absmax: return std::max(extreme(samples, 1).value, -extreme(samples, -1).value);
    case Op::argmin:
    case Op::nanargmin: return static_cast<Real>(extreme(samples, -1).index);
    case Op::argmax: return static_cast<Real>(extreme(samples, 1).index);
    case Op::any: return nonzero() > 0 ? 1 : 0;
    case Op::all: return nonzero() == n ? 1 : 0;
    case Op::count_nonzero: return nonzero();
    case Op::nancount: return n;
    case Op::mean:
    case Op::nanmean: return sum / n;
    case Op::var: return variance();
    case Op::nanstd: return std::sqrt(variance());
    case Op::logsumexp:
      return std::log(total([](Real x) { return std::exp(static_cast<double>(x)); }));
    case Op::norm2: return std::sqrt(total([](Real x) { return x * x; }));
    default:
      return std::pow(
          total([](Real x) { return std::pow(std::abs(static_cast<double>(x)), kOrder); }),
          1 / kOrder);
  }
}

void write_element(std::byte* to, DType dtype, bool swapped, double value) {
  cpu::kernels().casts[static_cast<int>(DType::kFloat64)][static_cast<int>(dtype)](
      reinterpret_cast<const std::byte*>(&value), to, 1);
  if (swapped) std::reverse(to, to + size_of(dtype));
}

class Case {
 public:
  Case(std::uint64_t seed, i64 most_values)
      : random_(seed), shape_(random_shape(random_, most_values)), extents_(shape_) {
    dtype_ = static_cast<DType>(random_.below(static_cast<i64>(DType::kFloat64) + 1));
    axes_ = random_.below(i64{1} << shape_.size());
    if (!shape_.empty() && random_.one_in(4)) cut_into_segments();
    for (i64 count = cuts_.empty() && random_.one_in(5) ? random_.pick(Integers{2, 4, 20}) : 1;
         count > 0; --count) {
      const Op op = random_.pick(kOps);
      ops_.push_back(is_defined(op, dtype_) ? op : Op::sum);
    }
    for (std::size_t i = 0; i < shape_.size(); ++i) {
      if (contains(axes_, i)) extents_[i] = cuts_.empty() ? 1 : segments_.count;
    }
    element_ = random_.one_in(8) ? DType::kFloat64 : dtype_;
    make_input();
    context = "seed " + std::to_string(seed) + " " + std::string(name_of(ops_[0])) + " " +
              std::string(name_of(dtype_)) + text_of(shape_) + text_of(input_.strides) + " axes " +
              std::to_string(axes_) + " cuts " + std::to_string(cuts_.size()) + " mask " +
              text_of(mask_.strides);
  }

  void run(Tally& tally) {
    output_ = random_layout(random_, extents_, 1, false);
    cpu::set_num_threads(1);
    const auto answers = reduce();
    cpu::set_num_threads(3);
    const auto again = reduce();
    tally.add(name_of(kind_));
    const std::vector<Samples> samples = collect();

    for (std::size_t which = 0; which < ops_.size(); ++which) {
      const Op op = ops_[which];
      CHECK(std::memcmp(answers[which].data(), again[which].data(),
                        output_.span * sizeof(double)) == 0);
      for_each_coordinate(extents_, [&](const Integers& at) {
        const i64 place = output_.first + dot(at, output_.strides);
        Samples kept = samples[place];
        if (name_of(op).starts_with("nan"))
          std::erase_if(kept, [](Sample s) { return std::isnan(s.value); });
        if (kept.empty() && (info_of(op, element_).lacks_identity || op == Op::absmax)) {
          CHECK(op == Op::absmax || outcome_[static_cast<int>(which)] == 0);
          return;
        }
        const Real want = expected(op, kept);
        const double got = answers[which][place];
        const bool exact = info_of(op, element_).result < DType::kFloat16;
        if (got == want || (std::isnan(want) && std::isnan(got))) return;
        const Real tolerance = exact                                                   ? 0
                               : dtype_ < DType::kFloat16 || dtype_ == DType::kFloat64 ? 1e-14
                                                                                       : 4e-6;
        if (std::abs(got - want) <= tolerance * std::max(std::abs(want), Real{1})) return;
        context += " " + std::string(name_of(op)) + " at " + text_of(at) + " got " +
                   std::to_string(got) + " want " + std::to_string(want);
        CHECK(got == want);
      });
    }
  }

 private:
  void cut_into_segments() {
    const i64 axis = random_.below(static_cast<i64>(shape_.size()));
    const i64 length = shape_[axis];
    axes_ = AxisSet{1} << axis;
    const i64 scale = random_.pick(Integers{2, 6, 40, 1000, 1 + length});
    const bool equal = random_.one_in(3);
    if (equal) segments_.size = 1 + random_.below(scale);
    cuts_.push_back(equal ? 0 : random_.below(1 + length / 8));
    while (cuts_.back() < length && (equal || !random_.one_in(5000))) {
      const i64 run =
          equal ? segments_.size : random_.below(random_.one_in(20) ? 10 * scale : scale);
      cuts_.push_back(std::min(length, cuts_.back() + run));
    }
    segments_.count = static_cast<i64>(cuts_.size()) - 1;
    cuts_shape_ = {segments_.count + 1};
    offsets_ = {random_, segments_.count + 1};
    std::ranges::copy(cuts_, offsets_.begin());
    segments_.offsets = {{reinterpret_cast<std::byte*>(offsets_.data())},
                         DType::kInt64,
                         false,
                         cuts_shape_,
                         kCutStrides};
  }

  // Values are small integers, so that sums are exact, and mostly alike, so that ties are common.
  void make_input() {
    const i64 size = size_of(dtype_);
    input_ = random_layout(random_, shape_, size, true);
    swapped_ = size > 1 && random_.one_in(10);
    const bool signs = is_signed(dtype_) || is_real(dtype_);
    const bool units = dtype_ == DType::kBool || std::ranges::count(ops_, Op::prod) > 0;
    const i64 rarity = random_.pick(Integers{1, 10, 1 + product(shape_) / 2});
    const i64 nan_rarity = is_real(dtype_) && random_.one_in(2) ? 2 * rarity : 0;
    const auto common = static_cast<double>(random_.below(2));
    bytes_ = {random_, input_.span, {}, random_.one_in(8) ? 1 : size};
    values_.resize(input_.span / size);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      double value = common;
      if (random_.one_in(rarity))
        value = static_cast<double>(random_.below(units ? 2 : 6) *
                                    (signs && random_.one_in(2) ? -1 : 1));
      if (nan_rarity > 0 && random_.one_in(nan_rarity)) value = kNan;
      values_[i] = value;
      write_element(&bytes_[i * size], dtype_, swapped_, value);
    }
    if (!cuts_.empty() || !random_.one_in(4)) return;
    mask_ = random_layout(random_, shape_, 1, true);
    mask_bytes_ = {random_, mask_.span};
    for (std::byte& byte : mask_bytes_)
      byte = static_cast<std::byte>(random_.one_in(3) ? 0 : random_.below(256));
  }

  std::vector<GuardedArray<double>> reduce() {
    std::vector<GuardedArray<double>> answers(ops_.size());
    std::vector<Output> outputs(ops_.size());
    for (std::size_t i = 0; i < ops_.size(); ++i) {
      answers[i] = {random_, output_.span, -77};
      outputs[i] = {
          ops_[i], DType::kFloat64, {reinterpret_cast<std::byte*>(&answers[i][output_.first])}};
    }
    const ArrayView mask{
        {mask_bytes_.data() + mask_.first}, DType::kBool, false, shape_, mask_.strides};
    const Reduction reduction{
        .input = {{bytes_.data() + input_.first}, dtype_, swapped_, shape_, input_.strides},
        .axes = axes_,
        .element = element_,
        .where = mask_bytes_.empty() ? nullptr : &mask,
        .segments = cuts_.empty() ? nullptr : &segments_,
        .outputs = outputs,
        .output_strides = output_.strides,
        .order = kOrder};
    kind_ = make_plan(reduction, false).kind;
    outcome_ = cpu::reduce(reduction);
    return answers;
  }

  // What each output element is reduced from, in logical order.
  std::vector<Samples> collect() const {
    std::vector<Samples> samples(output_.span);
    for_each_coordinate(shape_, [&](const Integers& at) {
      if (!mask_bytes_.empty() && mask_bytes_[mask_.first + dot(at, mask_.strides)] == std::byte{0})
        return;
      i64 place = output_.first;
      i64 index = 0;
      for (std::size_t i = 0; i < at.size(); ++i) {
        i64 coordinate = at[i];
        if (contains(axes_, i)) {
          index = index * shape_[i] + at[i];
          coordinate =
              cuts_.empty() ? 0 : std::ranges::upper_bound(cuts_, at[i]) - cuts_.begin() - 1;
          if (coordinate < 0 || coordinate >= extents_[i]) return;
        }
        place += coordinate * output_.strides[i];
      }
      samples[place].push_back(
          {values_[(input_.first + dot(at, input_.strides)) / size_of(dtype_)], index});
    });
    return samples;
  }

  static constexpr std::array<i64, 1> kCutStrides{8};
  Random random_;
  Integers shape_, extents_, cuts_, cuts_shape_;
  DType dtype_, element_;
  AxisSet axes_;
  std::vector<Op> ops_;
  Segments segments_;
  Layout input_, mask_, output_;
  bool swapped_ = false;
  std::vector<double> values_;
  Bytes bytes_, mask_bytes_;
  GuardedArray<i64> offsets_;
  Kind kind_{};
  Outcome outcome_;
};

}  // namespace
}  // namespace nr::test

int main(int argc, char** argv) {
  const nr::test::CommandLine arguments{argc, argv};
  nr::test::Tally tally;
  const long long first = arguments.get(2, 0);
  for (long long seed = first; seed < first + arguments.get(1, 4000); ++seed) {
    nr::test::Case(seed, arguments.get(3, seed % 20 == 0 ? 600000 : 12000)).run(tally);
  }
  tally.print();
}
