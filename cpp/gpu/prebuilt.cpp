#include "gpu/prebuilt.h"

#include <algorithm>

#include "gpu/operands.h"
#include "gpu/planning/planner.h"

namespace nr::gpu {
namespace {

// Every variant with 32-bit indices that plan_launch() can choose, for a job that has no mask, no
// index op and no ragged runs, on values that are aligned.
std::vector<Variant> plain_variants(const Traits& traits, const Job& job) {
  const Tuning& tuning = tuning_for(traits.vendor);
  const std::int64_t item = size_of(job.reduction.input.dtype);
  const std::int64_t state = state_bytes_of(job);
  std::vector<Variant> variants{Variant{}, staged_variant(traits, Shape::kTile)};
  Variant segment = staged_variant(traits, Shape::kSegment);
  for (std::int64_t length = 1; length <= longest_segment(tuning, item); ++length) {
    segment.reads = segment_reads(length);
    if (segment.reads == variants.back().reads && length > kernels::kExactSegment) continue;
    segment.width = 1;
    variants.push_back(segment);
    segment.width = segment_width(item, length);
    if (segment.width > 1) variants.push_back(segment);
  }
  const auto add_direct = [&](std::uint8_t width, std::uint8_t alignment) {
    variants.emplace_back(column_variant(item, state, width)).alignment = alignment;
    for (const std::uint8_t reads : {kFewRowReads, kRowReads}) {
      if (reads == kFewRowReads && width * item < kPackBytes) continue;
      variants.push_back(
          {.shape = Shape::kRow, .reads = reads, .width = width, .alignment = alignment});
    }
  };
  add_direct(kPackBytes / item, kPackBytes);
  add_direct(kPackBytes / item, word_alignment(item));
  if (item >= tuning.lone_item && item < kPackBytes) add_direct(1, kPackBytes);
  for (Variant& variant : variants) {
    variant.resident = resident_groups(tuning, variant, state);
    variant.digits = kernels::kFewDigits;
  }
  return variants;
}

}  // namespace

std::vector<KernelSource> prebuilt_kernels() {
  const Traits traits = stock_traits(Vendor::kApple);
  std::vector<KernelSource> sources;
  for (const Op op : {Op::sum, Op::prod, Op::min, Op::max, Op::any, Op::all}) {
    for (int number = 0; number < static_cast<int>(DType::kTime); ++number) {
      const auto dtype = static_cast<DType>(number);
      if (on_device(dtype, traits.has_float64) != dtype) continue;
      const Output output{op, info_of(op, dtype).result};
      const Reduction reduction{
          .input = {.dtype = dtype}, .element = dtype, .outputs = {&output, 1}};
      const Recipe recipe = make_recipe(reduction);
      const Job job{reduction, recipe, false};
      for (const Variant& variant : plain_variants(traits, job)) {
        sources.push_back(source_of(job, variant));
      }
    }
  }
  return sources;
}

}  // namespace nr::gpu
