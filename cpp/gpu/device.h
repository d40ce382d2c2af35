// A GPU, reduced to what a list of launches needs: it compiles, allocates, copies and launches.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/array_view.h"

namespace nr::gpu {

enum class Vendor : std::uint8_t { kApple, kNvidia, kAmd };

// All that planning may know of a device.
struct Traits {
  Vendor vendor;
  int lanes;  // in a SIMD group; 1 if kernels may not use SIMD-group functions
  int cores;
  int threadgroup_bytes;    // of memory that a kernel may declare
  std::int64_t max_groups;  // in one launch, along its first dimension
  std::int64_t max_grid_threads;
  bool has_float64;
};

// One entry point. source_for() makes a whole program of its definition.
struct KernelSource {
  std::string name;  // of the function; equal names mean equal kernels
  std::string definition;
};

// A compiled kernel, owned by its Device.
struct Kernel {
  void* handle;
  int max_threads;
};

// Every kernel takes kBindings pointers, most of them null, and one block of arguments. On CUDA and
// HIP they are two parameters: a struct of the pointers, and the block. On Metal they are buffers,
// and the block takes the place of the last pointer, which is always null there.
inline constexpr int kBindings = 31;
inline constexpr int kMetalBindings = kBindings - 1;

struct Launch {
  const Kernel* kernel;
  std::int64_t groups;
  int threads;
  std::array<Address, kBindings> bindings;  // a Metal offset is aligned to its elements
  std::span<const std::byte> arguments;     // at most 4 KB less the bindings
};

inline constexpr int kCounters = 1024;
inline constexpr int kMailboxWords = 136;

// Words that kernels write and the host then reads, with no copy.
struct Mailbox {
  Address address;
  const std::uint32_t* words;
};

// The commands of one call, which run in order, with none of another call's between them if the
// two share memory. Memory that it hands out lasts until they have run.
class Commands {
 public:
  // Aligned to 16 bytes.
  virtual Address allocate(std::int64_t bytes) = 0;
  // Host memory as the device can read it: in place where memory is unified, else a copy.
  virtual Address upload(const std::byte* host, std::int64_t bytes) = 0;
  // kCounters 32-bit zeros, which kernels leave as zeros. With them, the last threadgroup of a
  // launch merges the others' states; if this is null, a second launch does, to the same bits.
  virtual Address counters() { return {}; }
  // kMailboxWords zeros. Asked for at most once, and read after a wait.
  virtual Mailbox mailbox() = 0;
  virtual void launch(const Launch& launch) = 0;
  // Waits for the commands before mark(), and perhaps no longer.
  virtual void mark() {}
  virtual void wait_for_mark() { wait(); }
  // These two wait for all commands so far.
  virtual void wait() = 0;
  virtual void download(std::byte* host, Address source, std::int64_t bytes) = 0;

 protected:
  ~Commands() = default;
};

class Work {
 public:
  virtual void record(Commands& commands) = 0;

 protected:
  ~Work() = default;
};

class KernelCache;
class ScheduleCache;

class Device {
 public:
  Device();
  virtual ~Device();

  virtual const Traits& traits() const = 0;
  // From the caches if it can be. Safe from many threads, and inside run().
  virtual const Kernel& kernel(const KernelSource& source) = 0;
  // Has `work` record its commands, submits them, and reports errors. Metal waits for them; CUDA
  // and HIP queue them on `stream`, and leave the thread's current context as they found it.
  virtual void run(void* stream, Work& work) = 0;

  // What lets a warm call find its kernels without naming them, and a repeated one skip planning.
  KernelCache& kernels() { return *kernel_cache_; }
  ScheduleCache& schedules() { return *schedule_cache_; }

 private:
  std::unique_ptr<KernelCache> kernel_cache_;
  std::unique_ptr<ScheduleCache> schedule_cache_;
};

}  // namespace nr::gpu
