"""Other libraries' arrays, described so that the C++ module can read them and answer in kind."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core, _families
from ._families import Family

# DLPack's numbers for kinds of device.
_CPU, _CUDA, _METAL, _ROCM, _CUDA_MANAGED = 1, 2, 8, 10, 13
# What it calls the default stream on each.
_DEFAULT_STREAMS = {_CUDA: 1, _CUDA_MANAGED: 1, _ROCM: 0}


def admit(x: Any) -> Any:
    """`x` as the module can read it: an array of NumPy, PyTorch or CuPy, or a Guest."""
    if type(x) is np.ndarray:
        return x
    return _ADMITTERS[_families.of(x)](x)


def admit_out(out: Any) -> Any:
    family = _families.of(out)
    if family is Family.NUMPY:
        return out.view(np.ndarray)
    if family not in _ADMITTERS:
        raise TypeError(f"out must be an array in memory, not {type(out)}")
    if family is Family.TORCH and (out.is_conj() or out.is_neg()):
        raise TypeError("out cannot be a conjugated or negated view: pass a plain tensor")
    return admit(out)


def alloc_beside_cupy_array(like: Any, size: int) -> Any:
    """Memory on the device of `like`, which need not be the current one."""
    with like.device:
        return sys.modules["cupy"].cuda.alloc(size)


class CudaMemory(NamedTuple):
    pointer: int
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes; empty for C order


class Guest:
    """An array of a library that is not known, whose results are therefore NumPy's."""

    # Whether results come from empty(). If not, they are made on the host as NumPy arrays, with
    # uint16 for bfloat16, and a call on a GPU waits for them.
    allocates = False

    def __init__(self, array: Any, memory: Any, stream: int = 0) -> None:
        self.array = array
        self.memory = memory  # an ndarray, a DLPack capsule or a CudaMemory
        self.stream = stream  # on which the memory is ready

    def result_dtype(self, dtype: str, total: bool) -> str:
        """The nearest that the library can work with. `total`: of a sum or a product."""
        return "float32" if dtype == "bfloat16" and "ml_dtypes" not in sys.modules else dtype

    def empty(self, shape: tuple[int, ...], dtype: str) -> "Guest":
        """A new array in C order, on the same device."""
        raise NotImplementedError

    def publish(self, result: Any, dtype: str) -> Any:
        """What the caller gets, once the work that writes `result` is queued on `stream`."""
        return _with_dtype(result, dtype)[()]

    def check_writable(self) -> None:
        if not hasattr(self.array, "__setitem__"):
            raise TypeError(f"out cannot be a {type(self.array).__name__}, which is read-only")


def _with_dtype(result: np.ndarray, dtype: str) -> np.ndarray:
    return result.view(dtype) if dtype == "bfloat16" else result


def _admit_dlpack(x: Any) -> Guest:
    stream = _DEFAULT_STREAMS.get(x.__dlpack_device__()[0])
    try:
        return Guest(x, x.__dlpack__(stream=stream, max_version=(1, 0)))
    except TypeError:  # the protocol's way of saying that it predates versions
        return Guest(x, x.__dlpack__(stream=stream))


def _admit_cuda(x: Any) -> Guest:
    interface = x.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError("this GPU array has a mask: fill its masked values first")
    shape, strides = tuple(interface["shape"]), tuple(interface.get("strides") or ())
    memory = CudaMemory(interface["data"][0] or 0, np.dtype(interface["typestr"]), shape, strides)
    return Guest(x, memory, interface.get("stream") or 0)


def _admit_cupy(x: Any) -> Any:
    cupy = sys.modules["cupy"]
    _adopt(_core.adopt_cupy, cupy)
    return x if type(x) is cupy.ndarray else x.view(type=cupy.ndarray)


def _admit_torch(x: Any) -> Any:
    torch = sys.modules["torch"]
    if x.requires_grad and torch.is_grad_enabled():
        raise TypeError(
            "this tensor needs gradients, which ndreduce does not record: pass tensor.detach(), "
            "or call it under torch.no_grad()"
        )
    if torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
        raise TypeError(
            "this tensor has a tangent, which ndreduce does not carry: pass tensor.detach()"
        )
    if x.layout != torch.strided or x.is_nested:
        raise TypeError("sparse and nested tensors are not supported: make it dense first")
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"a {type(x).__name__} is more than its memory: pass a plain tensor")
    if not _core.has_kernels(x.dtype):
        raise TypeError(f"ndreduce has no kernels for {x.dtype}: convert it with float() first")
    x = x.as_subclass(torch.Tensor).detach().resolve_conj().resolve_neg()
    return x if _adopt(_core.adopt_torch, torch) and not x.is_mps else _Torch(x)


@functools.cache
def _adopt(adopt: Callable[[Any], Any], module: Any) -> Any:
    """From then on, the module knows that library's arrays at sight."""
    return adopt(module)


