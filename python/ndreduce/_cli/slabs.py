"""One pass over a large array, in slabs so that its progress can be shown."""

from contextlib import closing
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import ndreduce as nr

from .._states import Fold
from .progress import with_progress

SLAB_BYTES = 128 << 20


def aggregate_in_slabs(
    a: np.ndarray, ops: tuple[str, ...], axis: tuple[int, ...] | None, device: str | None
) -> tuple[Any, ...]:
    if a.nbytes <= SLAB_BYTES:
        return tuple(nr.aggregate(a, ops, axis, device=device))
    axes = tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)
    # Slabs are cut across the outermost axis that can give enough of them.
    count = -(-a.nbytes // SLAB_BYTES)
    cut = max(range(a.ndim), key=lambda i: (min(a.shape[i], count), a.strides[i]))
    step = -(-a.shape[cut] // count)
    fold = Fold("aggregate", {"ops": ops, "device": device}, a.dtype, axes, a.shape)
    parts: list[Any] = []
    with closing(with_progress(range(0, a.shape[cut], step))) as starts:
        for start in starts:
            slab = a[(*[slice(None)] * cut, slice(start, start + step))]
            if cut in axes:
                states = fold.states(slab, corner={i: start * (i == cut) for i in axes})
                parts = [fold.merge([*parts, states])]
            else:
                parts.append(nr.aggregate(slab, ops, axes, keepdims=True, device=device))
    if cut in axes:
        answers = fold.finish(parts, keepdims=True)
    else:
        answers = tuple(np.concatenate(pieces, cut) for pieces in zip(*parts, strict=True))
    return tuple(answer.squeeze(axes) for answer in answers)
