"""How each library makes a case's call, through its public interface and at its best."""

import functools
import importlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from .cases import VIEWS, Case
from .inputs import Inputs

Call = Callable[[], Any]


def to_numpy(x: torch.Tensor) -> np.ndarray:
    name = str(x.dtype).removeprefix("torch.")
    return x.cpu().view(torch.uint8).numpy().view(name)


def _to_cupy(x: torch.Tensor) -> Any:
    cupy = importlib.import_module("cupy")
    return cupy.from_dlpack(x.view(torch.uint8)).view(str(x.dtype).removeprefix("torch."))


def _to_jax(x: torch.Tensor) -> Any:
    return importlib.import_module("jax.numpy").from_dlpack(x)


def _to_mlx(x: torch.Tensor) -> Any:
    mx = importlib.import_module("mlx.core")
    if x.dtype == torch.bfloat16:
        return _to_mlx(x.view(torch.uint16)).view(mx.bfloat16)
    array = mx.array(to_numpy(x))
    if array.nbytes != x.nbytes:
        raise TypeError("MLX narrows this dtype")
    return array


CONVERTERS: dict[str, Callable[[torch.Tensor], Any]] = {
    "numpy": to_numpy,
    "buffer": to_numpy,
    "torch": lambda x: x,
    "cupy": _to_cupy,
    "mlx": _to_mlx,
}


def _arguments(case: Case, inputs: Inputs, library: str) -> tuple[Any, dict[str, Any]]:
    """The array and the keywords of a call in NumPy's style."""
    convert, view = CONVERTERS[library], VIEWS[case.view]
    mask = None if inputs.mask is None else view(convert(inputs.mask))
    return view(convert(inputs.stored)), _keywords(case, mask)


def _keywords(case: Case, mask: Any) -> dict[str, Any]:
    if dtype := case.keyword("dtype"):
        return {"dtype": np.dtype(dtype)}
    if mask is None:
        return {}
    return {"where": mask} | ({"initial": 1} if case.op[-3:] in ("min", "max") else {})


def ndreduce_call(case: Case, inputs: Inputs, library: str, device: str | None) -> Call:
    import ndreduce as nr

    x, keywords = _arguments(case, inputs, library)
    if library == "buffer":
        x = memoryview(x)
    if device:
        keywords["device"] = device
    if inputs.offsets is not None:
        offsets = CONVERTERS[library](inputs.offsets)
        return partial(nr.segment_reduce, x, case.op, offsets=offsets, fill=0, **keywords)
    if "+" in case.op:
        return partial(nr.aggregate, x, tuple(case.op.split("+")), case.axis, **keywords)
    if case.op == "vector_norm":
        return partial(nr.vector_norm, x, axis=case.axis, **keywords)
    return partial(getattr(nr, case.op), x, case.axis, **keywords)


def _find(xp: Any, op: str) -> Callable[..., Any]:
    """`op` in a namespace like NumPy's, put together as a user would where it is missing."""
    if hasattr(xp, op):
        return getattr(xp, op)  # type: ignore[no-any-return]
    match op:
        case "absmax":
            return lambda x, axis: xp.max(xp.abs(x), axis)
        case "nancount":
            return lambda x, axis: xp.sum(~xp.isnan(x), axis)
        case "count_nonzero":
            return lambda x, axis: xp.sum(x != 0, axis)
        case "ptp":
            return lambda x, axis: xp.max(x, axis) - xp.min(x, axis)
        case "vector_norm":
            return lambda x, axis: xp.sqrt(xp.sum(xp.abs(x) ** 2, axis))
        case "logsumexp":
            home = {"numpy": "scipy", "cupy": "cupyx.scipy", "jax.numpy": "jax.scipy"}[xp.__name__]
            return importlib.import_module(f"{home}.special").logsumexp  # type: ignore[no-any-return]
    parts = ("min", "max") if op == "minmax" else op.split("+")
    functions = [getattr(xp, part) for part in parts]
    return lambda x, axis: [function(x, axis) for function in functions]


def _numpy_style(library: str, case: Case, inputs: Inputs) -> Call:
    xp = importlib.import_module(library)
    x, keywords = _arguments(case, inputs, library)
    if case.op == "vector_norm" and (case.axis is None or isinstance(case.axis, int)):
        return partial(xp.linalg.norm, x, axis=case.axis)
    if library == "numpy" and hasattr(x, case.op):
        return partial(getattr(x, case.op), case.axis, **keywords)  # skips a Python frame or two
    return partial(_find(xp, case.op), x, case.axis, **keywords)


def _refuse_wrong_answer(case: Case) -> None:
    if case.dtype == "bfloat16" and case.op.startswith("nanarg"):
        raise NotImplementedError("NumPy stops at the first bfloat16 NaN, and answers with it")


def _numpy(case: Case, inputs: Inputs) -> Call:
    _refuse_wrong_answer(case)
    if inputs.offsets is None:
        return _numpy_style("numpy", case, inputs)
    x, offsets = to_numpy(inputs.stored), to_numpy(inputs.offsets)
    if case.op == "mean":
        counts = np.diff(offsets).astype(x.dtype).reshape(-1, *[1] * (x.ndim - 1))
        return lambda: np.add.reduceat(x, offsets[:-1]) / counts
    ufuncs: dict[str, np.ufunc] = {"sum": np.add, "max": np.maximum}
    return partial(ufuncs[case.op].reduceat, x, offsets[:-1])


