#pragma once

#include "python/function.h"

namespace nr::python {

// f(a) or f(a, axis) on a small NumPy array, where the usual steps would take longer than the
// reduction. Gives null for any other call, and for one that must warn or raise.
nb::object reduce_if_small(const Function& function, const Arguments& arguments);

}  // namespace nr::python
