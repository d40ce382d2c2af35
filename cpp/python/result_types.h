// NumPy's rules for dtypes, beyond what each op says of its own result.
#pragma once

#include "core/op.h"

namespace nr::python {

constexpr bool is_total(Op op) {
  return op == Op::sum || op == Op::prod || op == Op::nansum || op == Op::nanprod;
}

// What values are cast to when there is an `out` but no `dtype`: a wider `out` widens them.
DType element_for_out(Op op, DType input, DType out);

// Likewise for var's `mean`, whose digits would otherwise be lost.
DType element_for_mean(DType input, DType mean);

// Raises and warns as NumPy does about the casts that `dtype` and `out` ask for.
void check_casts(Op op, DType input, DType element, DType result);

// Whether the op makes sense for timedelta64 or, if `dates`, for datetime64.
bool suits_time(Op op, bool dates);

}  // namespace nr::python
