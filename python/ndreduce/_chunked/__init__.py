"""Arrays in chunks: Dask's, which stay lazy, and HDF5's and Zarr's, which are streamed."""

import math
from typing import Any

import numpy as np

import ndreduce as nr

from .. import _families
from .._conversion import plain

WHOLE_BYTES = 64 << 20  # a stored array up to this size is simply read
# Together these keep the chunks that are in flight, with their decoders' buffers, under 64 MiB.
STREAMED_CHUNK_BYTES = 8 << 20
STREAMING_THREADS = 3


def reduce(name: str, a: Any, **keywords: Any) -> Any:
    if _families.has_lazy(a, keywords):
        return _lazily(name, a, keywords)
    if a.size is None:
        raise TypeError("this HDF5 dataset is null: it has no shape, and no values to reduce")
    if a.size * a.dtype.itemsize <= WHOLE_BYTES:
        return getattr(nr, name)(np.asarray(a[...]), **keywords)
    return _stream(name, a, keywords)


def first_chunk(a: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The first chunk's arguments, as arrays of its layouts with no memory behind them."""
    shape = getattr(a, "chunksize", getattr(a, "chunks", None)) or np.shape(a)
    if np.isnan(shape).any():
        raise ValueError("the chunks' sizes are unknown: call compute_chunk_sizes() first")

    def stand_in(x: Any) -> np.ndarray:
        x = x if hasattr(x, "chunks") else np.asarray(plain(x))
        part = [min(pair) for pair in zip(x.shape[::-1], shape[::-1], strict=False)][::-1]
        strides = [x.dtype.itemsize * math.prod(part[axis + 1 :]) for axis in range(len(part))]
        return np.lib.stride_tricks.as_strided(np.zeros(1, x.dtype), part, strides)

    arrays = [key for key in ("where", "mean") if hasattr(keywords.get(key), "shape")]
    return stand_in(a), keywords | {key: stand_in(keywords[key]) for key in arrays}


def _lazily(name: str, a: Any, keywords: dict[str, Any]) -> Any:
    from . import graph, segments

    if keywords.pop("out", None) is not None:
        raise TypeError("out= cannot take a lazy result: use dask.array.store on the result")
    a = graph.as_lazy(a)
    if name == "segment_reduce":
        return segments.reduce(a, **keywords)
    return graph.reduce(name, a, **keywords)


def _stream(name: str, stored: Any, keywords: dict[str, Any]) -> Any:
    try:
        import dask.array as da
    except ImportError:
        raise TypeError(
            "an HDF5 or Zarr array over 64 MiB is streamed through Dask: install ndreduce's "
            "'dask' extra, or read the array into memory with a[...]"
        ) from None
    # A file with no chunks of its own is read in slabs of whole rows.
    grain = stored.chunks or (1, *stored.shape[1:])
    chunks = da.core.normalize_chunks(
        "auto", stored.shape, STREAMED_CHUNK_BYTES, stored.dtype, previous_chunks=grain
    )
    out = keywords.pop("out", None)
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out)}")
    if out is not None and not out.flags.writeable:
        raise ValueError("out is read-only")
    takes_dtype = name.removeprefix("nan") in ("sum", "prod", "mean", "var", "std")
    if takes_dtype and out is not None and keywords.get("dtype") is None:
        wider = out.dtype.kind in "fc" and np.can_cast(stored.dtype, out.dtype)
        keywords["dtype"] = out.dtype if wider else None
    lazy = _lazily(name, da.from_array(stored, chunks, name=False, inline_array=True), keywords)
    if out is not None and out.shape != lazy.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {lazy.shape}")
    threads = min(STREAMING_THREADS, nr.get_num_threads())
    (result,) = da.compute(lazy, scheduler="threads", num_workers=threads)
    if out is None:
        return result
    np.copyto(out, result, casting="unsafe")
    return out
