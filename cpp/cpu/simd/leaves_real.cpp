// The leaves are divided by dtype only so that they compile in parallel.
#include "cpu/simd/leaves.h"

namespace nr::cpu::NR_ISA {

template const Leaves* leaves_of<DType::kFloat16>();
template const Leaves* leaves_of<DType::kBFloat16>();
template const Leaves* leaves_of<DType::kFloat32>();
template const Leaves* leaves_of<DType::kFloat64>();

template std::span<const Fusion> fusions_of<DType::kFloat16>();
template std::span<const Fusion> fusions_of<DType::kBFloat16>();
template std::span<const Fusion> fusions_of<DType::kFloat32>();
template std::span<const Fusion> fusions_of<DType::kFloat64>();

template std::span<const Casting> castings_of<DType::kFloat16>();
template std::span<const Casting> castings_of<DType::kBFloat16>();
template std::span<const Casting> castings_of<DType::kFloat32>();
template std::span<const Casting> castings_of<DType::kFloat64>();

}  // namespace nr::cpu::NR_ISA
