#include "gpu/cuda/device.h"

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "gpu/cuda/commands.h"
#include "gpu/cuda/disk_cache.h"
#include "gpu/cuda/memory.h"
#include "gpu/kernel_table.h"
#include "gpu/source.h"

namespace nr::gpu::cuda {
namespace {

Traits read_traits(const Driver& driver, int ordinal) {
  const bool hip = driver.platform() == Platform::kHip;
  const Attributes& numbers = hip ? kHipAttributes : kCudaAttributes;
  return {.vendor = hip ? Vendor::kAmd : Vendor::kNvidia,
          .lanes = driver.attribute(numbers.lanes, ordinal),
          .cores = driver.attribute(numbers.cores, ordinal),
          .threadgroup_bytes = driver.attribute(numbers.threadgroup_bytes, ordinal),
          .max_groups = driver.attribute(numbers.max_groups, ordinal),
          // AMD counts a grid in threads, in 32 bits.
          .max_grid_threads = hip ? std::numeric_limits<std::uint32_t>::max()
                                  : std::numeric_limits<std::int64_t>::max(),
          .has_float64 = true};
}

class StreamDevice final : public Gpu {
 public:
  StreamDevice(const Driver& driver, int ordinal, Context context)
      : driver_(driver),
        ordinal_(ordinal),
        context_(context),
        traits_(read_traits(driver, ordinal)),
        memory_(driver, ordinal) {}

  DeviceId id() const override { return {driver_.platform(), ordinal_}; }
  const Traits& traits() const override { return traits_; }

  const Kernel& kernel(const KernelSource& source) override {
    return kernels_.find_or_build(source.name,
                                  [&] { return load(source.name, binary_of(source)); });
  }

  void run(void* stream, Work& work) override {
    const ContextScope scope(driver_, context_);
    StreamCommands commands(driver_, ordinal_, memory_, stream);
    work.record(commands);
  }

  Allocation allocate(std::int64_t bytes) override {
    const ContextScope scope(driver_, context_);
    const OutsideCapture outside(driver_);
    Pointer data = nullptr;
    driver_.check(driver_.api().allocate(&data, std::max<std::int64_t>(bytes, 1)),
                  "allocate the result");
    return {{data}, {data, [this](Pointer pointer) { free(pointer); }}};
  }

  void write(Address target, const std::byte* host, std::int64_t bytes, void* stream) override {
    const ContextScope scope(driver_, context_);
    // The driver is done with pageable memory when it returns, but would read pinned memory later.
    const std::vector<std::byte> pageable(host, host + bytes);
    StreamCommands(driver_, ordinal_, memory_, stream).write(target, pageable.data(), bytes);
  }

  void order_streams(void* producer, void* waiter) override {
    if (producer == waiter) return;
    const ContextScope scope(driver_, context_);
    const Api& api = driver_.api();
    constexpr const char* kAction = "make one stream wait for another";
    Handle event = nullptr;
    driver_.check(api.event_create(&event, kEventWithoutTiming), kAction);
    const std::unique_ptr<void, decltype(api.event_destroy)> destroy(event, api.event_destroy);
    driver_.check(api.event_record(event, producer), kAction);
    driver_.check(api.stream_wait(waiter, event, 0), kAction);
  }

 private:
  std::string binary_of(const KernelSource& source) const {
    const Compiler& compiler = driver_.compiler(ordinal_);
    const std::string text = source_for(compiler.dialect(), traits_.lanes, source.definition);
    const std::string key = compiler.identity() + "\n" + text;
    if (std::optional<std::string> cached = disk_.find(key)) return *std::move(cached);
    std::string binary = compiler.compile(text);
    disk_.store(key, binary);
    return binary;
  }

  Kernel load(const std::string& name, const std::string& binary) const {
    const ContextScope scope(driver_, context_);
    const OutsideCapture outside(driver_);
    const Api& api = driver_.api();
    constexpr const char* kAction = "load a kernel";
    Handle module = nullptr;
    Kernel kernel{};
    driver_.check(api.module_load(&module, binary.data()), kAction);
    driver_.check(api.module_function(&kernel.handle, module, name.c_str()), kAction);
    driver_.check(api.function_attribute(&kernel.max_threads, kFunctionMaxThreads, kernel.handle),
                  kAction);
    return kernel;
  }

  void free(Pointer pointer) const noexcept {
    try {
      const ContextScope scope(driver_, context_);
      const OutsideCapture outside(driver_);
      driver_.api().free(pointer);
    } catch (const std::exception&) {
      return;  // the driver has shut down, or this is a forked child: the memory is gone already
    }
  }

  const Driver& driver_;
  int ordinal_;
  Context context_;
  Traits traits_;
  Memory memory_;
  DiskCache disk_;
  KernelTable kernels_;
};

}  // namespace

std::unique_ptr<Gpu> make_device(const Driver& driver, int ordinal) {
  const OutsideCapture outside(driver);
  const Context context = driver.primary_context(ordinal);
  const ContextScope scope(driver, context);
  return std::make_unique<StreamDevice>(driver, ordinal, context);
}

}  // namespace nr::gpu::cuda
