#include "python/dtypes.h"

#include <array>

namespace nr::python {
namespace {

[[gnu::cold]] PyObject* look_up_descr(DType dtype) {
  if (dtype == DType::kBFloat16) nb::module_::import_("ml_dtypes");  // which tells NumPy the name
  return descr_named(name_of(dtype)).release().ptr();
}

}  // namespace

nb::object descr_named(std::string_view name) {
  PyArray_Descr* descr = nullptr;
  PyArray_DescrConverter(str_of(name).ptr(), &descr);
  return owned(descr);
}

std::optional<DType> dtype_of(const PyArray_Descr* descr) {
  static_assert(sizeof(long) == 8);
  static constinit const PyTypeObject* bfloat16_type = nullptr;  // NumPy keeps it alive
  switch (descr->type_num) {
    case NPY_BOOL: return DType::kBool;
    case NPY_INT8: return DType::kInt8;
    case NPY_INT16: return DType::kInt16;
    case NPY_INT32: return DType::kInt32;
    case NPY_LONG:
    case NPY_LONGLONG: return DType::kInt64;
    case NPY_UINT8: return DType::kUInt8;
    case NPY_UINT16: return DType::kUInt16;
    case NPY_UINT32: return DType::kUInt32;
    case NPY_ULONG:
    case NPY_ULONGLONG: return DType::kUInt64;
    case NPY_HALF: return DType::kFloat16;
    case NPY_FLOAT: return DType::kFloat32;
    case NPY_DOUBLE: return DType::kFloat64;
    case NPY_CFLOAT: return DType::kComplex64;
    case NPY_CDOUBLE: return DType::kComplex128;
    case NPY_DATETIME:
    case NPY_TIMEDELTA: return DType::kTime;
    default:
      if (descr->typeobj != bfloat16_type) {
        if (std::string_view(descr->typeobj->tp_name) != "ml_dtypes.bfloat16") return {};
        bfloat16_type = descr->typeobj;
      }
      return DType::kBFloat16;
  }
}

std::optional<DType> dtype_named(std::string_view name) {
  for (int i = 0; i < static_cast<int>(DType::kTime); ++i) {
    if (name_of(static_cast<DType>(i)) == name) return static_cast<DType>(i);
  }
  return {};
}

std::optional<DType> parse_dtype(nb::handle argument) {
  if (!PyArray_DescrCheck(argument.ptr()) && !PyType_Check(argument.ptr())) {
    const nb::str text(argument);  // such as "bfloat16" or "torch.float32"
    const std::string_view name = view_of(text);
    if (const auto dtype = dtype_named(name.substr(name.rfind('.') + 1))) return dtype;
    if (name.starts_with("torch.")) return {};
  }
  PyArray_Descr* descr = nullptr;
  PyArray_DescrConverter(argument.ptr(), &descr);
  return dtype_of(as_descr(owned(descr)));
}

nb::object descr_of(DType dtype) {
  static constinit std::array<PyObject*, kDTypeCount> descrs{};
  PyObject*& descr = descrs[static_cast<int>(dtype)];
  if (descr == nullptr) descr = look_up_descr(dtype);
  return nb::borrow(descr);
}

}  // namespace nr::python
