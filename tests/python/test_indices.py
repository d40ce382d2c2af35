"""Index ops search only where an answer may be, and write answers in an order of their own."""

import itertools

import numpy as np
import pytest
from support.trials import check

import ndreduce as nr

# Flat, along few and many rows, and down narrow and wide columns.
SHAPES = [
    ((9000,), None),
    ((70_000,), None),
    ((3, 2100), 1),
    ((37, 1100), 1),
    ((2100, 3), 0),
    ((300, 70), 0),
    ((150, 131), None),
]
INDEX_OPS = ["argmax", "argmin", "nanargmax", "nanargmin"]


@pytest.mark.sweep(2, op=INDEX_OPS, dtype=["int8", "int16", "float16", "float32", "complex64"])
def test_the_first_of_several_extremes_wins(backend, rng, op, dtype):
    for (shape, axis), ties in itertools.product(SHAPES, (2, 20, 500)):
        a = rng.integers(-50, 50, shape).astype(dtype)
        a.flat[rng.integers(a.size, size=ties)] = 100 if "max" in op else -100
        for view in (a, a[::-1]):
            check(backend, op, view, axis=axis)
        check(backend, op, a.T, axis=None)


@pytest.mark.sweep(1, op=["argmax", "argmin"], dtype=["float16", "float32"])
def test_the_first_nan_wins_wherever_it_is(backend, rng, op, dtype):
    for (shape, axis), nans in itertools.product(SHAPES, (1, 3, 40)):
        a = rng.standard_normal(shape).astype(dtype)
        a.flat[rng.integers(a.size, size=nans)] = np.nan
        check(backend, op, a, axis=axis)


@pytest.mark.parametrize(("op", "worst"), [("nanargmax", -np.inf), ("nanargmin", np.inf)])
@pytest.mark.parametrize(("shape", "axis"), SHAPES[:-1])
def test_an_infinity_is_found_behind_many_nans(rng, op, worst, shape, axis):
    """Its lane's extreme never changes, so nothing marks the batch that holds it."""
    axis = axis or 0
    a = np.full(shape, np.nan, np.float32)
    firsts = rng.integers(shape[axis], size=np.delete(shape, axis))
    np.moveaxis(a, axis, -1)[np.arange(shape[axis]) >= firsts[..., None]] = worst
    np.testing.assert_array_equal(getattr(nr, op)(a, axis), firsts)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "shape", [(70, 3, 5003), (5003, 70, 3), (3, 41, 2, 4100), (2, 300, 4, 33, 5), (9, 2, 70_001)]
)
def test_many_answers_of_a_transposed_array(rng, set_threads, threads, shape):
    set_threads(threads)
    stored = rng.integers(-99, 99, shape).astype(np.float64)
    for axis, step in itertools.product(range(len(shape)), (1, -1)):
        view = stored[::step].T
        np.testing.assert_array_equal(nr.argmax(view, axis), view.argmax(axis))
        both = nr.aggregate(view, ("argmin", "any"), axis)
        np.testing.assert_array_equal(both.argmin, view.argmin(axis))
        np.testing.assert_array_equal(both.any, view.any(axis))
        out = np.empty(both.any.shape, np.float32)
        nr.sum(view, axis, out=out)
        np.testing.assert_array_equal(out, view.sum(axis))


@pytest.mark.sweep(1, op=INDEX_OPS, dtype=["bool", "int8", "float16", "float64", "complex64"])
def test_ties_in_the_last_register_of_a_short_row(backend, op, dtype):
    """That register overlaps the one before it, so some values are seen twice."""
    dtype = dtype if dtype in backend.dtypes else "float32"
    for length, first in itertools.product((67, 600), range(1, 67, 5)):
        a = np.full((3, length), "min" in op).astype(dtype)
        a[:, -first:] = "max" in op
        assert backend.call(op, a[0]) == length - first
        assert list(backend.call(op, a, axis=1)) == [length - first] * 3
