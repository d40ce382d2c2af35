#include "python/parse.h"

#include <cstring>

#include "core/errors.h"
#include "core/host_ops.h"
#include "python/dtypes.h"
#include "python/libraries/library.h"

namespace nr::python {
namespace {

[[noreturn]] void refuse(nb::handle argument, const char* name, const char* wanted) {
  throw TypeError(std::string(name) + " must be " + wanted + ", not " +
                  Py_TYPE(argument.ptr())->tp_name);
}

bool is_bool(nb::handle object) {
  return PyBool_Check(object.ptr()) || PyArray_IsScalar(object.ptr(), Bool);
}

int normalize_axis(std::int64_t axis, int rank) {
  if (axis >= -rank && axis < rank) return static_cast<int>(axis < 0 ? axis + rank : axis);
  static constinit Imported axis_error("numpy.exceptions", "AxisError");
  PyErr_SetObject((*axis_error).ptr(), (*axis_error)(axis, rank).ptr());
  throw nb::python_error();
}

}  // namespace

std::int64_t parse_integer(nb::handle argument, const char* name) {
  if (!PyLong_CheckExact(argument.ptr()) &&
      (PyIndex_Check(argument.ptr()) == 0 || is_bool(argument))) {
    refuse(argument, name, "an integer");
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(argument.ptr(), nullptr);  // clamps
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

double parse_number(nb::handle argument, const char* name) {
  if (PyNumber_Check(argument.ptr()) == 0) refuse(argument, name, "a number");
  const double value = PyFloat_AsDouble(argument.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

bool parse_flag(nb::handle argument, const char* name) {
  if (is_bool(argument)) return PyObject_IsTrue(argument.ptr()) == 1;
  if (PyIndex_Check(argument.ptr()) == 0) refuse(argument, name, "True or False");
  return parse_integer(argument, name) != 0;
}

int parse_axis(nb::handle argument, int rank) {
  return normalize_axis(parse_integer(argument, "axis"), rank);
}

AxisSet parse_axes(nb::handle argument, int rank, bool lenient) {
  if (!argument || argument.is_none()) return all_axes(rank);
  if (!PyTuple_Check(argument.ptr())) {
    if (PyList_Check(argument.ptr())) refuse(argument, "axis", "an integer or a tuple");
    const std::int64_t axis = parse_integer(argument, "axis");
    if (rank == 0 && lenient && (axis == 0 || axis == -1)) return 0;
    return AxisSet{1} << normalize_axis(axis, rank);
  }
  AxisSet axes = 0;
  for (const nb::handle item : nb::borrow<nb::tuple>(argument)) {
    const int axis = parse_axis(item, rank);
    if (contains(axes, axis)) throw ValueError("duplicate value in 'axis'");
    axes |= AxisSet{1} << axis;
  }
  return axes;
}

Value parse_value(nb::handle argument, const Array& input, const Output& result) {
  if (!PyArray_IsAnyScalar(argument.ptr())) {
    static constinit Imported check_lossless("ndreduce._conversion", "check_lossless");
    (*check_lossless)(argument);
  }
  Value value{result.dtype};
  if (result.dtype == DType::kBFloat16) {  // NumPy may not know this dtype
    const auto rounded = ops::cast<ops::bf16>(parse_number(argument, "the value"));
    std::memcpy(value.bytes.data(), &rounded, sizeof rounded);
  } else if (PyArray_Pack(as_descr(result_descr(input, result)), value.bytes.data(),
                          argument.ptr()) < 0) {
    throw nb::python_error();
  }
  return value;
}

Place parse_place(nb::handle argument, const Place& data) {
  if (!PyUnicode_Check(argument.ptr())) refuse(argument, "device", "a name such as 'cuda'");
  const std::string_view name = view_of(argument);
  if (name == "cpu") return {};
  const gpu::DeviceId id = gpu::parse_device(name);
  const bool there = data && data->platform == id.platform && id.ordinal == gpu::kCurrentDevice;
  return there ? data : id;
}

}  // namespace nr::python
