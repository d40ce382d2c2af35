// A thread's scratch memory. It is kept between calls, and a call touches only what it uses.
#pragma once

#include <array>
#include <memory>

#include "cpu/kernels.h"

namespace nr::cpu {

// Limits that every tiling keeps to.
inline constexpr i64 kMostTileLanes = 8192;
inline constexpr i64 kMostStateBytes = 384 << 10;
inline constexpr i64 kMostStagedBytes = 64 << 10;
inline constexpr i64 kMostHeldBytes = 256 << 10;  // of answers, which any one of a tile fits in

// A pitch for rows of this many bytes that spreads them over the cache's sets, with room to spare.
constexpr i64 pitch_for(i64 bytes) { return ((bytes + kGatherSlack + 63) / 64 | 1) * 64; }

constexpr i64 plane_pitch(i64 lanes) { return pitch_for((lanes + kMostLanes) * 8); }

struct Workspace {
  template <i64 Bytes>
  struct alignas(64) Buffer {
    std::array<std::byte, Bytes + 320> bytes;  // the excess staggers buffers across cache sets
    std::byte* data() { return bytes.data(); }
  };
  using Stage = Buffer<3 * kMostStagedBytes>;
  using Row = Buffer<(kMostTileLanes + kMostLanes) * 16>;

  Buffer<2 * kMostStateBytes> states, spare_states;
  Stage gathered, swapped, cast, converted, mask, screen;
  Row answers, centers;
  Buffer<kMostHeldBytes> held;
  std::array<double, kMostTileLanes + kMostLanes> counts, lengths;
  std::array<i64, kMostTileLanes + kMostLanes> starts, indices, cuts;
};

// Takes the thread's workspace, or a new one if a signal handler is reducing inside a reduction.
class WorkspaceLoan {
 public:
  WorkspaceLoan() : home_(kept()), workspace_(std::move(home_)) {
    if (!workspace_) workspace_ = std::make_unique_for_overwrite<Workspace>();
  }
  ~WorkspaceLoan() { home_ = std::move(workspace_); }
  WorkspaceLoan(const WorkspaceLoan&) = delete;
  WorkspaceLoan& operator=(const WorkspaceLoan&) = delete;

  Workspace& operator*() const { return *workspace_; }

 private:
  static std::unique_ptr<Workspace>& kept() {
    thread_local std::unique_ptr<Workspace> workspace;
    return workspace;
  }

  std::unique_ptr<Workspace>& home_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace nr::cpu
