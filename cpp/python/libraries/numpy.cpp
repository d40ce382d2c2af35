#include <array>
#include <cstring>
#include <optional>

#include "core/errors.h"
#include "python/dtypes.h"
#include "python/large_results.h"
#include "python/libraries/library.h"

namespace nr::python {
namespace {

PyArrayObject* as_array(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

[[gnu::cold]] nb::object time_descr(const Array& like, const Output& output) {
  std::string code =
      nb::str(nb::handle(reinterpret_cast<PyObject*>(like.time)).attr("str")).c_str();
  code[0] = '=';
  if (output.op == Op::ptp) code[1] = 'm';
  return descr_named(code);
}

class Numpy final : public Library {
 public:
  bool read(nb::handle object, Array& array) const override {
    if (!PyArray_CheckExact(object.ptr())) return false;
    PyArrayObject* source = as_array(object);
    const auto dtype = dtype_of(PyArray_DESCR(source));
    if (!dtype) return false;
    array.address = {static_cast<std::byte*>(PyArray_DATA(source))};
    array.dtype = *dtype;
    array.results.scalars = true;
    array.swapped = PyArray_ISBYTESWAPPED(source);
    if (*dtype == DType::kTime) array.time = PyArray_DESCR(source);
    for (int i = 0; i < PyArray_NDIM(source); ++i) {
      array.shape.push_back(PyArray_DIM(source, i));
      array.strides.push_back(PyArray_STRIDE(source, i));
    }
    return true;
  }

  nb::object allocate(const Array& like, const Layout& layout, Output& output) const override {
    return new_numpy_array(result_descr(like, output), layout, output.address);
  }

  bool prepare_to_write(const Array& out) const override {
    if (!PyArray_ISWRITEABLE(as_array(out.object))) throw ValueError("out is read-only");
    return true;
  }
};

constinit const Numpy kNumpy;

}  // namespace

const Library& numpy_library() { return kNumpy; }

nb::object result_descr(const Array& like, const Output& output) {
  return output.dtype == DType::kTime ? time_descr(like, output) : descr_of(output.dtype);
}

nb::object new_numpy_scalar(nb::handle descr, const Output& output) {
  const auto make = [&](std::size_t size) {
    PyTypeObject* type = as_descr(descr)->typeobj;
    nb::object scalar = owned(type->tp_alloc(type, 0));
    std::memcpy(scalar.ptr() + 1, output.address.data, size);  // the value follows the header
    return scalar;
  };
  // For the commonest dtypes, this saves the half of PyArray_Scalar's time that goes on its cases.
  switch (output.dtype) {
    case DType::kInt64:
    case DType::kUInt64:
    case DType::kFloat64: return make(8);
    case DType::kInt32:
    case DType::kFloat32: return make(4);
    default: return owned(PyArray_Scalar(output.address.data, as_descr(descr), nullptr));
  }
}

nb::object new_numpy_array(nb::object descr, const Layout& layout, Address& address) {
  const int rank = static_cast<int>(layout.shape.size());
  const bool strided = layout.strides.size() > 1;
  std::array<npy_intp, kMaxRank> shape;
  std::array<npy_intp, kMaxRank> strides;
  const npy_intp size = PyDataType_ELSIZE(as_descr(descr));
  for (int i = 0; i < rank; ++i) {
    shape[i] = layout.shape[i];
    if (strided) strides[i] = layout.strides[i] * size;
  }
  std::optional<RecycledMemory> recycled;
  if (bytes_of(layout, size) >= kLargeResultBytes) [[unlikely]]
    recycled.emplace();
  nb::object array =
      owned(PyArray_NewFromDescr(&PyArray_Type, as_descr(descr.release()), rank, shape.data(),
                                 strided ? strides.data() : nullptr, nullptr, 0, nullptr));
  address = {static_cast<std::byte*>(PyArray_DATA(as_array(array)))};
  return array;
}

}  // namespace nr::python
