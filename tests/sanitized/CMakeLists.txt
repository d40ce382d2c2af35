# The CPU test again, with the planner, the walkers and the pool under the sanitizers. The kernels
# come from the library as they are, since they take minutes to instrument: `tests/run sanitizers`.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/cpu/*.cpp)
list(FILTER sources EXCLUDE REGEX instruction_sets)
list(APPEND sources ${PROJECT_SOURCE_DIR}/cpp/core/plan.cpp ../cpp/cpu_test.cpp)

set(flags_asan -fsanitize=address,undefined -fno-sanitize-recover=all)
set(flags_tsan -fsanitize=thread)
foreach(sanitizer asan tsan)
  add_executable(cpu_test_${sanitizer} ${sources})
  target_compile_options(cpu_test_${sanitizer} PRIVATE -Og -g1 ${flags_${sanitizer}})
  target_link_options(cpu_test_${sanitizer} PRIVATE ${flags_${sanitizer}})
  target_link_libraries(cpu_test_${sanitizer} PRIVATE nr_cpu nr_check)
  set_target_properties(cpu_test_${sanitizer} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME cpu_${sanitizer} COMMAND cpu_test_${sanitizer} 300)
endforeach()
