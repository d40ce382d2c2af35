// Metal's objects, with the checks of Apple's validation layer, and kernels run by the emulator.
// Commands run when they are waited for, not when they are committed, so a missing wait shows.
//
// These variables, read at each use, make the device another one or make it fail:
//   METAL_DOUBLE_FAMILY       the Apple family; 7 by default, and 0 for no GPU
//   METAL_DOUBLE_MAX_BUFFER   maxBufferLength
//   METAL_DOUBLE_PRIVATE      new buffers shorter than this are private, like another library's
//   METAL_DOUBLE_FAIL         "no-copy", "allocate", "compile", "timeout" or "out-of-memory"
//   METAL_DOUBLE_LIST         a file that gets each kernel's definition, in place of running it
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "emulator/emulator.h"
#include "emulator/guarded_memory.h"
#include "gpu/device.h"
#include "runtime.h"

namespace nr::metal_double {
namespace {

using UInteger = std::uintptr_t;

struct Size {
  UInteger width, height, depth;
};
struct Range {
  UInteger location, length;
};

constexpr UInteger kMaxPipelineThreads = 384;  // as for a kernel that needs many registers
constexpr UInteger kMaxBytes = 4096;
constexpr UInteger kBufferSlots = 31;

UInteger setting(const char* name, UInteger otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}
UInteger family() { return setting("METAL_DOUBLE_FAMILY", 7); }
UInteger max_buffer_length() { return setting("METAL_DOUBLE_MAX_BUFFER", UInteger{1} << 33); }
bool must_fail(std::string_view step) {
  const char* chosen = std::getenv("METAL_DOUBLE_FAIL");
  return chosen != nullptr && step == chosen;
}

template <class T>
T* fail(Error** error, const std::string& text) {
  *error = autoreleased(new Error(1, text));
  return nullptr;
}

struct Lasting : Object {
  bool may_outlive_calls() const override { return true; }
};

struct Buffer : Object {
  explicit Buffer(UInteger bytes) : memory(bytes), data(memory->data()), bytes(bytes) {}
  Buffer(std::byte* host, UInteger bytes) : data(host), bytes(bytes) {}
  bool may_outlive_calls() const override { return memory.has_value(); }
  std::byte* contents() { return is_private ? nullptr : data; }
  UInteger storage_mode() { return is_private ? 2 : 0; }
  UInteger length() { return bytes; }

  std::optional<emulator::GuardedMemory> memory;
  std::byte* data;
  UInteger bytes;
  bool is_private = false;
};

struct CompileOptions : Object {
  void set_fast_math(bool enabled) { fast_math = enabled; }
  void set_version(UInteger chosen) { version = chosen; }

  bool fast_math = true;
  UInteger version = 0;
};

struct Function : Object {
  Function(std::string shared, std::string definition)
      : shared(std::move(shared)), definition(std::move(definition)) {}

  std::string shared;  // all that comes before the library's entry points
  std::string definition;
};

// The recording xcrun's metallib is its source, so both kinds of library are text.
struct Library : Object {
  Library(std::string text, bool from_file) : text(std::move(text)), from_file(from_file) {}
  bool may_outlive_calls() const override { return from_file; }

  Function* new_function(void* name) {
    const std::size_t start = text.find("\nNR_KERNEL(" + as<String>(name).text + ",");
    if (start == std::string::npos) return nullptr;
    return new Function(text.substr(0, text.find("\nNR_KERNEL(") + 1),
                        text.substr(start + 1, text.find('\n', start + 1) - start));
  }

  std::string text;
  bool from_file;
};

struct Pipeline : Lasting {
  explicit Pipeline(const emulator::Program* program) : program(program) {}
  UInteger max_threads() { return kMaxPipelineThreads; }
  UInteger width() { return 32; }

  const emulator::Program* program;  // null if it is only listed
};

struct CommandBuffer : Object {
  enum Status : UInteger { kNotEnqueued = 0, kCommitted = 2, kCompleted = 4, kError = 5 };

  ~CommandBuffer() override { require(state != kCommitted, "commands were never waited for"); }

  void commit() {
    require(!encoding, "commit without endEncoding");
    require(state == kNotEnqueued, "a second commit");
    state = kCommitted;
  }

  void wait() {
    require(state != kNotEnqueued, "a wait without a commit, which would never end");
    if (state != kCommitted) return;
    state = must_fail("timeout") || must_fail("out-of-memory") ? kError : kCompleted;
    try {
      if (state == kCompleted) std::ranges::for_each(commands, [](auto& command) { command(); });
    } catch (const std::runtime_error& fault) {
      require(false, fault.what());
    }
  }

  UInteger status() { return state; }
  Error* error() {
    if (state != kError) return nullptr;
    return autoreleased(must_fail("timeout") ? new Error(2, "GPU timeout")
                                             : new Error(8, "Insufficient memory"));
  }

