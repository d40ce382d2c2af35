#include "gpu/schedule_cache.h"

#include <algorithm>
#include <bit>
#include <span>

#include "gpu/operands.h"
#include "gpu/planning/planner.h"

namespace nr::gpu {
namespace {

// All that planning reads of a reduction. Lists begin with their length, so no two keys run alike.
class Key {
 public:
  explicit Key(const Reduction& reduction) {
    // Named one by one, so that this stops compiling when Reduction gains a field.
    const auto& [input, axes, element, where, segments, outputs, output_strides, initial, fill,
                 center, ddof, order, index_weights, index_origin, records] = reduction;
    add(tuning_changes());
    add(input);
    add(axes);
    add(element);
    add(where);
    add(segments);
    add(outputs.size());
    for (const Output& output : outputs) add(std::array{int(output.op), int(output.dtype)});
    add(output_strides);
    add(initial);
    add(fill);
    add(std::array{int(bool(center)), int(bool(records))});
    add(ddof);
    add(order);
    add(index_weights);
    add(index_origin);
  }

  std::span<const std::int64_t> words() const { return words_; }
  // Its top bits are the best mixed.
  std::uint64_t hash() const { return hash_; }

 private:
  void add_word(std::int64_t word) {
    words_.push_back(word);
    hash_ = (std::rotl(hash_, 5) ^ word) * 0x9e3779b97f4a7c15;
  }
  template <class T>
  void add(T scalar) {
    if constexpr (sizeof(T) == sizeof(std::int64_t)) {
      add_word(std::bit_cast<std::int64_t>(scalar));
    } else {
      add_word(static_cast<std::int64_t>(scalar));
    }
  }
  template <class T>
  void add(const T* optional) {
    add(optional != nullptr);
    if (optional != nullptr) add(*optional);
  }
  void add(std::span<const std::int64_t> list) {
    add(list.size());
    for (const std::int64_t item : list) add(item);
  }
  void add(const ArrayView& array) {
    add(address_of(array) & (kLineBytes - 1));
    add(std::array{int(array.dtype), int(array.swapped)});
    add(array.shape);
    add(array.strides);
  }
  void add(const Segments& segments) {
    add(segments.count);
    add(segments.size);
    if (segments.size == 0) add(segments.offsets);
  }
  void add(const Value& value) {
    add(value.dtype);
    add(std::span<const std::int64_t>(std::bit_cast<std::array<std::int64_t, 2>>(value.bytes)));
  }

  FixedVector<std::int64_t, 6 * kMaxRank + kMaxOutputs + 48> words_;
  std::uint64_t hash_ = 0;
};

}  // namespace

std::shared_ptr<const Schedule> ScheduleCache::find(Device& device, const Reduction& reduction) {
  const Key key(reduction);
  Slot& slot = slots_[key.hash() >> (64 - kSlotBits)];
  {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::equal(slot.key, key.words())) return slot.schedule;
  }
  const auto schedule = std::make_shared<Schedule>(device.traits(), reduction, Interest::kErrors);
  schedule->compile(device, reduction);
  const std::scoped_lock lock(mutex_);
  slot.key.assign(key.words().begin(), key.words().end());
  return slot.schedule = schedule;
}

}  // namespace nr::gpu
