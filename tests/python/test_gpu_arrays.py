"""PyTorch, CuPy and JAX arrays on a GPU: their devices, their streams, and moving them."""

import warnings

import numpy as np
import pytest

import ndreduce as nr

pytestmark = pytest.mark.skipif("cuda" not in nr.devices(), reason="this machine has no CUDA GPU")
GRID = np.arange(60, dtype=np.float32).reshape(3, 4, 5) % 11


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return torch


@pytest.fixture(params=["torch", "cupy", "jax"])
def put(request):
    if request.param == "torch":
        torch = request.getfixturevalue("torch")
        return lambda a: torch.tensor(a, device="cuda")
    module = pytest.importorskip(request.param)
    if request.param == "cupy":
        return module.asarray
    if module.default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA")
    return module.device_put


def assert_like(result, x, expected):
    assert (type(result), result.device) == (type(x), x.device)
    np.testing.assert_allclose(result.tolist(), expected, rtol=1e-6)


@pytest.mark.parametrize("device", [None, "cuda", "cuda:0", "cpu"])
def test_results_come_back_where_the_input_was(put, device):
    x, center = put(GRID), GRID[:, :1]
    assert_like(nr.sum(x, device=device), x, GRID.sum())
    assert_like(nr.sum(x.swapaxes(0, 2), 1, device=device), x, GRID.sum(1).T)
    assert_like(nr.sum(x[:0], 0, device=device), x, np.zeros((4, 5)))
    assert nr.sum(x[:0], 1, device=device).shape == (0, 5)
    assert_like(nr.sum(x, 1, where=x > 3, device=device), x, GRID.sum(1, where=GRID > 3))
    assert_like(nr.var(x, 1, mean=put(center), device=device), x, GRID.var(1, mean=center))
    assert_like(nr.minmax(x, 2, device=device).max, x, GRID.max(2))
    assert nr.explain("sum", x, device=device).backend == (device or "cuda").partition(":")[0]


def test_numbers_and_offsets_may_be_on_the_host(put):
    x = put(GRID)
    assert_like(nr.sum(x, 1, where=False), x, np.zeros((3, 5)))
    assert_like(nr.var(x, 1, mean=2), x, GRID.var(1, mean=2))
    for offsets in ([0, 1, 3], np.uint8([3, 1, 0])[::-1], put(np.int32([0, 1, 3]))):
        result = nr.segment_reduce(x, "sum", offsets=offsets)
        assert_like(result, x, np.add.reduceat(GRID, [0, 1]))


def test_arrays_on_different_devices_are_refused(put):
    for a, where in ((put(GRID), GRID > 3), (GRID, put(GRID > 3))):
        with pytest.raises(ValueError, match=r"is on c.* but where is on c"):
            nr.sum(a, where=where)
    with pytest.raises(ValueError, match="out is on cpu"):
        nr.sum(put(GRID), out=np.empty(()))


@pytest.mark.parametrize("put", ["torch", "cupy"], indirect=True)
@pytest.mark.parametrize("device", [None, "cpu"])
def test_out(put, device):
    x = put(GRID)
    for out in (put(np.zeros((5, 6), "f4")).T[::2], put(np.zeros((3, 5), "i4")), x[:, 0]):
        assert nr.sum(x, 1, out=out, device=device) is out
        assert_like(out, x, GRID.sum(1))


def test_gpu_arrays_raise_but_never_warn(put):
    x = put(np.float32([[np.nan, 1], [np.nan, 2]]))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_like(nr.nanmax(x, 0), x, [np.nan, 2])
        assert_like(nr.nanmean(x, 0), x, [np.nan, 1.5])
    with pytest.raises(ValueError, match="All-NaN"):
        nr.nanargmax(x, 0)
    with pytest.raises(ValueError, match="a run is empty"):
        nr.segment_reduce(x, "nanmax", offsets=[0, 0, 2])


def test_inputs_may_be_dropped_at_once(put):
    """Their memory is soon reused, which must come after the kernel that reads it."""
    ones = put(np.ones((4096, 4096), np.float32))
    results = [nr.max(ones * i, 0) for i in range(40)]
    assert [result.min().item() for result in results] == list(range(40))
    assert [result.max().item() for result in results] == list(range(40))


@pytest.mark.parametrize("protocol", ["dlpack", "cuda_array_interface"])
def test_unknown_producers_get_numpy_results(protocol):
    cupy = pytest.importorskip("cupy")

    class Dlpack:
        def __init__(self, x):
            self.__dict__["x"] = x

        def __dlpack_device__(self):
            return self.x.__dlpack_device__()

        def __dlpack__(self, **keywords):
            return self.x.__dlpack__(**keywords)

    class Interface:
        def __init__(self, x):
            self.x, self.__cuda_array_interface__ = x, x.__cuda_array_interface__

    wrap = Dlpack if protocol == "dlpack" else Interface
    with cupy.cuda.Stream(non_blocking=True):
        x = (cupy.asarray(GRID) + 1).transpose(2, 1, 0)
        result = nr.sum(wrap(x), 1, where=wrap(x > 3))
    np.testing.assert_array_equal(result, (GRID + 1).T.sum(1, where=GRID.T > 2), strict=True)


def test_a_pinned_tensor_is_on_the_host(torch):
    x = torch.ones(5).pin_memory()
    assert nr.explain("sum", x).backend == "cpu"
    assert_like(nr.sum(x, device="cuda"), x, 5)


def test_a_result_can_be_lent_to_another_stream(torch):
    x, side = torch.ones(64, 4096, device="cuda"), torch.cuda.Stream()
    result = nr.sum(x, 0)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(10**8)
        copy = result.clone()
    result.record_stream(side)
    del result
    later = [torch.zeros(4096, device="cuda") for _ in range(8)]
    torch.cuda.synchronize()
    assert (copy == 64).all()
    assert not later[0].any()
