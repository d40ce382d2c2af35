// Which states a call accumulates, and which of them each answer is finished from.
#pragma once

#include "core/reduction.h"

namespace nr {

struct Recipe {
  struct State {
    Op op;  // one of the ops whose fold and load policy this is
    const OpInfo* info;
    int record_offset;  // a multiple of 8
    bool screens_nan;   // NaN is dropped before a cast to integers, which would hide it
  };

  struct Answer {
    Op op;  // the op asked for, or a stand-in that gives the same answer from a shared state
    const OpInfo* info;
    int state;
    // The state that knows how many values were kept: either its fold has count(), or it is a
    // Count. kNoCounter if the length of the reduction will do.
    int counter;
  };
  static constexpr int kNoCounter = -1;

  // The state that has the fold and the load policy of this op, or -1.
  int find(const OpInfo& info, bool screens_nan = false) const;

  DType element;  // Reduction::element, or the input's dtype if the cast changes no answer
  FixedVector<State, kMaxOutputs + 2> states;
  FixedVector<Answer, kMaxOutputs> answers;  // one for each output
  int record_size = 0;                       // of all states of one output element
  bool indexes = false;                      // some state reads positions
};

// Reads only the dtypes, the ops, and which of where, initial, fill, center and records are there.
// With records, `element` stays as it was given, so that every chunk of an array agrees.
Recipe make_recipe(const Reduction& reduction);

}  // namespace nr
