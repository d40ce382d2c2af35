"""The error bounds at 2^26 elements, on the data that ruins plain sums and variances."""

import itertools

import numpy as np
import pytest
from support.reference import SUM_BOUND, VAR_BOUND
from support.trials import check

from benchmarks.accuracy import LAYOUTS, PATTERNS, Sample

ONE_ROUNDING = 0.5


@pytest.mark.huge
@pytest.mark.sweep(0.5, pattern=PATTERNS, layout=LAYOUTS, dtype=["float32", "float64"])
def test_long_runs(backend, pattern, layout, dtype):
    sample = Sample(pattern, layout, dtype)
    for op, bound in (("sum", SUM_BOUND), ("mean", SUM_BOUND), ("var", VAR_BOUND)):
        result = backend.call(op, sample.array, axis=sample.axis)
        assert sample.error(op, result) <= bound + ONE_ROUNDING, op


@pytest.mark.sweep(2, op=["sum", "var", "nanvar"], pattern=PATTERNS, axis=[0, 1])
def test_short_runs(backend, op, pattern, axis):
    """Short runs take other paths, where a plain chain of additions is tempting."""
    for length in (2, 7, 31, 33, 64, 255, 1000, 5000):
        a = np.stack([PATTERNS[pattern](length)] * 37, 1 - axis).astype(np.float32)
        check(backend, op, a, axis)


@pytest.mark.sweep(1, length=[31, 64, 255, 4096, 100_000], axis=[0, 1])
def test_terms_that_a_plain_sum_would_drop(backend, length, axis):
    run = np.float32([1, *[2**-24] * (length - 1)])
    check(backend, "sum", np.stack([run] * 19, 1 - axis), axis)


MISLEADING_SAMPLES = {
    "outlier_first": lambda i: np.where(i < 1, 1e6, 0.1),
    "outliers_first": lambda i: np.where(i < 4, 1e5, 0.1),
    "step_at_the_start": lambda i: np.where(i < 16, 1e4, 1e4 + 1 + i % 3),
    "period_of_a_sample": lambda i: np.where(i % 15 == 0, 1e3, 0.1),
    "ramp": lambda i: 1e4 + i,
}


@pytest.mark.sweep(2, pattern=MISLEADING_SAMPLES, length=[40, 120, 1000], axis=[0, 1])
def test_moments_whose_first_values_mislead(backend, rng, pattern, length, axis):
    """A center is guessed from a few values of each run."""
    run = MISLEADING_SAMPLES[pattern](np.arange(length))
    a = np.stack([run * scale for scale in 1 + rng.random(96)], 1 - axis).astype(np.float32)
    exact = a.astype(float)
    got = backend.call("aggregate", a, ("mean", "var", "min", "max"), axis=axis)
    np.testing.assert_allclose(got[0], exact.mean(axis), SUM_BOUND * 2**-23)
    np.testing.assert_allclose(got[1], exact.var(axis), VAR_BOUND * 2**-23)
    np.testing.assert_array_equal(got[2:], [a.min(axis), a.max(axis)])


# Arrays so large that each of a GPU's threads has a long line of values, or several rows of one.
LINES = {
    "columns": ((90, 1), 70_002, 1),
    "rows": ((1, 95), 70_002, 0),
    "two_short_axes": ((6, 7), 150_002, 1),
}


