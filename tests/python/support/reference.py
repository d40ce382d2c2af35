"""Every reduction, written the slow and obvious way in long double, with its allowed error.

An op sees `x` and `valid`, both of shape (outputs, elements), in logical C order.
"""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

SUM_BOUND = 8  # eps x sum(|x|)
VAR_BOUND = 16  # eps, relative


@dataclass
class Expected:
    values: np.ndarray  # not yet rounded
    dtype: np.dtype
    error: np.ndarray | float = 0.0  # in units of eps, on top of one rounding


def is_inexact(dtype):
    return dtype.kind in "fc" or dtype.name == "bfloat16"


def eps(dtype):
    """The accumulator's eps: float32's for 16-bit floats."""
    return min(float(ml_dtypes.finfo(dtype).eps), 2.0**-23)


def widen(x):
    if x.dtype.kind == "c":
        return x.astype(np.clongdouble)
    return (x.astype(np.float32) if x.dtype.itemsize == 2 else x).astype(np.longdouble)


def to_rows(a, axes):
    kept = [axis for axis in range(a.ndim) if axis not in axes]
    sizes = [math.prod(a.shape[axis] for axis in part) for part in (kept, axes)]
    return np.ascontiguousarray(a.transpose(*kept, *axes)).reshape(sizes)


def reduced_axes(ndim, axis):
    return tuple(sorted(range(ndim) if axis is None else normalize_axis_tuple(axis, ndim)))


@np.errstate(all="ignore")
def reduce(op, a, axis=None, *, keepdims=False, where=True, **keywords):
    a = a.astype(a.dtype.newbyteorder("="), copy=False)
    axes = reduced_axes(a.ndim, axis)
    x, valid = to_rows(a, axes), to_rows(np.broadcast_to(where, a.shape), axes)
    if x.dtype == bool:
        x = x.view(np.uint8) != 0
    if op.startswith("nan"):
        valid = valid & (x == x)
    if op in ("nanmin", "nanmax"):
        keywords["nan_if_none"] = True
    if op in ("nanvar", "nanstd"):
        keywords["nan_if_few"] = is_inexact(x.dtype)
    if "mean" in keywords:
        keywords["mean"] = to_rows(np.broadcast_to(keywords["mean"], a.shape), axes)
    if (dtype := keywords.get("dtype")) is not None:
        x = x.astype(dtype)
    expected = globals()["_" + op.removeprefix("nan")](x, valid, **keywords)
    shape = [1 if i in axes else n for i, n in enumerate(a.shape) if keepdims or i not in axes]
    expected.error = np.broadcast_to(expected.error, len(x)).reshape(shape)
    expected.values = expected.values.reshape(shape)
    return expected


def _inexact(dtype):
    return dtype if is_inexact(dtype) else np.dtype(np.float64)


def _real(dtype):
    return np.zeros(0, _inexact(dtype)).real.dtype


def _fold(ufunc, x, valid, dtype, initial):
    """The terms of a sum or a product, `initial` among them, and the result's dtype."""
    if dtype is None and not is_inexact(x.dtype):
        x = x.astype(np.uint64 if x.dtype.kind == "u" else np.int64)
    neutral = np.array(ufunc.identity).astype(x.dtype)
    first = neutral if initial is None else np.array(initial).astype(x.dtype)
    terms = np.hstack([np.full((len(x), 1), first, x.dtype), np.where(valid, x, neutral)])
    return widen(terms) if is_inexact(x.dtype) else terms, x.dtype


def _sum(x, valid, dtype=None, initial=None):
    terms, dtype = _fold(np.add, x, valid, dtype, initial)
    error = SUM_BOUND * abs(terms).sum(1) if is_inexact(dtype) else 0
    return Expected(terms.sum(1, dtype=terms.dtype), dtype, error)


def _prod(x, valid, dtype=None, initial=None):
    terms, dtype = _fold(np.multiply, x, valid, dtype, initial)
    product = terms.prod(1, dtype=terms.dtype)
    return Expected(product, dtype, 2 * terms.shape[1] * abs(product) if is_inexact(dtype) else 0)


def _mean(x, valid, dtype=None):
    terms, count = np.where(valid, widen(x), 0), valid.sum(1)
    error = (SUM_BOUND + 1) * abs(terms).sum(1) / count  # one more for the division
    return Expected(terms.sum(1) / count, _inexact(x.dtype), error)


def _var(x, valid, dtype=None, ddof=0, correction=None, mean=None, nan_if_few=False):
    wide = widen(x.astype(_inexact(x.dtype)))
    if mean is None:
        if x.shape[1]:  # measured from one of its values, constant data is exactly 0
            wide = wide - np.take_along_axis(wide, valid.argmax(1)[:, None], 1)
        mean = _mean(wide, valid).values[:, None]
    squares = np.where(valid, abs(wide - widen(mean)) ** 2, 0).sum(1)
    freedom = valid.sum(1) - np.longdouble(ddof if correction is None else correction)
    variance = squares / np.maximum(freedom, 0)
    if nan_if_few:
        variance[freedom <= 0] = np.nan
    return Expected(variance, _real(x.dtype) if dtype is None else x.dtype, VAR_BOUND * variance)


def _std(x, valid, **keywords):
    variance = _var(x, valid, **keywords)
    return Expected(np.sqrt(variance.values), variance.dtype, VAR_BOUND * np.sqrt(variance.values))


