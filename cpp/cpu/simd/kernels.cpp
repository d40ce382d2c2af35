// One instruction set's table, and the casts in it: plain loops, left to the compiler's vectoriser.
// The usual ones prefetch, or the memory would idle while they run.
#include "cpu/simd/convert.h"
#include "cpu/simd/prefetch.h"
#include "cpu/tuning.h"

namespace nr::cpu::NR_ISA {

template <DType D>
const Leaves* leaves_of();
template <DType D>
std::span<const Fusion> fusions_of();
template <DType D>
std::span<const Casting> castings_of();
CutKernels make_cut_kernels();
void gather(const Gather& g);
void gather_windows(const Gather& g, std::span<const Window> windows);

namespace {

template <class From, class To>
void cast_each(const std::byte* __restrict from, std::byte* __restrict to, i64 count) {
  for (i64 i = 0; i < count; ++i) {
    From x;
    std::memcpy(&x, from + i * i64{sizeof x}, sizeof x);
    const To y = cast<To>(x);
    std::memcpy(to + i * i64{sizeof y}, &y, sizeof y);
  }
}

// Vectorisers do not find the instructions for float16, and widen through many steps.
template <class From, class To>
void cast_all(const std::byte* from, std::byte* to, i64 count) {
  constexpr i64 kChunk = 16 * kFloatLanes;
  const auto each_chunk = [&](i64 size, auto cast) NR_LAMBDA {
    for (; count >= size; count -= size, from += size * sizeof(From), to += size * sizeof(To)) {
      if constexpr (std::floating_point<To>) prefetch(from + kNearestLookahead);
      cast();
    }
  };
  if constexpr (std::floating_point<To> && sizeof(From) < sizeof(To)) {
    constexpr int kLanes = is_half(dtype_of<From>()) ? kFloatLanes : kVectorBytes / sizeof(To);
    each_chunk(kLanes, [&] { store(to, convert<To>(load_elements<From, kLanes>(from))); });
  } else if constexpr (std::floating_point<To> && std::is_arithmetic_v<From>) {
    constexpr i64 kLine = kLineBytes / sizeof(From);
    each_chunk(kLine, [&] { cast_each<From, To>(from, to, kLine); });
  } else if constexpr (std::same_as<From, f32> && std::same_as<To, f16>) {
    each_chunk(kFloatLanes, [&] { store(to, floats_to_halves(load<f32, kFloatLanes>(from))); });
  } else if constexpr (std::same_as<From, f16>) {
    for (i64 first = 0; first < count; first += kChunk) {
      std::array<std::byte, kChunk * sizeof(f32)> floats;
      const i64 some = std::min(count - first, kChunk);
      cast_all<f16, f32>(from + first * i64{sizeof(From)}, floats.data(), some);
      cast_all<f32, To>(floats.data(), to + first * i64{sizeof(To)}, some);
    }
    return;
  }
  cast_each<From, To>(from, to, count);
}

template <i64 Size>
void swap_each(const std::byte* __restrict from, std::byte* __restrict to, i64 bytes) {
  for (i64 first = 0; first < bytes; first += Size) {
    for (i64 i = 0; i < Size; ++i) to[first + i] = from[first + Size - 1 - i];
  }
}

template <class E>
void swap_all(const std::byte* from, std::byte* to, i64 count) {
  constexpr i64 kSize = sizeof(RealPart<E>);
  i64 bytes = count * i64{sizeof(E)};
  for (; bytes >= kLineBytes; bytes -= kLineBytes, from += kLineBytes, to += kLineBytes) {
    prefetch(from + kNearestLookahead);
    swap_each<kSize>(from, to, kLineBytes);
  }
  swap_each<kSize>(from, to, bytes);
}

template <class E>
void screen_all(const std::byte* __restrict from, std::byte* __restrict to, i64 count) {
  for (i64 i = 0; i < count; ++i) {
    E x;
    std::memcpy(&x, from + i * i64{sizeof x}, sizeof x);
    to[i] = std::byte{!is_nan(unpack(x))};
  }
}

// Integers of one width are written alike.
template <class E>
using Written = IfFamily<E, kTicks, u64, IfFamily<E, kBoolean, E, Signless<E>>>;

template <class From, class... To>
constexpr std::array<Convert, kDTypeCount> casts_from() {
  return {cast_all<IfFamily<From, kTicks, i64, From>, Written<To>>...};
}

template <DType D>
std::span<const Fusion> fusions_if_real() {
  if constexpr (is_real(D)) return fusions_of<D>();
  return {};
}

template <DType D>
std::span<const Casting> castings_if_real() {
  if constexpr (is_real(D)) return castings_of<D>();
  return {};
}

template <class... E>
Kernels make_kernels(std::tuple<E...>) {
  return {.name = NR_ISA_NAME,
          .register_bytes = kVectorBytes,
          .leaves = {leaves_of<dtype_of<E>()>()...},
          .fusions = {fusions_if_real<dtype_of<E>()>()...},
          .castings = {castings_if_real<dtype_of<E>()>()...},
          .casts = {casts_from<E, E...>()...},
          .swaps = {swap_all<Written<E>>...},
          .screens = {screen_all<E>...},
          .gather = gather,
          .window_bytes = kWindowBytes,
          .window_reach = kWindowReach,
          .gather_windows = gather_windows,
          .cuts = make_cut_kernels()};
}

}  // namespace

Kernels make_kernels() { return make_kernels(Elements()); }

}  // namespace nr::cpu::NR_ISA
