// Turns a tile's states into answers, and puts those in the outputs.
#pragma once

#include "core/plan.h"
#include "cpu/program.h"
#include "cpu/workspace.h"

namespace nr::cpu {

inline std::byte* place_of(const Output& output, i64 element) {
  return output.address.data + element * size_of(output.dtype);
}

// The Outcome of a call, which its threads lower as they go.
class SharedOutcome {
 public:
  explicit SharedOutcome(int outputs);
  void lower(int output, double count);
  const Outcome& get() const { return fewest_; }

 private:
  Outcome fewest_;
};

// Finished lanes.
struct Tile {
  Planes states;
  Planes spare;      // as large, and free to use
  const Axes& axes;  // of the lanes, innermost first
  i64 output;        // where the first lane goes
  i64 length;        // the fewest values that any lane was given
  // Each lane's, if they differ.
  const double* lengths = nullptr;
  // What to add to each lane's index, beside the axes' index steps.
  const i64* indices = nullptr;
};

class Finisher {
 public:
  // Tiles that follow one another as `bundling` says are written together, up to its size.
  Finisher(const Program& program, Workspace& workspace, SharedOutcome& outcome,
           const Axis& bundling = {1})
      : program_(program), workspace_(workspace), outcome_(outcome), bundling_(bundling) {}

  void finish(const Tile& tile);
  // Writes the answers that are waiting for their bundle to fill.
  void flush();
  i64 held_tiles() const { return held_.tiles; }

 private:
  void hold(const Tile& tile, i64 lanes);
  void answer(int which, const Tile& tile, i64 lanes, std::byte* destination);

  const Program& program_;
  Workspace& workspace_;
  SharedOutcome& outcome_;
  const Axis bundling_;
  struct {
    i64 tiles = 0;
    i64 lanes = 0;
    i64 output = 0;
    Axes axes;
  } held_;
};

}  // namespace nr::cpu
