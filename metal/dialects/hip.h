// Lets hipRTC compile the kernels, with none of our headers. It needs -ffp-contract=off.
#define NR_INLINE inline __attribute__((always_inline))
#define NR_UNROLL _Pragma("unroll")
#define NR_NO_UNROLL _Pragma("nounroll")
#define NR_TOUCH(at, size, writes)

// Nothing here says where it runs, so all of it may run on the GPU.
#pragma clang force_cuda_host_device begin

namespace nr {
namespace ops {

using wide = f64;

template <class To, class From>
NR_INLINE To bit_cast(From x) {
  return __builtin_bit_cast(To, x);
}

NR_INLINE f32 half_to_float(u16 bits) { return f32(bit_cast<_Float16>(bits)); }
NR_INLINE u16 float_to_half(f32 x) { return bit_cast<u16>(_Float16(x)); }

NR_INLINE f32 square_root(f32 x) { return sqrtf(x); }
NR_INLINE f64 square_root(f64 x) { return sqrt(x); }
NR_INLINE f32 exponential(f32 x) { return expf(x); }
NR_INLINE f64 exponential(f64 x) { return exp(x); }
NR_INLINE f32 logarithm(f32 x) { return logf(x); }
NR_INLINE f64 logarithm(f64 x) { return log(x); }
NR_INLINE f32 power(f32 x, f32 exponent) { return powf(x, exponent); }
NR_INLINE f64 power(f64 x, f64 exponent) { return pow(x, exponent); }
NR_INLINE f32 sine(f32 x) { return sinf(x); }
NR_INLINE f64 sine(f64 x) { return sin(x); }
NR_INLINE f32 cosine(f32 x) { return cosf(x); }
NR_INLINE f64 cosine(f64 x) { return cos(x); }
NR_INLINE f32 arc_tangent(f32 y, f32 x) { return atan2f(y, x); }
NR_INLINE f64 arc_tangent(f64 y, f64 x) { return atan2(y, x); }

}  // namespace ops

namespace kernels {

NR_INLINE void barrier() { __syncthreads(); }
NR_INLINE unsigned shuffle_down(unsigned word, unsigned lanes) {
  return __shfl_down(word, lanes, NR_LANES);
}

// The Device hands out no tickets: a second launch is the way that needs no AMD GPU to trust.
enum { kMayHaveTickets = 0 };
NR_INLINE bool arrives_last(unsigned*, unsigned) { return false; }

NR_INLINE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
NR_INLINE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
NR_INLINE float reciprocal(float x) { return 1 / x; }
NR_INLINE double reciprocal(double x) { return 1 / x; }
NR_INLINE float rough_exponential(float x) { return __expf(x); }

template <bool Cached, class T>
NR_INLINE bool copy_async(unsigned char*, const T*) {
  return false;
}
NR_INLINE void await_copies() {}

}  // namespace kernels
}  // namespace nr

// clang-format off
#define NR_KERNEL(name, ...)                                                                 \
  _Pragma("clang force_cuda_host_device end")                                                \
  namespace nr::kernels {                                                                    \
  using name##_shape = __VA_ARGS__;                                                          \
  extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(1, kThreads)))            \
  void name(const Bindings bindings, const name##_shape::C::Args args) {                     \
    __shared__ Block<16> memory[name##_shape::memory_bytes / 16];                            \
    name##_shape::run({bindings, &args, reinterpret_cast<u8*>(memory),                       \
                       __builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workitem_id_x()}); \
  }                                                                                          \
  }
// clang-format on

// Metal's address spaces. The compiler infers them.
#define device
#define threadgroup
#define thread
#define constant const
