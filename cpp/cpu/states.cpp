#include "cpu/states.h"

#include <cstring>

#include "cpu/items.h"

namespace nr::cpu {
namespace {

// Calls visit(plane, size, offset in a record) for each field of each state.
template <class Visit>
void for_each_plane(const Program& program, Planes planes, Visit visit) {
  for (int i = 0; i < program.states.size(); ++i) {
    const FoldInfo& fold = *program.states[i].fold;
    const Planes own = Program::planes_of(program.states[i], planes);
    for (int field = 0; field < fold.field_count; ++field) {
      visit(own.data + field * own.pitch, i64{fold.field_sizes[field]},
            program.recipe.states[i].record_offset + fold.field_offsets[field]);
    }
  }
}

}  // namespace

void fill_states(const FoldInfo& fold, const StateRecord& record, Planes planes, i64 lanes) {
  for (int field = 0; field < fold.field_count; ++field) {
    const i64 size = fold.field_sizes[field];
    const std::byte* const value = &record.bytes[fold.field_offsets[field]];
    kernels().gather({value, value + size, size, lanes, 0, nullptr, 1, 0,
                      planes.data + field * planes.pitch, 0});
  }
}

void clear_states(const Program& program, Planes planes, i64 lanes) {
  for (const Program::State& state : program.states)
    fill_states(*state.fold, state.fold->identity, Program::planes_of(state, planes), lanes);
}

void copy_states(const Program& program, Planes to, i64 to_lane, Planes from, i64 from_lane,
                 i64 lanes) {
  for (const i64 size : program.field_sizes) {
    copy_items(to.data + to_lane * size, size, from.data + from_lane * size, size, size, lanes);
    to.data += to.pitch;
    from.data += from.pitch;
  }
}

void scatter_states(const Program& program, Planes to, const i64* places, Planes from, i64 count,
                    i64 width) {
  for (const i64 field_size : program.field_sizes) {
    with_size(field_size, [=](auto size) {
      for (i64 i = 0; i < count; ++i) {
        for (i64 lane = 0; lane < width; ++lane) {
          std::memcpy(to.data + (places[i] * width + lane) * size,
                      from.data + (i * width + lane) * size, size);
        }
      }
    });
    to.data += to.pitch;
    from.data += from.pitch;
  }
}

void merge_states(const Program& program, Planes into, Planes from, i64 lanes) {
  for (const Program::State& state : program.states)
    state.leaves->merge(Program::planes_of(state, into), Program::planes_of(state, from), 0, lanes,
                        0);
}

void merge_parts(const Program& program, Planes planes, i64 parts, i64 lanes, i64 index_step) {
  for (const Program::State& state : program.states) {
    const Planes own = Program::planes_of(state, planes);
    for (i64 left = parts; left > 1;) {
      const i64 moved = left / 2;
      left -= moved;
      state.leaves->merge(own, own, left * lanes, moved * lanes, left * index_step);
    }
  }
}

Planes fold_lanes(const Program& program, Axes& lanes, Planes planes, Planes spare) {
  // From the outermost axis in, as that one needs no regrouping and leaves less for the others.
  i64 inner = 1;
  for (const Axis& axis : lanes) inner *= axis.size;
  i64 outer = 1;
  for (int i = lanes.size() - 1; i >= 0; --i) {
    const Axis axis = lanes[i];
    inner /= axis.size;
    if (axis.role != Role::kReduced) {
      outer *= axis.size;
      continue;
    }
    if (outer > 1) {
      for (int plane = 0; plane < program.field_sizes.size(); ++plane) {
        const i64 item = inner * program.field_sizes[plane];
        const std::byte* const from = planes.data + plane * planes.pitch;
        program.kernels.gather({from, from + planes.pitch, item, outer, axis.size * item, nullptr,
                                axis.size, item, spare.data + plane * spare.pitch, outer * item});
      }
      std::swap(planes, spare);
    }
    merge_parts(program, planes, axis.size, outer * inner, axis.step.index);
    lanes.erase(i);
  }
  return planes;
}

void write_records(const Program& program, Planes planes, i64 lane, i64 lane_step, i64 count,
                   std::byte* records, i64 step) {
  const i64 record_size = program.recipe.record_size;
  for (i64 i = 0; i < count; ++i) std::memset(records + i * step * record_size, 0, record_size);
  for_each_plane(program, planes, [&](const std::byte* plane, i64 size, i64 offset) {
    copy_items(records + offset, step * record_size, plane + lane * size, lane_step * size, size,
               count);
  });
}

void read_records(const Program& program, Planes planes, i64 count, const std::byte* records) {
  for_each_plane(program, planes, [&](std::byte* plane, i64 size, i64 offset) {
    copy_items(plane, size, records + offset, program.recipe.record_size, size, count);
  });
}

}  // namespace nr::cpu
