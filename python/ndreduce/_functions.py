"""The reductions' signatures and docstrings. `native` gives each its body, by its name."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

from ._native import native

Axis = SupportsIndex | str | tuple[SupportsIndex | str, ...] | None


@native
def sum(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """The sum over the given axes.

    Integers add in 64 bits, and wrap. Floats are within 8 eps times the sum of their magnitudes,
    at any length and along any axis. `help(ndreduce)` describes the keywords.

    >>> nr.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    """


@native
def prod(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """The product over the given axes.

    A floating product does not overflow or underflow on its way to an answer that is in range.

    >>> nr.prod([1e300, 1e300, 0.0])
    np.float64(0.0)
    """


@native
def min(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """The least value, or NaN if there is one. With `where`, it needs `initial`.

    >>> nr.min([[3, 1], [2, 4]], axis=1)
    array([1, 2])
    """


@native
def max(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """The greatest value, or NaN if there is one. With `where`, it needs `initial`.

    >>> nr.max([3, 9, 4], where=[True, False, True], initial=0)
    np.int64(4)
    """


@native
def any(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    device: str | None = None,
) -> Any:
    """Whether any value is not zero. NaN is not zero.

    >>> nr.any([[0, 1], [0, 0]], axis=1)
    array([ True, False])
    """


@native
def all(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    device: str | None = None,
) -> Any:
    """Whether no value is zero. NaN is not zero.

    >>> nr.all([[1, 1], [1, 0]], axis=1)
    array([ True, False])
    """


@native
def mean(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    device: str | None = None,
) -> Any:
    """The arithmetic mean. That of integers is float64, and never wraps.

    >>> nr.mean(np.full(6, 2**62))
    np.float64(4.611686018427388e+18)
    """


@native
def var(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
    device: str | None = None,
) -> Any:
    """The sum of squared deviations, divided by the count less `ddof` (or `correction`).

    It takes one pass, is within 16 eps however large the mean, and is exactly 0 for constant data.
    `mean`, shaped as with `keepdims`, is the center to measure from in place of the data's own.

    >>> nr.var(1e9 + np.array([1.0, 2.0, 3.0]), ddof=1)
    np.float64(1.0)
    """


@native
def std(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
    device: str | None = None,
) -> Any:
    """The standard deviation: the square root of `var`, with the same keywords.

    >>> nr.std([[1, 5], [3, 5]], axis=0)
    array([1., 0.])
    """


@native
def argmin(
    a: Any, axis: Axis = None, out: Any = None, *, keepdims: bool = False, device: str | None = None
) -> Any:
    """The index of the first least value, or of the first NaN.

    With several axes, the index counts in C order over those axes.

    >>> nr.argmin([[4, 1], [1, 7]])
    np.int64(1)
    """


@native
def argmax(
    a: Any, axis: Axis = None, out: Any = None, *, keepdims: bool = False, device: str | None = None
) -> Any:
    """The index of the first greatest value, or of the first NaN.

    With several axes, the index counts in C order over those axes.

    >>> nr.argmax(np.arange(12).reshape(2, 2, 3), axis=(1, 2))
    array([5, 5])
    """


@native
def count_nonzero(
    a: Any, axis: Axis = None, *, keepdims: bool = False, device: str | None = None
) -> Any:
    """How many values are not zero.

    >>> nr.count_nonzero([[0, 2], [3, 4]], axis=0)
    array([1, 2])
    """


@native
def ptp(
    a: Any, axis: Axis = None, out: Any = None, keepdims: bool = False, *, device: str | None = None
) -> Any:
    """The greatest value less the least, in one pass. Integers keep their dtype, and wrap.

    >>> nr.ptp([4, 9, 2])
    np.int64(7)
    """


@native
def absmax(
    a: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Any = True,
    device: str | None = None,
) -> Any:
    """The greatest magnitude: unsigned for integers, real for complex numbers, and 0 for nothing.

    >>> nr.absmax(np.int8([5, -128]))
    np.uint8(128)
    """


@native
def nansum(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """`sum`, skipping NaN and NaT.

    >>> nr.nansum([1.5, np.nan, 4.0])
    np.float64(5.5)
    """


@native
def nanprod(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """`prod`, skipping NaN.

    >>> nr.nanprod([2.0, np.nan, 4.0])
    np.float64(8.0)
    """


@native
def nanmin(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """`min`, skipping NaN and NaT. A slice with nothing else gives NaN, and warns.

    >>> nr.nanmin([2.0, np.nan, 4.0])
    np.float64(2.0)
    """


@native
def nanmax(
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    device: str | None = None,
) -> Any:
    """`max`, skipping NaN and NaT. A slice with nothing else gives NaN, and warns.

    >>> nr.nanmax([2.0, np.nan, 4.0])
    np.float64(4.0)
    """


@native
def nanmean(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    device: str | None = None,
) -> Any:
    """`mean`, skipping NaN and NaT. A slice with nothing else gives NaN, and warns.

    >>> nr.nanmean([2.0, np.nan, 4.0])
    np.float64(3.0)
    """


@native
def nanvar(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
    device: str | None = None,
) -> Any:
    """`var`, skipping NaN. A slice with no more than `ddof` numbers gives NaN, and warns.

    >>> nr.nanvar([2.0, np.nan, 6.0])
    np.float64(4.0)
    """


@native
def nanstd(
    a: Any,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
    device: str | None = None,
) -> Any:
    """`std`, skipping NaN. A slice with no more than `ddof` numbers gives NaN, and warns.

    >>> nr.nanstd([2.0, np.nan, 6.0])
    np.float64(2.0)
    """


@native
def nanargmin(
    a: Any, axis: Axis = None, out: Any = None, *, keepdims: bool = False, device: str | None = None
) -> Any:
    """`argmin`, skipping NaN and NaT. A slice with nothing else is a ValueError.

    >>> nr.nanargmin([np.nan, 4.0, 2.0])
    np.int64(2)
    """


@native
def nanargmax(
    a: Any, axis: Axis = None, out: Any = None, *, keepdims: bool = False, device: str | None = None
) -> Any:
    """`argmax`, skipping NaN and NaT. A slice with nothing else is a ValueError.

    >>> nr.nanargmax([np.nan, -np.inf])
    np.int64(1)
    """


@native
def nancount(
    a: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Any = True,
    device: str | None = None,
) -> Any:
    """How many values are not NaN or NaT.

    >>> nr.nancount([[1.0, np.nan], [2.0, 3.0]], axis=0)
    array([2, 1])
    """


@native
def logsumexp(
    a: Any, axis: Axis = None, *, keepdims: bool = False, device: str | None = None
) -> Any:
    """`log(sum(exp(a)))`, in one pass and without overflow. That of nothing is -inf.

    >>> nr.logsumexp([1000.0, 1000.0]).round(3)
    np.float64(1000.693)
    """


@native
def vector_norm(
    a: Any,
    *,
    axis: Axis = None,
    keepdims: bool = False,
    ord: float | None = 2,
    device: str | None = None,
) -> Any:
    """`sum(abs(a) ** ord) ** (1 / ord)`, as in `numpy.linalg`.

    Order 0 counts the values that are not zero; inf and -inf give the extreme magnitudes.

    >>> nr.vector_norm(np.float16([300, 400]))
    np.float16(500.0)
    """


@native
def minmax(a: Any, axis: Axis = None, *, keepdims: bool = False, device: str | None = None) -> Any:
    """`min` and `max` together, in one pass.

    >>> nr.minmax([4, 9, 2])
    Statistics(min=np.int64(2), max=np.int64(9))
    """


@native
def aggregate(
    a: Any,
    ops: Sequence[str],
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Any = True,
    dtype: Any = None,
    ddof: float = 0,
    device: str | None = None,
) -> Any:
    """Several reductions in one pass, as a named tuple in the order of `ops`.

    `ops` may name any function that has one result. `dtype` casts the values for all of them, and
    is the result's dtype for those that take it. An op with no identity, such as "max", raises
    ValueError if `where` leaves a slice empty.

    >>> nr.aggregate([1.0, 3.0], ("mean", "std", "argmax"))
    Statistics(mean=np.float64(2.0), std=np.float64(1.0), argmax=np.int64(1))
    """


@native
def segment_reduce(
    a: Any,
    op: str,
    *,
    offsets: Any = None,
    size: int | None = None,
    axis: SupportsIndex = 0,
    fill: Any = None,
    dtype: Any = None,
    ddof: float = 0,
    device: str | None = None,
) -> Any:
    """Cuts `axis` into runs, and reduces each with the function named `op`.

    Give either `size`, the length of every run but perhaps the last, or `offsets`: n + 1
    positions that never decrease, with run i from `offsets[i]` up to `offsets[i + 1]`. A run with
    nothing to reduce gives `fill`, or else what `op` gives or raises for an empty array. Indices
    count from the start of `axis`.

    >>> nr.segment_reduce([1, 2, 3, 4, 5], "sum", size=2)
    array([3, 7, 5])
    >>> nr.segment_reduce([1, 2, 3, 4, 5], "max", offsets=[0, 3, 3, 5], fill=-1)
    array([ 3, -1,  5])
    """
