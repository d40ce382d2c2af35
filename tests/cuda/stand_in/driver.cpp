// The stand-in's driver.
#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/emulator.h"
#include "emulator/guarded_memory.h"
#include "gpu/device.h"
#include "stand_in.h"

namespace nr::stand_in {
namespace {

constexpr int kNone = -1;
constexpr int kMaxThreads = 1024;

using Task = std::function<void()>;
using Graph = std::vector<Task>;

struct Stream {
  void add(Task task) {
    if (capture != nullptr) return capture->push_back(std::move(task));
    tasks.push_back(std::move(task));
    ++added;
  }

  void run_until(std::int64_t count) {
    while (added - std::ssize(tasks) < count) {
      const Task task = std::move(tasks.front());
      tasks.pop_front();
      task();
    }
  }

  int gpu;
  std::deque<Task> tasks;
  std::int64_t added = 0;
  Graph* capture = nullptr;
};

struct Event {
  Stream* stream;
  std::int64_t count;
};

struct Allocation {
  emulator::GuardedMemory memory;
  int gpu;  // kNone for pinned host memory
};

struct Function {
  const emulator::Program& program;
  std::string definition;
  int gpu;
};

struct Machine {
  std::mutex mutex;
  std::deque<Stream> streams{{0}, {1}};  // the default streams first
  std::deque<Function> functions;
  std::map<Pointer, std::unique_ptr<Allocation>, std::greater<>> allocations;
  std::int64_t bytes_allocated = 0;
  std::array<int, 2> contexts{0, 1};  // and pools: a handle points to its GPU's ordinal
};
Machine& machine = *new Machine;

thread_local int current_gpu = kHip ? 0 : kNone;
thread_local int capture_mode = 0;
thread_local Status last_error = 0;

const char* real_target() { return std::getenv("STAND_IN_TARGET"); }

int lanes() { return kHip ? static_cast<int>(setting("STAND_IN_LANES", 64)) : 32; }

int gpu_in_use() {
  require(current_gpu != kNone, "no context is current");
  return current_gpu;
}

Stream& stream_of(Handle handle) {
  // CUDA's 1 and 2 are its legacy and per-thread default streams.
  if (reinterpret_cast<std::uintptr_t>(handle) <= (kHip ? 0 : 2)) {
    return machine.streams[gpu_in_use()];
  }
  Stream& stream = *static_cast<Stream*>(handle);
  require(stream.gpu == gpu_in_use(), "the stream is another GPU's");
  return stream;
}

// For calls that a graph would not replay.
void require_no_capture() {
  const bool capturing = std::ranges::any_of(machine.streams, &Stream::capture);
  require(!capturing || capture_mode == kRelaxedCapture, "a call spoils a capture");
}

Allocation* allocation_at(Pointer pointer, std::size_t bytes = 0) {
  const auto found = machine.allocations.lower_bound(pointer);
  if (found == machine.allocations.end()) return nullptr;
  const bool inside = pointer + bytes <= found->first + found->second->memory.size();
  return inside ? found->second.get() : nullptr;
}

void require_reachable(Pointer pointer, std::size_t bytes, int gpu) {
  const Allocation* found = allocation_at(pointer, bytes);
  require(found != nullptr && (found->gpu == gpu || found->gpu == kNone),
          "memory is not this GPU's, or has been freed");
}

Status allocate_on(int gpu, Pointer* pointer, std::size_t bytes) {
  if (bytes == 0) return last_error = kInvalidValue;
  if (std::cmp_greater(machine.bytes_allocated + bytes, setting("STAND_IN_MEMORY", 1L << 33))) {
    return last_error = kOutOfMemory;
  }
  std::unique_ptr<Allocation> made(new Allocation{emulator::GuardedMemory(bytes), gpu});
  *pointer = made->memory.data();
  machine.allocations[*pointer] = std::move(made);
  machine.bytes_allocated += bytes;
  return 0;
}

void free_now(Pointer pointer) {
  const auto freed = machine.allocations.extract(pointer);
  require(!freed.empty(), "freeing what is not allocated");
  machine.bytes_allocated -= freed.mapped()->memory.size();
}

template <class T, class Value>
Status answer(T* target, Value value) {
  *target = value;
  return 0;
}

Status enqueue(Handle stream, Task task) {
  const std::scoped_lock lock(machine.mutex);
  stream_of(stream).add(std::move(task));
  return 0;
}

}  // namespace

NR_DRIVER_ENTRY_POINTS(NR_EXPORT_EITHER)
NR_CUDA_ENTRY_POINTS(NR_EXPORT)
NR_HIP_ENTRY_POINTS(NR_EXPORT)

Status init(unsigned) { return setting("STAND_IN_GPUS", 2) > 0 ? 0 : kNoDevice; }
Status device_count(int* count) { return answer(count, setting("STAND_IN_GPUS", 2)); }
Status error_string(Status status, const char** text) {
  return answer(text, status == kOutOfMemory ? "out of memory" : "the stand-in's error");
}

Status device_attribute(int* value, int number, int gpu) {
  const Attributes& numbers = kHip ? kHipAttributes : kCudaAttributes;
  // The second GPU is newer than the stand-in's compiler.
  const std::int64_t capability = kHip ? 0 : setting("STAND_IN_TARGET", gpu == 0 ? 90 : 120);
  const std::map<int, int> values{{numbers.lanes, lanes()},
                                  {numbers.cores, 4},
                                  {numbers.threadgroup_bytes, 48 << 10},
                                  {numbers.max_groups, INT32_MAX},
                                  {kCudaCapabilityMajor, capability / 10},
                                  {kCudaCapabilityMinor, capability % 10}};
  return answer(value, values.at(number));
}

Status module_load(Handle* module, const void* image) {
  if (real_target() != nullptr) return answer(module, nullptr);
  const auto* definition = static_cast<const char*>(image);
  try {
    const emulator::Program& program = emulator::compile(definition, lanes(), true);
    const std::scoped_lock lock(machine.mutex);
    require_no_capture();
    return answer(module,
                  &machine.functions.emplace_back(Function{program, definition, gpu_in_use()}));
  } catch (const std::runtime_error& error) {
    std::fputs(error.what(), stderr);
    return kInvalidValue;
  }
}

Status module_function(Handle* function, Handle module, const char* name) {
  if (real_target() != nullptr) return answer(function, nullptr);
  const std::string& definition = static_cast<Function*>(module)->definition;
  if (!definition.starts_with("NR_KERNEL(" + std::string(name) + ",")) return kInvalidValue;
  return answer(function, module);
}

Status function_attribute(int* value, int number, Handle) {
  return number == kFunctionMaxThreads ? answer(value, kMaxThreads) : kInvalidValue;
}

Status hipModuleLaunchKernel(Handle handle, unsigned groups, unsigned, unsigned, unsigned threads,
                             unsigned, unsigned, unsigned, Handle stream, void** parameters,
                             void**) {
  if (real_target() != nullptr) return 0;
  const Function& function = *static_cast<Function*>(handle);
  require(function.gpu == gpu_in_use(), "the kernel is another GPU's");
  require(groups > 0 && groups <= INT32_MAX && threads <= kMaxThreads, "a grid out of range");
  require(!kHip || std::uint64_t{groups} * threads <= UINT32_MAX, "a grid of 2^32 threads");
  const auto pointers = *static_cast<std::array<Pointer, gpu::kBindings>*>(parameters[0]);
  const auto* block = static_cast<std::byte*>(parameters[1]);
  const std::vector arguments(block, block + emulator::argument_bytes(function.program));
  return enqueue(stream, [=, &function] {
    for (Pointer pointer : pointers) {
      if (pointer != nullptr) require_reachable(pointer, 0, function.gpu);
    }
    try {
      emulator::run(function.program, groups, threads, pointers, arguments);
    } catch (const std::runtime_error& error) {
      require(false, error.what());
    }
  });
}

Status allocate(Pointer* pointer, std::size_t bytes) {
  const std::scoped_lock lock(machine.mutex);
  require_no_capture();
  return allocate_on(gpu_in_use(), pointer, bytes);
}

Status free(Pointer pointer) {
  const std::scoped_lock lock(machine.mutex);
  require_no_capture();
  for (Stream& stream : machine.streams) stream.run_until(stream.added);
  free_now(pointer);
  return 0;
}

Status allocate_host(void** pointer, std::size_t bytes, unsigned) {
  const std::scoped_lock lock(machine.mutex);
  require_no_capture();
  return allocate_on(kNone, reinterpret_cast<Pointer*>(pointer), bytes);
}

Status pointer_attribute(void* value, int number, Pointer pointer) {
  const std::scoped_lock lock(machine.mutex);
  const Allocation* found = allocation_at(pointer);
  if (found == nullptr || number != kPointerDeviceOrdinal) return last_error = kInvalidValue;
  return answer(static_cast<int*>(value), std::max(found->gpu, 0));
}

Status pool_create(Handle* pool, const PoolProperties* properties) {
  return answer(pool, &machine.contexts.at(properties->device));
}

Status pool_set(Handle, int number, void*) {
  return number == kPoolReleaseThreshold ? 0 : kInvalidValue;
}

Status pool_allocate(Pointer* pointer, std::size_t bytes, Handle pool, Handle stream) {
  const std::scoped_lock lock(machine.mutex);
  if (stream_of(stream).capture == nullptr) require_no_capture();
  return allocate_on(*static_cast<int*>(pool), pointer, bytes);
}

Status pool_free(Pointer pointer, Handle handle) {
  const std::scoped_lock lock(machine.mutex);
  Stream& stream = stream_of(handle);
  if (stream.capture != nullptr) return 0;  // the graph keeps it for its replays
  require_no_capture();
  stream.add([=] { free_now(pointer); });
  return 0;
}

Status fill(Pointer pointer, unsigned char value, std::size_t bytes, Handle stream) {
  return enqueue(stream, [=, gpu = gpu_in_use()] {
    require_reachable(pointer, bytes, gpu);
    std::memset(pointer, value, bytes);
  });
}

Status upload(Pointer pointer, const void* host, std::size_t bytes, Handle stream) {
  std::string staged(static_cast<const char*>(host), bytes);
  return enqueue(stream, [=, staged = std::move(staged), gpu = gpu_in_use()] {
    require_reachable(pointer, bytes, gpu);
    std::memcpy(pointer, staged.data(), bytes);
  });
}

Status download(void* host, Pointer pointer, std::size_t bytes, Handle stream) {
  return enqueue(stream, [=, gpu = gpu_in_use()] {
    require_reachable(pointer, bytes, gpu);
    std::memcpy(host, pointer, bytes);
  });
}

Status stream_synchronize(Handle handle) {
  const std::scoped_lock lock(machine.mutex);
  Stream& stream = stream_of(handle);
  require(stream.capture == nullptr, "a wait for a stream that is being captured");
  require_no_capture();
  stream.run_until(stream.added);
  return 0;
}

Status stream_wait(Handle stream, Handle event, unsigned) {
  return enqueue(stream, [at = *static_cast<Event*>(event)] { at.stream->run_until(at.count); });
}

Status capture_status(Handle stream, int* status) {
  const std::scoped_lock lock(machine.mutex);
  return answer(status, stream_of(stream).capture != nullptr);
}

Status swap_capture_mode(int* mode) { return answer(mode, std::exchange(capture_mode, *mode)); }
Status event_create(Handle* event, unsigned) { return answer(event, new Event{}); }

Status event_record(Handle event, Handle handle) {
  const std::scoped_lock lock(machine.mutex);
  Stream& stream = stream_of(handle);
  return answer(static_cast<Event*>(event), Event{&stream, stream.added});
}

Status event_synchronize(Handle event) {
  const std::scoped_lock lock(machine.mutex);
  require_no_capture();
  const Event& at = *static_cast<Event*>(event);
  at.stream->run_until(at.count);
  return 0;
}

Status event_destroy(Handle event) {
  delete static_cast<Event*>(event);
  return 0;
}

Status cuLaunchKernelEx(const LaunchConfig* config, Handle function, void** parameters, void**) {
  return hipModuleLaunchKernel(function, config->groups[0], 1, 1, config->threads[0], 1, 1, 0,
                               config->stream, parameters, nullptr);
}

Status cuDriverGetVersion(int* version) { return answer(version, 13000); }
Status cuCtxGetDevice(int* gpu) { return answer(gpu, gpu_in_use()); }
Status cuDevicePrimaryCtxRetain(Handle* context, int gpu) {
  return answer(context, &machine.contexts.at(gpu));
}
Status cuCtxGetCurrent(Handle* context) {
  return answer(context, current_gpu == kNone ? nullptr : &machine.contexts.at(current_gpu));
}
Status cuCtxSetCurrent(Handle context) {
  return answer(&current_gpu, context == nullptr ? kNone : *static_cast<int*>(context));
}
Status cuStreamGetId(Handle handle, unsigned long long* identity) {
  const std::scoped_lock lock(machine.mutex);
  const Stream& stream = stream_of(handle);
  require(stream.capture == nullptr, "the id of a stream that is being captured");
  return answer(identity, reinterpret_cast<std::uintptr_t>(&stream));
}

// The real NVRTC asks for this, to keep a cache of its own.
extern "C" Status cuGetExportTable(const void**, const void*) { return kInvalidValue; }

Status hipGetDevice(int* gpu) { return answer(gpu, current_gpu); }
Status hipSetDevice(int gpu) { return answer(&current_gpu, gpu); }
Status hipGetLastError() { return std::exchange(last_error, 0); }
Status hipGetDevicePropertiesR0600(HipDeviceProperties* properties, int) {
  std::string_view name = lanes() == 64 ? "gfx90a:sramecc+:xnack-" : "gfx1100";
  if (real_target() != nullptr) name = real_target();
  *std::ranges::copy(name, properties->architecture.begin()).out = '\0';
  return 0;
}

// What the tests need, in the part of the library that owns the arrays.
extern "C" {

int stand_in_current_gpu() { return current_gpu; }
void stand_in_set_gpu(int gpu) { current_gpu = gpu; }
std::int64_t stand_in_bytes_allocated() { return machine.bytes_allocated; }

Status stand_in_allocate(Pointer* pointer, std::size_t bytes) {
  const std::scoped_lock lock(machine.mutex);
  return allocate_on(gpu_in_use(), pointer, bytes);
}

Handle stand_in_make_stream() {
  const std::scoped_lock lock(machine.mutex);
  return &machine.streams.emplace_back(Stream{gpu_in_use()});
}

void stand_in_begin_capture(Handle stream) { stream_of(stream).capture = new Graph; }
Handle stand_in_end_capture(Handle stream) {
  return std::exchange(stream_of(stream).capture, nullptr);
}
void stand_in_replay(Handle graph, Handle stream) {
  for (const Task& task : *static_cast<Graph*>(graph)) enqueue(stream, task);
}
}

}  // namespace nr::stand_in
