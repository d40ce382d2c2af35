// The leaves are divided by dtype only so that they compile in parallel.
#include "cpu/simd/leaves.h"

namespace nr::cpu::NR_ISA {

template const Leaves* leaves_of<DType::kFloat16>();
template const Leaves* leaves_of<DType::kBFloat16>();
template const Leaves* leaves_of<DType::kFloat32>();
template const Leaves* leaves_of<DType::kFloat64>();

template const Leaves* summary_of<DType::kFloat16>();
template const Leaves* summary_of<DType::kBFloat16>();
template const Leaves* summary_of<DType::kFloat32>();
template const Leaves* summary_of<DType::kFloat64>();

}  // namespace nr::cpu::NR_ISA
