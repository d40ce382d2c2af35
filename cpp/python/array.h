// An argument's memory, and where it is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/addresses.h"
#include "core/fixed_vector.h"
#include "gpu/devices.h"
#include "python/python.h"

namespace nr::python {

// A GPU, or nothing for the host.
using Place = std::optional<gpu::DeviceId>;
std::string name_of(const Place& place);

using Extents = FixedVector<std::int64_t, kMaxRank>;
// Reads a tuple of integers.
Extents extents_of(nb::handle tuple);
inline std::string text_of(const Extents& shape) { return repr_of(tuple_of(shape)); }

constexpr AxisSet all_axes(int rank) { return rank == 0 ? 0 : ~AxisSet{0} >> (kMaxRank - rank); }

class Library;

// The shape and strides are copies: another thread may change the object's during a long call.
struct Array {
  Array() {}  // NOLINT(modernize-use-equals-default): std::optional would zero the extents

  nb::handle object;
  const Library* library = nullptr;
  Place place;
  void* stream = nullptr;  // the one on which the library would use the array next
  Address address;
  DType dtype = DType::kBool;
  bool swapped = false;
  PyArray_Descr* time = nullptr;  // for kTime, the dtype with its unit
  // How its library makes the results for it.
  struct {
    Place place;
    bool c_order = false;  // whatever layout is asked for
    bool scalars = false;  // NumPy's, in place of 0-d arrays
  } results;
  Extents shape;
  Extents strides;  // in bytes

  int rank() const { return shape.size(); }
  ArrayView view() const { return {address, dtype, swapped, shape, strides}; }
  void set_c_strides();
  // Takes that shape by NumPy's rules, or returns false.
  bool broadcast_to(const Extents& target);
};

bool may_overlap(const Array& a, const Array& b);

enum class SelfOverlap : std::uint8_t { kNo, kPerhaps, kYes };
SelfOverlap self_overlap(const Array& array);

}  // namespace nr::python
