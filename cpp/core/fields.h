// Reaches the fields of an op's state, so that no op has to list them.
#pragma once

#include <type_traits>

#include "core/host_dialect.h"

namespace nr {

struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

// Calls visit(a_field, b_field) on each pair of innermost fields, in the order of declaration.
template <class A, class B, class Visit>
NR_INLINE void for_each_field(A& a, B& b, Visit&& visit) {
  using State = std::remove_const_t<A>;
  if constexpr (!std::is_aggregate_v<State>) {
    visit(a, b);
  } else if constexpr (std::is_empty_v<State>) {
    return;
  } else if constexpr (requires { State{AnyField{}, AnyField{}, AnyField{}}; }) {
    auto& [a0, a1, a2] = a;
    auto& [b0, b1, b2] = b;
    for_each_field(a0, b0, visit);
    for_each_field(a1, b1, visit);
    for_each_field(a2, b2, visit);
  } else if constexpr (requires { State{AnyField{}, AnyField{}}; }) {
    auto& [a0, a1] = a;
    auto& [b0, b1] = b;
    for_each_field(a0, b0, visit);
    for_each_field(a1, b1, visit);
  } else {
    auto& [a0] = a;
    auto& [b0] = b;
    for_each_field(a0, b0, visit);
  }
}

}  // namespace nr
