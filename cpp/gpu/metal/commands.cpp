#include "gpu/metal/commands.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "core/errors.h"
#include "gpu/operands.h"

namespace nr::gpu::metal {
namespace {

// Below this, copying costs less than mapping pages into the GPU.
constexpr std::int64_t kSmallestWrapped = 64 << 10;
// On macOS a blit's offsets and size must be multiples of this.
constexpr NS::UInteger kWord = 4;

MTL::Buffer* buffer_of(Address address) { return static_cast<MTL::Buffer*>(address.buffer); }
NS::UInteger offset_of(Address address) { return reinterpret_cast<NS::UInteger>(address.data); }
std::byte* contents_of(Address address) {
  return static_cast<std::byte*>(buffer_of(address)->contents()) + offset_of(address);
}

}  // namespace

QueueCommands::~QueueCommands() {
  end_encoding();  // Metal aborts if an open encoder is released
  for (Owned<MTL::Buffer>& buffer : borrowed_) buffers_.give_back(std::move(buffer));
}

Address QueueCommands::allocate(std::int64_t bytes) {
  return {nullptr, borrowed_.emplace_back(buffers_.borrow(bytes)).get()};
}

Address QueueCommands::upload(const std::byte* host, std::int64_t bytes) {
  if (bytes >= kSmallestWrapped) {
    if (auto [buffer, offset] = buffers_.wrap(host, bytes); buffer) {
      return {reinterpret_cast<std::byte*>(offset), wrapped_.emplace_back(std::move(buffer)).get()};
    }
  }
  const Address staged = allocate(bytes);
  std::copy_n(host, bytes, contents_of(staged));
  return staged;
}

Mailbox QueueCommands::mailbox() {
  const Address address = allocate(kMailboxWords * sizeof(std::uint32_t));
  auto* words = reinterpret_cast<std::uint32_t*>(contents_of(address));
  std::fill_n(words, kMailboxWords, 0);
  return {address, words};
}

MTL::CommandBuffer* QueueCommands::command_buffer() {
  if (command_buffer_ == nullptr) command_buffer_ = queue_->commandBuffer();
  if (command_buffer_ == nullptr) throw std::runtime_error(failure("make a command buffer"));
  return command_buffer_;
}

void QueueCommands::end_encoding() {
  if (encoder_ != nullptr) std::exchange(encoder_, nullptr)->endEncoding();
}

void QueueCommands::launch(const Launch& launch) {
  // A serial encoder: each dispatch sees all that those before it wrote.
  if (encoder_ == nullptr) encoder_ = command_buffer()->computeCommandEncoder();
  if (encoder_ == nullptr) throw std::runtime_error(failure("make a command encoder"));

  std::array<const MTL::Buffer*, kMetalBindings> buffers{};
  std::array<NS::UInteger, kMetalBindings> offsets{};
  for (int i = 0; i < kMetalBindings; ++i) {
    const Address binding = launch.bindings[i];
    buffers[i] = binding ? buffer_of(binding) : unused_;
    offsets[i] = offset_of(binding);
  }
  encoder_->setComputePipelineState(static_cast<MTL::ComputePipelineState*>(launch.kernel->handle));
  encoder_->setBuffers(buffers.data(), offsets.data(), NS::Range(0, kMetalBindings));
  encoder_->setBytes(launch.arguments.data(), launch.arguments.size(), kMetalBindings);
  encoder_->dispatchThreadgroups(MTL::Size(launch.groups, 1, 1), MTL::Size(launch.threads, 1, 1));
}

void QueueCommands::copy_words(Address target, Address source, std::int64_t bytes) {
  end_encoding();
  MTL::BlitCommandEncoder* blit = command_buffer()->blitCommandEncoder();
  if (blit == nullptr) throw std::runtime_error(failure("make a command encoder"));
  const NS::UInteger lead = offset_of(source) % kWord;
  const NS::UInteger from = offset_of(source) - lead;
  const NS::UInteger to = offset_of(target) - lead;
  const NS::UInteger size = std::min<NS::UInteger>({(lead + bytes + kWord - 1) / kWord * kWord,
                                                    buffer_of(source)->length() - from,
                                                    buffer_of(target)->length() - to});
  blit->copyFromBuffer(buffer_of(source), from, buffer_of(target), to, size);
  blit->endEncoding();
}

Address QueueCommands::within_reach(Address address, std::int64_t bytes) {
  if (bytes > 0 && buffer_of(address)->storageMode() != MTL::StorageModeShared) {
    const auto lead = static_cast<std::int64_t>(offset_of(address) % kWord);
    const Address staged = allocate(lead + bytes) + lead;
    copy_words(staged, std::exchange(address, staged), bytes);
  }
  wait();
  return address;
}

void QueueCommands::wait() {
  if (command_buffer_ == nullptr) return;
  end_encoding();
  MTL::CommandBuffer* commands = std::exchange(command_buffer_, nullptr);
  commands->commit();
  commands->waitUntilCompleted();
  if (commands->status() != MTL::CommandBufferStatusError) return;

  const NS::Error* error = commands->error();
  const std::string message = failure("finish its work", error);
  if (error != nullptr && error->code() == MTL::CommandBufferErrorOutOfMemory) {
    throw MemoryError(message);
  }
  throw std::runtime_error(message);
}

void QueueCommands::download(std::byte* host, Address source, std::int64_t bytes) {
  std::copy_n(contents_of(within_reach(source, bytes)), bytes, host);
}

void QueueCommands::write(Address target, const std::byte* host, std::int64_t bytes) {
  const Address reached = within_reach(target, bytes);
  std::copy_n(host, bytes, contents_of(reached));
  if (reached.buffer != target.buffer) copy_words(target, reached, bytes);
}

}  // namespace nr::gpu::metal
