find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# One translation unit: it builds in a fraction of the time, and a tiny call is inlined throughout.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  module.cpp array.cpp checks.cpp dtypes.cpp explain.cpp function.cpp large_results.cpp
  operands.cpp parse.cpp reduce.cpp request.cpp result_types.cpp results.cpp run.cpp shortcut.cpp
  states.cpp verdict.cpp
  libraries/cupy.cpp libraries/dlpack.cpp libraries/guest.cpp libraries/numpy.cpp
  libraries/torch.cpp libraries/torch_allocator.cpp)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE nr_cpu nr_devices Python::NumPy ${CMAKE_DL_LIBS})
install(TARGETS _core LIBRARY DESTINATION ndreduce)