  template <class T>
  T* encoder() {
    require(state == kNotEnqueued && !encoding, "an encoder on a busy command buffer");
    encoding = true;
    return autoreleased(new T(this));
  }

  Status state = kNotEnqueued;
  bool encoding = false;
  std::vector<std::function<void()>> commands;
};

struct Encoder : Object {
  explicit Encoder(CommandBuffer* owner) : owner(owner) {}
  ~Encoder() override { require(ended, "an encoder released without endEncoding"); }

  void add(std::function<void()> command) {
    require(!ended, "a command after endEncoding");
    owner->commands.push_back(std::move(command));
  }

  void end() {
    require(!std::exchange(ended, true), "a second endEncoding");
    owner->encoding = false;
  }

  Held<CommandBuffer> owner;
  bool ended = false;
};

struct BlitEncoder : Encoder {
  using Encoder::Encoder;

  void copy(void* source, UInteger from, void* target, UInteger to, UInteger bytes) {
    require(from + bytes <= as<Buffer>(source).bytes && to + bytes <= as<Buffer>(target).bytes,
            "a copy beyond the end of a buffer");
    require((from | to | bytes) % 4 == 0, "a copy whose offsets or size are not multiples of 4");
    add([=, in = Held<Buffer>(source), out = Held<Buffer>(target)] {
      std::memcpy(out->data + to, in->data + from, bytes);
    });
  }
};

struct ComputeEncoder : Encoder {
  using Encoder::Encoder;

  struct Slot {
    std::optional<Held<Buffer>> buffer;
    UInteger offset = 0;
    std::vector<std::byte> bytes;
  };

  Slot& cleared(UInteger index) {
    require(index < kBufferSlots, "a buffer index over 30");
    slots[index].buffer.reset();
    slots[index].bytes.clear();
    return slots[index];
  }

  void set_pipeline(void* chosen) { pipeline = &as<Pipeline>(chosen); }

  void set_buffers(void* const* buffers, const UInteger* offsets, Range range) {
    for (UInteger i = 0; i < range.length; ++i) {
      Slot& slot = cleared(range.location + i);
      if (buffers[i] == nullptr) continue;
      require(offsets[i] < slot.buffer.emplace(buffers[i])->bytes, "an offset beyond its buffer");
      slot.offset = offsets[i];
    }
  }

  void set_bytes(const std::byte* bytes, UInteger length, UInteger index) {
    require(length > 0 && length <= kMaxBytes, "setBytes takes 1 to 4096 bytes");
    cleared(index).bytes.assign(bytes, bytes + length);
  }

  void dispatch(Size groups, Size threads) {
    require(pipeline != nullptr, "a dispatch without a pipeline");
    require(groups.height * groups.depth * threads.height * threads.depth == 1, "a grid not 1-D");
    require(threads.width > 0 && threads.width <= kMaxPipelineThreads, "too many threads");
    require(groups.width > 0 && groups.width * threads.width <= UINT32_MAX, "a grid out of range");
    const emulator::Program* program = pipeline->program;
    if (program == nullptr) return;
    require(slots[gpu::kMetalBindings].bytes.size() >= emulator::argument_bytes(*program),
            "the kernel's arguments are not bound at their index");
    std::array<std::byte*, gpu::kBindings> pointers{};
    for (int i = 0; i < gpu::kMetalBindings; ++i) {
      const Slot& slot = slots[i];
      require(slot.buffer.has_value(), "a buffer is not bound at its index");
      if (slot.buffer) pointers[i] = (*slot.buffer)->data + slot.offset;
    }
    add([=, bound = slots] {
      emulator::run(*program, groups.width, threads.width, pointers,
                    bound[gpu::kMetalBindings].bytes);
    });
  }

  const Pipeline* pipeline = nullptr;
  std::array<Slot, kBufferSlots> slots;
};

struct Queue : Lasting {
  CommandBuffer* command_buffer() { return autoreleased(new CommandBuffer); }
};

struct Device : Lasting {
  bool supports_family(long number) { return number > 1000 && number <= 1000 + long(family()); }
  bool unified() { return true; }
  UInteger max_length() { return max_buffer_length(); }
  UInteger threadgroup_memory() { return 32 << 10; }
  Queue* new_queue() { return new Queue; }

  Buffer* new_buffer(UInteger bytes, UInteger options) {
    require(options == 0, "the double has shared buffers only");
    require(bytes > 0 && bytes <= max_buffer_length(), "a buffer's length is out of range");
    if (must_fail("allocate")) return nullptr;
    auto* buffer = new Buffer(bytes);
    buffer->is_private = bytes < setting("METAL_DOUBLE_PRIVATE", 0);
    return buffer;
  }

