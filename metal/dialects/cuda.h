// Lets NVRTC compile the kernels, with no headers. It needs -default-device and --fmad=false.
#define NR_INLINE __forceinline__
#define NR_UNROLL _Pragma("unroll")
#define NR_NO_UNROLL _Pragma("unroll 1")
#define NR_TOUCH(at, size, writes)

namespace nr {
namespace ops {

using wide = f64;

template <class To, class From>
NR_INLINE To bit_cast(From x) {
  To bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

NR_INLINE f32 half_to_float(u16 bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
NR_INLINE u16 float_to_half(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

// The library's roots and quotients send a zero down a slow path, and the whole warp with it. These
// take one step of Newton's from the GPU's own estimate, as its fast paths do. No x is negative.
NR_INLINE f32 square_root(f32 x) {
  const f32 inverse = rsqrtf(x), guess = x * inverse;
  const f32 corrected = fmaf(fmaf(-guess, guess, x), inverse / 2, guess);
  return corrected == corrected ? corrected : x;
}
NR_INLINE f64 square_root(f64 x) { return x == 0 ? x : sqrt(x == 0 ? 1 : x); }

NR_INLINE f32 rough_reciprocal(f32 x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
NR_INLINE f64 rough_reciprocal(f64 x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}
NR_INLINE f32 reciprocal(f32 x) { return rough_reciprocal(x); }
NR_INLINE f64 reciprocal(f64 x) {
  const f64 rough = rough_reciprocal(x), lack = fma(-x, rough, 1);
  return fma(rough, fma(lack, lack, lack), rough);
}
// It rounds nearly every quotient as a division would, and leaves exact ones exact.
template <class T>
NR_INLINE T corrected_quotient(T x, T by) {
  const T share = reciprocal(by), guess = x * share,
          corrected = fma(fma(-by, guess, x), share, guess);
  return fabs(corrected) < T(__int_as_float(0x7f800000)) ? corrected : x * rough_reciprocal(by);
}
NR_INLINE f32 over_count(f32 x, f32 count) { return corrected_quotient(x, count); }
NR_INLINE f64 over_count(f64 x, f64 count) { return corrected_quotient(x, count); }

NR_INLINE f32 exponential(f32 x) { return expf(x); }
NR_INLINE f64 exponential(f64 x) { return exp(x); }
NR_INLINE f32 logarithm(f32 x) { return logf(x); }
NR_INLINE f64 logarithm(f64 x) { return log(x); }
NR_INLINE f32 log_one_plus(f32 x) { return log1pf(x); }
NR_INLINE f32 power(f32 x, f32 exponent) { return powf(x, exponent); }
NR_INLINE f64 power(f64 x, f64 exponent) { return pow(x, exponent); }
NR_INLINE f32 sine(f32 x) { return sinf(x); }
NR_INLINE f64 sine(f64 x) { return sin(x); }
NR_INLINE f32 cosine(f32 x) { return cosf(x); }
NR_INLINE f64 cosine(f64 x) { return cos(x); }
NR_INLINE f32 arc_tangent(f32 y, f32 x) { return atan2f(y, x); }
NR_INLINE f64 arc_tangent(f64 y, f64 x) { return atan2(y, x); }

constexpr f64 kLogOfTwo = 0x1.62e42fefa39efp-1, kLogOfTwoError = 0x1.abc9e3b39803fp-56;

// The library's exp has a branch, which keeps a batch's calls from sharing constants and registers.
// In this unit no weight is denormal, so none is needed.
NR_INLINE f64 unit_of_weight(f64) { return 0x1p-128; }
NR_INLINE f64 weight_of(f64 x) {
  const int top = x < -790 ? __double2hiint(-790) : __double2hiint(x);
  const f64 bounded = __hiloint2double(top, __double2loint(x));
  const f64 shifted = fma(bounded, 1.4426950408889634, 0x1.8p52);  // rounds to a power of two
  const f64 twos = shifted - 0x1.8p52;
  const f64 rest = fma(twos, -kLogOfTwoError, fma(twos, -kLogOfTwo, bounded));
  // A Chebyshev fit to e^rest, good to a tenth of the last place, from its second power on. Its odd
  // and even terms are summed side by side, since each step waits long for the one before.
  constexpr f64 kOdd[] = {0x1.af38a9b0ec855p-26, 0x1.71de0dae63bb3p-19, 0x1.a01a01a7c41d5p-13,
                          0x1.11111111109b3p-7, 0x1.5555555555556p-3};
  constexpr f64 kEven[] = {0x1.289185613a3d6p-22, 0x1.a019b90d2ae7ap-16, 0x1.6c16c1788bd90p-10,
                           0x1.5555555553d63p-5, 0x1.0000000000001p-1};
  const f64 square = rest * rest;
  f64 odd = kOdd[0], even = kEven[0];
  NR_UNROLL
  for (int n = 1; n < 5; ++n) {
    odd = fma(odd, square, kOdd[n]);
    even = fma(even, square, kEven[n]);
  }
  const f64 series = 1 + fma(fma(odd, rest, even), square, rest);
  return series * __hiloint2double((1023 + 128 + __double2loint(shifted)) << 20, 0);
}

// The library's log1p has two long branches, and some thread of a warp takes each. For x < 2^1000.
NR_INLINE f64 log_one_plus(f64 x) {
  // 1 + x is 2^twos (1 + rest), where that factor lies between the roots of 1/2 and of 2.
  const f64 sum = 1 + x;
  const int twos = (__double2hiint(sum) - __double2hiint(0.7071067811865476)) >> 20;
  const f64 scale = __hiloint2double((1023 - twos) << 20, 0), rest = fma(x, scale, scale - 1);
  // log(1 + rest) is 2 atanh(ratio). A Chebyshev fit gives that from its third power on.
  constexpr f64 kTerms[] = {0x1.2b5f68a50d903p-3, 0x1.39fdcceb4bb45p-3, 0x1.7462b91b8df65p-3,
                            0x1.c71c62d5e53e0p-3, 0x1.2492492dfd86cp-2, 0x1.9999999995273p-2,
                            0x1.5555555555558p-1};
  const f64 ratio = rest * reciprocal(2 + rest), square = ratio * ratio;
  f64 series = kTerms[0];
  NR_UNROLL
  for (int n = 1; n < 7; ++n) series = fma(series, square, kTerms[n]);
  const f64 near = fma(ratio, fma(series, square, -rest), rest);
  const f64 whole = fma(f64(twos), kLogOfTwo, fma(f64(twos), kLogOfTwoError, near));
  const bool is_ordinary = sum > 0 && sum < 0x1p1000;
  return is_ordinary ? whole : __log2f(f32(sum));  // an infinity or NaN
}

// Each of these is one instruction.
NR_INLINE f32 magnitude(f32 x) { return fabsf(x); }
NR_INLINE f64 magnitude(f64 x) { return fabs(x); }
NR_INLINE f32 larger_number(f32 a, f32 b) { return fmaxf(a, b); }
NR_INLINE f32 smaller_number(f32 a, f32 b) { return fminf(a, b); }

// Doubles have no such instruction, and a test for NaN would double the cost.
NR_INLINE f64 larger_or_either(f64 a, f64 b) { return b > a ? b : a; }
NR_INLINE f64 smaller_or_either(f64 a, f64 b) { return b < a ? b : a; }

#if __CUDA_ARCH__ >= 800
NR_INLINE f32 larger(f32 a, f32 b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
NR_INLINE f32 smaller(f32 a, f32 b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
NR_INLINE u32 bfloat_bits(f32 x) {
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#endif

}  // namespace ops

namespace kernels {

// A launch may begin before the kernel ahead of it has ended. No memory is touched before this.
NR_INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// The same address, which the compiler must then keep. It would work it out anew at each use, in
// three instructions.
NR_INLINE unsigned char* kept_address(void* shared) {
  unsigned address = unsigned(__cvta_generic_to_shared(shared));
  asm volatile("" : "+r"(address));
  return static_cast<unsigned char*>(__cvta_shared_to_generic(address));
}

NR_INLINE void barrier() { __syncthreads(); }
NR_INLINE unsigned shuffle_down(unsigned word, unsigned lanes) {
  return __shfl_down_sync(~0u, word, lanes);
}

enum { kMayHaveTickets = 1 };
// The increment wraps to zero at the last arrival.
NR_INLINE bool arrives_last(unsigned* ticket, unsigned arrivals) {
  unsigned earlier;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(earlier)
               : "l"(ticket), "r"(arrivals - 1)
               : "memory");
  return earlier == arrivals - 1;
}

NR_INLINE float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
NR_INLINE double multiply_add(double a, double b, double c) { return fma(a, b, c); }

NR_INLINE float rough_exponential(float x) {
  x *= 1.44269504f;
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// Past the first-level cache is the faster way, if both ends lie alike in their cache lines.
template <bool Cached, class T>
NR_INLINE bool copy_async(unsigned char* to, const T* from) {
#if __CUDA_ARCH__ >= 800
  const unsigned target = unsigned(__cvta_generic_to_shared(to));
  if constexpr (sizeof(T) == 16 && !Cached) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(from) : "memory");
  } else if constexpr (sizeof(T) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(target), "l"(from),
                 "n"(sizeof(T))
                 : "memory");
  }
  return sizeof(T) >= 4;
#else
  return false;
#endif
}
NR_INLINE void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace kernels
}  // namespace nr

#define NR_KERNEL(name, ...)                                                             \
  namespace nr::kernels {                                                                \
  using name##_shape = __VA_ARGS__;                                                      \
  extern "C" __global__ void __launch_bounds__(kThreads, name##_shape::C::Job::resident) \
      name(const __grid_constant__ Bindings bindings,                                    \
           const __grid_constant__ name##_shape::C::Args args) {                         \
    __shared__ Block<16> memory[name##_shape::memory_bytes / 16];                        \
    await_earlier_kernels();                                                             \
    name##_shape::run({bindings, &args, kept_address(memory), blockIdx.x, threadIdx.x}); \
  }                                                                                      \
  }

// Metal's address spaces. The compiler infers them.
#define device
#define threadgroup
#define thread
#define constant const
