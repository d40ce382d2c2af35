"""Sorts objects by what must happen before they are reduced, without importing their libraries."""

import enum
import functools
from collections.abc import Mapping, Sequence

import numpy as np


class Family(enum.IntEnum):
    NUMPY = enum.auto()  # an ndarray, of a class that leaves NumPy's functions alone
    MASKED = enum.auto()
    MATRIX = enum.auto()
    PANDAS = enum.auto()
    OVERRIDING = enum.auto()  # any other class that redefines NumPy's functions, as for units
    TORCH = enum.auto()
    CUPY = enum.auto()
    JAX = enum.auto()
    MLX = enum.auto()
    DLPACK = enum.auto()
    CUDA = enum.auto()  # by __cuda_array_interface__
    CHUNKED = enum.auto()
    LABELLED = enum.auto()
    ARROW = enum.auto()
    SPARSE = enum.auto()
    GROUP = enum.auto()  # of arrays in a file
    DEFERRED = enum.auto()  # any Dask collection but an array
    SEQUENCE = enum.auto()
    SCALAR = enum.auto()
    OTHER = enum.auto()  # buffers, images, and whatever else NumPy may convert


_BY_CLASS = {
    ("numpy", "MaskedArray"): Family.MASKED,
    ("numpy", "matrix"): Family.MATRIX,
    ("torch", "Tensor"): Family.TORCH,
    ("cupy", "ndarray"): Family.CUPY,
    ("jax", "Array"): Family.JAX,
    ("jax", "Tracer"): Family.JAX,
    ("jaxlib", "ArrayImpl"): Family.JAX,
    ("mlx", "array"): Family.MLX,
    ("dask", "Array"): Family.CHUNKED,
    ("h5py", "Dataset"): Family.CHUNKED,
    ("zarr", "Array"): Family.CHUNKED,
    ("h5py", "Group"): Family.GROUP,
    ("zarr", "Group"): Family.GROUP,
    ("pyarrow", "Buffer"): Family.OTHER,
    ("scipy", "_spbase"): Family.SPARSE,
    ("scipy", "spmatrix"): Family.SPARSE,
    ("cupyx", "spmatrix"): Family.SPARSE,
    ("sparse", "SparseArray"): Family.SPARSE,
}
_BY_PACKAGE = {
    "dask": Family.DEFERRED,
    "xarray": Family.LABELLED,
    "pandas": Family.PANDAS,
    "pyarrow": Family.ARROW,
    "polars": Family.ARROW,
}


def of(x: object) -> Family:
    cls: type = type(x)
    family = of_class(cls)
    # Some producers set this on the object itself.
    if family is Family.OTHER and hasattr(x, "__cuda_array_interface__"):
        return Family.CUDA
    return family


def is_lazy(x: object) -> bool:
    """Whether it is a Dask array."""
    return of(x) is Family.CHUNKED and hasattr(x, "compute")


def has_lazy(a: object, keywords: Mapping[str, object]) -> bool:
    """Whether a call's result has to be lazy."""
    return any(map(is_lazy, (a, keywords.get("where"), keywords.get("mean"))))


@functools.lru_cache(maxsize=256)
def of_class(cls: type) -> Family:
    for base in cls.__mro__:
        package = base.__module__.partition(".")[0]
        if family := _BY_CLASS.get((package, base.__name__)) or _BY_PACKAGE.get(package):
            return family

    if issubclass(cls, np.generic | int | float | complex | str | bytes):
        return Family.SCALAR
    if issubclass(cls, np.ndarray):
        hooks = ("__array_function__", "__array_ufunc__", "sum", "mean", "max")
        plain = all(getattr(cls, hook) is getattr(np.ndarray, hook) for hook in hooks)
        return Family.NUMPY if plain else Family.OVERRIDING
    for protocol, family in (
        ("__arrow_c_array__", Family.ARROW),
        ("__arrow_c_stream__", Family.ARROW),
        ("__array_function__", Family.OVERRIDING),
        ("__dlpack__", Family.DLPACK),
        ("__array__", Family.OTHER),
        ("itemsize", Family.OTHER),  # a buffer, though it may also be a sequence
    ):
        if hasattr(cls, protocol):
            return family
    holds_objects = issubclass(cls, Sequence) and cls not in (bytearray, range)
    return Family.SEQUENCE if holds_objects else Family.OTHER
