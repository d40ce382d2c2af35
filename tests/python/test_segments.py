"""`segment_reduce`: runs of one size, and runs cut at offsets."""

import numpy as np
import pytest
from support import arrays
from support.arrays import LAYOUTS
from support.catalog import DTYPES, INTEGERS, OPS
from support.segments import FILL, check_segments, try_segments

import ndreduce as nr

MIXES = {
    "threes": lambda rng: np.full(40, 3),
    "giant": lambda rng: np.array([1, 9001, 2]),
    "mostly_empty": lambda rng: rng.integers(1, 300, 40) * (rng.random(40) < 0.15),
    "power_law": lambda rng: np.minimum(rng.zipf(1.4, 40), 2000),
}
PLACES = {"flat": ((), ()), "first": ((), (7,)), "last": ((3,), ()), "middle": ((2,), (3,))}


def offsets_of(runs, first=0):
    return first + np.concatenate([[0], np.cumsum(runs)])


@pytest.mark.sweep(6, op=OPS, dtype=DTYPES, place=["flat", "other"])
def test_every_op(backend, rng, op, dtype, place):
    before, after = PLACES[place if place == "flat" else rng.choice(list(PLACES)[1:])]
    offsets = offsets_of(MIXES[rng.choice(list(MIXES))](rng)[:16], first=rng.integers(3))
    shape = (*before, int(offsets[-1] + rng.integers(3)), *after)
    try_segments(backend, rng, op, dtype, shape, len(before), offsets)


@pytest.mark.sweep(2, op=["sum", "argmax", "nanvar"], layout=LAYOUTS, place=PLACES)
def test_every_layout(backend, rng, op, layout, place):
    before, after = PLACES[place]
    offsets = offsets_of(MIXES["power_law"](rng))
    shape = (*before, int(offsets[-1]), *after)
    try_segments(backend, rng, op, "float32", shape, len(before), offsets, layout)


@pytest.mark.sweep(2, op=["sum", "max", "argmin", "std"], mix=MIXES, width=[1, 64])
def test_work_that_is_split(backend, rng, set_threads, op, mix, width):
    set_threads(3)
    runs = np.concatenate([MIXES[mix](rng) for _ in range(3)])
    runs = runs * max(1, 600_000 // width // runs.sum())
    try_segments(backend, rng, op, "float32", (int(runs.sum()), width), 0, offsets_of(runs))


@pytest.mark.sweep(1, dtype=["int16", "int64"], shape=[(), (5,)])
def test_very_many_runs(backend, rng, set_threads, dtype, shape):
    set_threads(3)
    offsets = offsets_of(np.minimum(rng.zipf(2, 100_000) - 1, 5000))
    a = rng.integers(-999, 999, (offsets[-1], *shape)).astype(dtype)
    totals = np.concatenate([np.zeros((1, *shape), np.int64), a.cumsum(0, np.int64)])
    result = backend.call("segment_reduce", a, "sum", offsets=offsets)
    np.testing.assert_array_equal(result, np.diff(totals[offsets], axis=0), strict=True)


@pytest.mark.sweep(2, op=OPS, size=[1, 3, 32, 50, 100, 101], axis=[0, 1])
def test_runs_of_one_size(backend, rng, op, size, axis):
    a = arrays.values(rng, op, "float32", (100, 5) if axis == 0 else (5, 100), axis)
    check_segments(backend, op, a, axis, [*range(0, 100, size), 100], size, fill=FILL)


@pytest.mark.sweep(1, kind=[*INTEGERS, ">i4"])
def test_offsets_of_any_integer_dtype(backend, kind):
    offsets = np.array([1, 9, 1, 9, 4, 9, 120, 9], kind)[::2]
    check_segments(backend, "sum", np.arange(127, dtype=np.float32), 0, offsets)


@pytest.mark.sweep(1, op=["sum", "prod", "any", "all", "mean", "nanvar", "nancount", "logsumexp"])
def test_without_fill_an_empty_run_is_an_empty_array(backend, op):
    check_segments(backend, op, np.float32([1, 2, np.nan]), 0, np.array([0, 0, 2, 3, 3]))


@pytest.mark.sweep(1, op=["min", "max", "argmax", "ptp", "nanmin", "nanargmax"])
def test_without_fill_an_empty_run_can_be_an_error(backend, op):
    with pytest.raises(ValueError):
        backend.call("segment_reduce", np.float32([1, 2]), op, offsets=np.array([0, 0, 2]))


def test_dtype_and_ddof(backend, rng):
    a, offsets = rng.integers(100, size=50).astype(np.int8), np.array([0, 7, 50])
    check_segments(backend, "sum", a, 0, offsets, dtype=np.dtype(np.int8))
    check_segments(backend, "var", a.astype(np.float32), 0, offsets, ddof=1)


@pytest.mark.sweep(
    1, call=["sum:uint8", "argmax:float32", "nanvar:float32"], mean=[9, 90, 700], width=[1, 3]
)
def test_many_runs_of_similar_length(backend, rng, call, mean, width):
    """A tile's short runs go in several pieces, and its long ones in one sweep."""
    offsets = offsets_of(rng.poisson(mean, 150))
    try_segments(backend, rng, *call.split(":"), (offsets[-1], width), 0, offsets)


def test_long_runs_of_narrow_rows_at_the_very_end(backend):
    a = np.arange(28 * 12, dtype=np.uint8).reshape(28, 12)
    offsets = np.array([0, 0, 1, 12, 13, 13, 24, 25, 26, 26, 28, 28, 28, 28])
    totals = np.insert(a.cumsum(0), 0, 0, axis=0)
    sums = backend.call("segment_reduce", a, "sum", offsets=offsets)
    np.testing.assert_array_equal(sums, np.diff(totals[offsets], axis=0))


BAD_OFFSETS = {
    "decreasing": np.array([0, 4, 2]),
    "decreasing_unsigned": np.uint32([0, 4, 2]),
    "negative": np.array([-1, 2]),
    "past_the_end": np.array([0, 6]),
    "far_past_the_end": np.array([0, 2**40, 5]),
    "wrapped": np.uint64([0, 2**64 - 1]),
    "wraps_to_a_good_one": np.array([0, 2**32 + 3]),
    "none_at_all": np.zeros(0, int),
    "two_dimensions": np.array([[0, 5]]),
}


@pytest.mark.sweep(len(BAD_OFFSETS), fault=BAD_OFFSETS)
def test_bad_offsets(backend, fault):
    with pytest.raises(ValueError, match="offsets"):
        backend.call("segment_reduce", np.ones(5, np.float32), "sum", offsets=BAD_OFFSETS[fault])


@pytest.mark.parametrize("offsets", [[0.0, 2.0], [False, True]])
def test_offsets_that_are_not_integers(offsets):
    with pytest.raises((TypeError, ValueError), match="offsets"):
        nr.segment_reduce(np.ones(5), "sum", offsets=np.array(offsets))


def test_an_unknown_op_gets_the_list_of_known_ones():
    with pytest.raises(ValueError, match="nanargmax"):
        nr.segment_reduce(np.ones(5), "median", size=2)
