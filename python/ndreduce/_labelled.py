"""xarray objects, reduced through their own `.reduce` so that labels and laziness are kept."""

from collections.abc import Callable, Iterator
from functools import partial, update_wrapper
from typing import Any

import xarray as xr
from numpy.lib.array_utils import normalize_axis_tuple

import ndreduce as nr

_ONE_ARRAY = xr.DataArray | xr.Variable


def reduce(name: str, a: Any, axis: Any = None, **keywords: Any) -> Any:
    if keywords.pop("out", None) is not None:
        raise TypeError("out= cannot take an xarray result: assign the result instead")
    if not hasattr(a, "reduce"):
        raise TypeError(f"a {type(a).__name__} has no `.reduce`: use its own methods")
    if name == "segment_reduce":
        return _segment_reduce(a, 0 if axis is None else axis, **keywords)
    options: dict[str, Any] = {"keepdims": True} if keywords.pop("keepdims", False) else {}
    if axis is not None:
        options["dim"] = _dimensions(a, axis)
    function = partial(getattr(nr, name), **_lined_up(a, keywords))
    update_wrapper(function, function.func)  # a DataTree asks for its name
    if name not in ("aggregate", "minmax"):
        return a.reduce(function, **options)

    # `.reduce` takes one answer. The first call works out all of them, and later ones replay it.
    answers: list[Any] = []

    def work(data: Any, axis: Any = None) -> Any:
        answers.append(function(data, axis=axis))
        return answers[-1][0]

    def replay(parts: Iterator[Any]) -> Callable[..., Any]:
        return lambda data, axis=None: next(parts)

    first = a.reduce(work, **options)
    if not answers:
        raise ValueError("no variable has the dimensions to reduce")
    _, *later = zip(*answers, strict=True)
    results = [first, *(a.reduce(replay(iter(parts)), **options) for parts in later)]
    return getattr(answers[0], "_make", tuple)(results)


def without_labels(a: Any, axis: Any, keywords: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """The same arguments, for the bare array."""
    if not isinstance(a, _ONE_ARRAY):
        raise TypeError(f"explain takes one array, not a {type(a).__name__}")
    if axis is not None:
        numbers = a.get_axis_num(_dimensions(a, axis))
        axis = numbers[0] if len(numbers) == 1 else numbers
    return a.data, axis, _lined_up(a, keywords)


def _dimensions(a: Any, axis: Any) -> list[Any]:
    """The names of the dimensions that `axis` names or counts."""
    axes = list(axis) if isinstance(axis, tuple | list) else [axis]
    if hasattr(type(a), "construct"):  # rolling or coarsen
        raise TypeError("windows are reduced along their own dimensions: leave out axis")
    if all(isinstance(each, str) for each in axes):
        return axes
    if any(isinstance(each, bool) for each in axes):
        raise TypeError("axis must be an integer or a name, not bool")
    if not isinstance(a, _ONE_ARRAY):
        raise TypeError(f"a {type(a).__name__} has no order of axes: name its dimensions")
    numbers = [a.get_axis_num(each) if isinstance(each, str) else each for each in axes]
    return [a.dims[number] for number in normalize_axis_tuple(numbers, a.ndim)]


def _lined_up(a: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    return {key: _line_up(value, a, key) for key, value in keywords.items()}


def _line_up(value: Any, a: Any, keyword: str) -> Any:
    """A labelled `where` or `mean` as a bare array whose axes are in the order of `a`'s."""
    if not isinstance(value, _ONE_ARRAY) or keyword == "offsets":
        return value
    if not isinstance(a, _ONE_ARRAY):
        raise TypeError(f"a labelled {keyword}= needs a DataArray, not a {type(a).__name__}")
    if isinstance(a, xr.DataArray) and isinstance(value, xr.DataArray):
        # `keepdims` leaves dimensions of length 1, with no coordinates.
        spread = [dim for dim, n in value.sizes.items() if n == 1 and dim not in value.coords]
        xr.align(a, value, join="exact", copy=False, exclude=spread)
    return getattr(value, "variable", value).set_dims(a.dims).data


def _segment_reduce(a: Any, axis: Any, **keywords: Any) -> Any:
    """The cut dimension keeps its name and loses its coordinates."""
    if not isinstance(a, _ONE_ARRAY | xr.Dataset):
        raise TypeError(f"segment_reduce takes a DataArray or a Dataset, not a {type(a).__name__}")
    if isinstance(axis, tuple | list):
        raise TypeError(f"segment_reduce cuts one axis, not a {type(axis).__name__} of them")
    (dimension,) = _dimensions(a, axis)
    if dimension not in a.dims:
        raise ValueError(f"{dimension!r} is not one of the dimensions {tuple(a.dims)}")
    result = xr.apply_ufunc(
        partial(nr.segment_reduce, axis=-1, **keywords),
        a,
        input_core_dims=[[dimension]],
        output_core_dims=[[dimension]],
        exclude_dims={dimension},
        dask="allowed",
        on_missing_core_dim="copy",
    )
    return result.transpose(*a.dims)
