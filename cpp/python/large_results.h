// A system clears each page that it hands out, which takes longer than reducing into it. These
// keep that cost from large results in host memory.
#pragma once

#include <cstddef>

#include "python/python.h"

namespace nr::python {

// Below this, malloc() reuses its pages anyway.
inline constexpr std::size_t kLargeResultBytes = 8 << 20;

// While this lives, a new NumPy array may take the memory of a result that has been freed, and will
// leave its own to a later one. An allocator that the user has given NumPy stays in charge.
class RecycledMemory {
 public:
  RecycledMemory();
  ~RecycledMemory();
  RecycledMemory(const RecycledMemory&) = delete;
  RecycledMemory& operator=(const RecycledMemory&) = delete;

 private:
  bool installed_ = false;
};

// If the result is large. NumPy asks for them itself.
void ask_for_huge_pages(std::byte* data, std::size_t bytes);

}  // namespace nr::python
