// The few parts of CUDA's driver, HIP, NVRTC and hipRTC that are used, declared here so that the
// build needs no toolkit. tests/cuda/declarations compares every line with the makers' headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nr::gpu::cuda {

using Status = int;
using Handle = void*;        // a context, stream, event, module, function, pool or program
using Pointer = std::byte*;  // into device memory

inline constexpr Status kOutOfMemory = 2;
inline constexpr Status kNotInitialized = 3;
inline constexpr Status kNoDevice = 100;
inline constexpr int kFunctionMaxThreads = 0;
inline constexpr int kPointerDeviceOrdinal = 9;
inline constexpr int kPoolReleaseThreshold = 4;
inline constexpr int kNotCapturing = 0;
inline constexpr int kRelaxedCapture = 2;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr unsigned kHostPortableAndMapped = 3;

// The numbers by which to ask for a device's limits: all that CUDA and HIP number differently.
struct Attributes {
  int lanes;
  int cores;
  int threadgroup_bytes;
  int max_groups;
};
inline constexpr Attributes kCudaAttributes{10, 16, 8, 5};
inline constexpr Attributes kHipAttributes{87, 63, 74, 29};
inline constexpr int kCudaCapabilityMajor = 75;
inline constexpr int kCudaCapabilityMinor = 76;

struct PoolProperties {
  int allocation_type = 1;  // pinned
  int handle_types = 0;
  int location_type = 1;  // a device
  int device = 0;
  std::array<std::uint64_t, 9> defaults{};
};

// Lets a launch begin while the kernel before it on the stream is ending.
struct OverlapAttribute {
  int id = 6;
  alignas(8) int allowed = 1;
  std::array<char, 60> rest{};
};

struct LaunchConfig {
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> threads;
  unsigned dynamic_bytes;
  Handle stream;
  const OverlapAttribute* attributes;
  unsigned attribute_count;
};

// As of ROCm 6.0. A new layout gets a new entry point.
struct alignas(8) HipDeviceProperties {
  std::array<char, 1160> before;
  std::array<char, 256> architecture;
  std::array<char, 56> after;
};

// Each row is our name, CUDA's, HIP's, and the parameters of a function that returns a Status.
// clang-format off
#define NR_DRIVER_ENTRY_POINTS(X) \
  X(init,             cuInit,                   hipInit,                   unsigned) \
  X(error_string,     cuGetErrorString,         hipDrvGetErrorString,      Status, const char**) \
  X(device_count,     cuDeviceGetCount,         hipGetDeviceCount,         int*) \
  X(device_attribute, cuDeviceGetAttribute,     hipDeviceGetAttribute,     int*, int, int) \
  X(module_load,      cuModuleLoadData,         hipModuleLoadData,         Handle*, const void*) \
  X(module_function,  cuModuleGetFunction,      hipModuleGetFunction, \
    Handle*, Handle, const char*) \
  X(function_attribute, cuFuncGetAttribute,     hipFuncGetAttribute,       int*, int, Handle) \
  X(allocate,         cuMemAlloc_v2,            hipMalloc,                 Pointer*, std::size_t) \
  X(free,             cuMemFree_v2,             hipFree,                   Pointer) \
  X(allocate_host,    cuMemHostAlloc,           hipHostMalloc, \
    void**, std::size_t, unsigned) \
  X(pointer_attribute, cuPointerGetAttribute,   hipPointerGetAttribute,    void*, int, Pointer) \
  X(pool_create,      cuMemPoolCreate,          hipMemPoolCreate, \
    Handle*, const PoolProperties*) \
  X(pool_set,         cuMemPoolSetAttribute,    hipMemPoolSetAttribute,    Handle, int, void*) \
  X(pool_allocate,    cuMemAllocFromPoolAsync,  hipMallocFromPoolAsync, \
    Pointer*, std::size_t, Handle, Handle) \
  X(pool_free,        cuMemFreeAsync,           hipFreeAsync,              Pointer, Handle) \
  X(fill,             cuMemsetD8Async,          hipMemsetD8Async, \
    Pointer, unsigned char, std::size_t, Handle) \
  X(upload,           cuMemcpyHtoDAsync_v2,     hipMemcpyHtoDAsync, \
    Pointer, const void*, std::size_t, Handle) \
  X(download,         cuMemcpyDtoHAsync_v2,     hipMemcpyDtoHAsync, \
    void*, Pointer, std::size_t, Handle) \
  X(stream_synchronize, cuStreamSynchronize,    hipStreamSynchronize,      Handle) \
  X(stream_wait,      cuStreamWaitEvent,        hipStreamWaitEvent, \
    Handle, Handle, unsigned) \
  X(capture_status,   cuStreamIsCapturing,      hipStreamIsCapturing,      Handle, int*) \
  X(swap_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, \
    int*) \
  X(event_create,     cuEventCreate,            hipEventCreateWithFlags,   Handle*, unsigned) \
  X(event_record,     cuEventRecord,            hipEventRecord,            Handle, Handle) \
  X(event_synchronize, cuEventSynchronize,      hipEventSynchronize,       Handle) \
  X(event_destroy,    cuEventDestroy_v2,        hipEventDestroy,           Handle)

#define NR_COMPILER_ENTRY_POINTS(X) \
  X(version,          nvrtcVersion,             hiprtcVersion,             int*, int*) \
  X(create,           nvrtcCreateProgram,       hiprtcCreateProgram, \
    Handle*, const char*, const char*, int, const char**, const char**) \
  X(destroy,          nvrtcDestroyProgram,      hiprtcDestroyProgram,      Handle*) \
  X(compile,          nvrtcCompileProgram,      hiprtcCompileProgram, \
    Handle, int, const char**) \
  X(log_size,         nvrtcGetProgramLogSize,   hiprtcGetProgramLogSize,   Handle, std::size_t*) \
  X(log,              nvrtcGetProgramLog,       hiprtcGetProgramLog,       Handle, char*) \
  X(binary_size,      nvrtcGetCUBINSize,        hiprtcGetCodeSize,         Handle, std::size_t*) \
  X(binary,           nvrtcGetCUBIN,            hiprtcGetCode,             Handle, char*)

// What only one of the two has: the name, and the parameters.
#define NR_CUDA_ENTRY_POINTS(X) \
  X(cuDriverGetVersion,       int*) \
  X(cuDevicePrimaryCtxRetain, Handle*, int) \
  X(cuCtxGetCurrent,          Handle*) \
  X(cuCtxSetCurrent,          Handle) \
  X(cuCtxGetDevice,           int*) \
  X(cuLaunchKernelEx,         const LaunchConfig*, Handle, void**, void**) \
  X(cuStreamGetId,            Handle, unsigned long long*)

#define NR_NVRTC_ENTRY_POINTS(X) \
  X(nvrtcGetNumSupportedArchs, int*) \
  X(nvrtcGetSupportedArchs,    int*) \
  X(nvrtcGetPTXSize,           Handle, std::size_t*) \
  X(nvrtcGetPTX,               Handle, char*)

#define NR_HIP_ENTRY_POINTS(X) \
  X(hipGetDevice,                int*) \
  X(hipSetDevice,                int) \
  X(hipModuleLaunchKernel,       Handle, unsigned, unsigned, unsigned, unsigned, unsigned, \
                                 unsigned, unsigned, Handle, void**, void**) \
  X(hipGetLastError,             void) \
  X(hipGetDevicePropertiesR0600, HipDeviceProperties*, int)
// clang-format on

}  // namespace nr::gpu::cuda
