"""Reads a user's .npy file, and prints or saves its reductions."""

import contextlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from .slabs import aggregate_in_slabs

DESCRIPTION = {
    "count": "nancount",
    "min": "nanmin",
    "max": "nanmax",
    "mean": "nanmean",
    "std": "nanstd",
}


def run(
    path: str, ops: list[str] | None, axes: list[int] | None, device: str | None, output: str | None
) -> None:
    a = _open(path)
    wanted = {op: op for op in ops} if ops else _description_of(a)
    if output and len(wanted) > 1 and not output.endswith(".npz"):
        raise ValueError(f"{output}: several results need a name that ends in .npz")
    axis = tuple(axes) if axes else None
    # The output is opened first, so that a bad name is known before a long wait.
    with _replacing(output) if output else contextlib.nullcontext() as file:
        with warnings.catch_warnings(action="ignore"):  # the NaNs in the results say it all
            answers = aggregate_in_slabs(a, tuple(wanted.values()), axis, device)
        results: dict[str, Any] = dict(zip(wanted, answers, strict=True))
        if file and output and output.endswith(".npz"):
            np.savez(file, **results)
        elif file:
            np.save(file, answers[0])
    print(f"{path}: {a.dtype} {a.shape}")
    for name, result in results.items():
        label = f"{name:<{max(map(len, results))}}  "
        print(label + np.array2string(np.asarray(result), threshold=20, prefix=label))


def _description_of(a: np.ndarray) -> dict[str, str]:
    """Leaves out what has no meaning: the extremes of nothing, and the mean of dates."""
    left_out = {"M": ("mean", "std"), "m": ("std",)}.get(a.dtype.kind, ())
    left_out += () if a.size else ("min", "max")
    return {name: op for name, op in DESCRIPTION.items() if name not in left_out}


def _open(path: str) -> np.ndarray:
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except OSError as error:
        raise OSError(f"{path}: {error.strerror}") from None
    except Exception as error:  # a damaged header fails in many ways
        if "Python objects" in str(error):
            cause = "it holds pickled objects, which are never loaded"
        elif "greater than file size" in str(error):
            cause = "it is truncated"
        else:
            cause = f"it is not a whole .npy file ({error})"
        raise ValueError(f"{path}: {cause}") from None


@contextlib.contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once all of it has been written."""
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise OSError(f"{path}: not a regular file")
    try:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".ndreduce") as folder:
            draft = os.path.join(folder, "draft")
            with open(draft, "wb") as file:
                yield file
            if os.path.exists(target):
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise OSError(f"{path}: {error.strerror or error}") from None
