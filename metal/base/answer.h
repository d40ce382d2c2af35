// Finishes a state and writes one element of each output.
namespace nr {
namespace kernels {

// What finishing needs beside a state. A loop over outputs reads it beforehand: a compiler must
// assume that each write may change the arguments, and would work from them anew.
struct Terms {
  u64 length;
  wide ddof, order;
};

template <class C>
NR_INLINE Terms terms_of(thread const C& c, u64 length) {
  return {length, argument<wide>(c.args->call.ddof), argument<wide>(c.args->call.order)};
}

// The three ways to know how many values were kept.
struct CountedByLength {
  template <class R, class T>
  NR_INLINE static R of(typename T::State, u64 length) {
    return R(length);
  }
};
template <int N>
struct CountedByFold {
  template <class R, class T>
  NR_INLINE static R of(typename T::State s, u64) {
    return R(Nth<N, T>::Fold::count(Nth<N, T>::of(s)));
  }
};
template <int N>
struct CountedByTally {
  template <class R, class T>
  NR_INLINE static R of(typename T::State s, u64) {
    return R(Nth<N, T>::of(s).total);
  }
};

// Output number Which: the N-th state, finished by Rule and cast to Out.
template <int Which, class Rule, int N, class Counter, class Out>
struct Answer {
  using Result = typename Rule::Result;
  using Unrounded = IfFamily<Result, kReal, Loaded<Result>, Result>;

  template <class C>
  NR_INLINE static void write(thread const C& c, StateOf<C> states, IndexOf<C> at, Terms terms) {
    using J = typename C::Job;
    using Part = Nth<N, typename J::Tally>;
    using V = Loaded<Inexact<typename J::Element>>;
    using R = Real<V>;
    constant Call& call = c.args->call;

    Finishing<V> f = {Counter::template of<R, typename J::Tally>(states, terms.length), V(),
                      (J::options & kCentered) != 0, R(terms.ddof), R(terms.order)};
    if (f.has_center) f.center = binding<V>(c, kOperand)[at];
    auto state = Part::of(states);
    if ((J::options & kSeeded) != 0) {
      state = Part::Fold::merge(argument<typename Part::Fold::State>(call.seed), state);
    }
    Out answer = recast<Out>(recast<Unrounded>(Rule::finish(state, f)));
    if ((J::options & kFilled) != 0 && f.count == 0) {
      answer = argument<Out>(call.fill);
    } else if ((J::options & kWatched) != 0 && f.count <= greater(f.ddof, R(0))) {
      binding<u32>(c, kMailbox)[(f.count == 0 ? kNothingKept : kNoFreedom) + Which] = 1;
    }
    binding<Out>(c, kFirstOutput + Which)[at] = answer;
  }
};

// The N-th state as it is, in a record of Size bytes.
template <int N, int Offset, int Size>
struct Recorded {
  template <class C>
  NR_INLINE static void write(thread const C& c, StateOf<C> states, IndexOf<C> at, Terms) {
    using Part = Nth<N, typename C::Job::Tally>;
    device u8* record = binding<u8>(c, kFirstOutput) + u64(at) * Size;
    *reinterpret_cast<device typename Part::Fold::State*>(record + Offset) = Part::of(states);
  }
};

template <class A, class B>
struct Answers {
  template <class C>
  NR_INLINE static void write(thread const C& c, StateOf<C> states, IndexOf<C> at, Terms terms) {
    A::write(c, states, at, terms);
    B::write(c, states, at, terms);
  }
};

template <class C>
NR_INLINE void write_answer(thread const C& c, StateOf<C> state, IndexOf<C> at) {
  C::Job::Answer::write(c, state, at, terms_of(c, c.args->call.length));
}

}  // namespace kernels
}  // namespace nr
