add_library(nr_cpu STATIC
  box.cpp bundling.cpp cuts.cpp feeder.cpp finisher.cpp instruction_sets.cpp lane_map.cpp lanes.cpp
  pool.cpp program.cpp ragged.cpp ragged_tiling.cpp reduce.cpp scatter.cpp small.cpp staging.cpp
  states.cpp thread_count.cpp tiling.cpp walker.cpp)
set(leaves simd/leaves_real.cpp simd/leaves_narrow.cpp simd/leaves_long.cpp simd/leaves_complex.cpp)
set(loops simd/cuts.cpp simd/gather.cpp simd/kernels.cpp)
find_package(Threads REQUIRED)
target_link_libraries(nr_cpu PUBLIC nr_core nr_dispatch_options Threads::Threads)
# The leaves are vectors already, and the vectoriser would only pack their pointers.
# GCC's points-to analysis finds nothing in them, and takes a seventh of its time.
# Before flattening them, it would drop each call that only prefetches, as one without an effect.
# After, it would copy a state of several registers by way of the stack.
set(for_gcc -fno-tree-pta -fno-ipa-pure-const -fno-ipa-modref
  --param=sra-max-scalarization-size-Ospeed=1024)
set_source_files_properties(${leaves} PROPERTIES
  COMPILE_OPTIONS "-fno-tree-slp-vectorize;$<$<CXX_COMPILER_ID:GNU>:${for_gcc}>"
  COMPILE_DEFINITIONS $<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:NR_FLATTENED>)
# These have loops for the vectoriser, which GCC all but leaves idle at -O2.
set_source_files_properties(ragged.cpp ${loops} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(NDREDUCE_ISAS neon CACHE STRING "The instruction sets to build kernels for")
else()
  set(NDREDUCE_ISAS baseline avx2 avx512 CACHE STRING "The instruction sets to build kernels for")
endif()
set(flags_avx2 -mavx2 -mfma -mf16c -mbmi2)
# With its generic tuning, GCC keeps sums on the stack that would fit in the 32 registers.
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq -mavx512vbmi
  -mtune=icelake-server -mprefer-vector-width=512)

# One source, built once for each instruction set, each time in a namespace of that name.
foreach(isa IN LISTS NDREDUCE_ISAS)
  add_library(nr_simd_${isa} OBJECT ${leaves} ${loops})
  target_link_libraries(nr_simd_${isa} PRIVATE nr_core)
  target_compile_definitions(nr_simd_${isa} PRIVATE NR_ISA=${isa} NR_ISA_NAME="${isa}")
  target_compile_options(nr_simd_${isa} PRIVATE ${flags_${isa}} -fno-math-errno -fno-trapping-math)
  # Instrumented and optimised, they would take longer to compile than their tests take to run.
  target_compile_options(nr_simd_${isa} PRIVATE $<$<CONFIG:Sanitized>:-O0>)
  target_sources(nr_cpu PRIVATE $<TARGET_OBJECTS:nr_simd_${isa}>)
  set_property(SOURCE instruction_sets.cpp APPEND PROPERTY COMPILE_DEFINITIONS NR_HAS_${isa})
endforeach()
