#include "cpu/pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "cpu/seats.h"

namespace nr::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kMostThreads = 256;
// Long enough to bridge the Python code between calls in a loop, and too short to show in `top`.
constexpr auto kSpin = 200us;
// Waking a sleeper takes tens of microseconds, which a lone job smaller than this cannot win back.
constexpr std::int64_t kBytesWorthWaking = 1 << 20;
constexpr auto kPollPeriod = 50ms;

struct Cancelled : std::exception {};

// Spins until `done` or for kSpin, and says which.
template <class Done>
bool spin_until(Done done) {
  for (auto deadline = Clock::time_point(); !done();) {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#else
      asm volatile("isb");
#endif
    }
    const auto now = Clock::now();
    if (deadline == Clock::time_point()) deadline = now + kSpin;
    if (now > deadline) return false;
    if (deadline - now < kSpin - 10us)
      std::this_thread::yield();  // what it waits for may need this core
  }
  return true;
}

void run_alone(std::int64_t count, const Poll& poll, const Body& body) {
  struct Serial final : Tasks {
    std::int64_t count = 0;
    std::int64_t taken = 0;
    bool next(std::int64_t& task) override { return (task = taken++) < count; }
  } tasks;
  tasks.count = count;
  Pulse pulse(&poll, nullptr);
  body(tasks, pulse);
}

// One job at a time. A caller that finds it taken works alone, and a helper makes room for it.
class Pool {
 public:
  void run(std::int64_t count, std::int64_t bytes, const Poll& poll, const Body& body);

 private:
  struct alignas(128) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };
  class Thief;

  // `door_` holds the job's number, whether helpers may still enter, and how many are in.
  static constexpr std::uint64_t kOpen = 1 << 16;
  static constexpr std::uint64_t kInside = kOpen - 1;
  static constexpr int kJobShift = 17;

  int hire(int threads);
  void wake(std::int64_t bytes);
  void serve(int thread);
  void take_part(int thread, Pulse& pulse);
  void fail();
  bool crowded(int thread) const {
    return thread > 0 && thread + callers_.load(std::memory_order_relaxed) > num_threads();
  }

  alignas(128) std::atomic<std::uint64_t> door_ = 0;
  std::atomic<int> threads_ = 0;  // in this job, of which the caller is number 0
  const Body* body_ = nullptr;

  alignas(128) std::atomic<int> callers_ = 0;
  std::atomic<bool> taken_ = false;
  std::atomic<bool> cancelled_ = false;
  std::exception_ptr error_;
  int hired_ = 1;
  std::uint64_t jobs_ = 0;
  Clock::time_point last_job_{};

  alignas(128) std::array<std::atomic<bool>, kMostThreads> asleep_{};
  std::mutex bed_;
  std::condition_variable alarm_;
  std::uint64_t alarms_ = 0;

  std::array<Share, kMostThreads> shares_{};
  Seats seats_;
};

class Pool::Thief final : public Tasks {
 public:
  Thief(Pool& pool, int thread) : pool_(pool), thread_(thread), threads_(pool.threads_) {}
  bool next(std::int64_t& task) override {
    if (pool_.cancelled_.load(std::memory_order_relaxed) || pool_.crowded(thread_)) return false;
    for (; visited_ < threads_; ++visited_) {
      Share& share = pool_.shares_[(thread_ + visited_) % threads_];
      if (share.next.load(std::memory_order_relaxed) >= share.end) continue;
      if ((task = share.next.fetch_add(1, std::memory_order_relaxed)) < share.end) return true;
    }
    return false;
  }

 private:
  Pool& pool_;
  int thread_;
  int threads_;
  int visited_ = 0;
};

int Pool::hire(int threads) {
  try {
    for (; hired_ < threads; ++hired_) std::thread(&Pool::serve, this, hired_).detach();
  } catch (const std::system_error&) {
    return hired_;  // the system has no more, and the answer is the same with fewer
  }
  return threads;
}

void Pool::wake(std::int64_t bytes) {
  const auto sleeping = [](const std::atomic<bool>& asleep) { return asleep.load(); };
  if (std::none_of(asleep_.begin() + 1, asleep_.begin() + threads_, sleeping)) return;
  const auto now = Clock::now();
  const bool in_a_loop = now - std::exchange(last_job_, now) < kSpin;
  if (bytes < kBytesWorthWaking && !in_a_loop) return;
  {
    const std::lock_guard lock(bed_);
    ++alarms_;
  }
  alarm_.notify_all();
}

