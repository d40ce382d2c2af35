// The joins and terms that fold() is most often given. A join's identity takes an argument only
// to name its type; settled() marks values that no further input can change.
namespace nr {
namespace ops {

struct Add {
  template <class V>
  NR_INLINE static V identity(V) {
    return splat<V>(0);
  }
  template <class V>
  NR_INLINE static V of(V a, V b) {
    return a + b;
  }
};

struct Multiply {
  template <class V>
  NR_INLINE static V identity(V) {
    return splat<V>(1);
  }
  template <class V>
  NR_INLINE static V of(V a, V b) {
    return a * b;
  }
};

struct Largest {
  template <class V>
  NR_INLINE static V identity(V) {
    return Limits<V>::lowest();
  }
  template <class V>
  NR_INLINE static V of(V a, V b) {
    return larger(a, b);
  }
};

struct Smallest {
  template <class V>
  NR_INLINE static V identity(V) {
    return Limits<V>::highest();
  }
  template <class V>
  NR_INLINE static V of(V a, V b) {
    return smaller(a, b);
  }
};

// For where something else tells whether there was a NaN.
template <bool Maximum>
struct ExtremeOrEither {
  template <class V>
  NR_INLINE static V identity(V x) {
    return Select<Maximum, Largest, Smallest>::identity(x);
  }
  template <class V>
  NR_INLINE static V of(V a, V b) {
    return Maximum ? larger_or_either(a, b) : smaller_or_either(a, b);
  }
};
using LargestOrEither = ExtremeOrEither<true>;
using SmallestOrEither = ExtremeOrEither<false>;

// Largest or Smallest, on unsigned lanes of which only the truth matters.
template <class Extreme, bool Decisive>
struct Logical {
  template <class V>
  NR_INLINE static V identity(V x) {
    return Extreme::identity(x);
  }
  template <class V>
  NR_INLINE static V of(V a, V b) {
    return Decisive ? V(a | b) : Extreme::of(a, b);
  }
  template <class V>
  NR_INLINE static auto settled(V x) {
    return Decisive ? x != V(0) : x == V(0);
  }
};
using Or = Logical<Largest, true>;
using And = Logical<Smallest, false>;

template <class First, class Second>
struct Both {
  template <class A, class B>
  NR_INLINE static Pair<A, B> identity(Pair<A, B> x) {
    return {First::identity(x.first), Second::identity(x.second)};
  }
  template <class A, class B>
  NR_INLINE static Pair<A, B> of(Pair<A, B> a, Pair<A, B> b) {
    return {First::of(a.first, b.first), Second::of(a.second, b.second)};
  }
  template <class A, class B, class F = First, class S = Second>
  NR_INLINE static auto settled(Pair<A, B> x)
      -> decltype(F::settled(x.first) && S::settled(x.second)) {
    return F::settled(x.first) && S::settled(x.second);
  }
};

struct Itself {
  template <class V>
  NR_INLINE static V of(Itself, V x) {
    return x;
  }
};

struct Magnitude {
  template <class V>
  NR_INLINE static auto of(Magnitude, V x) {
    return magnitude(x);
  }
};

struct One {
  template <class V>
  NR_INLINE static As<V, Word<V>> of(One, V) {
    return As<V, Word<V>>(1);
  }
};

// How many values each lane keeps, as a T.
template <class T, class B>
NR_INLINE As<typename B::Value, T> kept(B batch) {
  using V = typename B::Value;
  if (B::dense) return As<V, T>(T(B::count(batch)));
  return convert<T>(convert<i32>(fold<Add>(batch, One())));
}

}  // namespace ops
}  // namespace nr
