# Kernel files include nothing, so their order is kept here: the ops, the base, then each shape.
set(metal ${PROJECT_SOURCE_DIR}/metal)
set(base
  context walk memory tally chains line block_forms moment_forms answer merge stage ragged_path)
list(TRANSFORM base REPLACE ".+" "${metal}/base/\\0.h")
file(GLOB shapes CONFIGURE_DEPENDS ${metal}/*.metal)
file(GLOB dialects ${metal}/dialects/*.h)
set(kernel_files ${NDREDUCE_OP_FILES} ${metal}/arguments.h ${base} ${shapes})

set(embedded ${PROJECT_BINARY_DIR}/generated/gpu/embedded.h)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DHEADER=${embedded} -DDIALECTS=${metal}/dialects
          "-DKERNELS=${kernel_files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${kernel_files} ${dialects} embed.cmake
  VERBATIM)

add_library(nr_gpu STATIC
  device.cpp kernel_cache.cpp prebuilt.cpp reduce.cpp schedule.cpp schedule_cache.cpp source.cpp
  transfer.cpp tuning.cpp variant.cpp
  planning/direct.cpp planning/launch_plan.cpp planning/lines.cpp planning/planner.cpp
  planning/scout.cpp planning/staged.cpp planning/staging.cpp planning/tile.cpp
  planning/transposing.cpp ${embedded})
target_include_directories(nr_gpu PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(nr_gpu PUBLIC nr_core PRIVATE nr_dispatch_options)

include(devices.cmake)
