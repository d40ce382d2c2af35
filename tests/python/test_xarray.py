"""xarray objects as arguments, and ndreduce's functions as arguments of xarray's `.reduce`."""

import numpy as np
import pytest

import ndreduce as nr

xr = pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(params=["eager", "dask"])
def field(request, rng):
    if request.param == "dask":
        pytest.importorskip("dask")
    values = rng.standard_normal((120, 4, 5))
    values[rng.random(values.shape) < 0.1] = np.nan
    coords = {"time": xr.date_range("2001-01-01", periods=120), "lat": [10, 20, 30, 40]}
    field = xr.DataArray(values, coords, ("time", "lat", "lon"), name="heat")
    return field.chunk(time=50, lat=3) if request.param == "dask" else field


def assert_same(result, expected, like):
    assert bool(result.chunks) == bool(like.chunks) or not expected.dims
    xr.testing.assert_allclose(result, expected, rtol=1e-13)


@pytest.mark.parametrize(
    ("axis", "dim"),
    [("time", "time"), (-1, "lon"), (("lon", 0), ["time", "lon"]), (None, ...)],
)
def test_labels_and_laziness_are_kept(field, axis, dim):
    assert_same(nr.nanstd(field, axis, ddof=1), field.std(dim, ddof=1), field)
    assert_same(nr.nanmax(field, axis, keepdims=True), field.max(dim, keepdims=True), field)
    assert nr.nanmean(field, axis).name == "heat"


def test_only_the_nan_functions_skip_nan(field):
    assert_same(nr.sum(field, "lon"), field.sum("lon", skipna=False), field)


def test_a_dataset(field):
    data = xr.Dataset(
        {"heat": field, "edge": field.isel(lon=0), "map": field.isel(time=0, drop=True)}
    )
    assert_same(nr.nanmean(data, "time"), data.mean("time"), data)
    low, high = nr.aggregate(data, ("nanmin", "nanmax"), ("time", "lat"))
    assert_same(low, data.min(["time", "lat"]), data)
    assert_same(high, data.max(["time", "lat"]), data)
    with pytest.raises(TypeError, match="name its dimensions"):
        nr.sum(data, 0)


def test_several_answers(field):
    stats = nr.aggregate(field, ("nanmean", "nancount"), "time")
    assert_same(stats.nanmean, field.mean("time"), field)
    assert_same(stats.nancount, field.count("time"), field)
    assert_same(nr.minmax(field, "lat")[1], field.max("lat", skipna=False), field)


def test_a_labelled_mask_is_matched_by_name(field):
    north = field.lat > 15
    assert_same(nr.nansum(field, "lat", where=north), field.where(north).sum("lat"), field)
    with pytest.raises(ValueError, match="align"):
        nr.nansum(field, "lat", where=north[::-1])


@pytest.mark.parametrize("keepdims", [False, True])
def test_a_labelled_mean(field, keepdims):
    mean = nr.nanmean(field, "time", keepdims=keepdims)
    assert_same(nr.nanvar(field, "time", mean=mean), field.var("time"), field)


def test_explain_matches_labels_as_the_call_does(field):
    assert nr.explain("sum", field, ["lat", "lon"], where=(field > 0).T).backend == "cpu"


def test_a_tree(field):
    tree = xr.DataTree.from_dict({"leaf": field.to_dataset()})
    assert_same(nr.nanmean(tree, "time")["leaf"].heat, field.mean("time"), field)


def test_what_cannot_be_done_names_the_cause(field):
    for call, cause in (
        (lambda: nr.sum(field, True), "bool"),
        (lambda: nr.sum(field.weighted(field.lat)), "own methods"),
        (lambda: nr.sum(field.rolling(time=2), "time"), "leave out axis"),
        (lambda: nr.segment_reduce(field, "sum", size=2, axis=("lat", "lon")), "one axis"),
    ):
        with pytest.raises(TypeError, match=cause):
            call()


def test_segments(field):
    weekly = field.coarsen(time=7, boundary="pad").max().drop_vars("time")
    assert_same(nr.segment_reduce(field, "nanmax", size=7, axis="time"), weekly, field)


WINDOWS = {
    "groupby": lambda x: x.groupby("time.month"),
    "resample": lambda x: x.resample(time="30D"),
    "coarsen": lambda x: x.coarsen(time=6, boundary="pad"),
    "rolling": lambda x: x.rolling(time=5, min_periods=1),
}


def test_reduce_on_a_data_array(field):
    assert_same(field.reduce(nr.nanmean, "time"), field.mean("time"), field)


@pytest.mark.parametrize("window", WINDOWS)
def test_reduce_on_windows(field, window):
    windows = WINDOWS[window](field)
    assert_same(windows.reduce(nr.nanmean), windows.mean(), field)


@pytest.mark.parametrize("window", WINDOWS)
def test_mauna_loa_co2(window):
    """Weekly readings from 1958 to 2001, with gaps (Keeling and Whorf; public domain)."""
    weekly = pytest.importorskip("statsmodels.datasets.co2").load_pandas().data.co2
    co2 = xr.DataArray(weekly.rename_axis("time"))
    assert len(co2) - nr.nancount(co2) == 59
    windows = WINDOWS[window](co2)
    assert_same(windows.reduce(nr.nanmean), windows.mean(), co2)
