"""The limit: the time to stream a call's input and write its output, with no reduction."""

import ctypes
import functools
import importlib.util
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch

from .inputs import allocate
from .timing import Timer

_STREAM_CUDA = """
extern "C" __global__ void stream(const uint4* in, long long reads, uint4* out, long long writes) {
  const long long step = (long long)gridDim.x * blockDim.x;
  const long long first = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  unsigned seen = 0;
#pragma unroll 4
  for (long long i = first; i < reads; i += step) {
    const uint4 v = in[i];
    seen |= v.x | v.y | v.z | v.w;
  }
  for (long long i = first; i < writes; i += step) out[i] = make_uint4(seen, 0, 0, 0);
  if (seen == 0x12345678) out[0].x = seen;  // keeps the reads of threads that write nothing
}
"""


class Limit:
    def __init__(self, timer: Timer, threads: int) -> None:
        self._timer, self._threads = timer, threads
        self._buffer = allocate(0, timer.device)

    def seconds(self, read: int, written: int) -> float:
        """The output's pages are already mapped here, which a fresh result's are not."""
        read, written = -(-read // 64) * 64, -(-written // 64) * 64
        if len(self._buffer) < read + written:
            self._buffer = allocate(0, self._timer.device)  # both might not fit
            self._buffer = allocate(read + written, self._timer.device).fill_(1)
        source, target = self._buffer[:read], self._buffer[read : read + written]
        if self._timer.device == "cpu":
            return self._on_cpu(source, target)
        if source.is_cuda and importlib.util.find_spec("cupy"):
            return self._with_own_kernel(source, target)
        floats = source.view(torch.float32)
        return self._timer.best(lambda: (floats.sum(), target.zero_()))

    def _on_cpu(self, source: torch.Tensor, target: torch.Tensor) -> float:
        self._timer.settle()
        rounds = max(4, min(400, 2**28 // len(source)))
        buffers = source.data_ptr(), len(source), target.data_ptr(), len(target)
        counts = {self._threads} if len(source) > 2**24 else {1, self._threads}
        return min(float(_cpu_stream()(*buffers, count, rounds)) for count in counts)

    def _with_own_kernel(self, source: torch.Tensor, target: torch.Tensor) -> float:
        reads, writes = len(source) // 16, len(target) // 16
        arguments = source.data_ptr(), reads, target.data_ptr(), writes
        blocks = -(-max(reads, writes) // 1024)
        resident = 8 * torch.cuda.get_device_properties().multi_processor_count
        return min(
            self._timer.best(functools.partial(_cuda_stream(), (grid,), (256,), arguments))
            for grid in {blocks, min(blocks, resident)}
        )


@functools.cache
def _cpu_stream() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("stream.cpp"), f"{folder}/stream.so"
        flags = ["-std=c++17", "-O3", "-march=native", "-funroll-loops", "-shared", "-fPIC"]
        compiler = os.environ.get("CXX", "c++")
        subprocess.run([compiler, *flags, "-pthread", source, "-o", library], check=True)
        function = ctypes.CDLL(library).stream
    function.argtypes, function.restype = [ctypes.c_size_t] * 6, ctypes.c_double
    return function


@functools.cache
def _cuda_stream() -> Any:
    return importlib.import_module("cupy").RawKernel(_STREAM_CUDA, "stream")
