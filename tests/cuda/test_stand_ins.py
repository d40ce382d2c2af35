"""The CUDA and HIP Device over stand-ins of their runtimes, each test in a process of its own."""

import ctypes
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import resident
from support.moved import Moved
from support.tools import TREE

import ndreduce as nr
from ndreduce import _guests

LARGE = np.arange(300_000, dtype="i4")  # takes several threadgroups, and so scratch


class StandIn:
    def __init__(self, device):
        self.device = device
        self.library = ctypes.CDLL(f"libnr_{device}_stand_in.so")

    def call(self, name, *arguments, result=ctypes.c_int):
        function = getattr(self.library, name)
        function.restype = result
        return function(*map(ctypes.c_int64, arguments))

    def control(self, name, *arguments):
        wide = name in ("make_stream", "end_capture", "bytes_allocated")
        return self.call(
            f"stand_in_{name}", *arguments, result=ctypes.c_int64 if wide else ctypes.c_int
        )

    def allocate(self, a):
        """The address of a copy of `a` on the current GPU, whose memory the host can reach."""
        pointer = ctypes.c_void_p()
        assert self.control("allocate", ctypes.addressof(pointer), a.nbytes) == 0
        ctypes.memmove(pointer, a.ctypes.data, a.nbytes)
        return pointer.value

    def check_sum(self, ordinal=None):
        device = self.device if ordinal is None else f"{self.device}:{ordinal}"
        assert nr.sum(LARGE, device=device) == LARGE.sum()


class OnStream(_guests.Guest):
    """An array on the CUDA stand-in, of a library that makes its own results as PyTorch does."""

    allocates = True
    __cuda_array_interface__ = None

    def __init__(self, gpu, a, stream):
        _guests._ADMITTERS[_guests.Family.CUDA] = lambda array: array
        pointer = gpu.allocate(a)
        super().__init__(self, _guests.CudaMemory(pointer, a.dtype, a.shape, ()), stream)
        self.gpu = gpu
        # What its memory holds now, whatever work is still queued.
        self.values = np.frombuffer((ctypes.c_char * a.nbytes).from_address(pointer), a.dtype)

    def empty(self, shape, dtype):
        return OnStream(self.gpu, np.zeros(shape, dtype), self.stream)

    def publish(self, result, dtype):
        return result


