"""Checks on arrays that live on a GPU, for the stand-ins and for a real one.

`put` moves a contiguous NumPy array there, and `get` brings a result back.
"""

import numpy as np
import pytest
from support.catalog import OPS

import ndreduce as nr
from ndreduce import _core


def scouts_change_no_answer_and_miss_no_error(device, put, get):
    usual = _core.gpu_knobs(device)["scouted_bytes"][0]
    _core.set_gpu_knob(device, "scouted_bytes", 0)
    try:
        _scout_for_nan(put, get)
        _scout_offsets(put, get)
    finally:
        _core.set_gpu_knob(device, "scouted_bytes", usual)


def _scout_for_nan(put, get):
    a = np.random.default_rng(0).random((6, 2000), "f4")
    assert "scouting" in nr.explain("nanargmax", put(a), 1).launches[0]
    for gap in (0, 100):  # the scout sees a number, or only NaN
        a[3, :gap] = np.nan
        assert np.array_equal(get(nr.nanargmax(put(a), 1)), np.nanargmax(a, 1))
    a[3] = np.nan
    with pytest.raises(ValueError, match="All-NaN"):
        nr.nanargmax(put(a), 1)


def _scout_offsets(put, get):
    a = np.arange(12_000, dtype="f4")

    def peaks(offsets, **keywords):
        return get(nr.segment_reduce(put(a), "max", offsets=put(np.array(offsets)), **keywords))

    assert "scouting" in nr.explain("max", put(a), offsets=put(np.arange(3))).launches[0]
    assert peaks([0, 5, 12_000]).tolist() == [4, 11_999]
    assert peaks([0, 0, 9], fill=-1).tolist() == [-1, 8]
    with pytest.raises(ValueError, match="a run is empty"):
        peaks([0, 0, 9])
    for bad in ([0, 9, 5], [0, 9, 12_001], [-1, 5, 9]):
        with pytest.raises(ValueError, match="offsets"):
            peaks(bad, fill=0)


def calls_that_differ_in_one_thing_do_not_share_a_plan(device, put, get):
    a = np.arange(48, dtype="f4").reshape(6, 8)
    for ddof in (0, 1):
        assert np.allclose(get(nr.var(put(a), 0, ddof=ddof)), a.var(0, ddof=ddof))
    for initial in (1, 2):
        assert np.array_equal(get(nr.sum(put(a), 0, initial=initial)), a.sum(0) + initial)
    for order in (3, 4):
        ours = get(nr.vector_norm(put(a), axis=0, ord=order))
        assert np.allclose(ours, np.linalg.norm(a, order, 0))
    for size in (2, 3):
        ours = get(nr.segment_reduce(put(a), "sum", size=size))
        assert np.array_equal(ours, a.reshape(-1, size, 8).sum(1))
    for mask in (a > 9, a[0] > 3, a[:, :1] > 9):
        assert np.array_equal(get(nr.sum(put(a), 0, where=put(mask))), a.sum(0, where=mask))


def every_op_at_once_takes_one_launch(device, put, get):
    a = np.random.default_rng(0).random((300, 5), "f4") + 0.5
    assert len(nr.explain(tuple(OPS), put(a), 1).launches) == 1
    for op, answer in zip(OPS, nr.aggregate(put(a), OPS, 1), strict=True):
        assert np.allclose(get(answer), getattr(nr, op)(a, axis=1), rtol=1e-5), op


CHECKS = [
    scouts_change_no_answer_and_miss_no_error,
    calls_that_differ_in_one_thing_do_not_share_a_plan,
    every_op_at_once_takes_one_launch,
]
