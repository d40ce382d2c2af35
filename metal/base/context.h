// What a kernel is compiled for, and what each of its threads is given.
//
// A dialect comes before all of this. Beside what the ops need, it defines:
//
//   NR_LANES                   the width of a SIMD group, or 1 if it has no functions
//   NR_KERNEL(name, shape)     an entry point that calls shape::run
//   NR_TOUCH(at, size, writes) a hook on each access to threadgroup memory
//   barrier()                  for a threadgroup, ordering both its memory and the device's
//   shuffle_down(word, lanes)  called by a whole SIMD group
//   kMayHaveTickets            an enumerator: whether the next function is ever of use
//   arrives_last(ticket, n)    whether this is the last of n calls; if so, it sees their writes
//   multiply_add(a, b, c)      with one rounding
//   reciprocal(x)              good to the last place but one, for x from 1/32 to 2^64
//   rough_exponential(x)       good to 16 bits, for x <= 0; it keeps NaN
//   copy_async<Cached>(to, at) false, or starts a copy that await_copies() completes
namespace nr {
namespace kernels {

// Values are read as Stored and cast to Element. Tally grows their state, and Answer writes it.
// A core should have registers for Resident threadgroups; 0 leaves that to the compiler.
// Walks may have Digits in all, beyond their innermost.
template <class I, class S, class E, int Options, int Resident, int Digits, class T, class A>
struct Job {
  using Index = I;
  using Stored = S;
  using Element = E;
  using Tally = T;
  using State = typename T::State;
  using Answer = A;
  enum {
    options = Options,
    resident = Resident,
    masked = (Options & kMasked) != 0,
    digits = Digits
  };
};

struct Bindings {
  device u8* at[kBindingCount];
};

template <class J, class Shape>
struct Context {
  using Job = J;
  using Args = Arguments<Shape, J::digits>;
  Bindings bindings;
  constant Args* args;
  threadgroup u8* memory;
  u32 group;
  u32 id;  // within the threadgroup
};

template <class C>
using IndexOf = typename C::Job::Index;
template <class C>
using StateOf = typename C::Job::State;

template <class T, class C>
NR_INLINE device T* binding(thread const C& c, int which) {
  return reinterpret_cast<device T*>(c.bindings.at[which]);
}

template <int A, int B>
struct Least {
  enum { value = A < B ? A : B };
};

}  // namespace kernels
}  // namespace nr