class _Subclass(Guest):
    def __init__(self, array: np.ndarray) -> None:
        super().__init__(array, array.view(np.ndarray))

    def publish(self, result: Any, dtype: str) -> Any:
        wrapped = self.array.__array_wrap__(_with_dtype(result, dtype))
        return wrapped[()] if type(wrapped) is np.ndarray else wrapped


class _Torch(Guest):
    """A tensor on Metal, or of a PyTorch that has no C exchange API."""

    allocates = True

    def __init__(self, tensor: Any) -> None:
        torch = sys.modules["torch"]
        if tensor.is_mps:
            torch.mps.synchronize()
        stream = torch.cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else 0
        super().__init__(tensor, torch.to_dlpack(tensor), stream)

    def result_dtype(self, dtype: str, total: bool) -> str:
        return "int64" if total and dtype == "uint64" else dtype

    def empty(self, shape: tuple[int, ...], dtype: str) -> Guest:
        return _Torch(self.array.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype)))

    def publish(self, result: Any, dtype: str) -> Any:
        return result.array


class _Mlx(Guest):
    def __init__(self, array: Any) -> None:
        mx = sys.modules["mlx.core"]
        try:
            # MLX does not say which arrays it is tracing, but refuses them this.
            mx.async_eval(mx.stop_gradient(array))
        except ValueError as error:
            raise TypeError(
                "ndreduce cannot run inside MLX's grad, vmap or compile: use mlx.core there"
            ) from error
        # On Apple GPUs all memory is both kinds, and MLX's default device says who should work.
        on_cpu = mx.default_device() == mx.cpu or array.dtype == mx.float64
        if on_cpu and array.__dlpack_device__()[0] == _METAL:
            super().__init__(array, array.__dlpack__(dl_device=(_CPU, 0)))
        else:
            super().__init__(array, array.__dlpack__())

    def result_dtype(self, dtype: str, total: bool) -> str:
        return "complex64" if dtype == "complex128" else dtype

    def publish(self, result: Any, dtype: str) -> Any:
        mx = sys.modules["mlx.core"]
        if dtype == "bfloat16":
            return mx.array(result).view(mx.bfloat16)
        return mx.array(result, mx.float64) if dtype == "float64" else mx.array(result)


def _admit_jax(x: Any) -> Guest:
    if isinstance(x, sys.modules["jax"].core.Tracer):
        raise TypeError(
            "ndreduce cannot run inside jit, grad or vmap, where arrays have no values: use "
            "jax.numpy there"
        )
    if len(x.devices()) > 1:
        raise TypeError("this array is on several devices: gather it with jax.device_put() first")
    return _JaxOnHost(x, np.asarray(x)) if x.device.platform == "cpu" else _JaxOnGpu(x)


class _JaxOnHost(Guest):
    def result_dtype(self, dtype: str, total: bool) -> str:
        return _jax_dtype_name(dtype, sys.modules["jax"].config.jax_enable_x64)

    def publish(self, result: Any, dtype: str) -> Any:
        return sys.modules["jax"].device_put(_with_dtype(result, dtype), self.array.device)

    def check_writable(self) -> None:
        raise TypeError("JAX arrays cannot be written: leave out out=, and use the result")


def _jax_dtype_name(dtype: str, x64: bool) -> str:
    narrow = {"int64": "int32", "uint64": "uint32", "float64": "float32", "complex128": "complex64"}
    return dtype if x64 else narrow.get(dtype, dtype)


class _JaxOnGpu(_JaxOnHost):
    """JAX does not tell its stream, so the work goes on the default one, between two events."""

    allocates = True

    def __init__(self, array: Any) -> None:
        kind, ordinal = array.__dlpack_device__()
        self.device = f"{'hip' if kind == _ROCM else 'cuda'}:{ordinal}"
        super().__init__(array, array.__dlpack__(stream=_DEFAULT_STREAMS.get(kind)))

    def empty(self, shape: tuple[int, ...], dtype: str) -> Guest:
        return _JaxOnGpu(sys.modules["jax.numpy"].zeros(shape, dtype, device=self.array.device))

    def publish(self, result: Any, dtype: str) -> Any:
        if result.array.size == 0:
            return result.array
        # The copy makes JAX's stream wait for ours. Without it, JAX could reuse the memory of a
        # dropped input or result while the kernel still runs.
        jnp = sys.modules["jax.numpy"]
        return jnp.copy(jnp.from_dlpack(result))

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **_: Any) -> Any:
        _core.order_streams(self.device, self.stream, stream or 0)
        return self.array.__dlpack__(stream=stream)


_ADMITTERS: dict[Family, Callable[[Any], Any]] = {
    Family.NUMPY: _Subclass,
    Family.TORCH: _admit_torch,
    Family.CUPY: _admit_cupy,
    Family.JAX: _admit_jax,
    Family.MLX: _Mlx,
    Family.DLPACK: _admit_dlpack,
    Family.CUDA: _admit_cuda,
}
