"""Faults that other libraries have shipped, each widened to wherever it could be made again."""

import mmap

import ml_dtypes
import numpy as np
import pytest
from support import arrays
from support.arrays import KINDS
from support.catalog import COMPLEX, FLOATS, INTEGERS, OPS, SIGNED
from support.trials import check

import ndreduce as nr
from ndreduce._states import Fold

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FILLED_KINDS = [kind for kind in KINDS if kind != "empty"]
INDEX_OPS = ["argmin", "argmax", "nanargmin", "nanargmax"]
ORDER_OPS = ["min", "max", "nanmin", "nanmax", "absmax", "ptp", *INDEX_OPS]


def check_pattern(backend, rng, op, dtype, kind, choices):
    shape, axis, layout = KINDS[kind]
    a = np.array(choices, dtype)[rng.integers(len(choices), size=shape)]
    check(backend, op, arrays.arrange(rng, a, layout), axis)


@pytest.mark.huge
@pytest.mark.sweep(1, op=["sum", "mean", "nanmean", "nancount"], dtype=["bfloat16", "float32"])
def test_column_totals_grow_past_2_to_the_24(backend, op, dtype):
    rows = 5 * 2**22
    result = backend.call(op, np.ones((rows, 3), dtype), axis=0)
    assert result.astype(float).tolist() == [1 if "mean" in op else rows] * 3


@pytest.mark.sweep(1, op=["var", "std", "nanvar", "nanstd"], dtype=FLOATS + COMPLEX, axis=[0, 1])
def test_constant_data_has_no_spread(backend, op, dtype, axis):
    a = np.tile(np.array([77.7, -310.1], dtype), (500_000, 1))
    assert backend.call(op, a if axis == 0 else a.T.copy(), axis=axis).tolist() == [0, 0]


@pytest.mark.sweep(1, op=["sum", "nansum", "mean"], dtype=FLOATS[:2], axis=[0, 1])
def test_16_bit_totals_do_not_stick(backend, op, dtype, axis):
    result = backend.call(op, np.ones((6144, 5) if axis == 0 else (5, 6144), dtype), axis=axis)
    assert result.astype(float).tolist() == [1 if op == "mean" else 6144] * 5


@pytest.mark.sweep(2, source=["int8", "uint8"], dtype=["float32", "float64"])
def test_every_byte_is_cast_exactly(backend, source, dtype):
    a = np.ones((256, 3), source)
    a[:, 1] = np.arange(256).astype(source)
    assert backend.call("prod", a, axis=1, dtype=np.dtype(dtype)).tolist() == a[:, 1].tolist()


@pytest.mark.sweep(1, op=["var", "nanvar", "std", "mean", "nanmean", "vector_norm"], axis=[0, 1])
def test_float16_does_not_overflow_inside(backend, op, axis):
    data, answer = {
        "var": (np.tile([-3, 3], 20_000), 9),
        "std": (np.tile([-300, 300], 20_000), 300),
        "mean": (np.full(40_000, 60_000), 60_000),
        "vector_norm": (np.array([300, 400]), 500),
    }[op.removeprefix("nan")]
    a = np.stack([data] * 3, 1 - axis).astype(np.float16)
    assert backend.call(op, a, axis=axis).tolist() == [answer] * 3


@pytest.mark.sweep(2, order=[2, 3, 40.5, -2, -7.5], dtype=FLOATS + COMPLEX, kind=FILLED_KINDS)
def test_norms_do_not_overflow_or_vanish_inside(backend, rng, order, dtype, kind):
    shape, axis, layout = KINDS[kind]
    info = ml_dtypes.finfo(dtype)
    huge, tiny = float(info.max) / 2**10, float(info.smallest_normal) * 2**10
    for choices in ([huge, -huge / 3], [tiny, -3 * tiny], [huge, 1, tiny], [0, 0, tiny]):
        a = np.array(choices, dtype)[rng.integers(len(choices), size=shape)]
        check(backend, "vector_norm", arrays.arrange(rng, a, layout), axis, ord=order)


@pytest.mark.sweep(1, dtype=["float32", "float64"], length=[3, 700])
def test_a_norm_in_the_last_power_of_two(backend, dtype, length):
    """The inverse of that power is not a normal number."""
    a = np.ones((5, length), dtype)
    a[:, 1] = np.finfo(dtype).max * 0.75
    check(backend, "vector_norm", a, 1)


@pytest.mark.sweep(1, order=[2, 3, -3], dtype=["float32", "complex128"], axis=[0, 1])
def test_one_value_dwarfs_a_long_run_in_a_norm(backend, order, dtype, axis):
    for length in (40, 5000):
        a = np.ones((9, length), dtype)
        spots = np.linspace(0, length - 1, 9, dtype=int)
        a[range(9), spots] = float(np.finfo(dtype).max) ** np.copysign(0.6, order)
        check(backend, "vector_norm", a if axis == 1 else a.T.copy(), axis, ord=order)