def _plain_only(library: str, case: Case, inputs: Inputs) -> Call:
    """bottleneck and numbagg have only the NaN-skipping forms, which serve for both."""
    if case.keywords:
        raise NotImplementedError(case.keywords)
    _refuse_wrong_answer(case)  # they hand such dtypes to NumPy
    x, _ = _arguments(case, inputs, "numpy")
    function = getattr(importlib.import_module(library), "nan" + case.op.removeprefix("nan"))
    return partial(function, x, axis=case.axis)


class _Torch:
    """PyTorch's fastest spelling of each op, under NumPy's name."""

    max, min = torch.amax, torch.amin
    var, std = partial(torch.var, correction=0), partial(torch.std, correction=0)
    abs, isnan = torch.abs, torch.isnan
    sum, mean, nansum, nanmean = torch.sum, torch.mean, torch.nansum, torch.nanmean
    any, all, argmin, argmax = torch.any, torch.all, torch.argmin, torch.argmax
    count_nonzero = torch.count_nonzero

    @staticmethod
    def prod(x: Any, axis: Any, **keywords: Any) -> Any:
        if axis is None:
            return x.prod(**keywords)
        for each in reversed(axis) if isinstance(axis, tuple) else [axis]:
            x = x.prod(each, **keywords)
        return x

    @staticmethod
    def minmax(x: Any, axis: Any) -> Any:
        if isinstance(axis, tuple):
            return x.amin(axis), x.amax(axis)
        return torch.aminmax(x, dim=axis)

    @staticmethod
    def logsumexp(x: Any, axis: Any) -> Any:
        return torch.logsumexp(x, tuple(range(x.ndim)) if axis is None else axis)

    @staticmethod
    def vector_norm(x: Any, axis: Any) -> Any:
        return torch.linalg.vector_norm(x, 2, axis)


_NEUTRAL = {"sum": 0, "prod": 1, "any": 0, "all": 1}
_NEUTRAL_FLOAT = {"min": math.inf, "argmin": math.inf, "max": -math.inf, "argmax": -math.inf}


def _torch(case: Case, inputs: Inputs) -> Call:
    x, keywords = _arguments(case, inputs, "torch")
    if inputs.offsets is not None:
        return partial(torch.segment_reduce, x, case.op, offsets=inputs.offsets, unsafe=True)
    plain, neutral = case.op.removeprefix("nan"), _NEUTRAL | _NEUTRAL_FLOAT
    if "where" in keywords:
        mask, function, fill = keywords["where"], _find(_Torch, case.op), neutral[plain]
        return lambda: function(torch.where(mask, x, fill), case.axis)
    if dtype := case.keyword("dtype"):
        keywords["dtype"] = getattr(torch, dtype)
    elif plain == "mean" and not (x.is_floating_point() or x.is_complex()):
        keywords["dtype"] = torch.float64
    if case.op.startswith("nan") and plain in neutral and not hasattr(_Torch, case.op):
        function, fill = _find(_Torch, plain), neutral[plain]
        return lambda: function(x.nan_to_num(fill), case.axis, **keywords)
    return partial(_find(_Torch, case.op), x, case.axis, **keywords)


@functools.cache
def _jax_program(case: Case, operands: tuple[Any, ...], runs: int) -> Any:
    jax, jnp = importlib.import_module("jax"), importlib.import_module("jax.numpy")
    view = VIEWS[case.view]

    def dense(x: Any, mask: Any = None) -> Any:
        keywords = _keywords(case, None if mask is None else view(mask))
        if case.op in ("mean", "var", "std") and not jnp.issubdtype(x.dtype, jnp.inexact):
            keywords.setdefault("dtype", np.float64)  # as NumPy gives; JAX would give float32
        return _find(jnp, case.op)(view(x), case.axis, **keywords)

    def ragged(x: Any, ids: Any, counts: Any) -> Any:
        function = jax.ops.segment_max if case.op == "max" else jax.ops.segment_sum
        result = function(x, ids, runs, indices_are_sorted=True)
        return (result.T / counts).T if case.op == "mean" else result

    return jax.jit(ragged if runs else dense).lower(*operands).compile()


def _jax(case: Case, inputs: Inputs) -> Call:
    """Jitted, with the view fused in. Segment ids are made beforehand, for free."""
    jax = importlib.import_module("jax")
    tensors, runs = [x for x in (inputs.stored, inputs.mask) if x is not None], 0
    if inputs.offsets is not None:
        counts = inputs.offsets.diff()
        tensors += [torch.repeat_interleave(counts).int(), counts.to(inputs.stored.dtype)]
        runs = len(counts)
    arrays = [_to_jax(x) for x in tensors]
    operands = tuple(jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding) for x in arrays)
    call = partial(_jax_program(case, operands, runs), *arrays)
    # On a GPU the timer drains the device once, after a batch of calls, as for the others.
    return call if inputs.stored.is_cuda else lambda: jax.block_until_ready(call())


def _mlx(case: Case, inputs: Inputs) -> Call:
    if case.keywords:
        raise NotImplementedError(case.keywords)
    mx = importlib.import_module("mlx.core")
    function = _find(mx, case.op)
    x, _ = _arguments(case, inputs, "mlx")
    mx.eval(x)
    return lambda: mx.eval(function(x, case.axis))


def _cupy(case: Case, inputs: Inputs) -> Call:
    if inputs.offsets is not None:
        raise NotImplementedError(case.keywords)
    return _numpy_style("cupy", case, inputs)


RIVALS: dict[str, Callable[[Case, Inputs], Call]] = {
    "numpy": _numpy,
    "torch": _torch,
    "jax": _jax,
    "mlx": _mlx,
    "bottleneck": partial(_plain_only, "bottleneck"),
    "numbagg": partial(_plain_only, "numbagg"),
    "cupy": _cupy,
}
