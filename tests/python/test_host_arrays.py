"""Arrays in host memory that are not plain ndarrays: what is read, and what comes back."""

import array
import ctypes
import mmap
import tracemalloc

import numpy as np
import pytest

import ndreduce as nr

GRID = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.mark.parametrize(
    "x",
    [
        [[1, 2], [3, 4]],
        ([1.5, 2], np.array([3, 4])),
        range(5),
        7,
        True,
        2.5j,
        np.float32(2),
        array.array("h", [1, -2]),
        bytearray(b"\xff\x01"),
        memoryview(GRID.T),
        memoryview(b"\x01\x02"),
        (ctypes.c_int32 * 2)(5, 6),
        mmap.mmap(-1, 16),
    ],
    ids=lambda x: type(x).__name__,
)
def test_lists_scalars_and_buffers(x):
    result = nr.sum(x)
    assert (type(result), result) == (type(np.sum(x)), np.sum(x))
    assert nr.explain("sum", x).backend == "cpu"


def test_a_buffer_is_not_copied_or_kept():
    data = array.array("b", bytes(1 << 24))
    tracemalloc.start()
    nr.max(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1 << 20
    data.append(1)  # an exported buffer cannot grow


def test_an_image():
    image = pytest.importorskip("PIL.Image").new("RGB", (4, 3), (250, 1, 2))
    assert nr.sum(image, (0, 1)).tolist() == [3000, 12, 24]


def test_a_memory_map(tmp_path):
    np.save(tmp_path / "grid.npy", GRID)
    mapped = np.load(tmp_path / "grid.npy", mmap_mode="r")
    assert type(nr.sum(mapped)) is np.float32
    assert type(nr.sum(mapped, 0)) is np.ndarray
    assert nr.explain("sum", mapped).backend == "cpu"


def test_a_harmless_subclass_is_reduced_natively_and_kept():
    class Tagged(np.ndarray):
        def __array_finalize__(self, source):
            self.tag = getattr(source, "tag", None)

    a = GRID.view(Tagged)
    a.tag = "kept"
    assert nr.explain("sum", a).backend == "cpu"
    assert [part.tag for part in nr.minmax(a, 0)] == ["kept", "kept"]


@pytest.mark.parametrize("versioned", [True, False])
def test_any_dlpack_producer(versioned):
    class Producer:
        def __dlpack_device__(self):
            return GRID.__dlpack_device__()

        def __dlpack__(self, stream=None, **keywords):
            if keywords and not versioned:
                raise TypeError
            return GRID[:, ::-1].__dlpack__(**keywords)

    np.testing.assert_array_equal(nr.argmax(Producer(), 1), np.zeros((2, 4), int), strict=True)
    assert type(nr.sum(Producer())) is np.float32


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


class TestTorch:
    def test_results(self, torch):
        x = torch.from_numpy(GRID).permute(2, 1, 0)
        torch.testing.assert_close(nr.sum(x, 1), x.sum(1))
        torch.testing.assert_close(nr.mean(x.bfloat16()), x.bfloat16().mean())
        torch.testing.assert_close(nr.sum(x.byte()), x.byte().sum())
        torch.testing.assert_close(nr.sum(x, dtype=torch.float64), x.double().sum())
        torch.testing.assert_close(nr.sum(x[:0], 1), x[:0].sum(1))
        assert nr.sum(x, 1).stride() == (1, 4)

    def test_results_are_ordinary_tensors(self, torch):
        result = nr.sum(torch.ones(3, 2), 0)
        assert result.resize_(100)[:2].tolist() == [3, 3]

    def test_other_arguments(self, torch):
        x = torch.from_numpy(GRID)
        assert nr.max(x, where=x < 5, initial=torch.tensor(0.0)) == 4
        assert nr.sum(x, where=GRID < 3) == nr.sum(GRID, where=x < 3) == 3
        assert nr.segment_reduce(x.ravel(), "max", offsets=torch.tensor([0, 3])) == 2

    def test_out(self, torch):
        x = torch.from_numpy(GRID).clone()
        for out in (torch.empty(4, 2).T, torch.empty(2, 4, dtype=torch.int16), x[:, 0]):
            assert nr.sum(x, 1, out=out) is out
            np.testing.assert_array_equal(out, GRID.sum(1))

    def test_autograd_notices_a_written_out(self, torch):
        factor = torch.ones(2)
        loss = (torch.ones(2, requires_grad=True) * factor).sum()
        nr.sum(torch.ones(3, 2), 0, out=factor)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()

    def test_gradients_are_never_cut_silently(self, torch):
        weight = torch.nn.Parameter(torch.ones(3))
        for call in (
            lambda: nr.sum(weight),
            lambda: nr.sum(weight * 2),
            lambda: nr.var(torch.ones(2, 3), 0, mean=weight),
            lambda: nr.sum(torch.ones(2, 3), 0, out=weight),
            lambda: nr.sum(torch.ones(2), initial=weight[0]),
            lambda: nr.sum([weight, weight]),
        ):
            with pytest.raises(TypeError, match="detach"):
                call()
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                assert nr.sum(weight) == 3

    def test_tangents_are_never_cut_silently(self, torch):
        x = torch.ones(3)
        with torch.autograd.forward_ad.dual_level():
            dual = torch.autograd.forward_ad.make_dual(x, x)
            with pytest.raises(TypeError, match="tangent"):
                nr.sum(dual)
            assert nr.sum(dual.detach()) == nr.sum(x) == 3

    def test_beside_a_dask_array(self, torch):
        lazy = pytest.importorskip("dask.array").arange(3)
        assert nr.sum(lazy, where=torch.arange(3) > 1).compute() == 2
        assert nr.sum(torch.arange(3), where=lazy > 1).compute() == 2

    def test_lazy_conjugates_and_negatives(self, torch):
        z = torch.tensor([1 + 2j, 3 + 4j])
        assert nr.sum(z.conj()) == 4 - 6j
        assert nr.sum(z.conj().imag) == -6

    def test_a_subclass(self, torch):
        class Image(torch.Tensor):
            pass

        assert nr.sum(torch.ones(3).as_subclass(Image)) == 3

    @pytest.mark.filterwarnings("ignore::UserWarning")
    def test_refusals(self, torch):
        ones = torch.ones(2, 2)
        for x in (
            ones.to_sparse(),
            ones.to_sparse_csr(),
            ones.to(torch.float8_e4m3fn),
            ones.byte().view(torch.uint4),
            ones.to("meta"),
            ones.chalf(),
            torch.nested.nested_tensor([ones, ones[:1]]),
            torch.masked.masked_tensor(ones, ones > 1),
        ):
            with pytest.raises(TypeError):
                nr.sum(x)
        with pytest.raises(TypeError):
            torch.vmap(nr.sum)(ones)

    def test_through_plain_dlpack(self, torch, monkeypatch):
        """The way of Metal's tensors, and of versions that have no C exchange API."""
        from ndreduce import _guests

        monkeypatch.setattr(_guests, "_adopt", lambda *_: False)
        x = torch.from_numpy(GRID).byte().as_subclass(type("Routed", (torch.Tensor,), {}))
        expected = torch.from_numpy(GRID).long().sum(1).T
        torch.testing.assert_close(nr.sum(x.permute(2, 1, 0), 1), expected)
        out = torch.empty_like(expected).as_subclass(type(x))
        assert nr.sum(x.permute(2, 1, 0), 1, out=out) is out
        assert out.tolist() == expected.tolist()


class TestJax:
    @pytest.fixture
    def jax(self):
        return pytest.importorskip("jax")

    def test_results_have_32_bits_without_x64(self, jax):
        x = jax.numpy.arange(6, dtype="uint8")
        results = nr.aggregate(x, ("sum", "mean", "argmax", "max"))
        assert all(isinstance(result, jax.Array) for result in results)
        assert [result.dtype for result in results] == ["uint32", "float32", "int32", "uint8"]
        assert [result.item() for result in results] == [15, 2.5, 5, 5]
        assert nr.sum(x, dtype=jax.numpy.bfloat16).dtype == "bfloat16"

    def test_refusals(self, jax):
        x = jax.numpy.ones(3)
        for transform in (jax.jit, jax.grad, jax.vmap):
            with pytest.raises(TypeError, match=r"jax\.numpy"):
                transform(nr.sum)(x)
        with pytest.raises(TypeError, match="cannot be written"):
            nr.sum(x, out=x[0])
        with pytest.raises(TypeError, match="float32"):
            nr.sum(x.astype("float8_e5m2"))


class TestMlx:
    @pytest.fixture
    def mx(self):
        return pytest.importorskip("mlx.core")

    @pytest.mark.parametrize("dtype", ["bool_", "uint8", "int32", "float16", "bfloat16", "float32"])
    def test_results(self, mx, dtype):
        x = (mx.array(GRID) % 5).astype(getattr(mx, dtype)).transpose(2, 0, 1)[::-2]
        for name in ("sum", "max", "argmin", "any"):
            result = getattr(nr, name)(x, 2)
            assert isinstance(result, mx.array)
            assert result.tolist() == getattr(mx, name)(x, 2).tolist()
        assert (nr.max(x).dtype, nr.max(x).shape) == (x.dtype, ())

    def test_other_arguments(self, mx):
        x = mx.array(GRID)
        assert nr.sum(x, where=x < 3, dtype=mx.int16).dtype == mx.int16
        out = mx.zeros((2, 4))
        assert nr.sum(x, 1, out=out) is out
        assert out.tolist() == GRID.sum(1).tolist()

    def test_gradients_are_never_cut_silently(self, mx):
        def after_evaluating(x):
            mx.eval(x)
            return nr.sum(x)

        for function in (
            mx.grad(nr.sum),
            mx.grad(after_evaluating),
            mx.grad(lambda x: mx.array(nr.sum([x, x]))),
            mx.compile(lambda x: nr.sum(x)),
        ):
            with pytest.raises(TypeError, match=r"mlx\.core"):
                function(mx.ones(3))

    def test_float64_keeps_its_bits(self, mx):
        with mx.stream(mx.cpu):
            assert nr.mean(mx.array([1, 0, 0])).item() == 1 / 3
