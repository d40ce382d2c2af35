"""A reduction as a Dask graph: each chunk gives unrounded states, and a tree merges them."""

import itertools
import math
import operator
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.core import flatten
from numpy.lib.array_utils import normalize_axis_tuple

import ndreduce as nr

from .. import _core, _families
from .._conversion import check_lossless, plain
from .._families import Family
from .._states import Fold, Partial

FAN_IN = 8  # states held by one merge: more means fewer tasks, and more memory
_WEAK_NUMBERS = (int, float, complex)  # they take an array's dtype


def as_lazy(x: Any) -> Any:
    match _families.of(x):
        case Family.LABELLED:
            return as_lazy(x.data)
        case Family.CHUNKED | Family.CUPY:
            return da.asarray(x)
    x = plain(x)
    check_lossless(x)
    return da.asarray(np.asarray(x))


def reduce(name: str, a: Any, axis: Any = None, **keywords: Any) -> Any:
    for key in keywords.keys() & ("where", "mean"):
        if type(keywords[key]) not in _WEAK_NUMBERS:
            keywords[key] = as_lazy(keywords[key])
    example = rehearse(name, a, axis=axis, **keywords)
    axes = normalize_axis_tuple(axis, a.ndim) if axis is not None and a.ndim else range(a.ndim)
    return build(name, a, example, tuple(sorted(axes)), **keywords)


def rehearse(name: str, a: Any, **keywords: Any) -> Any:
    """The same call on one element: it raises what the arguments deserve, and gives the dtypes."""

    def stand_in(x: Any) -> Any:
        return np.ones([0 if n == 0 else 1 for n in x.shape], plain(x._meta).dtype)

    example = stand_in(a)
    for key in ("where", "mean"):
        if isinstance(keywords.get(key), da.Array):
            keywords[key] = stand_in(keywords[key])
    for dtype in (
        example.dtype,
        keywords.get("dtype"),
        getattr(keywords.get("mean"), "dtype", None),
    ):
        if dtype is not None and not _core.has_kernels(dtype):
            raise TypeError(
                f"ndreduce has no kernels for {np.dtype(dtype)}: use Dask's own reduction"
            )
    # The workers have the device. This process may not, so it checks only the name.
    if (device := keywords.pop("device", None)) is not None:
        nr.explain("any", example, device=device)
    with warnings.catch_warnings(action="ignore"):
        return getattr(nr, name)(example, **keywords)


def require_sizes(a: Any, axes: Sequence[int], purpose: str) -> None:
    if any(math.isnan(a.shape[axis]) for axis in axes):
        raise ValueError(f"{purpose} needs the sizes of the chunks: call a.compute_chunk_sizes()")


def build(
    name: str,
    a: Any,
    example: Any,
    axes: tuple[int, ...],
    *,
    keepdims: bool = False,
    where: Any = True,
    mean: Any = None,
    **keywords: Any,
) -> Any:
    """Lazy answers with the dtypes of `example`. Several share the tasks that read the chunks."""
    label, index = f"ndreduce-{name}", tuple(range(a.ndim))
    indexes = any("arg" in op for op in keywords.get("ops", [name]))
    masked = where is not True
    if indexes:
        require_sizes(a, axes, "an index")
    if masked or mean is not None:
        require_sizes(a, index, "where=" if masked else "mean=")
    if type(mean) in _WEAK_NUMBERS:
        keywords["mean"], mean = mean, None
    elif mean is not None:  # a wide one widens the states, so every step needs its dtype
        keywords["mean"] = np.zeros((), mean.dtype)
    fold = Fold(name, keywords, a.dtype, axes, a.shape if indexes else None, masked)

    opaque = np.empty((0,) * a.ndim, object)
    mask = _cut_like(where, a.chunks) if masked else None
    starts = {axis: [0, *itertools.accumulate(a.chunks[axis])] for axis in axes if indexes}
    states = da.map_blocks(partial(_states, fold, starts), a, mask, token=label, meta=opaque)
    merged = da.reduction(
        da.Array(states.dask, states.name, a.chunks, meta=opaque),
        _unchanged,
        partial(_merge, fold),
        axis=axes,
        keepdims=True,
        dtype=object,
        split_every=FAN_IN,
        name=label,
        concatenate=False,
        meta=opaque,
    )

    kept = tuple(i for i in index if keepdims or i not in axes)
    like = da.utils.meta_from_array(a, len(kept))  # answers take the chunks' type
    center = None if mean is None else _cut_like(mean, merged.chunks)
    finish = partial(
        _finish, fold, keepdims, None if isinstance(like, np.ndarray | np.generic) else like
    )
    operands = merged, index, center, None if center is None else index
    answers = da.blockwise(
        finish, kept, *operands, align_arrays=False, token=f"{label}-finish", meta=like
    )
    several = isinstance(example, tuple)
    results = [
        answers.map_blocks(operator.getitem, i, token=label, meta=np.empty_like(like, part.dtype))
        for i, part in enumerate(example if several else [example])
    ]
    return getattr(example, "_make", tuple)(results) if several else results[0]


def _cut_like(value: Any, chunks: tuple[tuple[int, ...], ...]) -> Any:
    """`value` broadcast to these chunks, without being copied out to their full size."""
    array = value[(None,) * (len(chunks) - value.ndim)]
    shape = tuple(map(sum, chunks))
    if np.broadcast_shapes(array.shape, shape) != shape:
        raise ValueError(f"cannot broadcast shape {value.shape} to {shape}")
    # Along an axis of length 1, blockwise hands the one block to every chunk.
    return array.rechunk(
        tuple(cuts if n == sum(cuts) else 1 for n, cuts in zip(array.shape, chunks, strict=True))
    )


def _states(
    fold: Fold, starts: dict[int, list[int]], chunk: Any, mask: Any, block_id: tuple[int, ...]
) -> Partial:
    return fold.states(chunk, mask, {axis: each[block_id[axis]] for axis, each in starts.items()})


def _unchanged(part: Partial, **_: Any) -> Partial:
    return part


def _merge(fold: Fold, parts: Any, **_: Any) -> Partial:
    return fold.merge(list(flatten([parts])))


def _finish(fold: Fold, keepdims: bool, like: Any, parts: Any, mean: Any) -> list[Any]:
    # Along the axes that it drops, blockwise wraps blocks in lists.
    (mean,) = flatten([mean])
    on_host = mean.get() if _families.of(mean) is Family.CUPY else mean
    result = fold.finish(list(flatten([parts])), on_host, keepdims=keepdims)
    answers = result if isinstance(result, tuple) else [result]
    return [x if like is None else np.asarray(x, like=like) for x in answers]
