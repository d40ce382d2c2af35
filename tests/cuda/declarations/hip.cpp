// Compiles only if abi.h agrees with AMD's headers.
#include <cstdlib>  // while it can still be C++

#include "shared.h"

// As C, since in C++ the header overloads some of these names with templates.
#pragma push_macro("__cplusplus")
#undef __cplusplus
#include <hip/hip_runtime_api.h>
#pragma pop_macro("__cplusplus")
#include <hip/hiprtc.h>

#define SAME_AS_HIP(ours, cuda_name, name, ...) SAME_FUNCTION(name, #name, __VA_ARGS__)
#define SAME(name, ...) SAME_FUNCTION(name, #name, __VA_ARGS__)
NR_DRIVER_ENTRY_POINTS(SAME_AS_HIP)
NR_COMPILER_ENTRY_POINTS(SAME_AS_HIP)
NR_HIP_ENTRY_POINTS(SAME)

static_assert(hipSuccess == 0 && HIPRTC_SUCCESS == 0);
static_assert(kOutOfMemory == hipErrorOutOfMemory);
static_assert(kNotInitialized == hipErrorNotInitialized);
static_assert(kNoDevice == hipErrorNoDevice);
static_assert(kFunctionMaxThreads == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(kPointerDeviceOrdinal == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(kPoolReleaseThreshold == hipMemPoolAttrReleaseThreshold);
static_assert(kNotCapturing == hipStreamCaptureStatusNone);
static_assert(kRelaxedCapture == hipStreamCaptureModeRelaxed);
static_assert(kEventWithoutTiming == hipEventDisableTiming);
static_assert(kHostPortableAndMapped == (hipHostMallocPortable | hipHostMallocMapped));
static_assert(kHipAttributes.lanes == hipDeviceAttributeWarpSize);
static_assert(kHipAttributes.cores == hipDeviceAttributeMultiprocessorCount);
static_assert(kHipAttributes.threadgroup_bytes == hipDeviceAttributeMaxSharedMemoryPerBlock);
static_assert(kHipAttributes.max_groups == hipDeviceAttributeMaxGridDimX);
static_assert(is_our_pool_properties<hipMemPoolProps>(hipMemAllocationTypePinned,
                                                      hipMemHandleTypeNone,
                                                      hipMemLocationTypeDevice));
static_assert(sizeof(HipDeviceProperties) == sizeof(hipDeviceProp_tR0600));
SAME_FIELD(HipDeviceProperties, architecture, hipDeviceProp_tR0600, gcnArchName)
