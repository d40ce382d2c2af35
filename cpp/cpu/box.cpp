#include "cpu/box.h"

#include <algorithm>

#include "cpu/items.h"
#include "cpu/tuning.h"

namespace nr::cpu {

Boxer::Boxer(const ArrayView& input, AxisSet axes, std::span<const i64> output_strides,
             bool indexes)
    : input_(input), indexes_(indexes) {
  for (std::size_t axis = input.shape.size(); axis-- > 0;) {
    const i64 size = input.shape[axis];
    if (size == 1) continue;
    const bool reduced = contains(axes, axis);
    levels_.push_back(
        {size, input.strides[axis], reduced ? length_ : output_strides[axis], reduced});
    (reduced ? length_ : outputs_) *= size;
    for (int i = levels_.size() - 1; i > 0 && levels_[i].from < levels_[i - 1].from; --i)
      std::swap(levels_[i], levels_[i - 1]);
  }
}

std::optional<Box> Boxer::in_place() const {
  if (length_ == 0 || outputs_ == 0) return {};
  Box box{input_.address.data, 1, 1, 1};
  for (const Level& level : levels_) {
    const i64 outputs = box.outer * box.inner;
    if (level.from != outputs * box.length * size_of(input_.dtype)) return {};
    if (level.reduced) {
      if (box.outer > 1 || (indexes_ && level.to != box.length)) return {};
      box.length *= level.size;
    } else {
      if (level.to != outputs) return {};
      (box.length > 1 ? box.outer : box.inner) *= level.size;
    }
  }
  return box;
}

std::optional<Box> Boxer::copied() {
  if (length_ * outputs_ < 2 || length_ * outputs_ > kMostCopied) return {};
  i64 last_output = 0;
  for (const Level& level : levels_) {
    if (level.to < 0) return {};
    if (!level.reduced) last_output += (level.size - 1) * level.to;
  }
  if (last_output != outputs_ - 1) return {};  // `out` has gaps

  for (int i = levels_.size() - 1; i > 0; --i) {
    const Level outer = levels_[i];
    Level& inner = levels_[i - 1];
    if (outer.reduced == inner.reduced && outer.from == inner.from * inner.size &&
        outer.to == inner.to * inner.size) {
      inner.size *= outer.size;
      levels_.erase(i);
    }
  }
  const bool as_runs = length_ > kOneLaneLength;
  for (Level& level : levels_) {
    if (level.reduced != as_runs) level.to *= as_runs ? length_ : outputs_;
    level.to *= size_of(input_.dtype);
  }
  std::swap(levels_[0], *std::ranges::max_element(levels_, {}, &Level::size));
  copy(levels_.size() - 1, input_.address.data, copy_.data());
  return Box{copy_.data(), as_runs ? outputs_ : 1, length_, as_runs ? 1 : outputs_};
}

void Boxer::copy(int level, const std::byte* from, std::byte* to) const {
  const Level& axis = levels_[level];
  if (level == 0) return copy_items(to, axis.to, from, axis.from, size_of(input_.dtype), axis.size);
  for (i64 i = 0; i < axis.size; ++i) copy(level - 1, from + i * axis.from, to + i * axis.to);
}

}  // namespace nr::cpu
