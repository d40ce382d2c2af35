#include "python/array.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/errors.h"

namespace nr::python {

std::string name_of(const Place& place) {
  if (!place) return "cpu";
  return std::string(gpu::name_of(place->platform)) + ":" + std::to_string(place->ordinal);
}

Extents extents_of(nb::handle tuple) {
  Extents extents;
  for (const nb::handle item : nb::cast<nb::tuple>(tuple)) {
    if (extents.size() == kMaxRank) throw ValueError("an array may have at most 64 dimensions");
    extents.push_back(nb::cast<std::int64_t>(item));
  }
  return extents;
}

void Array::set_c_strides() {
  strides.resize(rank());
  std::int64_t stride = size_of(dtype);
  for (int i = rank() - 1; i >= 0; --i) {
    strides[i] = stride;
    stride *= std::max<std::int64_t>(shape[i], 1);
  }
}

bool Array::broadcast_to(const Extents& target) {
  const int added = target.size() - rank();
  if (added < 0) return false;
  Extents spread;
  for (int i = 0; i < target.size(); ++i) {
    const std::int64_t size = i < added ? 1 : shape[i - added];
    if (size != 1 && size != target[i]) return false;
    spread.push_back(size == 1 ? 0 : strides[i - added]);
  }
  shape = target;
  strides = spread;
  return true;
}

bool may_overlap(const Array& a, const Array& b) {
  const auto bounds = [](const Array& array) {
    const Span span = span_of(array.view());
    const auto first = reinterpret_cast<std::intptr_t>(array.address.data) + span.first;
    return std::pair(first, first + span.size);
  };
  const auto [a_first, a_end] = bounds(a);
  const auto [b_first, b_end] = bounds(b);
  return a.address.buffer == b.address.buffer && a_first < b_end && b_first < a_end;
}

SelfOverlap self_overlap(const Array& array) {
  struct Axis {
    std::int64_t pitch, size;
  };
  FixedVector<Axis, kMaxRank> axes;
  for (int i = 0; i < array.rank(); ++i) {
    if (array.shape[i] == 0) return SelfOverlap::kNo;
    if (array.shape[i] > 1) axes.push_back({std::abs(array.strides[i]), array.shape[i]});
  }
  std::ranges::sort(axes, {}, &Axis::pitch);

  SelfOverlap verdict = SelfOverlap::kNo;
  std::int64_t spanned = size_of(array.dtype);
  std::int64_t needed = spanned;
  for (const Axis& axis : axes) {
    if (axis.pitch < spanned) verdict = SelfOverlap::kPerhaps;
    spanned += (axis.size - 1) * axis.pitch;
    needed *= axis.size;
    if (axis.pitch == 0 || spanned < needed) return SelfOverlap::kYes;
  }
  return verdict;
}

}  // namespace nr::python