def _first_best(x, valid, largest):
    """The first NaN, or else the first of the best. Complex parts are compared in turn."""
    if x.shape[1] == 0:
        raise ValueError("nothing to reduce")
    nans = valid & (x != x)
    wide = widen(x) if is_inexact(x.dtype) else x
    best = valid
    for part in (wide.real, wide.imag):
        fill = np.take_along_axis(part, best.argmax(1)[:, None], 1)
        candidates = np.where(best, part, fill)
        best = best & (part == (candidates.max(1) if largest else candidates.min(1))[:, None])
    return np.where(nans.any(1), nans.argmax(1), best.argmax(1))


def _index(x, valid, largest):
    index = _first_best(x, valid, largest)
    if not valid.any(1).all():
        raise ValueError("all NaN")
    return Expected(index, np.dtype(np.int64))


def _extreme(x, valid, largest, initial=None, nan_if_none=False):
    if initial is not None:
        x = np.hstack([np.full((len(x), 1), np.array(initial).astype(x.dtype), x.dtype), x])
        valid = np.hstack([np.ones((len(x), 1), bool), valid])
    values = np.take_along_axis(x, _first_best(x, valid, largest)[:, None], 1)[:, 0]
    if nan_if_none and is_inexact(x.dtype):
        values[~valid.any(1)] = np.nan
    return Expected(widen(values) if is_inexact(x.dtype) else values, x.dtype)


def _argmax(x, valid):
    return _index(x, valid, largest=True)


def _argmin(x, valid):
    return _index(x, valid, largest=False)


def _max(x, valid, **keywords):
    return _extreme(x, valid, largest=True, **keywords)


def _min(x, valid, **keywords):
    return _extreme(x, valid, largest=False, **keywords)


def _ptp(x, valid):
    return Expected(_max(x, valid).values - _min(x, valid).values, x.dtype)


def _absmax(x, valid):
    if is_inexact(x.dtype):
        # abs(inf + nan j) is inf, but NaN in either part is NaN.
        largest = np.where(valid, np.where(x == x, abs(widen(x)), np.nan), 0).max(1, initial=0)
        return Expected(largest, _real(x.dtype), 2 * largest if x.dtype.kind == "c" else 0)
    dtype = np.dtype(f"u{x.itemsize}") if x.dtype.kind == "i" else x.dtype
    return Expected((abs(x).astype(dtype) * valid).max(1, initial=0), dtype)


def _any(x, valid):
    return Expected(((x != 0) & valid).any(1), np.dtype(bool))


def _all(x, valid):
    return Expected(((x != 0) | ~valid).all(1), np.dtype(bool))


def _count_nonzero(x, valid):
    return _count(x, valid & (x != 0))


def _count(x, valid):
    return Expected(valid.sum(1), np.dtype(np.int64))


def _logsumexp(x, valid):
    if x.dtype.kind == "c":
        top = widen(x).real.max(1, initial=-np.inf)
        terms = np.exp(widen(x) - top[:, None])
        total = terms.sum(1)
        cancellation = abs(terms).sum(1) / abs(total)
        error = 16 * (abs(top) + abs(np.log(total)) + cancellation)
        return Expected(top + np.log(total), x.dtype, error)
    wide = np.sort(widen(x), axis=1)  # NaN last
    top = wide[:, -1] if x.shape[1] else np.full(len(x), -np.inf)
    rest = np.log1p(np.exp(wide[:, :-1] - top[:, None]).sum(1))
    values = np.where(np.isfinite(top), top + rest, top)
    return Expected(values, _inexact(x.dtype), 16 * (abs(top) + rest))


def _vector_norm(x, valid, ord=2):
    size = abs(widen(x))
    if ord == 0:
        norm = (size != 0).sum(1).astype(np.longdouble)
    elif math.isinf(ord):
        norm = size.max(1, initial=0) if ord > 0 else size.min(1)
    else:
        # In units of the dominant value, since even long double has too little range.
        unit = size.max(1, initial=0) if ord > 0 else size.min(1, initial=np.inf)
        unit = np.where(np.isfinite(unit) & (unit > 0), unit, 1)
        norm = unit * ((size / unit[:, None]) ** ord).sum(1) ** (1 / np.longdouble(ord))
    # A root magnifies the rounding of its exponent by the logarithm of the result.
    return Expected(norm, _real(x.dtype), (16 if ord in (1, 2) else 64) * norm)


@np.errstate(all="ignore")
def assert_matches(result, expected, dtype=None):
    """`dtype` is the result's, where a library or a device cannot give NumPy's."""
    result, dtype = np.asarray(result), dtype or expected.dtype
    assert (result.dtype, result.shape) == (dtype, expected.values.shape)
    want = expected.values
    if is_inexact(dtype):
        got, rounded, info = widen(result), widen(want.astype(dtype)), ml_dtypes.finfo(dtype)
        rounding = np.maximum(abs(want) * float(info.eps) / 2, float(info.smallest_subnormal) / 2)
        # Rounding twice, to float32 and then to 16 bits, can just miss the nearest value.
        allowed = expected.error * eps(dtype) + rounding * (1 + 2**-10)
        right = (got == rounded) | (np.isfinite(want) & (abs(got - want) <= allowed))
        right |= np.isnan(got) & np.isnan(want)
    else:
        right = result == want.astype(dtype)
        assert dtype.kind != "b" or (result.view(np.uint8) <= 1).all()
    if not right.all():
        first = tuple(map(int, np.argwhere(~right)[0]))
        raise AssertionError(
            f"{np.sum(~right)} of {right.size} outputs are wrong;"
            f" at {first}, {result[first]} should be {want[first]}"
        )
