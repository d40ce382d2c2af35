// What the module needs of an array library: to read its arrays, and to make new ones.
#pragma once

#include <cstdint>
#include <span>

#include "core/reduction.h"
#include "python/array.h"
#include "python/dlpack.h"

namespace nr::python {

// A dense array, with its axes in any order.
struct Layout {
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;  // in elements
};

// If this wraps, the library will refuse the array.
inline std::size_t bytes_of(const Layout& layout, std::size_t item_size) {
  for (const std::int64_t extent : layout.shape) item_size *= extent;
  return item_size;
}

class Library {
 public:
  // False if the object is not this library's, or Python must look at it first.
  virtual bool read(nb::handle object, Array& array) const = 0;
  // The nearest dtype to NumPy's that the library can work with. `total`: of a sum or product.
  virtual DType result_dtype(const Array& /*like*/, DType dtype, bool /*total*/) const {
    return dtype;
  }
  // Sets output.address.
  virtual nb::object allocate(const Array& like, const Layout& layout, Output& output) const = 0;
  // What the caller gets for an allocated result, once its work is queued.
  virtual nb::object publish(const Array& /*like*/, nb::object result, DType /*dtype*/) const {
    return result;
  }
  // Throws if the array may not be an `out`. False if it can be written only by assign().
  virtual bool prepare_to_write(const Array& /*out*/) const { return true; }
  virtual void assign(const Array& out, nb::handle result) const {
    out.object[nb::handle(Py_Ellipsis)] = result;
  }

 protected:
  ~Library() = default;
};

const Library& numpy_library();
// These two read nothing until they are given their module, which ndreduce never imports itself.
const Library& torch_library();
const Library& cupy_library();
bool adopt_torch(nb::handle torch);  // false if it is too old
void adopt_cupy(nb::handle cupy);
// Reads the Guest objects of ndreduce._guests, through which Python describes all other libraries.
const Library& guest_library();

// The NumPy dtype of an output, with its unit if it is a time.
nb::object result_descr(const Array& like, const Output& output);
nb::object new_numpy_scalar(nb::handle descr, const Output& output);  // with its value
// In C order if the layout has no strides.
nb::object new_numpy_array(nb::object descr, const Layout& layout, Address& address);

// False for a dtype or a kind of device that ndreduce does not have.
bool read_dlpack(const dlpack::Tensor& tensor, Array& array);

}  // namespace nr::python
