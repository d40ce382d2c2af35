#include "python/large_results.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "core/fixed_vector.h"

namespace nr::python {
namespace {

constexpr const char* kHandlerCapsule = "mem_handler";
// Enough for the results of one call, short of looking like a leak.
constexpr int kMostSpares = 4;
constexpr std::size_t kMostSpareBytes = std::size_t{1} << 30;

// The system may take back the pages of a larger spare as soon as it needs them. Saying so would
// double the time of a smaller call, and glibc itself keeps blocks up to this size.
constexpr std::size_t kMostHoardedBytes = 32 << 20;

struct Block {
  void* data;
  std::size_t bytes;
};

// NumPy holds the GIL whenever it allocates or frees an array's memory.
FixedVector<Block, kMostSpares> spares;

std::size_t spare_bytes() {
  std::size_t bytes = 0;
  for (const Block& spare : spares) bytes += spare.bytes;
  return bytes;
}

// Only on the pages that lie wholly within the block.
void advise(Block block, int advice) {
  const std::size_t page = getpagesize();
  if (std::align(page, page, block.data, block.bytes) != nullptr)
    madvise(block.data, block.bytes / page * page, advice);
}

const PyDataMemAllocator& usual_allocator() {
  return static_cast<PyDataMem_Handler*>(
             PyCapsule_GetPointer(PyDataMem_DefaultHandler, kHandlerCapsule))
      ->allocator;
}

void* take_spare(int index) {
  const Block block = spares[index];
  spares.erase(index);
  return block.data;
}

void free_oldest_spare(void* context) {
  const std::size_t bytes = spares[0].bytes;
  usual_allocator().free(context, take_spare(0), bytes);
}

// Spares that do not fit go first, so that they never add to a call's peak.
void* allocate_block(void* context, std::size_t bytes) {
  const Block* const spare = std::ranges::find(spares, bytes, &Block::bytes);
  if (spare != spares.end()) return take_spare(static_cast<int>(spare - spares.begin()));
  while (!spares.empty()) free_oldest_spare(context);
  return usual_allocator().malloc(context, bytes);
}

void free_block(void* context, void* data, std::size_t bytes) {
  if (bytes < kLargeResultBytes || bytes > kMostSpareBytes)
    return usual_allocator().free(context, data, bytes);
  while (spares.size() == kMostSpares || spare_bytes() + bytes > kMostSpareBytes)
    free_oldest_spare(context);
  if (bytes > kMostHoardedBytes) advise({data, bytes}, MADV_FREE);
  spares.push_back({data, bytes});
}

PyObject* recycling_handler() {
  const PyDataMemAllocator& usual = usual_allocator();
  static PyDataMem_Handler handler{
      "ndreduce", 1, {usual.ctx, allocate_block, usual.calloc, usual.realloc, free_block}};
  static const nb::handle capsule = nb::capsule(&handler, kHandlerCapsule).release();
  return capsule.ptr();
}

}  // namespace

RecycledMemory::RecycledMemory() {
  if (!owned(PyDataMem_GetHandler()).is(PyDataMem_DefaultHandler)) return;
  owned(PyDataMem_SetHandler(recycling_handler()));
  installed_ = true;
}

RecycledMemory::~RecycledMemory() {
  if (installed_) Py_XDECREF(PyDataMem_SetHandler(PyDataMem_DefaultHandler));
}

void ask_for_huge_pages([[maybe_unused]] std::byte* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= kLargeResultBytes) advise({data, bytes}, MADV_HUGEPAGE);
#endif
}

}  // namespace nr::python
