// The emulator can fail: each fault planted in the real kernels is caught and named.
#include "emulated_device.h"
#include "gpu/reduce.h"
#include "gpu/tuning.h"
#include "layouts.h"

namespace nr::test {
namespace {

struct Fault {
  std::string marker;  // the first `before` after this is replaced
  std::string before, after;
  std::string complaint;
};

// What the emulator says of a sum down three columns, which stages, exchanges and shuffles.
std::string complaint_about(const Fault& fault) {
  EmulatedDevice device(gpu::stock_traits(gpu::Vendor::kNvidia));
  device.tamper = [&](std::string& source) {
    const std::size_t place = source.find(fault.before, source.find(fault.marker));
    CHECK(place != std::string::npos);
    source.replace(place, fault.before.size(), fault.after);
  };
  const Integers shape{300, 3}, strides{24, 8}, output_strides{0, 1};
  Integers values(product(shape), 1);
  Integers sums(3);
  const Output output{Op::sum, DType::kInt64, {reinterpret_cast<std::byte*>(sums.data())}};
  const ArrayView input{
      {reinterpret_cast<std::byte*>(values.data())}, DType::kInt64, false, shape, strides};
  try {
    gpu::reduce(device,
                {.input = input,
                 .axes = 1,
                 .element = input.dtype,
                 .outputs = {&output, 1},
                 .output_strides = output_strides},
                nullptr);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return sums == Integers(3, 300) ? "nothing" : "a wrong answer";
}

}  // namespace
}  // namespace nr::test

int main() {
  using namespace nr::test;  // NOLINT(google-build-using-namespace)
  const std::vector<Fault> faults{
      {"void await_tile", "barrier();", "barrier();", "nothing"},
      {"void await_tile", "barrier();", "", "barrier"},
      {"if (gives) publish", "barrier();", "", "a barrier is missing"},
      {"if (gives) publish", "barrier();", "if (c.id == 0) barrier(); else barrier();",
       "diverge at a barrier"},
      {"State merge_lanes", "other = Way::shuffled", "if (c.id != 7) other = Way::shuffled",
       "diverge at a shuffle"},
      {"void publish", "* 4,", "* 400,", "outside threadgroup memory"},
  };
  for (const Fault& fault : faults) {
    const std::string complaint = complaint_about(fault);
    context = "expected \"" + fault.complaint + "\", got \"" + complaint + "\"";
    CHECK(complaint.find(fault.complaint) != std::string::npos);
  }
}
