#include "core/recipe.h"

#include <algorithm>
#include <array>

namespace nr {
namespace {

// Beside any of `partners`, `op` is read off their state by `stand_in`. The first match counts.
struct Sharing {
  Op op;
  std::array<Op, 2> partners;
  Op stand_in;
};

constexpr std::array kSharings{
    Sharing{Op::mean, {Op::var, Op::std}, Op::moments_mean},
    Sharing{Op::nanmean, {Op::nanvar, Op::nanstd}, Op::nanmoments_mean},
    Sharing{Op::min, {Op::ptp, Op::ptp}, Op::range_min},
    Sharing{Op::max, {Op::ptp, Op::ptp}, Op::range_max},
    Sharing{Op::min, {Op::argmin, Op::argmin}, Op::value_at_min},
    Sharing{Op::max, {Op::argmax, Op::argmax}, Op::value_at_max},
    Sharing{Op::min, {Op::max, Op::max}, Op::range_min},
    Sharing{Op::max, {Op::min, Op::min}, Op::range_max},
};

Op shared_form(Op op, std::span<const Output> outputs, DType element) {
  for (const Sharing& sharing : kSharings) {
    const auto is_partner = [&](const Output& output) {
      return output.op == sharing.partners[0] || output.op == sharing.partners[1];
    };
    if (sharing.op == op && is_defined(sharing.stand_in, element) &&
        std::ranges::any_of(outputs, is_partner)) {
      return sharing.stand_in;
    }
  }
  return op;
}

// Whether casting only the answer is as good as casting every value.
bool cast_is_idle(const Reduction& reduction, Op op) {
  const DType from = reduction.input.dtype;
  const DType to = reduction.element;
  if (is_half(from)) return to == DType::kFloat32;
  if (!is_integer(from)) return false;
  const bool sum = op == Op::sum || op == Op::nansum;
  // Wrapping commutes with addition and multiplication.
  if (is_integer(to)) return to != DType::kBool && (sum || op == Op::prod || op == Op::nanprod);
  if (reduction.initial || reduction.center) return false;
  const bool exact = is_real(to) && !is_half(to) && size_of(from) < size_of(to);
  // A variance rounds the widest integers to float64 by itself.
  if (op == Op::var || op == Op::std) return exact || to == DType::kFloat64;
  return exact && (op == Op::mean || (sum && size_of(from) <= 2));
}

// NumPy's nanvar of integers is its var, whatever they are cast to. The two differ at ddof >= n.
Op for_input(Op op, DType input) {
  if (!is_integer(input)) return op;
  return op == Op::nanvar ? Op::var : op == Op::nanstd ? Op::std : op;
}

int find_or_add_state(Recipe& recipe, Op op, const OpInfo& info, DType input) {
  const bool screens_nan = input != recipe.element && !info.skips_nan && is_defined(op, input) &&
                           info_of(op, input).skips_nan;
  if (const int found = recipe.find(info, screens_nan); found >= 0) return found;
  recipe.states.push_back({op, &info, recipe.record_size, screens_nan});
  recipe.record_size += (info.fold->state_size + 7) / 8 * 8;
  recipe.indexes |= info.indexes;
  return recipe.states.size() - 1;
}

}  // namespace

int Recipe::find(const OpInfo& info, bool screens_nan) const {
  for (int i = 0; i < states.size(); ++i) {
    const OpInfo& other = *states[i].info;
    if (other.fold == info.fold && other.skips_nan == info.skips_nan &&
        states[i].screens_nan == screens_nan)
      return i;
  }
  return -1;
}

Recipe make_recipe(const Reduction& reduction) {
  Recipe recipe;
  recipe.element = reduction.element;
  if (reduction.element != reduction.input.dtype && !reduction.records &&
      std::ranges::all_of(reduction.outputs, [&](const Output& output) {
        return cast_is_idle(reduction, output.op);
      })) {
    recipe.element = reduction.input.dtype;
  }

  for (const Output& output : reduction.outputs) {
    Op op = for_input(output.op, reduction.input.dtype);
    if (reduction.outputs.size() > 1) op = shared_form(op, reduction.outputs, recipe.element);
    const OpInfo& info = info_of(op, recipe.element);
    const int state = find_or_add_state(recipe, op, info, reduction.input.dtype);
    const bool skips_nan = info.skips_nan || recipe.states[state].screens_nan;
    const bool selective = skips_nan || reduction.where != nullptr;
    const bool count_matters = info.uses_count || reduction.fill != nullptr ||
                               (info.lacks_identity && reduction.initial == nullptr);
    int counter = Recipe::kNoCounter;
    if (info.fold->counts) {
      if (selective || info.drops_nan) counter = state;
    } else if (selective && count_matters) {
      const Op count = skips_nan ? Op::nancount : Op::count;
      counter =
          find_or_add_state(recipe, count, info_of(count, recipe.element), reduction.input.dtype);
    }
    recipe.answers.push_back({op, &info, state, counter});
  }
  return recipe;
}

}  // namespace nr
