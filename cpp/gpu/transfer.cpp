#include "gpu/transfer.h"

#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "core/offsets.h"
#include "core/recipe.h"
#include "gpu/operands.h"

namespace nr::gpu {
namespace {

Address uploaded(Commands& commands, const ArrayView& array) {
  const Span span = span_of(array);
  if (span.size == 0) return {};
  return commands.upload(array.address.data + span.first, span.size) + -span.first;
}

std::int64_t ragged_length(const Reduction& reduction) {
  return reduction.input.shape[std::countr_zero(reduction.axes)];
}

// In place: `count` floats become as many doubles.
void widen(std::byte* values, std::int64_t count) {
  for (std::int64_t i = count - 1; i >= 0; --i) {
    float single = 0;
    std::memcpy(&single, values + i * sizeof single, sizeof single);
    const double wide = single;
    std::memcpy(values + i * sizeof wide, &wide, sizeof wide);
  }
}

}  // namespace

Transfer::Transfer(const Traits& traits, const Reduction& host)
    : host_(host), has_float64_(traits.has_float64), moved_(host) {
  for (Output output : host.outputs) {
    output.dtype = on_device(output.dtype, has_float64_);
    outputs_.push_back(output);
  }
  moved_.outputs = outputs_;
  if (host.fill != nullptr && host.fill->dtype != outputs_[0].dtype) {
    const auto parts = std::bit_cast<std::array<double, 2>>(host.fill->bytes);
    const std::array<float, 4> singles{static_cast<float>(parts[0]), static_cast<float>(parts[1])};
    fill_ = {outputs_[0].dtype, std::bit_cast<decltype(fill_.bytes)>(singles)};
    moved_.fill = &fill_;
  }
  for (std::size_t i = 0; i < host.input.shape.size(); ++i) {
    if (!contains(host.axes, i)) count_ *= host.input.shape[i];
  }
  if (host.segments != nullptr) count_ *= host.segments->count;
}

const Reduction& Transfer::upload(Commands& commands) {
  const bool ragged = is_ragged(host_);
  if (ragged) check_offsets(host_.segments->offsets, ragged_length(host_));
  if (count_ == 0) return moved_;

  moved_.input.address = uploaded(commands, host_.input);
  if (host_.where != nullptr) {
    where_ = *host_.where;
    where_.address = uploaded(commands, where_);
    moved_.where = &where_;
  }
  if (ragged) {
    segments_ = *host_.segments;
    segments_.offsets.address = uploaded(commands, segments_.offsets);
    moved_.segments = &segments_;
  }
  const Recipe recipe = make_recipe(host_);
  if (host_.center) {
    const DType dtype = on_device(recipe.answers[0].info->center, has_float64_);
    moved_.center = commands.upload(host_.center.data, count_ * size_of(dtype));
  }
  if (host_.records) {
    moved_.records = commands.allocate(count_ * recipe.record_size);
  } else {
    for (Output& output : outputs_)
      output.address = commands.allocate(count_ * size_of(output.dtype));
  }
  return moved_;
}

void Transfer::download(Commands& commands) const {
  if (count_ == 0) return;
  if (host_.records) {
    commands.download(host_.records.data, moved_.records, count_ * make_recipe(host_).record_size);
    return;
  }
  for (int i = 0; i < outputs_.size(); ++i) {
    const Output& output = host_.outputs[i];
    const std::int64_t bytes = count_ * size_of(outputs_[i].dtype);
    commands.download(output.address.data, outputs_[i].address, bytes);
    if (output.dtype != outputs_[i].dtype) widen(output.address.data, bytes / 4);
  }
}

void check_offsets_on_host(Commands& commands, const Reduction& reduction) {
  ArrayView offsets = reduction.segments->offsets;
  const Span span = span_of(offsets);
  std::vector<std::byte> copy(span.size);
  commands.download(copy.data(), offsets.address + span.first, span.size);
  offsets.address = {copy.data() - span.first};
  check_offsets(offsets, ragged_length(reduction));
}

}  // namespace nr::gpu
