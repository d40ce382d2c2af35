"""Random calls on arrays that end, or begin, at a page that may not be read."""

import ctypes
import math
import mmap

import numpy as np
import pytest
from support import arrays, catalog
from support.segments import FILL, check_segments
from support.trials import try_out

PARTS = 8
ROOM = 1 << 28


class GuardedMemory:
    def __init__(self):
        self._pages = np.frombuffer(mmap.mmap(-1, ROOM + 2 * mmap.PAGESIZE), np.uint8)
        mprotect = ctypes.CDLL(None).mprotect
        mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
        for start in (0, mmap.PAGESIZE + ROOM):
            assert mprotect(self._pages.ctypes.data + start, mmap.PAGESIZE, 0) == 0
        self._room = self._pages[mmap.PAGESIZE : -mmap.PAGESIZE]

    def at_start(self, count):
        return self._room[:count]

    def at_end(self, count):
        return self._room[-count:]


def draw_shape(rng, large):
    """A large one is for the paths that start at several megabytes."""
    shape, room = [], 2 ** (rng.uniform(20, 22) if large else rng.uniform(2, 14))
    for _ in range(rng.choice([0, 1, 2, 2, 2, 3, 3, 4, 5, 7])):
        shape.append(int(room ** rng.random()) if rng.random() > 0.01 else 0)
        room /= max(shape[-1], 1)
    if large:
        shape.append(int(room))
    return tuple(rng.permutation(shape).tolist())


def draw_cuts(rng, length):
    """Offsets, and the size of a run if they are all equal."""
    if rng.random() < 0.3:
        size = int(rng.integers(length // 12, length + 1)) + 1
        return [*range(0, length, size), length], size
    return np.sort(rng.integers(0, length + 1, rng.integers(1, 12))), None


def one_case(backend, rng, memory):
    op, dtype = str(rng.choice(catalog.OPS)), str(rng.choice(backend.dtypes))
    dtype = dtype if catalog.is_defined(op, dtype) else "float32"
    large = backend.name == "cpu" and rng.random() < 0.001
    shape = draw_shape(rng, large)
    layout = rng.choice(["c", "c", "mixed", rng.choice(arrays.LAYOUTS)])
    if large and layout in ("mixed", "padded"):  # padding each short axis would outgrow the room
        layout = "permuted"
    allocate = memory.at_end if rng.random() < 0.7 else memory.at_start
    if shape and rng.random() < 0.15:
        axis = int(rng.integers(len(shape)))
        a = arrays.arrange(rng, arrays.values(rng, op, dtype, shape, axis), layout, allocate)
        check_segments(backend, op, a, axis, *draw_cuts(rng, shape[axis]), fill=FILL)
        return
    axis = tuple(i - len(shape) * (i % 2) for i in range(len(shape)) if rng.random() < 0.5)
    names = [name for name in (*catalog.KEYWORDS[op], "keepdims") if rng.random() < 0.2]
    if op == "vector_norm":  # each order is an op of its own
        names.append("ord")
    try_out(backend, rng, op, dtype, shape, axis or None, layout, names, allocate)


@pytest.mark.sweep(PARTS, part=range(PARTS))
def test_random_calls(backend, pytestconfig, part):
    total = pytestconfig.option.fuzz_cases or min(8 * backend.effort, 8000)
    memory = GuardedMemory()
    for number in range(part, math.ceil(total), PARTS):
        seed = pytestconfig.option.fuzz_seed, number
        try:
            one_case(backend, np.random.default_rng(seed), memory)
        except BaseException as error:
            error.add_note(f"case {seed}")
            raise
