"""What goes to NumPy and what is refused, so that no mask, null or unit is ever dropped."""

import collections
import decimal
import fractions

import ml_dtypes
import numpy as np
import pytest

import ndreduce as nr

SHARED = [name for name in nr.__all__ if hasattr(np, name)]
OURS = {
    "absmax": nr.absmax,
    "nancount": nr.nancount,
    "logsumexp": nr.logsumexp,
    "minmax": nr.minmax,
    "aggregate": lambda a: nr.aggregate(a, ("sum",)),
    "segment_reduce": lambda a: nr.segment_reduce(a, "sum", size=2),
}
MASKED = np.ma.array([3.0, 4, 1e9, -1e9, 0], mask=[0, 0, 1, 1, 1])


@pytest.mark.parametrize("name", SHARED)
def test_a_mask_is_honoured(name):
    assert getattr(nr, name)(MASKED) == getattr(np, name)(MASKED.compressed())
    assert nr.explain(name, MASKED).backend == "numpy"


@pytest.mark.parametrize("name", [*OURS, "vector_norm"])
def test_a_mask_that_cannot_be_honoured_is_refused(name):
    with pytest.raises(TypeError, match=r"(?i)mask"):
        OURS.get(name, nr.vector_norm)(MASKED)


class Source:
    """As netCDF4's variables are."""

    def __array__(self, dtype=None, copy=None):
        return MASKED


def test_a_mask_that_appears_on_conversion_is_honoured():
    assert nr.max(Source()) == 4


@pytest.mark.parametrize(
    "call",
    [
        lambda: nr.sum([MASKED, MASKED]),
        lambda: nr.sum([[np.zeros(5)], (MASKED,)]),
        lambda: nr.sum(collections.deque([MASKED])),
        lambda: nr.sum([1.0, np.ma.masked]),
        lambda: nr.sum([[1.0]] * 3 + [[np.ma.masked]] * 2),
        lambda: nr.sum([Source()]),
        lambda: nr.sum(np.ones(5), where=MASKED > 0),
        lambda: nr.sum(np.ones(5), initial=np.ma.masked),
        lambda: nr.var(np.ones((2, 5)), 0, mean=MASKED),
        lambda: nr.segment_reduce([1], "sum", offsets=np.ma.array([0, 1], mask=[0, 1])),
        lambda: nr.segment_reduce([1.0], "sum", offsets=[0, 0], fill=np.ma.masked),
    ],
)
def test_masks_elsewhere_are_refused(call):
    with pytest.raises(TypeError, match="masked"):
        call()


def test_nothing_is_handed_over_to_a_device():
    with pytest.raises(TypeError, match="device="):
        nr.sum(MASKED, device="cpu")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_stays_2d():
    result = nr.sum(np.matrix([[1, 2], [3, 4]]), axis=0)
    assert (type(result), result.tolist()) == (np.matrix, [[4, 6]])


def test_dtypes_without_kernels_get_numpys_answer():
    third = fractions.Fraction(1, 3)
    assert nr.sum([third] * 3) == 1
    assert nr.max([decimal.Decimal("0.1"), 2**80]) == 2**80
    assert nr.argmax(np.array(["a", "c", "b"])) == 1
    assert nr.sum(np.ones(3, np.longdouble)).dtype == np.longdouble
    assert nr.mean(np.ones(3), dtype=np.longdouble).dtype == np.longdouble
    assert nr.sum(np.ones(3), out=np.empty((), object)) == 3
    assert nr.vector_norm(np.longdouble([3, 4])) == 5
    for function in OURS.values():
        with pytest.raises(TypeError, match="dtype object"):
            function([third] * 2)


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2", "int4", "float4_e2m1fn"])
def test_narrow_dtypes_are_refused(dtype):
    with pytest.raises(TypeError, match="astype"):
        nr.sum(np.ones(3, getattr(ml_dtypes, dtype)))


@pytest.mark.parametrize("x", [(x for x in [0]), {0}, {0: 0}, {0: 0}.values(), map(int, "0")])
def test_what_is_only_iterable_is_refused(x):
    with pytest.raises(TypeError, match="fromiter"):
        nr.any(x)


def test_bad_lists():
    loop = []
    loop += [loop, loop]
    for x in ([[1, 2], [3]], loop):
        with pytest.raises(ValueError):
            nr.sum(x)
    with pytest.raises(TypeError, match="generator"):
        nr.any([(x for x in [0])])