@pytest.mark.parametrize("op", ["min", "max", "ptp", "absmax"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_nan_answer_is_the_plain_nan(op, dtype):
    a = np.array([np.nan, 1] * 40, dtype)
    assert getattr(nr, op)(a).tobytes() == a[0].tobytes()


@pytest.mark.sweep(2, op=["sum", "mean", "var", *ORDER_OPS], dtype=INTEGERS, kind=FILLED_KINDS)
def test_integers_at_the_ends_of_their_range(backend, rng, op, dtype, kind):
    """High bits are no signs, means do not wrap, and idle lanes bring no zeros."""
    info = np.iinfo(dtype)
    for choices in ([info.max, info.max - 9], [info.min, info.min + 9], [info.min], [info.max]):
        check_pattern(backend, rng, op, dtype, kind, choices)


@pytest.mark.sweep(1, dtype=["bool", "int8", "uint8", "int16", "uint16"], axis=[0, 1])
def test_narrow_partial_sums_widen_in_time(backend, dtype, axis):
    extreme = {"b": 1, "i": -(2 ** (8 * np.dtype(dtype).itemsize - 1)), "u": -1}[dtype[0]]
    a = np.full((140_000, 5) if axis == 0 else (5, 140_000), extreme).astype(dtype)
    for op in ("sum", "count_nonzero"):
        check(backend, op, a, axis)


@pytest.mark.sweep(2, op=[*ORDER_OPS, "logsumexp"], dtype=FLOATS, kind=FILLED_KINDS)
def test_nothing_but_infinities_and_nans(backend, rng, op, dtype, kind):
    inf, nan = np.inf, np.nan
    for choices in ([-inf], [inf], [-inf, 3], [inf, -inf, 1], [nan], [nan, *[-inf, inf] * 20]):
        check_pattern(backend, rng, op, dtype, kind, choices)


@pytest.mark.sweep(1, dtype=FLOATS)
def test_nanargmax_never_points_at_a_nan(backend, dtype):
    assert backend.call("nanargmax", np.array([np.nan, -np.inf], dtype)) == 1
    assert backend.call("nanargmin", np.array([np.nan, np.inf], dtype)) == 1


@pytest.mark.sweep(2, op=ORDER_OPS, dtype=FLOATS + COMPLEX, axis=[0, 1])
def test_a_nan_in_any_lane(backend, op, dtype, axis):
    for nan in (np.nan, -np.nan, complex(2, np.nan) if dtype in COMPLEX else np.nan):
        check(backend, op, np.where(np.eye(67, dtype=bool), nan, 2).astype(dtype), axis)
        check(backend, op, np.where(np.tri(67, k=-1, dtype=bool), nan, 2).astype(dtype), axis)


@pytest.mark.sweep(1, dtype=["float32", "float64"], axis=[0, 1])
def test_logsumexp_keeps_a_tiny_term(backend, dtype, axis):
    result = backend.call("logsumexp", np.array([[-50, 0], [0, -50]], dtype), axis=axis)
    np.testing.assert_allclose(result, 1.9287498479639178e-22, rtol=16 * np.finfo(dtype).eps)


@pytest.mark.sweep(1, dtype=COMPLEX, axis=[0, 1])
def test_complex_logsumexp_keeps_a_tiny_term(backend, dtype, axis):
    result = backend.call("logsumexp", np.array([[-50 + 1j, 0], [0, -50 + 1j]], dtype), axis=axis)
    np.testing.assert_allclose(result, np.exp(-50 + 1j), rtol=16 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("dtype", "exponent"), [("f4", -88), ("f4", -100), ("f8", -709), ("f8", -740)]
)
@pytest.mark.parametrize("length", [2, 70, 5000])
def test_logsumexp_keeps_denormal_terms(dtype, exponent, length):
    """On the CPU only, since a GPU may flush them."""
    a = np.array([0, *[exponent] * (length - 1)], dtype)
    expected, info = (length - 1) * np.exp(np.longdouble(exponent)), np.finfo(dtype)
    for result in (nr.logsumexp(a), nr.logsumexp(np.stack([a] * 9, 1), 0)):
        np.testing.assert_allclose(
            result, expected, 16 * info.eps, length * info.smallest_subnormal
        )


@pytest.mark.sweep(1, order=[1e9, -1e9, 1e18, 1e300, -1e300], dtype=["float32", "float64"])
def test_a_norm_of_vast_order_is_an_extreme(backend, order, dtype):
    a = np.array([np.arange(1, 100), np.arange(1, 100) / 128], dtype)
    result = backend.call("vector_norm", a, axis=1, ord=order)
    np.testing.assert_allclose(
        result, a.max(1) if order > 0 else a.min(1), 16 * np.finfo(dtype).eps
    )


@pytest.mark.sweep(1, op=["prod", "nanprod"], dtype=FLOATS + COMPLEX, axis=[0, 1])
def test_a_product_stays_in_range_on_the_way(backend, op, dtype, axis):
    rising, falling = np.full(3000, 1024.0), np.full(3000, 1 / 1024)
    rows = [
        [*rising, *falling],
        [*falling, *rising],
        [*np.stack([rising, falling], 1).ravel()],
        [0, *rising, *rising[1:]],
        [*rising, *rising[1:], 0],
    ]
    a = np.array(rows, dtype)
    result = backend.call(op, a if axis == 1 else a.T.copy(), axis=axis)
    assert result.astype(complex).tolist() == [1, 1, 1, 0, 0]


@pytest.mark.sweep(1, op=["any", "all", "count_nonzero"], dtype=FLOATS + COMPLEX, axis=[0, 1])
def test_truth_of_floats(backend, op, dtype, axis):
    denormal = np.ones(1, f"u{min(np.dtype(dtype).itemsize, 8)}").tobytes()
    denormal = np.frombuffer(denormal.rjust(np.dtype(dtype).itemsize, b"\0"), dtype)[0]
    a = np.tile(np.array([-0.0, np.nan, denormal, 0], dtype), (70, 1))
    result = backend.call(op, a if axis == 0 else a.T.copy(), axis=axis)
    true = 70 if op == "count_nonzero" else True
    assert result.tolist() == [0, true, true, 0]


@pytest.mark.sweep(1, op=[op for op in OPS if op != "ptp"], kind=FILLED_KINDS)
def test_any_nonzero_byte_is_true(backend, rng, op, kind):
    if not backend.keeps_layout:
        pytest.skip("this library makes its own bools")
    shape, axis, _ = KINDS[kind]
    for choices in ([0, 1, 2, 128, 255], [1, 2, 4, 128]):
        check(backend, op, rng.choice(np.uint8(choices), shape).view(bool), axis)


@pytest.mark.sweep(1, op=["sum", "nansum"], dtype=FLOATS, length=[1, 3, 500])
def test_a_sum_of_negative_zeros_is_positive(backend, op, dtype, length):
    result = backend.call(op, np.full((length, length), -0.0, dtype), axis=0)
    assert not np.signbit(result.astype(float)).any()


@pytest.mark.sweep(2, op=INDEX_OPS, dtype=["int8", "float32"], layout=arrays.LAYOUTS)
def test_ties_go_to_the_first_in_logical_order(backend, rng, op, dtype, layout):
    a = (rng.random((6, 50, 40)) < 0.02) * (8 if "max" in op else -8)
    for axis in (None, (0, 2), 1):
        check(backend, op, arrays.arrange(rng, a.astype(dtype), layout), axis)


@pytest.mark.sweep(1, dtype=["int8", "uint16", "float16"], axis=[0, 1])
def test_an_index_outgrows_a_narrow_lane(backend, dtype, axis):
    spots = [255, 256, 32_768, 65_536, 69_999]
    a = np.zeros((len(spots), 70_000), dtype)
    a[range(len(spots)), spots] = 1
    assert backend.call("argmax", a if axis == 1 else a.T.copy(), axis=axis).tolist() == spots


@pytest.mark.sweep(1, op=INDEX_OPS, dtype=["int8", "float32"], layout=["c", "fortran", "reversed"])
def test_an_index_steps_by_more_than_32_bits(backend, rng, op, dtype, layout):
    """A chunk of a vast array has that array's steps between indices, at no cost."""
    if backend.device == "metal":
        pytest.skip("Metal does not reduce chunks")
    whole, corner = (2**20, 2**40), (2**19, 2**39)
    fold = Fold(op, {"device": backend.device}, np.dtype(dtype), (0, 1), whole)
    for shape in ((70, 3), (3, 70), (700, 500)):
        a = arrays.arrange(rng, arrays.values(rng, op, dtype, shape), layout)
        spot = np.add(corner, np.unravel_index(getattr(np, op)(a), shape))
        index = fold.finish([fold.states(a, corner=corner)], keepdims=False)
        assert index == np.ravel_multi_index(spot, whole)


@pytest.mark.sweep(1, op=OPS, axis=[None, 0, 1, 2])
def test_the_stride_of_a_lone_axis_means_nothing(backend, rng, op, axis):
    a = arrays.values(rng, op, "float32", (300, 3, 1), axis)
    check(backend, op, np.lib.stride_tricks.as_strided(a, strides=(12, 4, 2**40)), axis)


@pytest.mark.sweep(1, op=["sum", "argmax"], dtype=SIGNED[2:], shape=[(2, 1024, 16), (2, 65)])
def test_a_reversed_kept_axis(backend, op, dtype, shape):
    a = np.repeat(np.array([3, 5], dtype), np.prod(shape[1:])).reshape(shape)
    check(backend, op, a[::-1], 1)


@pytest.mark.parametrize("op", OPS)
def test_a_walk_over_nothing_takes_no_time(op):
    assert getattr(nr, op)(np.empty((2**59, 0)), axis=0).shape == (0,)


@pytest.mark.huge
@pytest.mark.sweep(1, op=["argmin", "min"])
def test_more_outputs_than_a_grid_has_blocks(backend, op):
    result = backend.call(op, np.tile(np.float32([4, 1, 6]), (4_300_000, 1)), axis=1)
    assert result.shape == (4_300_000,)
    assert (result == 1).all()


@pytest.mark.huge
def test_more_than_2_to_the_32_elements(backend):
    if backend.name not in ("cpu", "torch-cuda"):
        pytest.skip("would copy 4 GiB for each call")
    count, spot = 2**32 + 8, 2**32 + 5
    if backend.name == "cpu":  # pages that are only read all share one page of zeros
        a = np.frombuffer(mmap.mmap(-1, count, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS), np.uint8)
    else:
        a = backend.put(np.zeros(1, np.uint8)).new_zeros(count)
    a[spot] = 6

    def call(op, x, **keywords):
        return backend.get(getattr(nr, op)(x, **keywords))

    assert call("argmax", a) == spot
    assert call("max", a[-(2**31) - 1 : -2]) == call("max", a[-(2**31) - 2 : -2]) == 6
    assert call("nancount", a) == count
    assert call("sum", a.reshape(2, -1), axis=1).tolist() == [0, 6]
    assert call("argmax", a.reshape(-1, 2), axis=0).tolist() == [0, spot // 2]
    width = 8 * 3 * 59  # divides the count
    assert call("max", a.reshape(-1, width), axis=0)[-3:].tolist() == [6, 0, 0]
    assert call("max", a.reshape(-1, width), axis=1)[-2:].tolist() == [0, 6]


@pytest.mark.sweep(6, op=["sum", "max", "absmax", "mean"], dtype=FLOATS[:2], axis=[0, 1])
def test_every_16_bit_value_is_read_and_rounded_exactly(backend, op, dtype, axis):
    """Each is paired with itself, and with its neighbour, where a mean is a tie to round."""
    bits = np.arange(2**16 - 1, dtype=np.uint16)
    a = np.stack([np.tile(bits, 2), np.concatenate([bits, bits + 1])], axis).view(dtype)
    wide = a.astype(np.float64)
    # A sum of two may overflow float32, and a GPU may flush its denormals.
    fair = ((abs(wide) < 2.0**126) & (abs(wide) > 2.0**-120) | ~np.isfinite(wide)).all(axis)
    expected = abs(wide).max(axis) if op == "absmax" else getattr(wide, op)(axis)
    result = backend.call(op, a, axis=axis).astype(np.float64)
    np.testing.assert_array_equal(result[fair], expected.astype(dtype).astype(np.float64)[fair])


@pytest.mark.sweep(1, dtype=FLOATS[:2], source=["float32", "float64"])
def test_a_cast_to_16_bits_rounds_ties_to_even(backend, dtype, source):
    steps = np.arange(0x0400, 0x7BFF, dtype=np.uint16)  # normal in both formats
    low, high = (bits.view(dtype).astype(float) for bits in (steps, steps + 1))
    ties = ((low + high) / 2).astype(source if source in backend.dtypes else "float32")
    even = (steps + steps % 2).view(dtype)
    result = backend.call("sum", ties, axis=(), dtype=np.dtype(dtype))
    np.testing.assert_array_equal(result.astype(float), even.astype(float))
    for i in (1000, 1001):  # a lone value takes another path
        assert backend.call("sum", ties[i : i + 1], dtype=np.dtype(dtype)) == even[i]


@pytest.mark.sweep(1, op=["nanvar", "nanstd"], dtype=["bool", "int32", "float32"])
def test_no_degrees_of_freedom_after_a_cast(backend, op, dtype):
    result = backend.call(op, np.array([0, 1], dtype), ddof=2, dtype=np.dtype(np.float32))
    np.testing.assert_array_equal(result, np.nan if dtype == "float32" else np.inf)


@pytest.mark.sweep(1, op=["nansum", "nanprod"], masked=[False, True], axis=[0, 1])
def test_nans_are_dropped_before_a_cast_to_integers(backend, rng, op, masked, axis):
    a = rng.choice(np.float32([np.nan, 1.5, 3]), (37, 35))
    keywords = {"where": rng.random(a.shape) < 0.5} if masked else {}
    check(backend, op, a, axis, dtype=np.dtype(np.int32), **keywords)
