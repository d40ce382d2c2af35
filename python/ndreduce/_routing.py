"""Decides what becomes of a call whose arrays the C++ module does not know at sight."""

import importlib
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from . import _core, _families, _guests, _nulls
from ._families import Family
from ._hand_over import hand_over

_CHANGE_MEANING = (Family.MASKED, Family.MATRIX, Family.PANDAS, Family.OVERRIDING)
_NEED_CONVERTING = (Family.ARROW, Family.SEQUENCE, Family.SCALAR, Family.OTHER)
_LITERAL = (Family.SEQUENCE, Family.SCALAR)
_HARMLESS = (Family.SCALAR, Family.NUMPY)
_REFUSALS = {
    Family.SPARSE: "sparse arrays are not supported: use their own methods, or toarray()",
    Family.GROUP: "this is a group of arrays: pass one of them, as group[name]",
    Family.DEFERRED: "of Dask's collections only arrays are supported: use its own methods, or "
    "call compute() first",
}
_MAX_DIMENSIONS = 64


def route(name: str, arguments: dict[str, Any]) -> dict[str, Any] | Callable[[], Any]:
    """The arguments in forms that the module can read, or else the call to make in its place."""
    family = _families.of(arguments["a"])
    if family is Family.LABELLED:
        return _delegate("._labelled", name, arguments)

    arguments["a"] = _as_array(arguments["a"], family)
    # As in NumPy, a list or a number is converted to bool, and an array is not.
    if "where" in arguments and _families.of(arguments["where"]) in _LITERAL:
        arguments["where"] = plain(arguments["where"]).astype(bool)
    if family is Family.CHUNKED:
        return _delegate("._chunked", name, arguments)
    if reason := _reason_to_hand_over(arguments):
        if "where" in arguments:
            arguments["where"] = plain(arguments["where"])
        return hand_over(name, arguments, reason)
    if _families.has_lazy(arguments["a"], arguments):
        return _delegate("._chunked", name, arguments)

    arguments["a"] = _guests.admit(arguments["a"])
    for key in arguments.keys() & ("where", "mean", "offsets"):
        arguments[key] = _guests.admit(plain(arguments[key]))
    if "out" in arguments:
        arguments["out"] = _guests.admit_out(arguments["out"])
    return arguments


def plain(x: Any) -> Any:
    """`x` as an array that means just its numbers. Raises rather than drop a mask, null or unit."""
    x = _as_array(x, _families.of(x))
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


def _delegate(module: str, name: str, arguments: dict[str, Any]) -> Callable[[], Any]:
    return partial(importlib.import_module(module, __package__).reduce, name, **arguments)


def _as_array(x: Any, family: Family) -> Any:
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


def _reason_to_hand_over(arguments: dict[str, Any]) -> str | None:
    a = arguments["a"]
    for x in (a, arguments.get("out")):
        if _families.of(x) in _CHANGE_MEANING:
            return f"a {type(x).__name__}"
    if not isinstance(a, np.ndarray):
        return None
    arrays = (a, arguments.get("out"), arguments.get("mean"))
    dtypes = [x.dtype for x in arrays if isinstance(x, np.ndarray | np.generic)]
    if "dtype" in arguments:
        dtypes.append(arguments["dtype"])
    for dtype in dtypes:
        if _core.has_kernels(dtype):
            continue
        dtype = np.dtype(dtype)
        if dtype.type.__module__ == "ml_dtypes":
            raise TypeError(f"ndreduce has no kernels for {dtype}: convert it with astype() first")
        return f"dtype {dtype}"
    return None