def test_sparse_arrays_are_refused():
    sparse = pytest.importorskip("scipy.sparse")
    for x in (sparse.eye(3), sparse.csr_array(np.eye(3)), sparse.dok_array((2, 2))):
        with pytest.raises(TypeError, match="toarray"):
            nr.sum(x)


def test_units_are_kept_or_refused():
    units = pytest.importorskip("pint").UnitRegistry()
    lengths = np.array([1.0, 2.0]) * units.m
    assert nr.sum(lengths) == 3 * units.m
    assert nr.var(lengths) == 0.25 * units.m**2
    for call in (
        lambda: nr.absmax(lengths),
        lambda: nr.sum([lengths, lengths]),
        lambda: nr.sum([1 * units.m, 1 * units.km]),
        lambda: nr.max(np.ones(2), initial=1 * units.m),
        lambda: nr.ptp(units.Quantity(MASKED, "m")),
    ):
        with pytest.raises(TypeError):
            call()


def test_pandas_gets_numpys_answer():
    pd = pytest.importorskip("pandas")
    assert nr.sum(pd.Series([1.0, np.nan])) == 1
    assert nr.sum(pd.Series([1, 2], dtype="Int64")) == 3
    assert nr.mean(pd.DataFrame({"x": [1, 3]}), axis=0).to_dict() == {"x": 2}
    assert nr.sum(np.array([1, 2]), where=pd.Series([False, True])) == 2


def test_pandas_na_is_refused():
    pd = pytest.importorskip("pandas")
    column = pd.array([0, None], dtype="Int64")
    for x in (
        column,
        pd.Series(column),
        pd.Index(column),
        pd.DataFrame({"x": [1, 2], "y": column}),
        pd.Series([0, pd.NA], dtype=object),
        pd.Series(column, dtype="category"),
        pd.Series([0, None], dtype="int64[pyarrow]"),
        [pd.Series(column)],
        [0, pd.NA],
    ):
        with pytest.raises(ValueError, match="dropna"):
            nr.count_nonzero(x)


def test_arrow_nulls_at_any_depth_are_refused():
    pa = pytest.importorskip("pyarrow")
    compute = pytest.importorskip("pyarrow.compute")
    holed = pa.array([0, None])
    assert nr.sum(pa.chunked_array([[1, 2], [3]])) == 6
    assert nr.sum(pa.array([1, 2, None])[:2]) == 3
    assert nr.sum(pa.table({"x": [1, 2], "y": [3, 4]}), axis=0).tolist() == [3, 7]
    for x in (
        holed,
        holed[1],
        [holed],
        pa.chunked_array([[1], holed]),
        pa.table({"x": holed}),
        pa.record_batch({"x": holed}),
        pa.array([[[0, None]]]),
        pa.FixedSizeListArray.from_arrays(holed, 2),
        pa.array([{"x": None}, {"x": 0}]),
        pa.DictionaryArray.from_arrays([0, 1], holed),
        compute.run_end_encode(holed),
        pa.ExtensionArray.from_storage(
            pa.fixed_shape_tensor(pa.int64(), [2]), pa.FixedSizeListArray.from_arrays(holed, 2)
        ),
    ):
        with pytest.raises(ValueError, match="fill_null"):
            nr.any(x)


def test_an_arrow_scalar_is_not_taken_for_a_true_object():
    zeros = pytest.importorskip("pyarrow").array([0, 0])
    for x in (zeros[0], list(zeros)):
        with pytest.raises(TypeError, match="as_py"):
            nr.any(x)


def test_polars_nulls_at_any_depth_are_refused():
    pl = pytest.importorskip("polars")
    assert nr.sum(pl.Series([1, 2])) == 3
    assert nr.sum(pl.Series([[1, 2], [3, 4]], dtype=pl.Array(pl.Int8, 2))) == 10
    for x in (
        pl.Series([0, None]),
        pl.DataFrame({"x": [0, None]}),
        pl.Series([[0, None], []]),
        pl.Series([[0, None]], dtype=pl.Array(pl.Int8, 2)),
        pl.Series([{"x": None}, {"x": 0}]),
    ):
        with pytest.raises(ValueError, match="fill_null"):
            nr.any(x)
