// A call with its arguments checked and NumPy's rules applied: all but the memory for its results.
#pragma once

#include <cstdint>

#include "core/reduction.h"
#include "gpu/operands.h"
#include "python/libraries/library.h"
#include "python/operands.h"

namespace nr::python {

// What the answers are for.
enum class Purpose : std::uint8_t {
  kResults,
  kStates,  // of one chunk, which may be empty whatever the op
  kMerge,   // of chunks' states, which lie in C order
};

class Request {
 public:
  Request(const Function& function, Operands& operands, Purpose purpose = Purpose::kResults);
  Request(const Request&) = delete;

  const Function& function;
  Operands& operands;
  const Array& input;
  Place work;

  // Its outputs have no addresses yet, and it has no `center`.
  Reduction reduction;
  FixedVector<Output, kMaxOutputs> outputs;
  // For each output, the function that gives it alone.
  FixedVector<const Function*, kMaxOutputs> sources;
  nb::object names;  // of the outputs, if the caller gets a tuple
  Segments segments;

  bool keepdims = false;
  Extents extents;          // of the outputs, with every axis of the input
  Extents output_strides;   // likewise
  std::int64_t count = 1;   // of elements in each output
  std::int64_t length = 1;  // of the reduced axes together

  const OpInfo& info(int output) const { return info_of(outputs[output].op, reduction.element); }
  // The dtype in which the backend wants var's `mean`.
  DType center_dtype() const;
  bool is_0d() const {
    return keepdims ? input.rank() == 0 : reduction.axes == all_axes(input.rank());
  }
  // Leaves out the reduced axes, unless the results keep them.
  Extents as_result(const Extents& for_each_axis) const;

 private:
  void choose_ops();
  void choose_norm(nb::handle order);
  void choose_axes();
  void choose_segments();
  void choose_dtypes();
  void widen_element();
  void choose_keywords();
  void choose_where(Array& where);
  void choose_mean(Array& mean) const;

  nb::handle argument(Parameter parameter) const { return operands.arguments[parameter]; }
  DType on_device(DType dtype) const {
    return gpu::on_device(dtype, !work || work->platform != gpu::Platform::kMetal);
  }

  ArrayView where_;
  Value value_;  // `initial` or `fill`: no function has both
};

}  // namespace nr::python
