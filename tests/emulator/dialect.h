// Lets the host's compiler build a kernel for the emulator. NR_WIDE is the widest float.
#include "emulator/hooks.h"

#define NR_INLINE inline
#define NR_UNROLL
#define NR_NO_UNROLL
#define NR_TOUCH(at, size, writes) hooks->touch(at, size, writes)

namespace nr::ops {

using wide = NR_WIDE;

template <class To, class From>
To bit_cast(From x) {
  return __builtin_bit_cast(To, x);
}

inline f32 half_to_float(u16 bits) { return f32(bit_cast<_Float16>(bits)); }
inline u16 float_to_half(f32 x) { return bit_cast<u16>(_Float16(x)); }

#define NR_MATH(name, function)                       \
  template <class... T>                               \
  auto name(T... x) {                                 \
    if constexpr (sizeof((x + ...)) == sizeof(f32)) { \
      return __builtin_##function##f(x...);           \
    } else {                                          \
      return __builtin_##function(x...);              \
    }                                                 \
  }
NR_MATH(square_root, sqrt)
NR_MATH(exponential, exp)
NR_MATH(logarithm, log)
NR_MATH(power, pow)
NR_MATH(sine, sin)
NR_MATH(cosine, cos)
NR_MATH(arc_tangent, atan2)

}  // namespace nr::ops

namespace nr::kernels {

inline const emulator::Hooks* hooks;

[[gnu::noinline]] inline void barrier() { hooks->barrier(__builtin_return_address(0)); }
[[gnu::noinline]] inline unsigned shuffle_down(unsigned word, unsigned lanes) {
  return hooks->shuffle_down(__builtin_return_address(0), word, lanes);
}

enum { kMayHaveTickets = 1 };
// Threadgroups run one after another, so this needs no atomic.
inline bool arrives_last(unsigned* ticket, unsigned arrivals) {
  *ticket = (*ticket + 1) % arrivals;
  return *ticket == 0;
}

inline float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
// As wrong as a GPU's may be.
inline float reciprocal(float x) { return __builtin_nextafterf(1 / x, 0); }
inline double reciprocal(double x) { return __builtin_nextafter(1 / x, 0); }
inline float rough_exponential(float x) { return __builtin_exp2f(x * 1.44269504F); }

template <bool Cached, class T>
bool copy_async(unsigned char* /*to*/, const T* /*from*/) {
  return false;
}
inline void await_copies() {}

template <class Shape>
void run_thread(const void* bindings, const void* arguments, unsigned char* memory, unsigned group,
                unsigned id) {
  using Context = typename Shape::C;
  Shape::run(Context{*static_cast<const decltype(Context::bindings)*>(bindings),
                     static_cast<const typename Context::Args*>(arguments), memory, group, id});
}

}  // namespace nr::kernels

#define NR_KERNEL(name, ...)                                                                \
  namespace nr::kernels {                                                                   \
  using Shape = __VA_ARGS__;                                                                \
  extern "C" [[gnu::visibility("default")]] const emulator::EmulatedKernel emulated_kernel{ \
      &hooks, sizeof(Shape::C::Args), Shape::memory_bytes, run_thread<Shape>};              \
  }

#define device
#define threadgroup
#define thread
#define constant const
