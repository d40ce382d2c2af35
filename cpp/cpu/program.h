// What every thread of a call needs to know, apart from the shape of the work.
#pragma once

#include "core/recipe.h"
#include "cpu/kernels.h"

namespace nr::cpu {

// An array that is read: the input or the mask.
struct Operand {
  const std::byte* data;
  const std::byte* end;  // of the highest element
  i64 size;              // of an element
};

// Whether an op's leaves take elements of this dtype without a cast.
inline bool reads_as_it_is(const OpInfo& info, DType dtype) {
  return info.input == dtype || (is_integer(info.input) && is_integer(dtype));
}

struct Program {
  Program(const Reduction& call, const Recipe& steps, const Kernels& set = cpu::kernels());

  struct State {
    const Leaves* leaves;
    const FoldInfo* fold;
    int first_plane;
    Convert convert;  // from the element to what the leaves read, if that is something else
    i64 size;         // of what they read
    bool screens_nan;
  };

  // Where one state's fields lie among those of all states.
  static Planes planes_of(const State& state, Planes all) {
    return {all.data + state.first_plane * all.pitch, all.pitch};
  }
  const Leaves& leaves_of(Op op) const {
    return kernels.leaves[static_cast<int>(recipe.element)][static_cast<int>(op)];
  }
  // Whether values this far apart go through a buffer on their way to the leaves.
  bool stages(i64 step) const { return converts || step != input.size; }
  Convert cast(DType from, DType to) const {
    return kernels.casts[static_cast<int>(from)][static_cast<int>(to)];
  }

  const Reduction& reduction;
  const Recipe& recipe;
  const Kernels& kernels;
  Operand input{};
  Operand mask{};                              // with no data if there is none
  FixedVector<State, kMaxOutputs + 2> states;  // as the recipe lists them
  FixedVector<State, kMaxOutputs + 2> passes;  // the same, but that one pass may feed two
  FixedVector<std::uint8_t, (kMaxOutputs + 2) * kMaxFields> field_sizes;  // one for each plane
  i64 state_bytes = 0;                                                    // of one lane
  i64 answer_bytes = 0;                                                   // likewise
  i64 lanes = 1;        // of the state that has the most
  i64 widest = 1;       // the largest size that a value has on its way to the leaves
  DType fed;            // what the values are cast to on that way, before any state's own cast
  bool converts;        // they are swapped or cast at all
  bool settles = true;  // every state can
  bool takes_strips = false;  // some pass does
  i64 longest_run;            // that every state can start from
  bool is_light;              // the arithmetic is nothing beside the wait for memory
};

}  // namespace nr::cpu
