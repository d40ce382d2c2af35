"""What is particular to Dask arrays. The `dask` backend runs the reference tests on them too."""

import os
import signal
import time
import uuid

import numpy as np
import pytest
from support import arrays, reference
from support.catalog import OPS
from support.segments import expected_runs

import ndreduce as nr

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

pytestmark = [pytest.mark.filterwarnings("ignore::RuntimeWarning"), pytest.mark.xdist_group("dask")]
WORKER_MEMORY = 500 * 10**6


def counted(a, chunks):
    """`a` in chunks, and a list that grows by one whenever a chunk is read."""
    reads = []

    def read(block):
        reads.append(block.shape)
        return block

    return da.from_array(a, chunks).map_blocks(read, meta=a, name=uuid.uuid4().hex), reads


def test_results_are_lazy_and_aggregate_reads_each_chunk_once(rng):
    a = rng.random((40, 30))
    lazy, reads = counted(a, 10)
    result = nr.aggregate(lazy, ("min", "argmax", "mean", "std"), axis=0)
    assert isinstance(result.std, da.Array)
    assert not reads
    (result,) = dask.compute(result, scheduler="synchronous")
    assert len(reads) == 12
    np.testing.assert_array_equal(result.argmax, a.argmax(0))


def test_ties_go_to_the_first_in_c_order_not_to_the_first_chunk():
    a = np.zeros((4, 4))
    a[1, 0] = a[0, 3] = 1
    assert nr.argmax(da.from_array(a, 2)).compute() == 3


def test_chunks_are_not_rounded():
    a = np.repeat(np.float16([100, -100]), 1000)
    assert nr.sum(da.from_array(a, 1000)).compute() == 0


def test_calls_that_differ_only_in_keywords_are_told_apart():
    a = da.arange(6.0, chunks=2)
    results = nr.var(a), nr.var(a, ddof=1), nr.sum(a, initial=1), nr.sum(a, initial=2)
    assert dask.compute(*results) == pytest.approx((17.5 / 6, 3.5, 16, 17))


def test_unknown_sizes():
    a = da.arange(10.0, chunks=3)
    large = a[a > 3]
    assert dask.compute(nr.mean(large), nr.min(large), nr.nancount(large)) == (6.5, 4, 6)
    for call in (
        lambda: nr.argmax(large),
        lambda: nr.sum(large, where=large > 5),
        lambda: nr.segment_reduce(large, "sum", size=2),
    ):
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            call()
    with pytest.raises(ValueError):
        nr.max(a[a < 0]).compute()


def test_bad_arguments_raise_at_the_call():
    a = da.ones((4, 4), chunks=2)
    with pytest.raises(np.exceptions.AxisError):
        nr.sum(a, axis=2)
    with pytest.raises(TypeError, match="store"):
        nr.sum(a, axis=0, out=np.empty(4))
    with pytest.raises(ValueError, match="initial"):
        nr.max(a, where=a > 0)
    with pytest.raises(ValueError, match="broadcast"):
        nr.sum(a, where=np.ones(3, bool))
    with pytest.raises(TypeError, match="compute"):
        nr.segment_reduce(a, "sum", offsets=da.arange(3))
    with pytest.raises(ValueError, match="abacus"):
        nr.sum(a, device="abacus")


@pytest.mark.parametrize("dtype", [object, np.longdouble])
def test_a_dtype_with_no_kernel_raises_at_the_call(dtype):
    a = da.ones(4, chunks=2)
    for x, keywords in ((a.astype(dtype), {}), (a, {"dtype": dtype})):
        with pytest.raises(TypeError, match="Dask's own"):
            nr.sum(x, **keywords)


def test_where_and_mean_take_what_they_take_beside_a_numpy_array():
    pd = pytest.importorskip("pandas")
    a = np.arange(6.0).reshape(2, 3)
    lazy = da.from_array(a, 2)
    for where in ([1, 0, 1], 1, 0, np.True_, pd.Series([True, False, True])):
        assert nr.sum(lazy, where=where).compute() == nr.sum(a, where=where)
    for mean in (2, np.float32(2), [1, 2, 3], pd.Series([1.0, 2, 3])):
        np.testing.assert_array_equal(nr.var(lazy, 0, mean=mean), nr.var(a, 0, mean=mean))


def test_a_lazy_mask_does_not_stop_a_hand_over():
    where = da.from_array([True, True, False], 2)
    assert nr.sum(np.longdouble([1, 2, 4]), where=where) == 3
    assert nr.sum([2**70, 1, 4], where=where, initial=0) == 2**70 + 1


@pytest.mark.parametrize("size", [np.uint8(200), np.uint8(255), np.int8(100), 2**70])
@pytest.mark.parametrize("length", [3, 300])
def test_a_size_of_any_integer_type(size, length):
    lazy = nr.segment_reduce(da.ones(length, chunks=100), "sum", size=size)
    assert lazy.compute().tolist() == nr.segment_reduce(np.ones(length), "sum", size=size).tolist()


