// What an op consists of. A *fold* is a state and how it grows, over lanes V:
//
//   State                    plain fields, the widest first
//   identity()               the state of no values
//   start(batch)             the state of one batch
//   accumulate(state, batch) the same as merge(state, start(batch)), and often faster
//   merge(a, b)              associative and commutative, up to rounding
//   seed(x)                  optional: the state of `initial`, given as a loaded Result
//   count(state)             optional: how many values were kept, or just whether any was
//   shift(state, offset)     index ops only: the state with every index moved
//   settled(state)           optional: the lanes that no further value can change
//   takes_long_batches       optional enumerator: batches may have up to kLongBatchLimit values
//
// A *rule* says what an op does with elements E, and is what table.def names:
//
//   Input                    what E is cast to; between integers of one width, a reinterpretation
//   Work                     what each lane holds: the cast of an Input
//   Result                   the dtype that finish()'s lanes are cast to
//   traits                   an enumerator of Trait bits
//   Fold<V>                  its fold, on lanes of Work
//   finish(state, finishing) the answer
namespace nr {
namespace ops {

enum Trait {
  kUsesCount = 1,   // finish() reads Finishing::count
  kNoIdentity = 2,  // reducing nothing is an error
  kIndexes = 4,     // the fold reads positions
  kDropsNan = 8,    // the fold passes over NaN by itself, with no load policy
};

// The rule of an op that makes no sense for a dtype.
struct Undefined {};

// V holds Loaded<Inexact<E>>.
template <class V>
struct Finishing {
  Real<V> count;
  V center;  // the caller's `mean`, if has_center
  bool has_center;
  Scalar<V> ddof, order;
};

// The fold of every op whose state is one value.
template <class V, class Join, class Term = Itself>
struct Joined {
  using Value = decltype(Term::of(Term(), V()));
  struct State {
    Value value;
  };
  NR_INLINE static State identity() { return {Join::identity(Value())}; }
  template <class B>
  NR_INLINE static State start(B batch) {
    return {fold<Join>(batch, Term())};
  }
  template <class B>
  NR_INLINE static State accumulate(State s, B batch) {
    return merge(s, start(batch));
  }
  NR_INLINE static State merge(State a, State b) { return {Join::of(a.value, b.value)}; }
  NR_INLINE static State seed(Value x) { return {x}; }
  template <class J = Join>
  NR_INLINE static auto count(State s) -> decltype(J::count(s.value)) {
    return J::count(s.value);
  }
  template <class J = Join>
  NR_INLINE static auto settled(State s) -> decltype(J::settled(s.value)) {
    return J::settled(s.value);
  }
};

// The rule of every op whose answer is that value.
template <class In, class W, class R, int Traits, class Join, class Term = Itself>
struct JoinRule {
  using Input = In;
  using Work = W;
  using Result = R;
  enum { traits = Traits };
  template <class V>
  using Fold = Joined<V, Join, Term>;
  template <class S, class F>
  NR_INLINE static auto finish(S s, F) {
    return s.value;
  }
};

// Integers of either sign as unsigned, for ops that treat them alike.
template <class E>
using Signless = IfInteger<E, Unsigned<sizeof(E)>, E>;
// NumPy's dtype for sums and products of integers.
template <class E>
using Total = IfFamily<E, kUnsigned, u64, i64>;

}  // namespace ops
}  // namespace nr
