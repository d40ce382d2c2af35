#include "python/request.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/errors.h"
#include "python/checks.h"
#include "python/parse.h"
#include "python/result_types.h"

namespace nr::python {

Request::Request(const Function& function, Operands& operands, Purpose purpose)
    : function(function), operands(operands), input(operands.input), work(input.place) {
  if (const nb::handle device = argument(Parameter::device)) work = parse_place(device, work);
  reduction.input = input.view();
  choose_ops();
  choose_axes();
  choose_dtypes();
  if (operands.arguments.has_keywords()) choose_keywords();
  if (purpose != Purpose::kStates && (length == 0 || operands.where)) check_identities(*this);
  if (length > std::numeric_limits<std::int32_t>::max()) check_index_width(*this);

  output_strides = extents;
  if (count != 1) {
    const bool c_order = purpose != Purpose::kResults || input.results.c_order || info(0).indexes;
    lay_out_output(reduction.input, extents, c_order, output_strides);
  }
  reduction.outputs = outputs;
  reduction.output_strides = output_strides;
}

DType Request::center_dtype() const { return on_device(info(0).center); }

Extents Request::as_result(const Extents& for_each_axis) const {
  Extents result;
  for (int axis = 0; axis < for_each_axis.size(); ++axis) {
    if (keepdims || !contains(reduction.axes, axis)) result.push_back(for_each_axis[axis]);
  }
  return result;
}

void Request::choose_ops() {
  const auto add = [&](const Function& source) {
    if (std::ranges::count(sources, &source) > 0) {
      throw ValueError("ops lists '" + source.name + "' twice");
    }
    sources.push_back(&source);
    outputs.push_back({source.op.value_or(Op{})});
  };
  if (function.op) [[likely]] {
    add(function);
    if (const nb::handle order = argument(Parameter::ord)) choose_norm(order);
  } else if (const nb::handle op = argument(Parameter::op)) {
    add(find_function(op, true));
  } else {
    const nb::handle ops = function.ops ? function.ops : argument(Parameter::ops);
    if (!PyTuple_Check(ops.ptr()) && !PyList_Check(ops.ptr())) {
      throw TypeError("ops must be a tuple of names, such as ('min', 'max'), not " + repr_of(ops));
    }
    names = owned(PySequence_Tuple(ops.ptr()));
    for (const nb::handle name : nb::borrow<nb::tuple>(names)) add(find_function(name, true));
    if (outputs.empty()) throw ValueError("ops must name at least one op");
  }
}

void Request::choose_norm(nb::handle order) {
  if (PyUnicode_Check(order.ptr())) {
    throw ValueError("Invalid norm order " + repr_of(order) + " for vectors");
  }
  const double p = reduction.order = parse_number(order, "ord");
  Op& op = outputs[0].op;
  if (std::abs(p) >= 0x1p64) {  // as good as infinite, and perhaps too much for a float
    op = p > 0 ? Op::absmax : Op::absmin;
  } else if (p == 0) {
    op = Op::count_nonzero;
  } else if (p != 2) {
    op = p == 1 ? Op::norm1 : Op::normp;
  }
}

void Request::choose_axes() {
  if (function.takes(Parameter::offsets)) {
    choose_segments();
  } else {
    // These count along the axes in NumPy, and so find that a 0-d array has none.
    const bool strict = function.op == Op::mean || function.op == Op::var ||
                        function.op == Op::std || function.op == Op::norm2;
    reduction.axes = parse_axes(argument(Parameter::axis), input.rank(), !strict);
    if (const nb::handle flag = argument(Parameter::keepdims)) {
      keepdims = parse_flag(flag, "keepdims");
    }
  }

  bool too_large = false;
  for (int axis = 0; axis < input.rank(); ++axis) {
    std::int64_t extent = input.shape[axis];
    if (contains(reduction.axes, axis)) {
      length *= extent;
      extent = reduction.segments != nullptr ? segments.count : 1;
    }
    extents.push_back(extent);
    too_large |= __builtin_mul_overflow(count, extent, &count);
  }
  constexpr std::int64_t kMostElements = std::int64_t{1} << 52;
  if (too_large || count > kMostElements) {
    throw MemoryError("cannot allocate a result of shape " + text_of(as_result(extents)));
  }
}

void Request::choose_segments() {
  const nb::handle given = argument(Parameter::axis);
  const int axis = parse_axis(given ? given : nb::int_(0), input.rank());
  reduction.axes = AxisSet{1} << axis;
  reduction.segments = &segments;
  keepdims = true;

  const nb::handle size = argument(Parameter::size);
  if (size.is_valid() == operands.offsets.has_value()) {
    throw TypeError("segment_reduce() needs either offsets or size, and not both");
  }
  if (!operands.offsets) {
    segments.size = parse_integer(size, "size");
    if (segments.size < 1) throw ValueError("size must be at least 1, not " + repr_of(size));
    const std::int64_t n = input.shape[axis];
    segments.count = n / segments.size + static_cast<int>(n % segments.size != 0);
    return;
  }
  const Array& offsets = *operands.offsets;
  if (offsets.rank() != 1 || offsets.shape[0] == 0) {
    throw ValueError("offsets must be 1-D, with n + 1 positions for n runs, but has shape " +
                     text_of(offsets.shape));
  }
  if (!is_integer(offsets.dtype) || offsets.dtype == DType::kBool) {
    throw TypeError("offsets must be integers, not " + std::string(name_of(offsets.dtype)));
  }
  segments.count = offsets.shape[0] - 1;
  segments.offsets = offsets.view();
}

void Request::choose_dtypes() {
  // As in NumPy, times keep their dtype whatever is asked for.
  std::optional<DType> asked = input.time == nullptr ? operands.dtype : std::nullopt;
  if (asked == DType::kTime) throw TypeError("dtype cannot turn numbers into times");
  if (input.time != nullptr) check_time(*this);

  reduction.element = asked.value_or(input.dtype);
  if (!asked && (operands.mean || operands.out)) widen_element();

  for (int i = 0; i < outputs.size(); ++i) {
    const Function& source = *sources[i];
    Output& output = outputs[i];
    output.dtype = info_of(source.op.value_or(output.op), reduction.element).result;
    const bool as_asked = asked && source.takes(Parameter::dtype);
    if (as_asked) output.dtype = *asked;
    // NumPy's nanvar, unlike its var, does not pass on the width of `mean`.
    if (!asked && operands.mean && info(i).skips_nan)
      output.dtype = info_of(output.op, input.dtype).result;
    if (const nb::handle initial = argument(Parameter::initial)) {
      value_ = parse_value(initial, input, output);
      reduction.initial = &value_;
    }
    if (!as_asked) output.dtype = on_device(output.dtype);
    output.dtype =
        input.library->result_dtype(input, output.dtype, !as_asked && is_total(output.op));
    if (operands.out) {
      if ((output.dtype == DType::kTime) != (operands.out->time != nullptr)) {
        throw TypeError("out must hold times if the result does, and numbers if it does not");
      }
      // An integer result wraps or truncates before it is cast to `out`.
      if (!as_asked || !is_integer(reduction.element)) output.dtype = operands.out->dtype;
    }
    if (asked || operands.out) check_casts(output.op, input.dtype, reduction.element, output.dtype);
  }
}

void Request::widen_element() {
  DType element = input.dtype;
  if (operands.mean && !operands.mean_is_number)
    element = element_for_mean(element, operands.mean->dtype);
  if (operands.out) element = element_for_out(outputs[0].op, element, operands.out->dtype);
  reduction.element = element != input.dtype ? on_device(element) : element;
}

void Request::choose_keywords() {
  if (const nb::handle ddof = argument(Parameter::ddof))
    reduction.ddof = parse_number(ddof, "ddof");
  if (const nb::handle correction = argument(Parameter::correction)) {
    if (reduction.ddof != 0)
      throw ValueError("ddof and correction can't be provided simultaneously.");
    reduction.ddof = parse_number(correction, "correction");
  }
  if (const nb::handle fill = argument(Parameter::fill)) {
    value_ = parse_value(fill, input, outputs[0]);
    reduction.fill = &value_;
  }
  check_places(*this);
  if (operands.where) choose_where(*operands.where);
  if (operands.mean) choose_mean(*operands.mean);
  if (operands.out) check_out(*this, *operands.out);
}

void Request::choose_where(Array& where) {
  if (where.dtype != DType::kBool) {
    throw TypeError("where must be an array of bool, not of " + std::string(name_of(where.dtype)));
  }
  if (!where.broadcast_to(input.shape)) {
    throw ValueError("where has shape " + text_of(where.shape) +
                     ", which does not broadcast to the array's " + text_of(input.shape));
  }
  where_ = where.view();
  reduction.where = &where_;
}

void Request::choose_mean(Array& mean) const {
  if (mean.time != nullptr || (is_complex(mean.dtype) && !is_complex(reduction.element))) {
    throw TypeError("mean must be real, not " + std::string(name_of(mean.dtype)));
  }
  if (!mean.broadcast_to(extents)) {
    throw ValueError("mean has shape " + text_of(mean.shape) + ", which does not broadcast to " +
                     text_of(extents) + "; compute it with keepdims=True");
  }
}

}  // namespace nr::python