@pytest.mark.parametrize("op", OPS)
def test_long_runs_take_the_keywords_of_short_ones(rng, op):
    a = rng.uniform(0.5, 2, 40)
    keywords = {"offsets": [0, 3, 40], "dtype": "float32", "ddof": 1}
    lazy = nr.segment_reduce(da.from_array(a, 5), op, **keywords)
    np.testing.assert_allclose(
        lazy.compute(), nr.segment_reduce(a, op, **keywords), 1e-5, strict=True
    )


def test_other_collections_are_refused():
    pd = pytest.importorskip("pandas")
    holed = pytest.importorskip("dask.dataframe").from_pandas(pd.Series([0, None], dtype="Int64"))
    for x in (holed, holed.to_frame(), [holed], dask.delayed(0)):
        with pytest.raises(TypeError, match="compute"):
            nr.any(x)


def test_explain_cuts_the_keywords_with_the_array():
    a = np.ones((100, 64))
    lazy = da.from_array(a, (10, 64))
    for x, keywords in ((lazy, {"where": lazy > 0}), (lazy, {"where": a > 0, "mean": a[:, :1]})):
        plan = nr.explain("var", x, 1, **keywords)
        assert (plan.backend, plan.loops) == ("cpu", "10 kept x 64 reduced")
    assert nr.explain("sum", a, where=lazy > 0).backend == "cpu"


@pytest.mark.parametrize("op", ["sum", "ptp", "count_nonzero", "vector_norm", "segment_reduce"])
def test_a_mask_in_a_chunk_is_never_read_as_a_value(op):
    masked = np.ma.array([3, 4, 1e9], mask=[0, 0, 1])
    keywords = {"op": "max", "size": 2} if op == "segment_reduce" else {}
    with pytest.raises(TypeError, match="mask"):
        getattr(nr, op)(da.from_array(masked, 2, asarray=False), **keywords).compute()
    hidden = da.ones(3, chunks=3).map_blocks(lambda _: masked, meta=np.empty(0))
    with pytest.raises(TypeError, match=r"(?i)mask"):
        getattr(nr, op)(hidden, **keywords).compute()


def test_a_long_run_is_never_gathered_into_one_chunk():
    lazy = nr.segment_reduce(da.arange(1000.0, chunks=10), "argmax", offsets=[0, 3, 995, 1000])
    sizes = []

    def record(key, result, *_):
        sizes.append(np.size(result) if isinstance(result, np.ndarray) else 0)

    with dask.callbacks.Callback(posttask=record):
        assert lazy.compute(optimize_graph=False).tolist() == [2, 994, 999]
    assert max(sizes) == 10


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=WORKER_MEMORY,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("chunks", [(60, 20), (25, 50), ((1, 0, 59), (30, 3, 17))], ids=str)
def test_every_op_on_a_cluster(client, rng, chunks):
    calls = []
    for op in OPS:
        for dtype, axis in (("float16", None), ("float64", 0)):
            a = arrays.values(rng, op, dtype, (60, 50), axis)
            lazy = da.from_array(a, chunks)
            calls.append((getattr(nr, op)(lazy, axis=axis), reference.reduce(op, a, axis)))
        offsets = [0, 2, 2, 55, 60]
        runs = nr.segment_reduce(lazy, op, offsets=offsets, fill=1)
        calls.append((runs, expected_runs(op, a, 0, offsets, fill=1)))
    results = client.compute([lazy for lazy, _ in calls], sync=True)
    for result, (_, expected) in zip(results, calls, strict=True):
        reference.assert_matches(result, expected)


def test_workers_do_not_oversubscribe_the_machine(client):
    assert list(client.run(nr.get_num_threads).values()) == [1, 1]


def test_an_array_four_times_the_memory_of_the_workers(client):
    def peak_bytes():
        import resource
        import sys

        unit = 1 if sys.platform == "darwin" else 1024
        return os.getpid(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    def slab(block_id=None):
        return np.full((2**12, 2**10), block_id[0], np.float32)

    count = 256
    a = da.map_blocks(slab, chunks=((2**12,) * count, 2**10), dtype=np.float32)
    assert a.nbytes >= 4 * 2 * WORKER_MEMORY
    before = dict(client.run(peak_bytes).values())
    lazy = nr.aggregate(a, ("mean", "var", "argmax"), axis=0)
    mean, variance, peak = client.compute(list(lazy), sync=True)
    np.testing.assert_allclose(mean, (count - 1) / 2, rtol=1e-6)
    np.testing.assert_allclose(variance, (count**2 - 1) / 12, rtol=1e-6)
    assert (peak == (count - 1) * 2**12).all()
    for pid, used in client.run(peak_bytes).values():
        assert used - before[pid] < 100 * 2**20


def test_a_worker_dies_halfway(client, tmp_path):
    def die_once(block, block_id=None):
        if block_id == (20,) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.005)
        return block

    a = da.arange(4000.0, chunks=100).map_blocks(die_once, meta=np.empty(0))
    results = client.compute(list(nr.aggregate(a, ("sum", "argmax", "var"))), sync=True)
    assert (tmp_path / "died").exists()
    assert results == pytest.approx([3999 * 2000, 3999, (4000**2 - 1) / 12], rel=1e-14)
    client.wait_for_workers(2, timeout=60)