@pytest.fixture
def alone(tmp_path):
    """Runs a function of this file on a stand-in, with a kernel cache of this test's own."""

    def run(function, device, *arguments, **settings):
        environment = os.environ | {
            "LD_LIBRARY_PATH": str(TREE / "tests/cuda" / device),
            "NDREDUCE_CACHE_DIR": str(tmp_path / "cache"),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        call = f"t.{function.__name__}(t.StandIn({device!r}), *{arguments!r})"
        command = [sys.executable, "-c", f"import {Path(__file__).stem} as t; {call}"]
        done = subprocess.run(command, env=environment | settings, capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()

    return run


def each_gpu_is_used_and_the_current_one_is_kept(gpu):
    assert {gpu.device, f"{gpu.device}:0", f"{gpu.device}:1"} <= set(nr.devices())
    for current in (gpu.control("current_gpu"), 1, 0):
        gpu.control("set_gpu", current)
        for ordinal in (None, 0, 1):
            gpu.check_sum(ordinal)
            assert gpu.control("current_gpu") == current
    with pytest.raises(RuntimeError, match=f"the last is '{gpu.device}:1'"):
        gpu.check_sum(2)


def an_array_is_reduced_where_it_lives(gpu):
    gpu.control("set_gpu", 1)
    a = Moved(LARGE, gpu.device, 1, gpu.allocate(LARGE))
    gpu.control("set_gpu", 0)
    for device in (None, "cpu", f"{gpu.device}:0"):
        assert nr.sum(a, device=device) == LARGE.sum()
    assert nr.segment_reduce(a, "max", offsets=[0, 5, 9]).tolist() == [4, 8]
    with pytest.raises(ValueError, match="move one of them"):
        nr.sum(a, where=Moved(LARGE > 0, gpu.device, 0, gpu.allocate(LARGE > 0)))


def a_failure_names_its_cause_and_the_next_call_works(gpu):
    for name, value, error, words in [
        ("STAND_IN_GPUS", "0", RuntimeError, "could not find a GPU"),
        ("STAND_IN_MEMORY", "1000", MemoryError, "free some GPU memory"),
        ("STAND_IN_FAIL", "compile", RuntimeError, "was told to fail"),
    ]:
        os.environ[name] = value
        with pytest.raises(error, match=words):
            gpu.check_sum()
        del os.environ[name]
    assert gpu.call("hipGetLastError") == 0 or gpu.device == "cuda"
    gpu.check_sum()


def threads_compile_once_and_leave_memory_flat(gpu):
    def total(value):
        return nr.sum(np.full(LARGE.size, value, "i4"), device=gpu.device)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(total, range(24))) == [LARGE.size * i for i in range(24)]
    assert gpu.control("compiles") == 1
    allocated = gpu.control("bytes_allocated")
    for _ in range(20):
        gpu.check_sum()
    assert gpu.control("bytes_allocated") <= allocated


def a_child_forked_before_first_use_works_and_a_later_one_is_refused(gpu):
    for refused in (False, True):
        if os.fork() == 0:
            try:
                gpu.check_sum()
            except RuntimeError as error:
                os._exit(not (refused and "spawn" in str(error)))
            os._exit(refused)
        assert os.wait()[1] == 0
        gpu.check_sum()


@pytest.mark.parametrize("device", ["cuda", "hip"])
@pytest.mark.parametrize(
    "check",
    [
        each_gpu_is_used_and_the_current_one_is_kept,
        an_array_is_reduced_where_it_lives,
        a_failure_names_its_cause_and_the_next_call_works,
        threads_compile_once_and_leave_memory_flat,
        a_child_forked_before_first_use_works_and_a_later_one_is_refused,
    ],
)
def test_on_both(alone, check, device):
    alone(check, device)


def check_resident_arrays(gpu, name):
    def put(a):
        return Moved(a, gpu.device, 0, gpu.allocate(a))

    gpu.control("set_gpu", 0)
    getattr(resident, name)(gpu.device, put, np.asarray)


@pytest.mark.parametrize("device", ["cuda", "hip"])
@pytest.mark.parametrize("check", resident.CHECKS)
def test_resident_arrays(alone, check, device):
    alone(check_resident_arrays, device, check.__name__)


def calls_on_many_streams_do_not_wait(gpu):
    gpu.control("set_gpu", 0)
    streams = [gpu.control("make_stream") for _ in range(20)]  # more than keep a block
    outs = [nr.sum(OnStream(gpu, LARGE + i, stream)) for i, stream in enumerate(streams)]
    assert not any(out.values for out in outs)
    for i in reversed(range(20)):
        gpu.call("cuStreamSynchronize", streams[i])
        assert outs[i].values == (LARGE + i).sum()


def a_mask_on_another_stream_is_waited_for(gpu):
    gpu.control("set_gpu", 0)
    first, second = gpu.control("make_stream"), gpu.control("make_stream")
    mask = OnStream(gpu, np.zeros(LARGE.size, bool), first)
    gpu.call("cuMemsetD8Async", mask.values.ctypes.data, 1, LARGE.size, first)
    total = nr.sum(OnStream(gpu, LARGE, second), where=mask)
    gpu.call("cuStreamSynchronize", second)
    assert total.values == LARGE.sum()


def other_arguments_follow_the_work(gpu):
    gpu.control("set_gpu", 0)
    stream = gpu.control("make_stream")
    grid = np.arange(20, dtype="f4").reshape(4, 5) % 7
    a, center = OnStream(gpu, grid, stream), np.int16([[1, 2, 3, 4, 5]])

    def check(result, expected):
        gpu.call("cuStreamSynchronize", stream)
        np.testing.assert_allclose(result.values, expected, rtol=1e-6)

    for device in (None, "cpu"):
        check(nr.var(a, 0, mean=2, device=device), grid.var(0, mean=2))
        there = OnStream(gpu, center, stream)
        check(nr.var(a, 0, mean=there, device=device), grid.var(0, mean=center))
        check(nr.sum(a, where=False, device=device), 0)
        with pytest.raises(ValueError, match="leaves a slice empty"):
            nr.aggregate(a, ("nanmax",), where=False, device=device)


def a_graph_replays_and_refuses_what_would_wait(gpu):
    gpu.control("set_gpu", 0)
    stream, other = gpu.control("make_stream"), gpu.control("make_stream")
    a, floats = OnStream(gpu, LARGE, stream), OnStream(gpu, np.ones(9, "f4"), stream)
    gpu.control("begin_capture", stream)
    out = nr.sum(a)
    with pytest.raises(RuntimeError, match="cannot be captured"):
        nr.nanargmax(floats)
    gpu.check_sum()  # on the default stream, which must not spoil the capture
    graph = gpu.control("end_capture", stream)
    for value in (1, 2):
        a.values[:] = value
        gpu.control("replay", graph, other)
        gpu.call("cuStreamSynchronize", other)
        assert out.values == value * LARGE.size


@pytest.mark.parametrize(
    "check",
    [
        calls_on_many_streams_do_not_wait,
        a_mask_on_another_stream_is_waited_for,
        other_arguments_follow_the_work,
        a_graph_replays_and_refuses_what_would_wait,
    ],
)
def test_on_streams(alone, check):
    alone(check, "cuda")


def is_refused_with(gpu, words):
    assert gpu.device not in nr.devices()
    with pytest.raises(RuntimeError, match=words):
        gpu.check_sum()


def test_a_gpu_that_is_too_old(alone):
    alone(is_refused_with, "cuda", "compute capability 7.0", STAND_IN_TARGET="61")


def sum_with_compiles(gpu, count):
    gpu.check_sum()
    assert gpu.control("compiles") == count


def test_the_disk_cache_is_private_and_keyed_by_architecture(alone, tmp_path):
    alone(sum_with_compiles, "hip", 1)
    alone(sum_with_compiles, "hip", 0)
    alone(sum_with_compiles, "hip", 1, STAND_IN_LANES="32")
    cache = tmp_path / "cache"
    assert [each.stat().st_mode & 0o077 for each in (cache, *cache.iterdir())] == [0, 0, 0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-9]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"Sum", b"Max")),
        lambda file: file.chmod(0o666),
    ],
    ids=["empty", "cut short", "changed", "writable by others"],
)
def test_a_damaged_entry_is_compiled_again(alone, tmp_path, damage):
    alone(sum_with_compiles, "cuda", 1)
    damage(*(tmp_path / "cache").iterdir())
    alone(sum_with_compiles, "cuda", 1)
    alone(sum_with_compiles, "cuda", 0)


def sum_on_a_full_disk(gpu):
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
    gpu.check_sum()
    assert os.listdir(os.environ["NDREDUCE_CACHE_DIR"]) == []


def test_a_cache_that_cannot_be_written_costs_only_time(alone, tmp_path):
    (tmp_path / "file").touch()
    for folder in ("", tmp_path / "file/cache"):
        alone(sum_with_compiles, "cuda", 1, NDREDUCE_CACHE_DIR=str(folder))
    alone(sum_on_a_full_disk, "cuda")


def sum_once(gpu):
    gpu.check_sum()


def test_processes_share_the_cache_at_once(alone, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(alone, [sum_once] * 4, ["cuda"] * 4))
    assert len(list((tmp_path / "cache").iterdir())) == 1
    alone(sum_with_compiles, "cuda", 0)


@pytest.mark.parametrize(("device", "words"), [("cuda", "install"), ("hip", "install ROCm")])
def test_a_missing_runtime_says_what_to_install(device, words):
    if device in nr.devices():
        pytest.skip(f"this machine has a {device} device")
    with pytest.raises(RuntimeError, match=f"{words}|could not find a GPU"):
        nr.sum(LARGE, device=device)
