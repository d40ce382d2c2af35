"""Decides what becomes of a call whose arrays the C++ module does not know at sight."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _core, _families, _guests
from ._conversion import as_array, plain
from ._families import Family
from ._hand_over import hand_over

_CHANGE_MEANING = (Family.MASKED, Family.MATRIX, Family.PANDAS, Family.OVERRIDING)
_LITERAL = (Family.SEQUENCE, Family.SCALAR)


def route(name: str, arguments: dict[str, Any]) -> dict[str, Any] | Callable[[], Any]:
    """The arguments in forms that the module can read, or else the call to make in its place."""
    family = _families.of(arguments["a"])
    if family is Family.LABELLED:
        return _delegate("._labelled", name, arguments)

    arguments["a"] = as_array(arguments["a"], family)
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


def _delegate(module: str, name: str, arguments: dict[str, Any]) -> Callable[[], Any]:
    return partial(importlib.import_module(module, __package__).reduce, name, **arguments)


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
