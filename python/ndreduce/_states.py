"""A reduction in three steps, for arrays that come in pieces: states, merge, finish."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._conversion import plain

# Unrounded states, with 1 for each reduced axis, and the number of values behind each.
Partial = tuple[np.ndarray, int]


@dataclass(frozen=True)
class Fold:
    name: str  # of a public function
    keywords: dict[str, Any]  # those that are the same for every piece
    dtype: np.dtype
    axes: tuple[int, ...]
    # The whole array's. It places indices, so other ops may go without.
    shape: tuple[int, ...] | None = None
    masked: bool = False

    def states(self, piece: Any, where: Any = None, corner: Any = None) -> Partial:
        """`corner` is where the piece begins along each axis of the whole."""
        piece = plain(piece)
        if piece.dtype != self.dtype:  # or the states would be misread
            raise TypeError(f"a chunk has dtype {piece.dtype}, but its array claims {self.dtype}")
        origin, shape = [0] * piece.ndim, list(piece.shape)
        if self.shape:
            for axis in self.axes:
                origin[axis], shape[axis] = int(corner[axis]), self.shape[axis]
        arguments = self._arguments(piece, where=None if where is None else plain(where))
        records = _core.partial_states(self.name, arguments, tuple(origin), tuple(shape))
        return records, math.prod(piece.shape[axis] for axis in self.axes)

    def merge(self, parts: Sequence[Partial]) -> Partial:
        if len(parts) == 1:
            return parts[0]
        return self._merge(parts, finish=False), sum(length for _, length in parts)

    def finish(self, parts: Sequence[Partial], mean: Any = None, *, keepdims: bool) -> Any:
        """What the public function would have returned."""
        return self._merge(parts, finish=True, mean=mean, keepdims=keepdims)

    def _merge(self, parts: Sequence[Partial], finish: bool, **more: Any) -> Any:
        records, lengths = zip(*parts, strict=True)
        shape = list(records[0].shape)
        if self.axes:
            shape[self.axes[0]] = sum(lengths)
        stand_in = np.broadcast_to(np.zeros((), self.dtype), shape)
        arguments = self._arguments(stand_in, where=np.array(True) if self.masked else None, **more)
        arguments.pop("device", None)
        return _core.merge_states(self.name, arguments, np.stack(records), finish)

    def _arguments(self, a: Any, **more: Any) -> dict[str, Any]:
        given = {key: value for key, value in more.items() if value is not None}
        return {"a": a, "axis": self.axes, **self.keywords, **given}