  Buffer* wrap(std::byte* host, UInteger bytes, UInteger options, void* deallocator) {
    require(options == 0 && deallocator == nullptr, "the double has borrowed, shared pages only");
    require(bytes > 0 && bytes <= max_buffer_length(), "a buffer's length is out of range");
    require((reinterpret_cast<UInteger>(host) | bytes) % sysconf(_SC_PAGESIZE) == 0,
            "a no-copy buffer is not aligned to pages");
    require(msync(host, bytes, MS_ASYNC) == 0, "a no-copy buffer has pages that are not mapped");
    return must_fail("no-copy") ? nullptr : new Buffer(host, bytes);
  }

  Library* load(void* url, Error** error) {
    std::ifstream file(as<Url>(url).text);
    if (!file) return fail<Library>(error, "library not found");
    return new Library({std::istreambuf_iterator<char>(file), {}}, true);
  }

  Library* compile(void* source, void* options, Error** error) {
    require(!as<CompileOptions>(options).fast_math, "fast math is on");
    require(as<CompileOptions>(options).version != 0, "the language version is left to chance");
    if (must_fail("compile")) return fail<Library>(error, "the compiler is unavailable");
    return new Library(as<String>(source).text, false);
  }

  Pipeline* new_pipeline(void* function, Error** error) {
    const std::string& definition = as<Function>(function).definition;
    if (const char* list = std::getenv("METAL_DOUBLE_LIST")) {
      std::ofstream(list, std::ios::app) << definition;
      return new Pipeline(nullptr);
    }
    try {
      const std::string source = as<Function>(function).shared + definition;
      return new Pipeline(&emulator::compile(source, family() >= 7 ? 32 : 1, false));
    } catch (const std::runtime_error& fault) {
      return fail<Pipeline>(error, fault.what());
    }
  }
};

}  // namespace

Methods metal_methods() {
  return {
      {"supportsFamily:", kMethod<&Device::supports_family>},
      {"hasUnifiedMemory", kMethod<&Device::unified>},
      {"maxBufferLength", kMethod<&Device::max_length>},
      {"maxThreadgroupMemoryLength", kMethod<&Device::threadgroup_memory>},
      {"newCommandQueue", kMethod<&Device::new_queue>},
      {"newBufferWithLength:options:", kMethod<&Device::new_buffer>},
      {"newBufferWithBytesNoCopy:length:options:deallocator:", kMethod<&Device::wrap>},
      {"newLibraryWithURL:error:", kMethod<&Device::load>},
      {"newLibraryWithSource:options:error:", kMethod<&Device::compile>},
      {"newComputePipelineStateWithFunction:error:", kMethod<&Device::new_pipeline>},
      {"contents", kMethod<&Buffer::contents>},
      {"storageMode", kMethod<&Buffer::storage_mode>},
      {"length", kMethod<&Buffer::length>},
      {"setFastMathEnabled:", kMethod<&CompileOptions::set_fast_math>},
      {"setLanguageVersion:", kMethod<&CompileOptions::set_version>},
      {"newFunctionWithName:", kMethod<&Library::new_function>},
      {"maxTotalThreadsPerThreadgroup", kMethod<&Pipeline::max_threads>},
      {"threadExecutionWidth", kMethod<&Pipeline::width>},
      {"commandBuffer", kMethod<&Queue::command_buffer>},
      {"computeCommandEncoder", kMethod<&CommandBuffer::encoder<ComputeEncoder>>},
      {"blitCommandEncoder", kMethod<&CommandBuffer::encoder<BlitEncoder>>},
      {"commit", kMethod<&CommandBuffer::commit>},
      {"waitUntilCompleted", kMethod<&CommandBuffer::wait>},
      {"status", kMethod<&CommandBuffer::status>},
      {"error", kMethod<&CommandBuffer::error>},
      {"endEncoding", kMethod<&Encoder::end>},
      {"copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:", kMethod<&BlitEncoder::copy>},
      {"setComputePipelineState:", kMethod<&ComputeEncoder::set_pipeline>},
      {"setBuffers:offsets:withRange:", kMethod<&ComputeEncoder::set_buffers>},
      {"setBytes:length:atIndex:", kMethod<&ComputeEncoder::set_bytes>},
      {"dispatchThreadgroups:threadsPerThreadgroup:", kMethod<&ComputeEncoder::dispatch>},
  };
}

Object* make_metal_object(std::string_view class_name) {
  require(class_name == "MTLCompileOptions", "the double cannot make that class");
  return new CompileOptions;
}

extern "C" void* MTLCreateSystemDefaultDevice() { return family() > 0 ? new Device : nullptr; }

// For tests that play another library: a buffer that only the GPU can reach, holding a copy.
extern "C" void* metal_double_private_buffer(const std::byte* host, std::size_t bytes) {
  auto* buffer = new Buffer(bytes);
  buffer->is_private = true;
  std::memcpy(buffer->data, host, bytes);
  return buffer;
}

}  // namespace nr::metal_double
