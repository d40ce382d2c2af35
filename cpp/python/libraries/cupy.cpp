// CuPy through its arrays' attributes, which are cheaper than DLPack and give strides in bytes.
#include <algorithm>
#include <array>

#include "python/dtypes.h"
#include "python/libraries/library.h"

namespace nr::python {
namespace {

// Elements that no allocator has room for, but whose size does not wrap.
constexpr std::size_t kTooMany = std::size_t{1} << 56;

struct Names {
  nb::handle data = intern("data"), ptr = intern("ptr"), device_id = intern("device_id");
  nb::handle dtype = intern("dtype"), shape = intern("shape"), strides = intern("strides");
  nb::handle c_contiguous = intern("_c_contiguous");
};

const Names& names() {
  static const Names kNames;
  return kNames;
}

void* pointer_of(nb::handle holder) {
  return PyLong_AsVoidPtr(attribute(holder, names().ptr).ptr());
}

int ordinal_of(nb::handle memory) { return nb::cast<int>(attribute(memory, names().device_id)); }

bool is_c_order(const Layout& layout) {
  std::int64_t stride = 1;
  bool ordered = true;
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    ordered &= layout.shape[axis] == 1 || layout.strides[axis] == stride;
    stride *= layout.shape[axis];
  }
  return ordered || stride == 0;
}

class Cupy final : public Library {
 public:
  void adopt(nb::handle cupy) {
    const nb::object cuda = cupy.attr("cuda");
    const bool hip = nb::cast<bool>(cuda.attr("runtime").attr("is_hip"));
    platform_ = hip ? gpu::Platform::kHip : gpu::Platform::kCuda;
    get_current_stream_ = nb::getattr(cuda, "get_current_stream").release();
    alloc_ = nb::getattr(cuda, "alloc").release();
    ndarray_ = nb::getattr(cupy, "ndarray").release();
    initialise_ = nb::getattr(ndarray_, "_init", nb::none()).release();
  }

  bool read(nb::handle object, Array& array) const override {
    if (!object.type().is(ndarray_)) return false;
    const nb::object descr = attribute(object, names().dtype);
    const auto dtype = dtype_of(as_descr(descr));
    if (!dtype || dtype == DType::kTime || !PyDataType_ISNOTSWAPPED(as_descr(descr))) return false;
    const nb::object memory = attribute(object, names().data);
    const int ordinal = ordinal_of(memory);
    array.results.place = array.place = {platform_, ordinal};
    array.stream = pointer_of(get_current_stream_(ordinal));
    array.address = {static_cast<std::byte*>(pointer_of(memory))};
    array.dtype = *dtype;
    array.shape = extents_of(attribute(object, names().shape));
    if (nb::getattr(object, names().c_contiguous, nb::none()).is(nb::handle(Py_True))) {
      array.set_c_strides();
    } else {
      array.strides = extents_of(attribute(object, names().strides));
    }
    return true;
  }

  nb::object allocate(const Array& like, const Layout& layout, Output& output) const override {
    const std::size_t size = size_of(output.dtype);
    const nb::int_ bytes(std::min(bytes_of(layout, 1), kTooMany) * size);
    // CuPy allocates on the current device. That it is the right one is cheapest to check after.
    nb::object memory = alloc_(bytes);
    if (gpu::DeviceId{platform_, ordinal_of(memory)} != like.place) {
      static constinit Imported alloc_beside("ndreduce._guests", "alloc_beside_cupy_array");
      memory = (*alloc_beside)(like.object, bytes);
    }
    output.address = {static_cast<std::byte*>(pointer_of(memory))};
    // CuPy looks up a scalar type in less time than a dtype.
    const nb::handle type(reinterpret_cast<PyObject*>(as_descr(descr_of(output.dtype))->typeobj));
    nb::object strides = nb::none();
    if (!is_c_order(layout)) strides = tuple_of(layout.strides, size_of(output.dtype));
    return new_array(tuple_of(layout.shape), type, memory, strides);
  }

 private:
  // All that the constructor does, since CuPy 11, without its two layers of passing arguments on.
  nb::object new_array(nb::handle shape, nb::handle type, nb::handle memory,
                       nb::handle strides) const {
    if (initialise_.is_none()) return ndarray_(shape, type, memory, strides);
    auto* const ndarray = reinterpret_cast<PyTypeObject*>(ndarray_.ptr());
    nb::object array = owned(ndarray->tp_base->tp_new(ndarray, nb::tuple().ptr(), nullptr));
    const std::array arguments{array.ptr(),   shape.ptr(), type.ptr(), memory.ptr(),
                               strides.ptr(), Py_None};  // an order would have to be parsed
    owned(PyObject_Vectorcall(initialise_.ptr(), arguments.data(), arguments.size(), nullptr));
    return array;
  }

  gpu::Platform platform_ = gpu::Platform::kCuda;
  nb::handle ndarray_, initialise_, alloc_, get_current_stream_;
};

Cupy cupy_instance;

}  // namespace

const Library& cupy_library() { return cupy_instance; }
void adopt_cupy(nb::handle cupy) { cupy_instance.adopt(cupy); }

}  // namespace nr::python
