// Copies of a slab's values or mask into a cached buffer, in a form that the leaves can read.
#pragma once

#include "cpu/lane_map.h"
#include "cpu/program.h"
#include "cpu/slab.h"

namespace nr::cpu {

// Closes the gaps between columns, if there are any, and keeps the order of everything.
Source compact(const Program& program, const Slab& slab, const Operand& operand,
               i64 Offsets::* which, std::byte* buffer, Lookahead* ahead);

// Gathers columns that lie as the map says, and pads them to fill a register.
Source regroup(const Program& program, const Slab& slab, const Operand& operand,
               i64 Offsets::* which, const LaneMap& map, std::byte* buffer, Lookahead* ahead);

// Applies a cast, in as few runs as the source allows.
Source convert(Convert function, Source from, i64 from_size, i64 to_size, const Slab& slab,
               std::byte* buffer);

// Clears the bools of `screen`, which convert() laid out, wherever `mask` is false.
void intersect(std::byte* screen, Source mask, const Slab& slab);

}  // namespace nr::cpu
