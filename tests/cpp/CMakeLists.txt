add_library(nr_check INTERFACE)
target_include_directories(nr_check INTERFACE . ..)

add_executable(plan_test plan_test.cpp)
target_link_libraries(plan_test PRIVATE nr_core)
add_test(NAME plan COMMAND plan_test)

add_executable(cpu_test cpu_test.cpp)
target_link_libraries(cpu_test PRIVATE nr_cpu nr_check)
foreach(isa IN LISTS NDREDUCE_ISAS)
  add_test(NAME cpu_${isa} COMMAND cpu_test)
  set_tests_properties(cpu_${isa} PROPERTIES ENVIRONMENT NDREDUCE_ISA=${isa})
endforeach()
