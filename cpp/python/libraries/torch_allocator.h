// New PyTorch tensors, through the C interface that its ahead-of-time compiler uses. Calling
// torch.empty costs three times as much. DLPack's allocator gives tensors that do not own their
// memory: they cannot be resized, and record_stream() silently does nothing for them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "python/libraries/library.h"

namespace nr::python {

class TorchAllocator {
 public:
  // False if this PyTorch lacks one of the functions.
  bool load(nb::handle torch);
  // `place` is the host, or a CUDA or HIP device.
  nb::object allocate(const Place& place, const Layout& layout, Output& output) const;

 private:
  // As at::Tensor is laid out and returned: one counted pointer, which is null once moved from.
  struct Tensor {
    Tensor(const Tensor&) = delete;
    ~Tensor() {}  // NOLINT(modernize-use-equals-default): a trivial type would come in a register
    void* implementation;
  };
  using Sizes = std::span<const std::int64_t>;  // as c10::IntArrayRef is

  nb::object allocate_directly(int ordinal, const Layout& layout, Output& output) const;

  std::int32_t (*empty_strided_)(std::int64_t rank, const std::int64_t* shape,
                                 const std::int64_t* strides, std::int32_t dtype,
                                 std::int32_t device_type, std::int32_t device_index, Tensor**);
  std::int32_t (*get_data_ptr_)(Tensor*, void**);
  std::int32_t (*delete_tensor_)(Tensor*);
  PyObject* (*wrap_)(const Tensor&);
  // These two are optional.
  Tensor (*empty_strided_cuda_)(Sizes shape, Sizes strides, std::int8_t dtype,
                                std::uint64_t device);
  PyObject* (*wrap_moving_)(Tensor&&);
  std::array<std::int32_t, static_cast<int>(DType::kTime)> dtypes_;
  std::int32_t cpu_, cuda_;  // HIP goes by CUDA's name
};

}  // namespace nr::python
