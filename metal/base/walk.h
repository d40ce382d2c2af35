// From flat numbers to places in the arrays.
namespace nr {
namespace kernels {

// The top bit of n must be clear.
NR_INLINE u32 quotient(u32 n, constant Divisor& d) {
  return (u32(u64(n) * d.short_factor >> 32) + n) >> d.shift;
}
NR_INLINE u64 quotient(u64 n, constant Divisor& d) {
  const u64 n_low = u32(n), n_high = n >> 32, f_low = u32(d.factor), f_high = d.factor >> 32;
  const u64 middle = n_high * f_low + (n_low * f_low >> 32);
  const u64 high = n_high * f_high + (middle >> 32) + ((n_low * f_high + u32(middle)) >> 32);
  return (high + n) >> d.shift;
}
template <class N>
NR_INLINE N modulo(N n, constant Divisor& d) {
  return n - quotient(n, d) * N(d.value);
}

template <class Index>
struct Place {
  Index input, mask, output, index;
};

template <class Index, class N>
NR_INLINE Place<Index> moved(Place<Index> p, Step step, N times) {
  const Index n = Index(times);
  return {p.input + n * Index(step.input), p.mask + n * Index(step.mask),
          p.output + n * Index(step.output), p.index + n * Index(step.index)};
}

template <class C>
using PlaceOf = Place<IndexOf<C>>;

template <class C>
NR_INLINE PlaceOf<C> origin(thread const C& c) {
  return moved(PlaceOf<C>(), c.args->call.origin, 1);
}

// Moves each place by its number's lowest digit, which it then takes off the number.
template <int Count, class Index, class N>
NR_INLINE void follow(constant Digit& digit, thread N* numbers, thread Place<Index>* places) {
  NR_UNROLL
  for (int i = 0; i < Count; ++i) {
    const N rest = quotient(numbers[i], digit.size);
    places[i] = moved(places[i], digit.step, numbers[i] - rest * N(digit.size.value));
    numbers[i] = rest;
  }
}

// Several at once share each digit's constants, and leave no loop between the loads that follow.
template <int Count, class C, class N>
NR_INLINE void locate_each(thread const C& c, constant Walk& walk, PlaceOf<C> from,
                           thread N* numbers, thread PlaceOf<C>* places) {
  NR_UNROLL
  for (int i = 0; i < Count; ++i) places[i] = from;
  if (walk.is_nested != 0) {
    follow<Count>(walk.innermost, numbers, places);
    NR_NO_UNROLL
    for (u32 d = walk.first; C::Job::digits > 0 && d < walk.end; ++d) {
      follow<Count>(c.args->digits[d], numbers, places);
    }
  }
  NR_UNROLL
  for (int i = 0; i < Count; ++i) places[i] = moved(places[i], walk.outermost, numbers[i]);
}

template <class C, class N>
NR_INLINE PlaceOf<C> locate(thread const C& c, constant Walk& walk, PlaceOf<C> from, N number) {
  PlaceOf<C> place;
  locate_each<1>(c, walk, from, &number, &place);
  return place;
}

// A threadgroup's part of the grid. Neighbours take neighbouring outputs, and so read side by side.
template <class N>
struct Share {
  N group;
  u32 split;
};

template <class N, class C>
NR_INLINE Share<N> share_of(thread const C& c) {
  constant Grid& grid = c.args->grid;
  const N number = N(grid.first_group) + c.group;
  return {modulo(number, grid.groups), u32(quotient(number, grid.groups))};
}

}  // namespace kernels
}  // namespace nr