void Pool::serve(int thread) {
  std::uint64_t last_job = 0;
  std::uint64_t seated_for = 0;
  const auto wanted = [&](std::uint64_t door) {
    return (door & kOpen) != 0 && door >> kJobShift != last_job && thread < threads_;
  };
  for (bool useful = true;;) {
    if (!useful || !spin_until([&] { return wanted(door_); })) {
      std::unique_lock lock(bed_);
      asleep_[thread] = true;
      if (!wanted(door_)) alarm_.wait(lock, [&, seen = alarms_] { return alarms_ != seen; });
      asleep_[thread] = false;
    }
    std::uint64_t door = door_;
    // Even if it is too late for this job: the next may be about to come.
    if (const auto job = door >> kJobShift; std::exchange(seated_for, job) != job) seats_.find(job);
    bool entered = false;
    while (!entered && wanted(door)) entered = door_.compare_exchange_weak(door, door + 1);
    if (entered) {
      last_job = door >> kJobShift;
      Pulse pulse(nullptr, &cancelled_);
      take_part(thread, pulse);
      --door_;
    }
    useful = thread < threads_ && !crowded(thread);
  }
}

void Pool::fail() {
  if (!cancelled_.exchange(true)) error_ = std::current_exception();
}

void Pool::take_part(int thread, Pulse& pulse) {
  try {
    Thief tasks(*this, thread);
    (*body_)(tasks, pulse);
  } catch (...) {
    fail();
  }
}

void Pool::run(std::int64_t count, std::int64_t bytes, const Poll& poll, const Body& body) {
  const auto leave = [](std::atomic<int>* callers) { --*callers; };
  const std::unique_ptr<std::atomic<int>, decltype(leave)> presence(&callers_, leave);
  const int free_threads = num_threads() - callers_++;
  if (free_threads < 2 || taken_.exchange(true)) return run_alone(count, poll, body);

  const int threads =
      hire(static_cast<int>(std::min<std::int64_t>({free_threads, count, kMostThreads})));
  for (int i = 0; i < threads; ++i) {
    shares_[i].next.store(count * i / threads, std::memory_order_relaxed);
    shares_[i].end = count * (i + 1) / threads;
  }
  threads_.store(threads, std::memory_order_relaxed);
  body_ = &body;
  seats_.claim(++jobs_);
  door_ = jobs_ << kJobShift | kOpen;
  wake(bytes);

  Pulse pulse(&poll, &cancelled_);
  take_part(0, pulse);
  // Helpers that have not woken by now are not waited for.
  door_ -= kOpen;
  const auto all_left = [&] { return (door_ & kInside) == 0; };
  for (bool left = spin_until(all_left); !left; left = all_left()) {
    std::this_thread::sleep_for(20us);
    try {
      pulse.check();
    } catch (...) {
      fail();
    }
  }

  const std::exception_ptr error = std::exchange(error_, nullptr);
  cancelled_.store(false, std::memory_order_relaxed);
  taken_.store(false, std::memory_order_release);
  if (error) std::rethrow_exception(error);
}

// Never freed, so that exit need not wait for the threads. A forked child starts a new one.
std::atomic<Pool*> shared_pool = nullptr;
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { shared_pool = nullptr; });

Pool& pool() {
  Pool* existing = shared_pool;
  if (existing != nullptr) return *existing;
  auto fresh = std::make_unique<Pool>();
  return shared_pool.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

}  // namespace

void Pulse::check() {
  unchecked_ = 0;
  if (cancelled_ != nullptr && cancelled_->load(std::memory_order_relaxed)) throw Cancelled();
  if (poll_ == nullptr || !*poll_) return;
  const auto now = Clock::now();
  if (now < next_poll_) return;
  const bool first = std::exchange(next_poll_, now + kPollPeriod) == Clock::time_point();
  if (!first) (*poll_)();
}

void run_tasks(std::int64_t count, std::int64_t bytes, const Poll& poll, const Body& body) {
  if (count <= 1) return run_alone(count, poll, body);
  pool().run(count, bytes, poll, body);
}

}  // namespace nr::cpu