@pytest.mark.huge
@pytest.mark.sweep(1, pattern=MISLEADING_SAMPLES, layout=LINES, dtype=["float16", "float32"])
def test_long_lines_whose_first_values_mislead(backend, pattern, layout, dtype):
    shape, count, kept = LINES[layout]
    run = (MISLEADING_SAMPLES[pattern](np.arange(np.prod(shape))) / 16).astype(dtype)
    runs = np.stack([run, np.where(np.arange(run.size) < 22, np.nan, run)]).reshape(2, *shape)
    a = np.ascontiguousarray(np.moveaxis(np.tile(runs, (count // 2, 1, 1)), 0, kept))
    axes = tuple({0, 1, 2} - {kept})
    got = backend.call("nanvar", a, axis=axes, dtype=np.dtype(np.float32))
    exact = np.nanvar(runs.astype(float), (1, 2))
    np.testing.assert_allclose(got, np.tile(exact, count // 2), VAR_BOUND * 2**-23)


@pytest.mark.sweep(1, dtype=["float32", "float64"], axis=[0, 1])
def test_constants_at_the_ends_of_the_range_have_no_spread(backend, dtype, axis):
    """A center that is one place off would take their squares out of range."""
    limits = np.finfo(dtype)
    values = np.array([limits.max, -limits.max / 3, 1e-15, 1e-20, limits.smallest_normal], dtype)
    for length in (37, 1027):
        assert not backend.call("var", np.stack([values] * length, axis), axis=axis).any()


@pytest.mark.sweep(2, op=["var", "std"], dtype=["int32", "uint32", "int64", "uint64"])
def test_the_spread_of_integers_that_float32_cannot_hold(backend, rng, op, dtype):
    limits = np.iinfo(dtype)
    close = min(limits.max, 2**53) - rng.integers(0, 9, 5000).astype(dtype)
    for a in (close, rng.integers(limits.min, limits.max, 5000, dtype)):
        check(backend, op, a)


@pytest.mark.sweep(2, dtype=["int16", "uint16"], shape=[(3001, 7), (7, 3001)], masked=[False, True])
def test_the_spread_of_short_integers_at_the_ends_of_their_range(
    backend, rng, dtype, shape, masked
):
    """A GPU adds up their squares as integers, which must neither wrap nor cancel."""
    limits, axis = np.iinfo(dtype), shape.index(3001)
    keywords = {"where": rng.random(shape) < 0.1} if masked else {}
    for values in ([limits.max] * 49 + [limits.max - 1], [limits.min, limits.max]):
        check(backend, "var", rng.choice(np.array(values, dtype), shape), axis, **keywords)


@pytest.mark.sweep(2, dtype=["uint8", "int16", "uint16", "int32"], shape=[(3001, 7), (7, 3001)])
def test_constant_integers_have_no_spread(backend, rng, dtype, shape):
    """Batches whose counts have no exact inverse must still agree on the mean."""
    a, axis = np.full(shape, 123, dtype), shape.index(3001)
    for keywords in ({}, {"where": rng.random(shape) < 0.8}):
        assert not backend.call("var", a, axis=axis, **keywords).any()


@pytest.mark.sweep(3, op=["var", "nanstd"], dtype=["float16", "bfloat16"], masked=[False, True])
def test_the_spread_of_every_kind_of_pair(backend, rng, op, dtype, masked):
    """A GPU has a form of its own for two narrow values."""
    values = [0, 6e-8, 1, 1.008, -3, 200, np.inf, -np.inf, np.nan]
    a = np.array(list(itertools.product(values, repeat=2)) * 8, dtype)
    keywords = {"where": rng.random(a.shape) < 0.6} if masked else {}
    check(backend, op, a, 1, **keywords)


@pytest.mark.sweep(1, dtype=["float32", "float64"])
def test_logsumexp_of_sums_on_both_sides_of_each_power_of_two(backend, dtype):
    """With a peak of zero, the answer is all the logarithm's."""
    a = np.repeat(-np.geomspace(40, 1e-3, 2000, dtype=dtype)[:, None], 40, axis=1)
    a[:, 0] = 0
    exact = np.log1p(39 * np.exp(a[:, 1].astype(np.longdouble)))
    result = backend.call("logsumexp", a, axis=1)
    np.testing.assert_allclose(result, exact, rtol=8 * np.finfo(dtype).eps)


@pytest.mark.sweep(1, axis=[0, 1])
def test_logsumexp_of_a_slow_ramp(backend, axis):
    """Every batch brings a new peak, and rescaling the sum for each would pile up roundings."""
    ramp = np.linspace(-13, -12.5, 2**18, dtype=np.float32)
    result = backend.call("logsumexp", np.stack([ramp] * 9, 1 - axis), axis=axis)
    np.testing.assert_allclose(result, np.log(np.exp(ramp, dtype=float).sum()), 0, 24 * 2**-23)


@pytest.mark.huge
@pytest.mark.sweep(1, rise=[1e-5, 3e-5, 1e-4])
def test_logsumexp_of_a_ramp_too_slow_to_show_in_one_batch(backend, rise):
    """Each rescaling would round to 1. There are rows enough that none is split between tasks."""
    ramp = np.linspace(0, rise, 2**17, dtype=np.float32)
    result = backend.call("logsumexp", np.stack([ramp] * 256), axis=1)
    np.testing.assert_allclose(result, np.log(np.exp(ramp, dtype=float).sum()), 0, 24 * 2**-23)


@pytest.mark.sweep(1, late=[np.nan, np.inf, -np.inf, 0.5, 200], axis=[0, 1])
def test_logsumexp_whose_peak_has_long_stood(backend, rng, late, axis):
    """Batches below the peak take a shorter way, which must still notice what they hold."""
    a = rng.uniform(-3, -1, (40, 3000)).astype(np.float32)
    a[:, 0] = 0
    a[::3, 2500] = late
    check(backend, "logsumexp", np.ascontiguousarray(np.moveaxis(a, 1, axis)), axis)


@pytest.mark.sweep(1, op=["sum", "nansum", "nanmean", "var", "nanvar"], axis=[0, 1])
def test_each_value_is_narrowed_before_it_counts(backend, op, axis):
    """These differ only in bits that float32 lacks."""
    if "float64" not in backend.dtypes:
        pytest.skip("this backend has no float64")
    run = np.tile([1 + 2**-30, -1 if "var" not in op else 1], 500)
    a = np.stack([run] * 37, 1 - axis)
    assert not backend.call(op, a, axis=axis, dtype=np.dtype(np.float32)).any()
