#pragma once

#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <span>

#include "emulator/guarded_memory.h"
#include "layouts.h"

namespace nr::test {

// An array that ends at a page that cannot be touched, or else starts at one, or just after it.
// AddressSanitizer also guards the bytes that follow it.
template <class T>
class GuardedArray : public std::span<T> {
 public:
  GuardedArray() = default;
  // The address is a multiple of `alignment`, which divides the array's size in bytes.
  GuardedArray(Random& random, i64 count, T value = {}, i64 alignment = alignof(T)) {
    const bool at_end = random.one_in(2);
    const i64 lead = at_end || random.one_in(2) ? 0 : random.below(16) / alignment * alignment;
    memory_.reset(new emulator::GuardedMemory(lead + (count * sizeof(T)),
                                              at_end ? 1 : sysconf(_SC_PAGESIZE)));
    std::span<T>::operator=({reinterpret_cast<T*>(memory_->data() + lead), std::size_t(count)});
    std::ranges::fill(*this, value);
    ASAN_POISON_MEMORY_REGION(end_of(*memory_), kWatched);
  }

 private:
  static constexpr std::size_t kWatched = 64;
  static std::byte* end_of(const emulator::GuardedMemory& memory) {
    return memory.data() + memory.size();
  }
  struct Release {
    void operator()(const emulator::GuardedMemory* memory) const {
      ASAN_UNPOISON_MEMORY_REGION(end_of(*memory), kWatched);
      delete memory;
    }
  };
  std::unique_ptr<emulator::GuardedMemory, Release> memory_;
};

}  // namespace nr::test
