// The Device of Apple GPUs.
#include <stdexcept>

#include "gpu/kernel_table.h"
#include "gpu/metal/buffers.h"
#include "gpu/metal/commands.h"
#include "gpu/metal/metallib.h"
#include "gpu/metal/objects.h"
#include "gpu/metal/pipelines.h"
#include "gpu/runtime.h"
#include "gpu/tuning.h"

namespace nr::gpu {
namespace metal {
namespace {

Traits read_traits(MTL::Device* device) {
  // Metal does not tell the number of cores, so the typical one stands.
  Traits traits = stock_traits(Vendor::kApple);
  // Other GPUs, such as a virtual machine's, may lack SIMD-group functions or vary their width.
  traits.lanes = device->supportsFamily(MTL::GPUFamilyApple7) ? kAppleLanes : 1;
  traits.threadgroup_bytes = static_cast<int>(device->maxThreadgroupMemoryLength());
  return traits;
}

class MetalDevice final : public Gpu {
 public:
  explicit MetalDevice(MTL::Device* device)
      : traits_(read_traits(device)),
        queue_(own(device->newCommandQueue())),
        buffers_(device),
        unused_(buffers_.make(0)),
        pipelines_(device, traits_.lanes) {
    if (!queue_) throw std::runtime_error(failure("make a command queue"));
  }

  DeviceId id() const override { return {Platform::kMetal, 0}; }
  const Traits& traits() const override { return traits_; }

  const Kernel& kernel(const KernelSource& source) override {
    return kernels_.find_or_build(source.name, [&] { return pipelines_.build(source); });
  }

  void run(void* /*stream*/, Work& work) override {
    record_and_wait([&](QueueCommands& commands) { work.record(commands); });
  }

  Allocation allocate(std::int64_t bytes) override {
    const auto pool = autorelease_pool();
    MTL::Buffer* buffer = buffers_.make(bytes).release();
    const auto release = [](MTL::Buffer* owned) {
      const auto release_pool = autorelease_pool();
      owned->release();
    };
    return {{nullptr, buffer}, {buffer, release}};
  }

  void write(Address target, const std::byte* host, std::int64_t bytes, void* /*stream*/) override {
    if (bytes == 0) return;
    record_and_wait([&](QueueCommands& commands) { commands.write(target, host, bytes); });
  }

  void order_streams(void* /*producer*/, void* /*waiter*/) override {}

 private:
  template <class Record>
  void record_and_wait(Record record) {
    const auto pool = autorelease_pool();
    QueueCommands commands(queue_.get(), buffers_, unused_.get());
    record(commands);
    commands.wait();
  }

  Traits traits_;
  Owned<MTL::CommandQueue> queue_;
  Buffers buffers_;
  Owned<MTL::Buffer> unused_;
  Pipelines pipelines_;
  KernelTable kernels_;
};

// The default GPU alone: it is the one that MLX and PyTorch keep their arrays on.
class MetalRuntime final : public Runtime {
 public:
  MetalRuntime() {
    const auto pool = autorelease_pool();
    device_ = own(MTL::CreateSystemDefaultDevice());
    if (!device_) {
      throw std::runtime_error(failure("find a GPU: this Mac offers none to this process"));
    }
  }

  int device_count() const override { return 1; }

  std::unique_ptr<Gpu> open(int /*ordinal*/) const override {
    const auto pool = autorelease_pool();
    return std::make_unique<MetalDevice>(device_.get());
  }

 private:
  Owned<MTL::Device> device_;
};

}  // namespace
}  // namespace metal

std::unique_ptr<Runtime> load_metal() { return std::make_unique<metal::MetalRuntime>(); }

}  // namespace nr::gpu
