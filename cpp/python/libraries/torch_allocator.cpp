#include "python/libraries/torch_allocator.h"

#include <dlfcn.h>

#include <exception>
#include <memory>
#include <string>
#include <utility>

#include "core/errors.h"

namespace nr::python {

bool TorchAllocator::load(nb::handle torch) {
  void* library =
      dlopen(nb::str(torch.attr("_C").attr("__file__")).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  bool complete = library != nullptr;
  const auto find = [&]<class F>(F*& function, const std::string& name) {
    function = complete ? reinterpret_cast<F*>(dlsym(library, name.c_str())) : nullptr;
    complete = function != nullptr;
  };
  const auto constant = [&](const std::string& name) {
    std::int32_t (*get)() = nullptr;
    find(get, "aoti_torch_" + name);
    return get != nullptr ? get() : 0;
  };

  find(empty_strided_, "aoti_torch_empty_strided");
  find(get_data_ptr_, "aoti_torch_get_data_ptr");
  find(delete_tensor_, "aoti_torch_delete_tensor_object");
  find(wrap_, "_Z16THPVariable_WrapRKN2at10TensorBaseE");
  for (std::size_t i = 0; i < dtypes_.size(); ++i) {
    dtypes_[i] = constant("dtype_" + std::string(name_of(static_cast<DType>(i))));
  }
  cpu_ = constant("device_type_cpu");
  cuda_ = constant("device_type_cuda");
  if (!complete) return false;

  find(wrap_moving_, "_Z16THPVariable_WrapON2at10TensorBaseE");
  find(empty_strided_cuda_,
       "_ZN2at6detail18empty_strided_cudaEN3c108ArrayRefIlEES3_NS1_10ScalarTypeESt8optionalINS1_"
       "6DeviceEE");
  return true;
}

// What PyTorch's dispatcher would call, which saves an eighth of a small reduction. Its name spells
// out its parameters' types. This gives nothing if it fails, and the usual way then says why.
nb::object TorchAllocator::allocate_directly(int ordinal, const Layout& layout,
                                             Output& output) const try {
  // A std::optional<c10::Device>. Were its fields ever wider, this would read as empty, and fail.
  const std::uint64_t device = cuda_ | ordinal << 8 | 1 << 16;
  const auto dtype = static_cast<std::int8_t>(dtypes_[static_cast<int>(output.dtype)]);
  Tensor tensor = empty_strided_cuda_(layout.shape, layout.strides, dtype, device);
  void* data = nullptr;
  get_data_ptr_(&tensor, &data);
  output.address = {static_cast<std::byte*>(data)};
  return owned(wrap_moving_(std::move(tensor)));
} catch (const std::exception&) {
  return {};
}

nb::object TorchAllocator::allocate(const Place& place, const Layout& layout,
                                    Output& output) const {
  if (place && empty_strided_cuda_ != nullptr) {
    if (nb::object result = allocate_directly(place->ordinal, layout, output)) return result;
  }
  Tensor* tensor = nullptr;
  void* data = nullptr;
  const bool failed =
      empty_strided_(std::ssize(layout.shape), layout.shape.data(), layout.strides.data(),
                     dtypes_[static_cast<int>(output.dtype)], place ? cuda_ : cpu_,
                     place ? place->ordinal : -1, &tensor) != 0;
  const std::unique_ptr<Tensor, decltype(delete_tensor_)> owner(tensor, delete_tensor_);
  if (failed || get_data_ptr_(tensor, &data) != 0) {
    throw MemoryError("PyTorch cannot allocate a result of shape " +
                      repr_of(tuple_of(layout.shape)) + " on " + name_of(place));
  }
  output.address = {static_cast<std::byte*>(data)};
  return owned(wrap_(*tensor));
}

}  // namespace nr::python
