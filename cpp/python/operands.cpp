#include "python/operands.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/errors.h"
#include "python/dtypes.h"
#include "python/libraries/library.h"

namespace nr::python {
namespace {

bool read_with(const Library& library, nb::handle object, Array& array) {
  array.object = object;
  array.library = &library;
  array.shape.resize(0);
  array.strides.resize(0);
  return library.read(object, array);
}

bool read_array(nb::handle object, Array& array, bool routed) {
  return read_with(numpy_library(), object, array) || read_with(torch_library(), object, array) ||
         read_with(cupy_library(), object, array) ||
         (routed && read_with(guest_library(), object, array));
}

// Other objects with a buffer may mean more than it holds.
bool is_bare_buffer(nb::handle object) {
  return PyMemoryView_Check(object.ptr()) ||
         std::string_view(Py_TYPE(object.ptr())->tp_name) == "array.array";
}

// Whether it is a list or tuple with only numbers inside, so that no mask, null or unit can be
// hiding in it. Routing would find the same, in as long as the conversion itself takes.
bool is_bare_list(PyObject* object, int depth = 0) {
  if ((!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) || depth == kMaxRank)
    return false;
  PyObject* previous = nullptr;  // `[row] * n` repeats one item
  const std::span items(PySequence_Fast_ITEMS(object), PySequence_Fast_GET_SIZE(object));
  return std::ranges::all_of(items, [&](PyObject* item) {
    return PyFloat_CheckExact(item) || PyLong_Check(item) || PyArray_CheckExact(item) ||
           std::exchange(previous, item) == item || is_bare_list(item, depth + 1) ||
           PyComplex_CheckExact(item) || PyArray_IsScalar(item, Generic);
  });
}

std::string complaint_about(Parameter parameter) {
  switch (parameter) {
    case Parameter::where: return "where must be an array of bool";
    case Parameter::offsets: return "offsets must be integers of at most 64 bits";
    case Parameter::dtype: return "dtype must be one that ndreduce has kernels for";
    default:
      return std::string(name_of(parameter)) +
             " must hold numbers of a dtype that ndreduce has kernels for, such as float32, in the "
             "memory of the CPU or of a CUDA, HIP or Metal GPU";
  }
}

}  // namespace

Operands::Operands(const Function& function, Arguments& given)
    : arguments(given), given_out(given[Parameter::out]) {
  if (!read(false)) [[likely]]
    return;

  if (const nb::handle a = given[Parameter::a]; is_bare_buffer(a) || is_bare_list(a.ptr())) {
    routed_ = owned(PyArray_FROM_O(a.ptr()));
    arguments.set(Parameter::a, routed_.ptr());
    if (!read(false)) return;
  }

  if (const nb::handle given_mean = given[Parameter::mean]) {
    PyObject* number = given_mean.ptr();
    mean_is_number =
        PyLong_Check(number) || PyFloat_CheckExact(number) || PyComplex_CheckExact(number);
  }
  static constinit Imported route("ndreduce._routing", "route");
  routed_ = (*route)(str_of(function.name), arguments.by_name());
  if (!PyDict_Check(routed_.ptr())) {
    delegate = std::move(routed_);
    return;
  }
  arguments = Arguments(function, nb::borrow<nb::dict>(routed_));
  input = Array();
  if (const auto failed = read(true)) throw TypeError(complaint_about(*failed));
}

std::optional<Parameter> Operands::read(bool routed) {
  if (!read_array(arguments[Parameter::a], input, routed)) return Parameter::a;
  if (!arguments.has_keywords()) return {};
  const auto is_unreadable = [&](Parameter parameter, std::optional<Array>& array) {
    return arguments[parameter] && !read_array(arguments[parameter], array.emplace(), routed);
  };
  if (is_unreadable(Parameter::where, where)) return Parameter::where;
  if (is_unreadable(Parameter::mean, mean)) return Parameter::mean;
  if (is_unreadable(Parameter::offsets, offsets)) return Parameter::offsets;
  if (is_unreadable(Parameter::out, out)) return Parameter::out;
  if (const nb::handle argument = arguments[Parameter::dtype]) {
    dtype = parse_dtype(argument);
    if (!dtype) return Parameter::dtype;
  }
  return {};
}

}  // namespace nr::python
