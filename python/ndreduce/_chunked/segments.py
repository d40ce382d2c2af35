"""`segment_reduce` of a Dask array. Short runs go a chunk at a time, long ones through a tree."""

import bisect
import itertools
import operator
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import ndreduce as nr

from .._conversion import plain
from . import graph

NOTHING = -1  # stands in for `fill` among indices, until they have been moved to their place


def reduce(
    a: Any, op: str, offsets: Any = None, size: Any = None, axis: int = 0, **keywords: Any
) -> Any:
    if isinstance(offsets, da.Array):
        raise TypeError("offsets shape the graph, so they cannot be lazy: pass offsets.compute()")
    cuts = {"size": size, "offsets": None if offsets is None else [0]}
    example = graph.rehearse("segment_reduce", a, op=op, axis=axis, **cuts, **keywords)
    dtype = example.dtype
    axis = normalize_axis_index(axis, a.ndim)
    graph.require_sizes(a, [axis], "segment_reduce")
    length, longest_chunk = a.shape[axis], max(a.chunks[axis])
    if offsets is None:
        size = operator.index(size)  # a narrow NumPy integer would wrap
        starts: Any = range(0, length + size, size)
    else:
        nr.segment_reduce(np.empty((length, 0), bool), "any", offsets=offsets)  # checks them
        starts = np.asarray(offsets).astype(np.int64)
    fill = keywords.pop("fill", None)
    indexes = "arg" in op
    if fill is not None:
        keywords["fill"] = NOTHING if indexes else fill

    pieces = []
    for first, last in _groups(starts, a.chunks[axis]):
        start, stop = int(starts[first]), min(int(starts[last]), length)
        part = a[(*[slice(None)] * axis, slice(start, stop))]
        if last - first == 1 and stop - start > longest_chunk:
            # Unlike the op's own function, aggregate takes every keyword that a run can have.
            (piece,) = graph.build(
                "aggregate", part, (example,), (axis,), keepdims=True, ops=(op,), **keywords
            )
        else:
            local = None if offsets is None else starts[first : last + 1] - start
            part = part.rechunk({axis: -1})
            piece = part.map_blocks(
                partial(_reduce_block, op=op, offsets=local, size=size, axis=axis, **keywords),
                chunks=(*part.chunks[:axis], (last - first,), *part.chunks[axis + 1 :]),
                meta=np.empty_like(a._meta, dtype),
                token=f"ndreduce-segments-{op}",
            )
        if indexes:
            piece = piece.map_blocks(_move, start, fill, meta=piece._meta)
        pieces.append(piece)
    return da.concatenate(pieces, axis)


def _groups(starts: Any, chunks: tuple[int, ...]) -> list[tuple[int, int]]:
    """Ranges of runs: those that begin in one chunk, but a run longer than any chunk alone."""
    runs, longest = len(starts) - 1, max(chunks)
    edges = {0, runs}
    for boundary in itertools.accumulate(chunks):
        after = min(bisect.bisect_left(starts, boundary), runs)
        edges.add(after)
        if after and starts[after] - starts[after - 1] > longest:
            edges.add(after - 1)
    return list(itertools.pairwise(sorted(edges))) or [(0, 0)]


def _move(indices: Any, start: int, fill: Any) -> Any:
    moved = indices + start
    if fill is not None:
        moved[indices == NOTHING] = fill
    return moved


def _reduce_block(block: Any, **keywords: Any) -> Any:
    return nr.segment_reduce(plain(block), **keywords)
