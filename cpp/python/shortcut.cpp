#include "python/shortcut.h"

#include "cpu/small.h"
#include "python/dtypes.h"
#include "python/libraries/library.h"

namespace nr::python {
namespace {

constexpr int kAllAxes = kMaxRank;

// The axis counted from the front, kAllAxes, or anything else if it needs a closer look.
long simple_axis(nb::handle axis, int rank) {
  if (!axis || axis.is_none()) return kAllAxes;
  int overflow = 0;
  const long given =
      PyLong_CheckExact(axis.ptr()) ? PyLong_AsLongAndOverflow(axis.ptr(), &overflow) : rank;
  if (overflow != 0 || given >= rank) return -1;
  return given < 0 ? given + rank : given;
}

nb::object reduce_box(const cpu::SmallReducer& reducer, const cpu::Box& box, const Layout& layout) {
  const cpu::SmallReducer* const fit = reducer.fit(box);
  Value scalar;
  Output output{.dtype = reducer.result(), .address = {scalar.bytes.data()}};
  if (fit == nullptr && layout.shape.empty() && reducer.settle(box, output.address.data))
    return new_numpy_scalar(descr_of(output.dtype), output);
  if (box.length == 1 || fit == nullptr) return {};
  nb::object result = descr_of(output.dtype);
  if (!layout.shape.empty()) result = new_numpy_array(std::move(result), layout, output.address);
  if (fit->reduce(box, output.address.data) == 0) return {};
  return layout.shape.empty() ? new_numpy_scalar(result, output) : result;
}

[[gnu::noinline]] nb::object reduce_view(const cpu::SmallReducer& reducer, PyArrayObject* array,
                                         DType dtype, long axis, const Extents& result_shape) {
  Extents shape;
  Extents strides;
  Extents extents;
  for (int i = 0; i < PyArray_NDIM(array); ++i) {
    shape.push_back(PyArray_DIM(array, i));
    strides.push_back(PyArray_STRIDE(array, i));
    extents.push_back(i == axis ? 1 : shape[i]);
  }
  const ArrayView input{
      {static_cast<std::byte*>(PyArray_DATA(array))}, dtype, false, shape, strides};
  const bool whole = axis == kAllAxes;
  Extents output_strides = extents;
  if (!whole) lay_out_output(input, extents, reducer.indexes(), output_strides);
  cpu::Boxer boxer(input, whole ? ~AxisSet{} : AxisSet{1} << axis, output_strides,
                   reducer.indexes());
  const std::optional<cpu::Box> box = reducer.box_from(boxer);
  if (!box) return {};
  if (!whole) output_strides.erase(static_cast<int>(axis));
  return reduce_box(reducer, *box, {result_shape, output_strides});
}

}  // namespace

nb::object reduce_if_small(const Function& function, const Arguments& arguments) {
  PyObject* const object = arguments[Parameter::a].ptr();
  if (!PyArray_CheckExact(object) || !function.op || arguments.has_keywords() ||
      arguments[Parameter::keepdims]) {
    return {};
  }
  auto* const array = reinterpret_cast<PyArrayObject*>(object);
  const auto dtype = dtype_of(PyArray_DESCR(array));
  const long axis = simple_axis(arguments[Parameter::axis], PyArray_NDIM(array));
  if (!dtype || dtype == DType::kTime || axis < 0 || PyArray_ISBYTESWAPPED(array)) return {};

  cpu::Box box{static_cast<const std::byte*>(PyArray_DATA(array)), 1, 1, 1};
  Extents shape;
  for (int i = 0; i < PyArray_NDIM(array); ++i) {
    const std::int64_t extent = PyArray_DIM(array, i);
    if (extent == 0) return {};
    if (axis == kAllAxes || i == axis) {
      box.length *= extent;
    } else {
      (i < axis ? box.outer : box.inner) *= shape.push_back(extent);
    }
  }
  const cpu::SmallReducer& reducer = cpu::SmallReducer::of(*function.op, *dtype);
  if (PyArray_IS_C_CONTIGUOUS(array) && !reducer.is_choppy(box)) [[likely]]
    return reduce_box(reducer, box, {shape, {}});
  return reduce_view(reducer, array, *dtype, axis, shape);
}

}  // namespace nr::python
