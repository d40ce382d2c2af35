// PyTorch through DLPack's C exchange API, which costs no Python calls but skips PyTorch's guards.
#include "python/large_results.h"
#include "python/libraries/library.h"
#include "python/libraries/torch_allocator.h"

namespace nr::python {
namespace {

class Torch final : public Library {
 public:
  bool adopt(nb::handle torch) {
    const auto keep = [](nb::object object) { return object.release(); };
    const nb::object capsule =
        nb::getattr(torch.attr("Tensor"), "__dlpack_c_exchange_api__", nb::none());
    if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName) == 0) return false;
    api_ = static_cast<dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
    if (api_->header.version.major != dlpack::kMajorVersion || !allocator_.load(torch))
      return false;
    is_grad_enabled_ = keep(torch.attr("is_grad_enabled"));
    increment_version_ = keep(torch.attr("autograd").attr("graph").attr("increment_version"));
    forward_ad_ = keep(torch.attr("autograd").attr("forward_ad"));
    int8_ = keep(torch.attr("int8"));
    uint8_ = keep(torch.attr("uint8"));
    parameter_ = keep(torch.attr("nn").attr("Parameter"));
    tensor_ = keep(torch.attr("Tensor"));
    return true;
  }

  bool read(nb::handle object, Array& array) const override {
    if (!object.type().is(tensor_) && !object.type().is(parameter_)) return false;
    dlpack::Tensor tensor;
    if (api_->dltensor_from_py_object_no_sync(object.ptr(), &tensor) != 0) {
      PyErr_Clear();
      return false;
    }
    // This call can give a wrong MTLBuffer for a slice, and Metal has no stream to wait on.
    if (tensor.device.device_type == dlpack::DeviceType::kMetal) return false;
    if (!read_dlpack(tensor, array) || !is_plain(object, array.dtype)) return false;
    array.results.place = array.place;
    if (array.place && api_->current_work_stream(tensor.device.device_type, tensor.device.device_id,
                                                 &array.stream) != 0) {
      throw nb::python_error();
    }
    return true;
  }

  DType result_dtype(const Array& /*like*/, DType dtype, bool total) const override {
    return total && dtype == DType::kUInt64 ? DType::kInt64 : dtype;
  }

  nb::object allocate(const Array& like, const Layout& layout, Output& output) const override {
    nb::object result = allocator_.allocate(like.place, layout, output);
    if (!like.place)
      ask_for_huge_pages(output.address.data, bytes_of(layout, size_of(output.dtype)));
    return result;
  }

  // Autograd then notices if it had saved the old values.
  bool prepare_to_write(const Array& out) const override {
    increment_version_(out.object);
    return true;
  }

 private:
  static constexpr const char* kCapsuleName = "dlpack_exchange_api";

  // Whether the tensor means just what its memory holds.
  bool is_plain(nb::handle object, DType dtype) const {
    static const nb::handle requires_grad = intern("requires_grad");
    static const nb::handle is_neg = intern("is_neg");
    static const nb::handle is_conj = intern("is_conj");
    static const nb::handle dtype_name = intern("dtype");
    const nb::handle yes = Py_True;
    if (call_method(object, is_neg).is(yes)) return false;
    // DLPack is told that the dtypes of under 8 bits are bytes.
    if (dtype == DType::kInt8) return attribute(object, dtype_name).is(int8_);
    if (dtype == DType::kUInt8) return attribute(object, dtype_name).is(uint8_);
    if (is_complex(dtype) && call_method(object, is_conj).is(yes)) return false;
    if (has_tangent(object)) return false;
    return !attribute(object, requires_grad).is(yes) || !is_grad_enabled_().is(yes);
  }

  // Outside a dual level, where nearly all calls are, there is no need to ask the tensor.
  bool has_tangent(nb::handle object) const {
    static const nb::handle level = intern("_current_level");
    static const nb::handle outside = nb::int_(-1).release();
    return !nb::getattr(forward_ad_, level, nb::none()).is(outside) &&
           !forward_ad_.attr("unpack_dual")(object).attr("tangent").is_none();
  }

  const dlpack::ExchangeApi* api_ = nullptr;
  TorchAllocator allocator_;
  nb::handle tensor_, parameter_, int8_, uint8_, is_grad_enabled_, increment_version_, forward_ad_;
};

Torch torch_instance;

}  // namespace

const Library& torch_library() { return torch_instance; }
bool adopt_torch(nb::handle torch) { return torch_instance.adopt(torch); }

}  // namespace nr::python
