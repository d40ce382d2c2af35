// The plainest Device there can be, over the emulator.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "check.h"
#include "emulator/emulator.h"
#include "gpu/device.h"
#include "gpu/source.h"

namespace nr::test {

class EmulatedDevice final : public gpu::Device, gpu::Commands {
 public:
  explicit EmulatedDevice(const gpu::Traits& traits) : traits_(traits) {}

  bool has_tickets = false;
  std::function<void(std::string&)> tamper = [](std::string&) {};  // with each kernel's source
  std::set<std::string> names;                                     // of the kernels compiled

  const gpu::Traits& traits() const override { return traits_; }

  const gpu::Kernel& kernel(const gpu::KernelSource& source) override {
    const std::scoped_lock lock(compiling_);  // a scout's kernel is asked for by a second thread
    std::string text = gpu::source_for(gpu::Dialect::kMetal, traits_.lanes, source.definition);
    tamper(text);
    const emulator::Program& program = emulator::compile(text, traits_.lanes, traits_.has_float64);
    names.insert(source.name);
    return kernels_.emplace_back(gpu::Kernel{const_cast<emulator::Program*>(&program), 256});
  }

  void run(void* /*stream*/, gpu::Work& work) override {
    blocks_.clear();
    work.record(*this);
    CHECK(std::ranges::count(counters_, 0U) == gpu::kCounters);
  }

 private:
  Address allocate(std::int64_t bytes) override {
    return {blocks_.emplace_back(bytes, std::byte{0xa5}).data()};
  }
  Address upload(const std::byte* host, std::int64_t /*bytes*/) override {
    return {const_cast<std::byte*>(host)};
  }
  Address counters() override {
    return {has_tickets ? reinterpret_cast<std::byte*>(counters_.data()) : nullptr};
  }
  gpu::Mailbox mailbox() override {
    mailbox_ = {};
    return {{reinterpret_cast<std::byte*>(mailbox_.data())}, mailbox_.data()};
  }
  void launch(const gpu::Launch& launch) override {
    CHECK(launch.groups <= traits_.max_groups);
    std::array<std::byte*, gpu::kBindings> pointers{};
    std::ranges::transform(launch.bindings, pointers.begin(), &Address::data);
    emulator::run(*static_cast<const emulator::Program*>(launch.kernel->handle), launch.groups,
                  launch.threads, pointers, launch.arguments);
  }
  void wait() override {}
  void download(std::byte* host, Address source, std::int64_t bytes) override {
    std::memcpy(host, source.data, bytes);
  }

  gpu::Traits traits_;
  std::deque<gpu::Kernel> kernels_;
  std::vector<std::vector<std::byte>> blocks_;
  std::array<std::uint32_t, gpu::kCounters> counters_{};
  std::array<std::uint32_t, gpu::kMailboxWords> mailbox_{};
  std::mutex compiling_;
};

}  // namespace nr::test
