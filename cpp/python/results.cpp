#include "python/results.h"

#include <algorithm>

namespace nr::python {

Results::Results(Request& request)
    : request_(request), like_(&request.input), place_(request.input.results.place) {
  if (const auto& out = request.operands.out) {
    if (write_in_place(*out)) return;
    if (out->time == nullptr) like_ = &*out;  // a time is first worked out in the input's unit
    place_ = like_->results.place;
    lay_out_output(request.input.view(), request.extents, like_->results.c_order,
                   request.output_strides);
  } else if (request.input.results.scalars && request.is_0d()) {
    for (int i = 0; i < request.outputs.size(); ++i) {
      request.outputs[i].address = {scalars_[i].bytes.data()};
    }
    return;
  }

  const Extents shape = request.as_result(request.extents);
  const Extents strides = request.as_result(request.output_strides);
  try {
    for (Output& output : request.outputs) {
      arrays_.push_back(like_->library->allocate(*like_, {shape, strides}, output).release().ptr());
    }
  } catch (...) {
    release();
    throw;
  }
}

void Results::release() {
  for (PyObject* array : arrays_) Py_DECREF(array);
}

bool Results::write_in_place(const Array& out) {
  if (!out.library->prepare_to_write(out) || self_overlap(out) != SelfOverlap::kNo) return false;

  const Operands& operands = request_.operands;
  const std::int64_t size = size_of(out.dtype);
  const auto is_odd = [&](std::int64_t bytes) { return bytes % size != 0; };
  // A transfer needs a dense output, and `mean` is laid out as the output is.
  if (request_.work != out.place || operands.mean || out.swapped || out.time != nullptr ||
      out.dtype != request_.outputs[0].dtype ||
      is_odd(reinterpret_cast<std::intptr_t>(out.address.data)) ||
      std::ranges::any_of(out.strides, is_odd) || may_overlap(out, operands.input) ||
      (operands.where && may_overlap(out, *operands.where))) {
    return false;
  }

  for (int axis = 0, out_axis = 0; axis < request_.extents.size(); ++axis) {
    if (!request_.keepdims && contains(request_.reduction.axes, axis)) continue;
    request_.output_strides[axis] = out.strides[out_axis++] / size;
  }
  request_.outputs[0].address = out.address;
  place_ = out.place;
  return true;
}

nb::object Results::publish() {
  if (const auto& out = request_.operands.out) {
    if (!arrays_.empty()) out->library->assign(*out, publish(0));
    return nb::borrow(request_.operands.given_out);
  }
  if (!request_.names) return publish(0);

  static constinit Imported tuple_type("ndreduce._statistics", "tuple_type");
  const nb::object type = (*tuple_type)(request_.names);
  const nb::object items = owned(PyTuple_New(request_.outputs.size()));
  for (int i = 0; i < request_.outputs.size(); ++i) {
    PyTuple_SET_ITEM(items.ptr(), i, publish(i).release().ptr());
  }
  // A named tuple's own constructor would cost a Python frame.
  return owned(PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(type.ptr()),
                                   owned(PyTuple_Pack(1, items.ptr())).ptr(), nullptr));
}

nb::object Results::publish(int index) {
  const Output& output = request_.outputs[index];
  if (!arrays_.empty()) {
    return like_->library->publish(*like_, nb::borrow(arrays_[index]), output.dtype);
  }
  return new_numpy_scalar(result_descr(*like_, output), output);
}

}  // namespace nr::python
