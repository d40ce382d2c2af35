// Compiles only if abi.h agrees with NVIDIA's headers.
#include <cuda.h>
#include <nvrtc.h>

#include "shared.h"

#define SAME_AS_CUDA(ours, name, hip_name, ...) SAME_FUNCTION(name, #name, __VA_ARGS__)
#define SAME(name, ...) SAME_FUNCTION(name, #name, __VA_ARGS__)
NR_DRIVER_ENTRY_POINTS(SAME_AS_CUDA)
NR_COMPILER_ENTRY_POINTS(SAME_AS_CUDA)
NR_CUDA_ENTRY_POINTS(SAME)
NR_NVRTC_ENTRY_POINTS(SAME)

static_assert(CUDA_SUCCESS == 0 && NVRTC_SUCCESS == 0);
static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kNotInitialized == CUDA_ERROR_NOT_INITIALIZED);
static_assert(kNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(kFunctionMaxThreads == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(kPointerDeviceOrdinal == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(kPoolReleaseThreshold == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
static_assert(kNotCapturing == CU_STREAM_CAPTURE_STATUS_NONE);
static_assert(kRelaxedCapture == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(kEventWithoutTiming == CU_EVENT_DISABLE_TIMING);
static_assert(kHostPortableAndMapped == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
static_assert(kCudaAttributes.lanes == CU_DEVICE_ATTRIBUTE_WARP_SIZE);
static_assert(kCudaAttributes.cores == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(kCudaAttributes.threadgroup_bytes == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
static_assert(kCudaAttributes.max_groups == CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
static_assert(kCudaCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(kCudaCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(is_our_pool_properties<CUmemPoolProps>(CU_MEM_ALLOCATION_TYPE_PINNED,
                                                     CU_MEM_HANDLE_TYPE_NONE,
                                                     CU_MEM_LOCATION_TYPE_DEVICE));

static_assert(OverlapAttribute().id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
static_assert(sizeof(OverlapAttribute) == sizeof(CUlaunchAttribute));
static_assert(offsetof(OverlapAttribute, allowed) ==
              offsetof(CUlaunchAttribute, value.programmaticStreamSerializationAllowed));
static_assert(offsetof(LaunchConfig, threads) == offsetof(CUlaunchConfig, blockDimX));
SAME_FIELD(LaunchConfig, dynamic_bytes, CUlaunchConfig, sharedMemBytes)
SAME_FIELD(LaunchConfig, stream, CUlaunchConfig, hStream)
SAME_FIELD(LaunchConfig, attributes, CUlaunchConfig, attrs)
SAME_FIELD(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs)
