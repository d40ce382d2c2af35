#define NR_DEFINES_NUMPY_API

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <new>

#include "core/errors.h"
#include "cpu/reduce.h"
#include "gpu/tuning.h"
#include "python/calls.h"
#include "python/dtypes.h"
#include "python/libraries/library.h"
#include "python/parse.h"

namespace nr::python {
namespace {

void set_python_error(const std::exception_ptr& exception, void* /*payload*/ = nullptr) {
  try {
    std::rethrow_exception(exception);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const ValueError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const TypeError& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const MemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

// A public function is a plain built-in, which CPython calls fastest. Its `self` is a module of
// its own, with this state: a built-in whose `self` is a module prints and pickles as a function.
struct Builtin {
  const Function* function;
  PyMethodDef method;
};

PyObject* call(PyObject* self, PyObject* const* values, Py_ssize_t positional, PyObject* keywords) {
  const Function& function = *static_cast<Builtin*>(PyModule_GetState(self))->function;
  try {
    Arguments arguments(function, values, positional, keywords);
    return reduce(function, arguments).release().ptr();
  } catch (const std::exception&) {
    set_python_error(std::current_exception());
    return nullptr;
  }
}

nb::object define(const nb::str& name, const nb::tuple& parameters, int positional, int required,
                  const nb::str& doc) {
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "ndreduce", nullptr, sizeof(Builtin)};
  const nb::object self = owned(PyModule_Create(&definition));
  if (PyModule_AddObjectRef(self.ptr(), "doc", doc.ptr()) < 0) throw nb::python_error();
  const Function& function = define_function(name, parameters, positional, required);
  auto* builtin = new (PyModule_GetState(self.ptr())) Builtin{
      &function,
      {function.name.c_str(), reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
       METH_FASTCALL | METH_KEYWORDS, doc.c_str()}};
  return owned(PyCFunction_NewEx(&builtin->method, self.ptr(), nb::str("ndreduce").ptr()));
}

gpu::Vendor vendor_of(const std::string& device) {
  return gpu::open_device(gpu::parse_device(device)).traits().vendor;
}

// Lets Python call `body` with a function's name and a dict of its arguments.
template <class... Extra>
auto by_name(nb::object (*body)(const Function&, Arguments&, Extra...)) {
  return [body](nb::handle name, const nb::dict& given, Extra... extra) {
    const Function& function = find_function(name, false);
    Arguments arguments(function, given);
    return body(function, arguments, extra...);
  };
}

}  // namespace
}  // namespace nr::python

// threadpoolctl knows a library by its symbols.
extern "C" [[gnu::visibility("default")]] int ndreduce_num_threads() {
  return nr::cpu::num_threads();
}

NB_MODULE(_core, module) {
  using namespace nr;
  using namespace nr::python;
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  nb::register_exception_translator(set_python_error);

  module.def("define", define);
  module.def("partial_states", by_name(partial_states));
  module.def("merge_states", by_name(merge_states));
  module.def("explain", by_name(explain));
  module.def("has_kernels", [](nb::handle dtype) { return parse_dtype(dtype).has_value(); });
  module.def("adopt_torch", adopt_torch);
  module.def("adopt_cupy", adopt_cupy);

  module.def("instruction_set", [] { return str_of(cpu::instruction_set()); });
  module.def("num_threads", cpu::num_threads);
  module.def("set_num_threads", cpu::set_num_threads);
  module.def("usable_devices", gpu::usable_devices);
  module.def("gpu_knobs", [](const std::string& device) {
    nb::dict knobs;
    for (const gpu::Knob& knob : gpu::knobs_of(vendor_of(device))) {
      knobs[str_of(knob.name)] = nb::make_tuple(knob.value, knob.least, knob.most);
    }
    return knobs;
  });
  module.def("set_gpu_knob",
             [](const std::string& device, const std::string& name, std::int64_t value) {
               gpu::set_knob(vendor_of(device), name, value);
             });
  module.def("set_package_directories", gpu::set_package_directories);
  module.def("order_streams",
             [](const std::string& device, nb::handle producer, nb::handle waiter) {
               gpu::open_device(gpu::parse_device(device))
                   .order_streams(PyLong_AsVoidPtr(producer.ptr()), PyLong_AsVoidPtr(waiter.ptr()));
             });
}
