// Seeded awkward layouts: permuted, stepped, padded, reversed and broadcast.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace nr::test {

using i64 = std::int64_t;
using Integers = std::vector<i64>;

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}
  i64 below(i64 bound) { return static_cast<i64>(engine_() % bound); }
  bool one_in(i64 times) { return below(times) == 0; }
  template <class Items>
  auto pick(const Items& items) {
    return items[below(static_cast<i64>(std::size(items)))];
  }

 private:
  std::mt19937_64 engine_;
};

inline i64 product(const Integers& shape) {
  return std::accumulate(shape.begin(), shape.end(), i64{1}, std::multiplies());
}

// Lengths lie on both sides of a register, a batch and a tile, with at most `most` values in all.
inline Integers random_shape(Random& random, i64 most) {
  constexpr std::array<i64, 7> kScales{3, 3, 9, 40, 300, 10000, 1000000};
  constexpr std::array kRanks{0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6};
  Integers shape(random.pick(kRanks));
  for (i64& size : shape) size = random.one_in(60) ? 0 : 1 + random.below(random.pick(kScales));
  while (std::accumulate(shape.begin(), shape.end(), 1.0, [](double all, i64 size) {
           return all * static_cast<double>(std::max<i64>(size, 1));
         }) > static_cast<double>(most)) {
    i64& size = shape[random.below(static_cast<i64>(shape.size()))];
    size = (size + 1) / 2;
  }
  return shape;
}

struct Layout {
  Integers strides;
  i64 first = 0;  // the offset of the element with all coordinates 0
  i64 span = 0;   // from the lowest byte to the highest, so that a sanitizer guards both ends
};

inline Layout random_layout(Random& random, const Integers& shape, i64 item_size, bool broadcasts) {
  const bool plain = random.one_in(2);
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::size_t i = 1; i < order.size() && !plain; ++i) {
    std::swap(order[i], order[random.below(static_cast<i64>(i) + 1)]);
  }
  Layout layout{Integers(shape.size()), 0, item_size};
  i64 stride = item_size;
  for (const std::size_t axis : order) {
    if (!plain && broadcasts && random.one_in(8)) continue;
    if (!plain && random.one_in(4))
      stride += random.one_in(2) ? stride * random.below(4) : item_size * random.below(5);
    const i64 reach = stride * std::max<i64>(shape[axis] - 1, 0);
    const bool reversed = !plain && random.one_in(5);
    layout.strides[axis] = reversed ? -stride : stride;
    layout.first += reversed ? reach : 0;
    layout.span += reach;
    stride *= std::max<i64>(shape[axis], 1);
  }
  return layout;
}

inline i64 dot(const Integers& a, const Integers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), i64{0});
}

// Visits every coordinate, in C order.
template <class Visit>
void for_each_coordinate(const Integers& shape, Visit visit) {
  Integers at(shape.size());
  for (i64 left = product(shape); left > 0; --left) {
    visit(at);
    for (std::size_t i = at.size(); i-- > 0; at[i] = 0) {
      if (++at[i] < shape[i]) break;
    }
  }
}

inline std::string text_of(const Integers& numbers) {
  std::string text = "(";
  for (const i64 number : numbers) text += std::to_string(number) + ",";
  return text + ")";
}

}  // namespace nr::test
