"""Lengths on both sides of the thresholds: all short ones, and the neighbours of powers of two."""

import itertools

import numpy as np
import pytest
from support.catalog import OPS
from support.trials import try_out

import ndreduce as nr
from benchmarks.cases import draw

EDGES = [2**bits + step for bits in range(7, 18) for step in (-1, 0, 1)]
LENGTHS = [*range(1, 71), 96, 100, 192, 768, *EDGES]

# Each places the length under test in a shape. The other axes are odd, so that tails are met.
GEOMETRIES = {
    "all": lambda n: ((n,), None),
    "row_length": lambda n: ((max(3, 5000 // n) | 1, n), 1),
    "few_rows": lambda n: ((3, n), 1),
    "row_count": lambda n: ((n, 70 if n < 2000 else 2), 1),
    "column_length": lambda n: ((n, 67 if n < 2000 else 3), 0),
    "column_count": lambda n: ((max(3, 5000 // n) | 1, n), 0),
    "middle": lambda n: ((3, 35 if n < 500 else 2, n), 1),
    "outer_rows": lambda n: ((5 if n < 500 else 2, 3 if n < 9000 else 1, n), (0, 2)),
}
# One op for each kind of state, and each width of element at least once.
CALLS = [
    *("sum:float32", "sum:uint8", "sum:int16", "max:float16", "min:int64", "any:bool"),
    *("argmax:float32", "argmin:int8", "nanvar:float64", "prod:complex64"),
]


@pytest.mark.sweep(1, call=CALLS, geometry=GEOMETRIES)
def test_lengths(backend, rng, call, geometry):
    op, dtype = call.split(":")
    dtype = dtype if dtype in backend.dtypes else "float32"
    for length in LENGTHS[:: 1 if backend.effort > 10 else 7]:
        try_out(backend, rng, op, dtype, *GEOMETRIES[geometry](length))


@pytest.mark.sweep(4, op=["sum", "argmax"], axis=[0, 1])
def test_tails_of_long_runs(backend, rng, op, axis):
    """Its weight lets even the smallest sample have all of it."""
    for length in (511, 1023, 2047, 2049, 4095):
        try_out(backend, rng, op, "int32", (length, 64) if axis == 0 else (9, length), axis)


# Large enough to be split between threads, and on a GPU into two passes.
SPLITS = {
    "all": ((1_100_003,), None),
    "few_rows": ((3, 400_009), 1),
    "many_rows": ((4099, 263), 1),
    "segments": ((220_007, 5), 1),
    "long_columns": ((16_411, 67), 0),
    "wide_columns": ((9, 130_003), 0),
    "narrow_columns": ((370_003, 3), 0),
    "planes": ((29, 7, 5413), (0, 2)),
    "alternating": ((13, 17, 19, 23, 11), (0, 2, 4)),
}


@pytest.mark.sweep(2, call=[*CALLS, "logsumexp:float32", "mean:bfloat16"], split=SPLITS)
def test_work_that_is_split(backend, rng, set_threads, call, split):
    set_threads(3)
    op, dtype = call.split(":")
    dtype = dtype if dtype in backend.dtypes else "float32"
    masked = op in ("sum", "max", "nanvar", "mean") and rng.random() < 0.3
    layout = rng.choice(["c", "c", "shifted", "reversed", "padded"])
    try_out(backend, rng, op, dtype, *SPLITS[split], layout, ["where"] * masked)


@pytest.mark.sweep(1, call=CALLS[:3], layout=["stepped", "byteswapped"], geometry=GEOMETRIES)
def test_lengths_of_staged_input(backend, rng, call, layout, geometry):
    for length in EDGES[: 21 if backend.effort > 10 else 3]:
        try_out(backend, rng, *call.split(":"), *GEOMETRIES[geometry](length), layout)


@pytest.mark.sweep(1, dtype=["uint8", "float32"], rows=[9, 17, 40, 100])
def test_staged_columns_that_end_just_past_a_piece(backend, rng, dtype, rows):
    for width in (129, 257, 513, 1025, 2049, 4097):
        try_out(backend, rng, "sum", dtype, (rows, width), 0, "stepped")


@pytest.mark.sweep(1, call=["sum:uint8", "max:float16"], inner=[3, 5, 6, 7])
def test_short_columns_of_an_odd_width(backend, rng, call, inner):
    for rows in (3, 5, 16, 21):
        try_out(backend, rng, *call.split(":"), (301, rows, inner), 1)


@pytest.mark.sweep(1, call=["sum:uint8", "count_nonzero:int16", "argmin:int8", "prod:float32"])
def test_many_rows_too_long_for_narrow_lanes(backend, rng, call):
    for length in (129, 255, 257, 500, 1023):
        try_out(backend, rng, *call.split(":"), (131, length), 1)


@pytest.mark.sweep(1, op=["argmax", "argmin"])
def test_stopping_early_never_skips_an_earlier_answer(backend, rng, set_threads, op):
    """A task that finds a true value tells the others to stop. Only the later ones may."""
    set_threads(8)
    for first in rng.integers(2**22, size=int(min(2 * backend.effort, 100)) + 1):
        a = np.full(2**22, op == "argmin")
        a[first:] = op == "argmax"
        assert backend.call(op, a) == first


@pytest.mark.parametrize("op", ["sum", "var", "argmax"])
@pytest.mark.parametrize("step", [1, 2, -1])
def test_small_views_are_laid_out_as_numpy_lays_them_out(op, step):
    stored = np.random.default_rng(0).random((3, 4, 5, 6))[..., ::step]
    for order in itertools.permutations(range(4)):
        view = stored.transpose(order)
        for axis in (None, 0, 1, 2, 3):
            result, expected = getattr(nr, op)(view, axis), getattr(np, op)(view, axis)
            np.testing.assert_allclose(result, expected, rtol=1e-13)
            assert result.strides == expected.strides


@pytest.mark.parametrize("op", ["any", "all", "argmax", "argmin"])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "float32"])
def test_a_decisive_value_on_either_side_of_the_probe(op, dtype):
    """The start of a large array is searched before the call is planned."""
    usual = op in ("all", "argmin")
    for place in (0, 63, 64, 2047, 2048, 8191, 8192, 8193, 2**20 - 1):
        a = np.full(2**20, usual, dtype)
        a[place] = a[-1] = not usual
        for view in (a, a.reshape(256, -1).T):
            assert getattr(nr, op)(view) == getattr(np, op)(view)


@pytest.mark.huge
@pytest.mark.sweep(0.2, seed=range(60))
def test_arrays_too_large_for_a_cache(backend, rng, seed):
    """They are tiled in other ways, to suit the memory."""
    nbytes = 9 << 20
    cases = (case.scaled(nbytes * 5 // 4) for case in draw(seed, nbytes))
    case = next(case for case in cases if case and case.op in OPS and case.dtype in backend.dtypes)
    layout = rng.choice(["c", "c", "permuted", "reversed", "stepped", "padded"])
    names = {"w": ["where"], "d": ["dtype"], "": []}[case.keywords[:1]]
    try_out(backend, rng, case.op, case.dtype, case.shape, case.axis, layout, names)
