#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <new>

namespace nr::emulator {

// Memory between two pages that cannot be touched, as near to the second as its alignment allows.
// It starts as rubbish, and no byte of it can be touched once it is destroyed.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes, std::size_t alignment = 16) : bytes_(bytes) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t usable = (bytes + page - 1) / page * page;
    mapped_ = usable + (2 * page);
    void* start = mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    start_ = static_cast<std::byte*>(start);
    mprotect(start_ + page, usable, PROT_READ | PROT_WRITE);
    data_ = start_ + page + usable - ((bytes + alignment - 1) / alignment * alignment);
    std::fill_n(data_, bytes, std::byte{0xa5});
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(start_, mapped_); }

  std::byte* data() const { return data_; }
  std::size_t size() const { return bytes_; }

 private:
  std::size_t bytes_;
  std::size_t mapped_;
  std::byte* start_;
  std::byte* data_;
};

}  // namespace nr::emulator
