#include "gpu/cuda/commands.h"

#include <algorithm>
#include <array>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace nr::gpu::cuda {
namespace {

// That of the driver's own allocations, so that no two arrays share a cache line.
constexpr std::int64_t kAlignment = 256;

}  // namespace

StreamCommands::~StreamCommands() {
  for (Pointer pointer : pooled_) memory_.free(pointer, stream_);
  if (block_ && block_->data != nullptr) memory_.give_back(*block_);
  // A kernel must not write to the next call's mailbox.
  const bool abandoned = mailbox_ != nullptr && !drained_ && std::uncaught_exceptions() > 0;
  // The pool shrinks only during a wait, which costs nothing if the stream has just been drained.
  const bool may_shrink = !pooled_.empty() && drained_;
  if (abandoned || may_shrink) synchronize();
  if (mailbox_ != nullptr) memory_.give_back(mailbox_);
  if (mark_ != nullptr) driver_.api().event_destroy(mark_);
}

bool StreamCommands::is_captured() const {
  int status = kNotCapturing;
  driver_.check(driver_.api().capture_status(stream_, &status), "use the stream");
  return status != kNotCapturing;
}

void StreamCommands::refuse_capture(const char* reason) const {
  if (!is_captured()) return;
  throw std::runtime_error(std::string("this call cannot be captured in a graph: ") + reason);
}

Pointer StreamCommands::block() {
  if (!block_) block_ = is_captured() ? Memory::Block{} : memory_.borrow_block(stream_);
  return block_->data;
}

Address StreamCommands::allocate(std::int64_t bytes) {
  bytes = (std::max<std::int64_t>(bytes, 1) + kAlignment - 1) / kAlignment * kAlignment;
  if (bytes <= Memory::kBlockBytes - block_used_ && block() != nullptr) {
    return {block() + std::exchange(block_used_, block_used_ + bytes)};
  }
  return {pooled_.emplace_back(memory_.allocate(bytes, stream_))};
}

void StreamCommands::write(Address target, const std::byte* host, std::int64_t bytes) {
  if (bytes == 0) return;
  refuse_capture("an argument is in host memory, which may be gone when the graph is replayed");
  const OutsideCapture outside(driver_);
  driver_.check(driver_.api().upload(target.data, host, bytes, stream_), "copy to the GPU");
}

Address StreamCommands::upload(const std::byte* host, std::int64_t bytes) {
  const Address copy = allocate(bytes);
  write(copy, host, bytes);
  return copy;
}

Address StreamCommands::counters() { return {block()}; }

Mailbox StreamCommands::mailbox() {
  refuse_capture("it waits for the GPU, to see whether the data calls for an error");
  mailbox_ = memory_.borrow_mailbox();
  std::fill_n(mailbox_, kMailboxWords, 0);
  return {{reinterpret_cast<Pointer>(mailbox_)}, mailbox_};
}

void StreamCommands::launch(const Launch& launch) {
  std::array<Pointer, kBindings> pointers;
  std::ranges::transform(launch.bindings, pointers.begin(), &Address::data);
  std::array<void*, 2> parameters{pointers.data(), const_cast<std::byte*>(launch.arguments.data())};
  drained_ = false;
  driver_.check(
      driver_.launch(ordinal_, launch.kernel->handle, static_cast<unsigned>(launch.groups),
                     launch.threads, stream_, parameters.data()),
      "launch a kernel");
}

Status StreamCommands::synchronize() const noexcept {
  const OutsideCapture outside(driver_);
  return driver_.api().stream_synchronize(stream_);
}

void StreamCommands::mark() {
  constexpr const char* kAction = "mark a place in the stream";
  driver_.check(driver_.api().event_create(&mark_, kEventWithoutTiming), kAction);
  driver_.check(driver_.api().event_record(mark_, stream_), kAction);
}

void StreamCommands::wait_for_mark() {
  const OutsideCapture outside(driver_);
  driver_.check(driver_.api().event_synchronize(mark_), "finish its work");
}

void StreamCommands::wait() {
  refuse_capture("it waits for the GPU");
  driver_.check(synchronize(), "finish its work");
  drained_ = true;
}

void StreamCommands::download(std::byte* host, Address source, std::int64_t bytes) {
  refuse_capture("its result goes to host memory");
  const OutsideCapture outside(driver_);
  if (bytes > 0) {
    driver_.check(driver_.api().download(host, source.data, bytes, stream_), "copy from the GPU");
  }
  wait();
}

}  // namespace nr::gpu::cuda
