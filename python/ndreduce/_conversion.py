"""Turns objects into arrays, and raises where that would lose more than their type."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from . import _families, _guests, _nulls
from ._families import Family

_NEED_CONVERTING = (Family.ARROW, Family.SEQUENCE, Family.SCALAR, Family.OTHER)
_HARMLESS = (Family.SCALAR, Family.NUMPY)
_REFUSALS = {
    Family.SPARSE: "sparse arrays are not supported: use their own methods, or toarray()",
    Family.GROUP: "this is a group of arrays: pass one of them, as group[name]",
    Family.DEFERRED: "of Dask's collections only arrays are supported: use its own methods, or "
    "call compute() first",
}
_MAX_DIMENSIONS = 64


def plain(x: Any) -> Any:
    """`x` as an array that means just its numbers. Raises rather than drop a mask, null or unit."""
    x = as_array(x, _families.of(x))
    match _families.of(x):
        case Family.LABELLED:
            return plain(x.data)
        case Family.MASKED if np.ma.is_masked(x):
            raise TypeError("masked values cannot be used here: call filled() first")
        case Family.MASKED:
            return plain(x.data)
        case Family.OVERRIDING:
            raise TypeError(
                f"a {type(x).__name__} cannot be used here, since it would lose its units or "
                "whatever else it adds to its numbers: pass those alone"
            )
        case Family.MATRIX | Family.PANDAS:
            return np.asarray(x)
        case Family.CHUNKED:
            return plain(x.compute() if _families.is_lazy(x) else x[...])
    return x


def check_lossless(x: Any) -> None:
    """Raises if converting `x` to numbers would lose a mask, a null, a unit or a gradient."""
    _guests.admit(plain(x))


def as_array(x: Any, family: Family) -> Any:
    """Converts what is not yet any library's array, and refuses what cannot become one."""
    if family in _REFUSALS:
        raise TypeError(_REFUSALS[family])
    if family is Family.PANDAS:
        _nulls.check_pandas(x)
    elif family is Family.ARROW:
        _nulls.check_arrow(x)
    elif family is Family.SEQUENCE:
        _check_items(x)
    if family not in _NEED_CONVERTING:
        return x

    array = np.asanyarray(x)
    # NumPy takes what it cannot iterate by index for a single object.
    if array.ndim == 0 and array.dtype == object and isinstance(x, Iterable):
        raise TypeError(
            f"a {type(x).__name__} is not an array: collect its values with list() or "
            "numpy.fromiter() first"
        )
    return array


def _check_items(nested: Sequence[Any]) -> None:
    """Goes level by level, so that a list of many short lists costs no Python call for each."""
    level: Collection[Any] = [nested]
    for _ in range(_MAX_DIMENSIONS):
        classes: set[type] = set(map(type, chain.from_iterable(level)))
        families = {cls: _families.of_class(cls) for cls in classes}
        if all(family in _HARMLESS for family in families.values()):
            return
        deeper = {}  # by identity, since a list may hold itself
        sequences = {cls for cls, family in families.items() if family is Family.SEQUENCE}
        for item in chain.from_iterable(level):
            if type(item) in sequences:
                deeper[id(item)] = item
            elif families[type(item)] not in _HARMLESS:
                check_lossless(item)
        level = deeper.values()
    if level:
        raise ValueError(f"an array may have at most {_MAX_DIMENSIONS} dimensions")
