"""One generator of awkward arrays: values that trip an op, in layouts that trip a kernel."""

import math
import zlib

import ml_dtypes
import numpy as np

from .reference import is_inexact, reduced_axes

POISON = 0x7B  # fills the gaps of a layout; large and true in every dtype


def seeded(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def values(rng, op, dtype, shape, axis=None):
    """C-ordered data in which each output has a fair chance of a tie, a NaN or a lone extreme."""
    dtype, axes = np.dtype(dtype), reduced_axes(len(shape), axis)
    order = [*(i for i in range(len(shape)) if i not in axes), *axes]
    length = math.prod(shape[i] for i in axes)
    if math.prod(shape) == 0:
        return np.zeros(shape, dtype)
    rows = _rows(rng, op, dtype, (math.prod(shape) // length, length))
    return rows.reshape([shape[i] for i in order]).transpose(np.argsort(order)).copy()


def _rows(rng, op, dtype, size):
    plain = op.removeprefix("nan")
    if plain in ("any", "all") or (dtype.kind == "b" and rng.random() < 0.7):
        background = plain in ("all", "prod", "min", "argmin")
        x = np.full(size, background).astype(dtype)
        _plant(rng, x, not background, 0.5)
    elif plain == "prod":
        x = _factors(rng, dtype, size)
    else:
        x = _noise(rng, dtype, size, ties=rng.random() < 0.3)
        if "min" in plain or "max" in plain or plain == "ptp":
            for extreme in _extremes(dtype):
                _plant(rng, x, extreme, 0.4)
        elif is_inexact(dtype) and rng.random() < 0.25:
            _plant_outliers(rng, x, plain)
        elif is_inexact(dtype) and rng.random() < 0.3:
            x = (x + _trend(rng, dtype, size[1])).astype(dtype)
    if is_inexact(dtype):
        if op.startswith("nan"):
            gaps = rng.random(size) < rng.choice([0.02, 0.5])
            if "arg" in op:  # these raise for a slice with no value at all
                gaps[np.arange(size[0]), rng.integers(size[1], size=size[0])] = False
            x[gaps] = np.nan
        elif rng.random() < 0.4:
            _plant(rng, x, np.nan, 0.3)
        # Complex infinities turn to NaN in a way that depends on the order of the arithmetic.
        if dtype.kind != "c" and rng.random() < 0.3:
            for special in (np.inf, -np.inf, -0.0):
                _plant(rng, x, special, 0.2)
    return x


def _plant(rng, x, value, chance):
    """Sets one element in some of the rows, most often at one of the ends."""
    rows = np.flatnonzero(rng.random(len(x)) < chance)
    spots = rng.integers(-x.shape[1] // 2, x.shape[1] * 3 // 2 + 1, len(rows))
    x[rows, spots.clip(0, x.shape[1] - 1)] = value


def _plant_outliers(rng, x, op):
    """Values far larger or smaller than the rest, for which an op may have to change its scale."""
    info = ml_dtypes.finfo(x.dtype)
    # A variance may overflow if its squares do, in the narrowest dtype that it is cast to.
    bits = 0.8 * info.maxexp if op == "vector_norm" else min(0.4 * info.maxexp, 50)
    for _ in range(2):
        _plant(rng, x, rng.choice([-1, 1]) * 2.0 ** rng.uniform(-bits, bits), 0.7)


def _trend(rng, dtype, length):
    """A level, a ramp or a step that dwarfs the noise, though it leaves it a few bits."""
    height = 2.0 ** rng.uniform(0, ml_dtypes.finfo(dtype).nmant - 3)
    along = np.linspace(0, 1, length)
    return height * (1, along, along > rng.random())[rng.integers(3)]


def _extremes(dtype):
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (False, True) if dtype.kind == "b" else (-999, 999)


def _noise(rng, dtype, size, ties):
    if dtype.kind == "b":
        return rng.random(size) < 0.5
    if dtype.kind == "c":
        parts = _noise(rng, np.dtype(np.float64), (*size, 2), ties)
        return parts.view(complex)[..., 0].astype(dtype)
    if ties:
        return (rng.integers(0, 3, size) - rng.choice([0, 1, 5]) * (dtype.kind != "u")).astype(
            dtype
        )
    if dtype.kind in "iu":
        return rng.integers(*_extremes(dtype), size, dtype, endpoint=True)
    return (rng.standard_normal(size) + rng.choice([0, 0, -8, 8])).astype(dtype)


def _factors(rng, dtype, size):
    """Factors whose product neither vanishes nor leaves the range."""
    if not is_inexact(dtype):
        return _noise(rng, dtype, size, ties=False) | np.ones(1, dtype)
    turn = np.exp(2j * np.pi * rng.random(size)) if dtype.kind == "c" else rng.choice([-1, 1], size)
    return (turn * np.exp(rng.standard_normal(size) / math.sqrt(size[1]))).astype(dtype)


def strided_copy(a, order, steps, *, pad=0, gap=0, shift=0, allocate=None):
    """`a` in a new buffer that ends with its last element.

    `order` lists the axes from outermost to innermost, and `steps` gives each one's signed step.
    Each run is followed by `pad` spare elements, and each element by `gap` spare bytes. The
    first element lies `shift` bytes into the buffer.
    """
    strides, stride = [0] * a.ndim, a.itemsize + gap
    for axis in reversed(order):
        strides[axis] = stride * int(steps[axis])
        stride *= max(a.shape[axis], 1) * abs(int(steps[axis])) + pad
    reaches = [s * max(n - 1, 0) for s, n in zip(strides, a.shape, strict=True)]
    buffer = (allocate or _bytes)(shift + sum(map(abs, reaches)) + a.itemsize)
    buffer[:] = POISON
    start = shift - sum(reach for reach in reaches if reach < 0)
    copy = np.ndarray(a.shape, a.dtype, buffer, start, strides)
    copy[...] = a
    return copy


def _bytes(count):
    return np.empty(count, np.uint8)


LAYOUTS = (
    *("c", "fortran", "permuted", "reversed", "stepped", "padded", "shifted", "broadcast"),
    *("unaligned", "odd_strides", "byteswapped", "mixed"),
)


def arrange(rng, a, layout, allocate=None):
    """`a` in the layout named. Only "broadcast" changes its values."""
    order, steps, options = list(range(a.ndim)), np.ones(a.ndim, int), {}

    def has(feature):
        return layout == feature or (layout == "mixed" and rng.random() < 0.3)

    if layout == "fortran":
        order.reverse()
    if has("permuted"):
        rng.shuffle(order)
    if has("reversed") and a.ndim:
        steps = rng.choice([-1, 1], a.ndim)
        steps[rng.integers(a.ndim)] = -1
    if has("stepped") and a.ndim:
        steps[order[-1]] *= rng.choice([2, 3])
    if has("padded"):
        options["pad"] = int(rng.integers(1, 4))
    if has("shifted"):
        options["shift"] = a.itemsize * int(rng.integers(1, 8))
    if has("unaligned"):
        options["shift"] = int(rng.choice([1, 3, 6]))
    if has("odd_strides"):
        options["gap"] = int(rng.choice([1, 3]))
    if has("byteswapped") and a.dtype.name != "bfloat16":
        a = a.astype(a.dtype.newbyteorder())
    copy = strided_copy(a, order, steps, allocate=allocate, **options)
    if has("broadcast") and a.ndim and a.size:
        copy = np.broadcast_to(copy[(*[slice(None)] * rng.integers(a.ndim), slice(1))], a.shape)
    copy.flags.writeable = False
    return copy


# A shape, its axes and a layout for each kind of plan; "outer" kinds fold in further axes.
KINDS = {
    "empty": ((3, 0, 5), 1, "c"),
    "all": ((37, 131), None, "c"),
    "row": ((11, 331), 1, "c"),
    "outer_row": ((3, 5, 203), (0, 2), "c"),
    "segment": ((397, 3), 1, "c"),
    "outer_segment": ((3, 67, 2, 19, 2), (2, 4), "c"),
    "column": ((37, 133), 0, "c"),
    "outer_column": ((3, 4, 5, 71), (0, 2), "c"),
    "narrow_column": ((1201, 3), 0, "c"),
    "strided": ((23, 101), 1, "stepped"),
}
