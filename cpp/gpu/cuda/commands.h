#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gpu/cuda/driver.h"
#include "gpu/cuda/memory.h"
#include "gpu/device.h"

namespace nr::gpu::cuda {

// One call's commands, queued on a stream as they come. It asks nothing about the stream until it
// must, so a call without scratch costs one launch and no more.
class StreamCommands final : public Commands {
 public:
  StreamCommands(const Driver& driver, int ordinal, Memory& memory, Handle stream)
      : driver_(driver), ordinal_(ordinal), memory_(memory), stream_(stream) {}
  StreamCommands(const StreamCommands&) = delete;
  StreamCommands& operator=(const StreamCommands&) = delete;
  ~StreamCommands();

  Address allocate(std::int64_t bytes) override;
  Address upload(const std::byte* host, std::int64_t bytes) override;
  Address counters() override;
  Mailbox mailbox() override;
  void launch(const Launch& launch) override;
  void mark() override;
  void wait_for_mark() override;
  void wait() override;
  void download(std::byte* host, Address source, std::int64_t bytes) override;

  void write(Address target, const std::byte* host, std::int64_t bytes);

 private:
  bool is_captured() const;
  void refuse_capture(const char* reason) const;
  Pointer block();
  Status synchronize() const noexcept;

  const Driver& driver_;
  int ordinal_;
  Memory& memory_;
  Handle stream_;
  std::optional<Memory::Block> block_;
  std::int64_t block_used_ = Memory::kCounterBytes;
  std::vector<Pointer> pooled_;
  std::uint32_t* mailbox_ = nullptr;
  Handle mark_ = nullptr;  // an event
  bool drained_ = false;   // nothing was launched since the last wait
};

}  // namespace nr::gpu::cuda
