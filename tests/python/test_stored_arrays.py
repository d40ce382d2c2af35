"""HDF5 and Zarr arrays, passed as they are."""

import sys

import numpy as np
import pytest
from support import reference
from support.alone import linux_only, run_alone, status

import ndreduce as nr
from ndreduce import _chunked

h5py = pytest.importorskip("h5py")
zarr = pytest.importorskip("zarr")
FORMATS = ["hdf5", "chunked_hdf5", "zarr"]


def create(kind, path, shape, chunks):
    if kind == "zarr":
        return zarr.create_array(path, shape=shape, dtype="f4", chunks=chunks)
    return h5py.File(path, "w").create_dataset(
        "x", shape, "f4", chunks=chunks if kind != "hdf5" else None
    )


@pytest.fixture(params=FORMATS)
def stored(request, tmp_path, rng):
    array = create(request.param, tmp_path / "data", (300, 200), (70, 60))
    array[...] = rng.standard_normal(array.shape)
    return array


@pytest.fixture
def streamed(monkeypatch):
    monkeypatch.setattr(_chunked, "WHOLE_BYTES", 1000)
    monkeypatch.setattr(_chunked, "STREAMED_CHUNK_BYTES", 50_000)


@pytest.mark.parametrize("large", [False, True])
def test_the_results_are_numpy_arrays(request, stored, large):
    if large:
        request.getfixturevalue("streamed")
    a = stored[...]
    for op, axis in (("sum", None), ("nanstd", 0), ("argmin", 1)):
        result = getattr(nr, op)(stored, axis)
        assert isinstance(result, np.generic if axis is None else np.ndarray)
        reference.assert_matches(result, reference.reduce(op, a, axis))
    assert nr.aggregate(stored, ("max", "argmax"))._asdict() == {
        "max": a.max(),
        "argmax": a.argmax(),
    }
    np.testing.assert_array_equal(
        nr.segment_reduce(stored, "max", size=100), a.reshape(3, 100, -1).max(1)
    )
    out = np.empty(200)
    assert nr.sum(stored, 0, out=out) is out
    reference.assert_matches(out, reference.reduce("sum", a, 0, dtype=np.float64))


@pytest.mark.usefixtures("streamed")
def test_without_dask_a_large_array_is_refused(stored, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask.array", None)
    with pytest.raises(TypeError, match="Dask"):
        nr.sum(stored)


@pytest.mark.usefixtures("streamed")
def test_a_bad_out_is_refused_before_the_stream(stored):
    with pytest.raises(TypeError, match="NumPy array"):
        nr.sum(stored, 0, out=[0] * 200)
    with pytest.raises(ValueError, match="out is read-only"):
        nr.sum(stored, 0, out=np.broadcast_to(0.0, 200))


def test_what_is_not_an_array_is_refused(tmp_path):
    with h5py.File(tmp_path / "data", "w") as file:
        for group in (file, zarr.group()):
            with pytest.raises(TypeError, match="group of arrays"):
                nr.sum(group)
        with pytest.raises(TypeError, match="null"):
            nr.sum(file.create_dataset("x", data=h5py.Empty("f4")))


@linux_only
@pytest.mark.parametrize("kind", FORMATS)
def test_a_gibibyte_peaks_under_256_mib(tmp_path, kind):
    def measure(kind, path):
        library = __import__("zarr" if kind == "zarr" else "h5py")
        stored = library.open_array(path) if kind == "zarr" else library.File(path)["x"]
        assert nr.mean(stored, axis=0).tolist() == [(14 + 15) / 16] * 2**14
        assert nr.argmax(stored) == 15 * 2**24
        assert status("VmHWM") < 256 * 1024, status("VmHWM")

    path = tmp_path / "data"
    stored = create(kind, path, (2**14, 2**14), (2**10, 2**10))
    for i in (14, 15):  # the rest reads as zeros, and takes no time to write
        stored[i * 2**10 : (i + 1) * 2**10] = np.full((2**10, 2**14), i, np.float32)
    if kind != "zarr":
        stored.file.close()
    try:
        run_alone(measure, kind, str(path))
    finally:
        if path.is_file():
            path.unlink()
