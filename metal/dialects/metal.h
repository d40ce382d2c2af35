// What the ops and kernels take for granted, in Metal's own terms. Fast math must be off.
#include <metal_stdlib>

#pragma STDC FP_CONTRACT OFF

#define NR_INLINE inline __attribute__((always_inline))
#define NR_UNROLL _Pragma("clang loop unroll(enable)")
#define NR_NO_UNROLL _Pragma("clang loop unroll(disable)")
#define NR_TOUCH(at, size, writes)

namespace nr {
namespace ops {

using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using f32 = float;
using wide = f32;

template <class To, class From>
NR_INLINE To bit_cast(From x) {
  return as_type<To>(x);
}

NR_INLINE f32 half_to_float(u16 bits) { return f32(as_type<half>(bits)); }
NR_INLINE u16 float_to_half(f32 x) { return as_type<u16>(half(x)); }

NR_INLINE f32 square_root(f32 x) { return metal::precise::sqrt(x); }
NR_INLINE f32 exponential(f32 x) { return metal::precise::exp(x); }
NR_INLINE f32 logarithm(f32 x) { return metal::precise::log(x); }
NR_INLINE f32 power(f32 x, f32 exponent) { return metal::precise::pow(x, exponent); }
NR_INLINE f32 sine(f32 x) { return metal::precise::sin(x); }
NR_INLINE f32 cosine(f32 x) { return metal::precise::cos(x); }
NR_INLINE f32 arc_tangent(f32 y, f32 x) { return metal::precise::atan2(y, x); }

}  // namespace ops

namespace kernels {

// Only tickets need the order of device memory too.
NR_INLINE void barrier() { metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup); }
NR_INLINE uint32_t shuffle_down(uint32_t word, uint32_t lanes) {
#if NR_LANES > 1
  return metal::simd_shuffle_down(word, uint16_t(lanes));
#else
  return word;
#endif
}

// Device memory is coherent only within a threadgroup, so Metal hands out no tickets.
enum { kMayHaveTickets = 0 };
NR_INLINE bool arrives_last(device uint32_t*, uint32_t) { return false; }

NR_INLINE float multiply_add(float a, float b, float c) { return metal::fma(a, b, c); }
NR_INLINE float reciprocal(float x) { return 1 / x; }
// The fast one is undefined for infinities and NaN.
NR_INLINE float rough_exponential(float x) { return ops::exponential(x); }

template <bool Cached, class T>
NR_INLINE bool copy_async(threadgroup uint8_t*, device const T*) {
  return false;
}
NR_INLINE void await_copies() {}

}  // namespace kernels
}  // namespace nr

// clang-format off
#define NR_EACH_BINDING(f)                                                   \
  f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11),  \
  f(12), f(13), f(14), f(15), f(16), f(17), f(18), f(19), f(20), f(21),      \
  f(22), f(23), f(24), f(25), f(26), f(27), f(28), f(29)
#define NR_BUFFER_PARAMETER(i) device uint8_t* buffer##i [[buffer(i)]]
#define NR_BUFFER(i) buffer##i

#define NR_KERNEL(name, ...)                                                         \
  namespace nr { namespace kernels { using name##_shape = __VA_ARGS__; } }           \
  static_assert(sizeof(nr::kernels::name##_shape::C::Args) <= 4096, "for setBytes"); \
  static_assert(nr::kernels::name##_shape::memory_bytes <= 32768, "Apple's limit");  \
  [[max_total_threads_per_threadgroup(nr::kernels::kThreads)]]                       \
  kernel void name(NR_EACH_BINDING(NR_BUFFER_PARAMETER),                             \
                   constant nr::kernels::name##_shape::C::Args& args [[buffer(30)]], \
                   uint32_t group [[threadgroup_position_in_grid]],                  \
                   uint32_t id [[thread_position_in_threadgroup]]) {                 \
    using Shape = nr::kernels::name##_shape;                                         \
    threadgroup nr::kernels::Block<16> memory[Shape::memory_bytes / 16];             \
    const Shape::C context = {{{NR_EACH_BINDING(NR_BUFFER)}}, &args,                 \
                              reinterpret_cast<threadgroup uint8_t*>(memory), group, id}; \
    Shape::run(context);                                                             \
  }
// clang-format on
