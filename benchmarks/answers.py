"""A quick check of a timed call: a few of its outputs, worked out again by PyTorch.

It catches a kernel that is fast because it is wrong. The tests hold the tight bounds.
"""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .cases import VIEWS, Case
from .inputs import Inputs

LONG = 2**22  # elements: one output with more behind it is the only one checked, and in pieces


@dataclass
class Run:
    """The elements behind one output, which are widened only a piece at a time."""

    values: torch.Tensor
    mask: torch.Tensor | None = None
    initial: bool = False
    skips_nan: bool = False

    def each(self, function: Callable[[torch.Tensor], Any]) -> torch.Tensor:
        """What `function` gives for each piece that keeps an element."""
        results = [function(piece) for piece in self._pieces() if len(piece)]
        return torch.stack(results) if results else torch.empty(0)

    def _pieces(self) -> Iterator[torch.Tensor]:
        for start in range(0, len(self.values), LONG):
            piece = self.values[start : start + LONG]
            piece = piece.cpu() if piece.is_mps else piece
            piece = piece.to(torch.cdouble if piece.is_complex() else torch.double)
            if self.mask is not None:
                piece = piece[self.mask[start : start + LONG].to(piece.device)]
            yield piece[~piece.isnan()] if self.skips_nan else piece
            if self.initial and start == 0:
                yield piece.new_ones(1)


def is_right(case: Case, inputs: Inputs, result: Any) -> bool:
    ops = ("min", "max") if case.op == "minmax" else case.op.split("+")
    results = result if isinstance(result, tuple) else (result,)
    samples = _ragged_samples(inputs) if inputs.offsets is not None else _samples(case, inputs)
    for index, run in samples:
        for op, array in zip(ops, results, strict=True):
            run.initial = case.keywords == "where" and op[-3:] in ("min", "max")
            run.skips_nan = op.startswith("nan") and "arg" not in op
            length = int(run.each(lambda x: torch.tensor(len(x))).sum())
            if length and not _agree(array[index], _expected(op, run, length), op, length):
                return False
    return True


def _pick(count: int, length: int) -> set[int]:
    if length > LONG:
        return {count - 1}
    return {0, count - 1, *random.Random(0).choices(range(count), k=4)}


def _samples(case: Case, inputs: Inputs) -> Any:
    """Pairs of an index into the result and the elements that it reduces."""
    rank = len(case.shape)

    def run_at(stored: torch.Tensor, index: tuple[int, ...]) -> torch.Tensor:
        flipped = case.view == "flip"  # PyTorch has no negative strides
        if flipped and 0 not in case.axes:
            index = (-1 - index[0], *index[1:])
        x = stored if flipped else VIEWS[case.view](stored)
        run = x.movedim(case.axes, tuple(range(rank - len(case.axes), rank)))[index]
        # PyTorch cannot flip its wider unsigned dtypes.
        signed = getattr(torch, str(run.dtype).removeprefix("torch.").removeprefix("u"))
        copy = run.view(signed).flip(0) if flipped and 0 in case.axes else run.view(signed)
        return copy.flatten().view(run.dtype)

    shape = VIEWS[case.view](np.broadcast_to(0, case.shape)).shape
    kept = [n for axis, n in enumerate(shape) if axis not in case.axes]
    for flat in _pick(math.prod(kept), math.prod(shape) // math.prod(kept)):
        index = tuple(map(int, np.unravel_index(flat, kept)))
        mask = None if inputs.mask is None else run_at(inputs.mask, index)
        yield index, Run(run_at(inputs.stored, index), mask)


def _ragged_samples(inputs: Inputs) -> Any:
    assert inputs.offsets is not None
    last = [n - 1 for n in inputs.stored.shape[1:]]
    longest = int(inputs.offsets.diff().argmax())
    for run in {longest, *_pick(len(inputs.offsets) - 1, 0)}:
        start, stop = inputs.offsets[run : run + 2].tolist()
        yield (run, *last), Run(inputs.stored[(slice(start, stop), *last)])


def _index(extreme: str, x: torch.Tensor) -> torch.Tensor:
    ranks = x.real if extreme == "max" else -x.real
    return ranks.masked_fill(x.isnan(), -math.inf).argmax()


def _expected(op: str, run: Run, length: int) -> Any:
    match op.removeprefix("nan"):
        case "argmin" | "argmax" as name:
            piece = _index(name[3:], run.each(lambda x: x[_index(name[3:], x)]))
            return piece * LONG + run.each(lambda x: _index(name[3:], x))[piece]
        case "min" | "max" as extreme:
            extremes = run.each(lambda x: x[_index(extreme, x)])
            return extremes[_index(extreme, extremes)]
        case "ptp":
            return _expected("max", run, length) - _expected("min", run, length)
        case "mean":
            return _expected("sum", run, length) / length
        case "var" | "std" as spread:
            mean = _expected("mean", run, length)
            variance = run.each(lambda x: (x - mean).abs().square().sum()).sum() / length
            return variance if spread == "var" else variance.sqrt()
        case "absmax":
            return run.each(lambda x: x.abs().max()).max()
        case "count":
            return torch.tensor(length)
        case "count_nonzero":
            return run.each(torch.count_nonzero).sum()
        case "logsumexp":
            return run.each(lambda x: x.logsumexp(0)).logsumexp(0)
        case "vector_norm":
            return run.each(lambda x: x.abs().square().sum()).sum().sqrt()
        case name:
            return getattr(torch, name)(run.each(getattr(torch, name)))


def _agree(element: Any, expected: torch.Tensor, op: str, length: int) -> bool:
    got, want = complex(element.item()), complex(expected.item())
    dtype = str(element.dtype)
    if "arg" in op or "count" in op:
        return got == want
    if "float16" in dtype and math.isinf(got.real):
        return abs(want) > 65000
    relative = 2**-7 if "float16" in dtype else 1e-5
    cancellation = 1e-5 * (math.sqrt(length) if op.endswith("sum") else 1)
    return abs(got - want) <= relative * abs(want) + cancellation
