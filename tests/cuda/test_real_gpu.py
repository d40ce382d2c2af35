"""Streams, threads, graphs and memory on a real CUDA or HIP GPU, which these tests need alone."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import resident
from support.alone import status

import ndreduce as nr

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a real GPU")

DEVICE = "hip" if torch.version.hip else "cuda"
# No scratch; a little, for a whole array and for narrow columns; and more than a stream keeps.
CASES = [((512, 300), 1), ((2**22,), 0), ((2**19, 3), 0), ((4096, 2**13), 0)]
each_case = pytest.mark.parametrize(("shape", "axis"), CASES, ids=str)


def integers(shape):
    return torch.randint(-1000, 1000, shape, dtype=torch.int32, device="cuda")


def keep_stream_busy():
    torch.cuda._sleep(400_000_000)  # clock cycles


def free_memory():
    torch.cuda.synchronize()
    return torch.cuda.mem_get_info()[0]


@each_case
def test_a_call_queues_behind_a_slow_producer_and_does_not_wait(shape, axis):
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        a = integers(shape).zero_().add_(0)
        nr.sum(a, axis)
        keep_stream_busy()
        total = nr.sum(a.add_(2), axis)
        assert not stream.query()
        assert (total == 2 * shape[axis]).all()


@pytest.mark.parametrize("check", resident.CHECKS)
def test_resident_arrays(check):
    check(DEVICE, lambda a: torch.from_numpy(a).cuda(), lambda result: result.cpu().numpy())


def test_one_shape_at_every_alignment_has_the_same_bits():
    values = torch.randn(3 * 2**18, dtype=torch.float16, device="cuda")
    room = torch.empty(len(values) + 64, dtype=values.dtype, device="cuda")
    for shape, axis in [((-1,), 0), ((-1, 3), 0), ((-1, 3), 1), ((-1, 3072), 0)]:
        expected = nr.var(values.view(shape), axis, dtype="f4")
        for start in range(64):
            a = room[start : start + len(values)].copy_(values).view(shape)
            assert torch.equal(nr.var(a, axis, dtype="f4"), expected)


def test_cupy_queues_behind_a_slow_producer():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = cupy.zeros((2048, 2048), "f4")
        a += 0
        nr.sum(a)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            keep_stream_busy()
        a += 2
        total = nr.sum(a)
        assert not stream.done
        assert total.get() == 2 * a.size


@pytest.mark.parametrize(("threads", "streams"), [(8, 8), (8, 1), (24, 24)])
def test_threads_and_streams_do_not_share_scratch(threads, streams):
    streams = [torch.cuda.Stream() for _ in range(streams)]
    start = threading.Barrier(threads, timeout=60)

    def work(index):
        with torch.cuda.stream(streams[index % len(streams)]):
            inputs = [(integers(shape), axis) for shape, axis in CASES]
            start.wait()
            found = [[nr.sum(a, axis) for _ in range(50)] for a, axis in inputs]
            return [
                bool((torch.stack(totals) == a.sum(axis)).all())
                for totals, (a, axis) in zip(found, inputs, strict=True)
            ]

    with ThreadPoolExecutor(threads) as pool:
        assert np.all(list(pool.map(work, range(threads))))


@each_case
def test_graphs_replay_at_once_on_other_streams_with_the_same_bits(shape, axis):
    inputs = [torch.zeros(shape, device="cuda") for _ in range(2)]
    nr.var(inputs[0], axis)
    graphs, results = [torch.cuda.CUDAGraph() for _ in inputs], []
    for graph, a in zip(graphs, inputs, strict=True):
        with torch.cuda.graph(graph):
            results.append(nr.var(a, axis))
    for _ in range(5):
        expected = [nr.var(a.normal_(), axis) for a in inputs]
        torch.cuda.synchronize()
        for graph in graphs:
            with torch.cuda.stream(torch.cuda.Stream()):
                graph.replay()
        nr.var(inputs[0], axis)
        torch.cuda.synchronize()
        assert all(map(torch.equal, results, expected))


def test_calls_on_another_thread_do_not_spoil_a_capture():
    a, side = integers((2**22,)), torch.cuda.Stream(priority=-1)
    out = nr.sum(a).zero_()

    def call_beside():
        with torch.cuda.stream(side):
            nr.sum(a, out=out)

    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()), ThreadPoolExecutor(1) as pool:
        total = nr.sum(a)
        pool.submit(call_beside).result()
    graph.replay()
    torch.cuda.synchronize()
    assert total == out == a.sum()


def test_a_call_that_must_wait_refuses_capture_and_leaves_the_graph_good():
    a = torch.arange(1000.0, device="cuda")
    nr.nanargmax(a), nr.sum(a)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        with pytest.raises(RuntimeError, match="cannot be captured"):
            nr.nanargmax(a)
        total = nr.sum(a)
    graph.replay()
    assert total == 499_500


def test_100_000_calls_leave_memory_flat():
    a, host = integers((2**16, 8)), np.ones(1000, "f4")

    def call(times):
        for i in range(times // 2):
            nr.sum(a), nr.max(a, 1)
            if i % 50 == 0:
                nr.sum(host, device=DEVICE)
        return free_memory(), status("VmRSS")

    free, resident = call(10_000)
    free_after, resident_after = call(100_000)
    assert free_after >= free
    assert resident_after - resident < 2048


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("shape", [(2**16 + 1, 2**16 + 3), (2, 2**31 + 9), (2**31 + 9, 2)], ids=str)
def test_more_than_2_to_the_32_elements(shape, axis):
    torch.cuda.empty_cache()
    if free_memory() < 48 * 2**30:
        pytest.skip("needs 48 GiB of GPU memory")
    a = torch.ones(shape, dtype=torch.uint8, device="cuda")
    a[-1, -1] = 7
    length = a.numel() if axis is None else shape[axis]
    for op, most, last in [(nr.sum, length, length + 6), (nr.argmax, 0, length - 1)]:
        found = op(a, axis).reshape(-1)
        assert found[-1] == last
        assert (found[:-1] == most).all()


def test_running_out_of_gpu_memory_is_a_memory_error_and_the_next_call_works():
    a = np.ones(2**27, "f4")
    assert nr.sum(a, device=DEVICE) == a.size
    torch.cuda.empty_cache()
    hog = torch.empty(free_memory() - 2**26, dtype=torch.uint8, device="cuda")
    try:
        with pytest.raises(MemoryError, match="GPU memory"):
            nr.sum(a, device=DEVICE)
    finally:
        del hog
        torch.cuda.empty_cache()
    assert nr.sum(a, device=DEVICE) == a.size


def test_the_copy_of_a_host_array_is_given_back():
    nr.sum(np.ones(2**20, "f4"), device=DEVICE)
    free = free_memory()
    nr.sum(np.ones(2**28, "f4"), device=DEVICE)
    assert free - torch.cuda.mem_get_info()[0] <= 2**26


@pytest.mark.skipif(DEVICE == "hip", reason="HIP has no contexts")
def test_a_thread_without_a_context_is_left_without_one_and_a_fork_is_refused(tmp_path):
    program = """if True:
        import ctypes, os, numpy as np, ndreduce as nr
        assert nr.sum(np.ones(9, "f4"), device="cuda") == 9
        context = ctypes.c_void_p(1)
        assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
        assert context.value is None
        if os.fork() == 0:
            try:
                nr.sum(np.ones(9, "f4"), device="cuda")
            except RuntimeError as error:
                os._exit("spawn" not in str(error))
            os._exit(1)
        assert os.wait()[1] == 0
    """
    environment = os.environ | {"NDREDUCE_CACHE_DIR": str(tmp_path)}
    for _ in ("compiled", "from the disk cache"):
        subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=60)
        assert len(list(tmp_path.iterdir())) == 1
