"""The package as tools see it: help, pickles, stubs, imports, threadpoolctl and references."""

import doctest
import gc
import inspect
import pickle
import pydoc
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ndreduce as nr

FUNCTIONS = [name for name in nr.__all__ if name.islower()]


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_has_a_signature_and_pickles(name):
    function = getattr(nr, name)
    assert all(
        p in pydoc.plain(pydoc.render_doc(function)) for p in inspect.signature(function).parameters
    )
    assert function.__name__ == function.__qualname__ == name
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", ["__init__", *FUNCTIONS])
def test_each_docstring_has_an_example_that_runs(name):
    text = inspect.getdoc(nr if name == "__init__" else getattr(nr, name))
    example = doctest.DocTestParser().get_doctest(text, {"np": np, "nr": nr}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_statistics_pickle():
    statistics = nr.aggregate([1, 2], ["max", "mean"])
    assert pickle.loads(pickle.dumps(statistics))._asdict() == {"max": 2, "mean": 1.5}


def test_the_types_match_the_package(tmp_path, monkeypatch):
    pytest.importorskip("mypy")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(nr.__path__[0], "ndreduce", ignore=shutil.ignore_patterns("__pycache__"))
    Path("mypy.ini").write_text("[mypy]\nfollow_imports = skip\nignore_errors = true")
    python(
        "-m",
        "mypy.stubtest",
        "--mypy-config-file=mypy.ini",
        "ndreduce._core",
        "ndreduce._functions",
    )


def test_a_common_call_imports_nothing_and_has_no_python_frame():
    script = """
import sys, numpy as np, ndreduce as nr
a, frames = np.ones((2, 3)), []
nr.minmax(a)
sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
nr.sum(a), nr.var(a, 0, ddof=1, where=a > 0), nr.max(a, initial=0), nr.minmax(a)
nr.sum([(1, 2.5), [True, np.float32(1)], a[:, 0]])
sys.setprofile(None)
print(frames, {"torch", "jax", "cupy", "dask", "ml_dtypes", "ndreduce._routing"} & set(sys.modules))
"""
    assert python("-c", script).strip() == "[] set()"


def test_bfloat16_needs_no_ml_dtypes():
    pytest.importorskip("torch")
    script = """
import sys; sys.modules["ml_dtypes"] = None
import torch, ndreduce as nr
x = torch.ones(3, 2, dtype=torch.bfloat16)
print(nr.sum(x, initial=2).item(), nr.var(x, 0, mean=0, out=torch.empty(2)).tolist())
"""
    assert python("-c", script).strip() == "8.0 [1.0, 1.0]"


def test_threadpoolctl_sees_and_limits_the_pool(set_threads):
    threadpoolctl = pytest.importorskip("threadpoolctl")
    set_threads(3)
    (pool,) = [p for p in threadpoolctl.threadpool_info() if p["user_api"] == "ndreduce"]
    assert pool["num_threads"] == 3
    with threadpoolctl.threadpool_limits(1):
        assert nr.get_num_threads() == 1
    assert nr.get_num_threads() == 3


@pytest.mark.parametrize("device", ["cuda", "hip", "metal"])
def test_a_missing_device_is_an_error_but_can_be_planned_for(device):
    plan = nr.explain(nr.max, np.ones((4096, 4096), np.float32), 0, device=device)
    assert (plan.backend, plan.kind) == (device, "column")
    assert all(launch in str(plan) for launch in plan.launches or [None])
    if device not in nr.devices():
        with pytest.raises(RuntimeError, match=f"(?i){device}"):
            nr.sum(np.ones(3, np.float32), device=device)


def test_explain_takes_every_kind_of_call():
    a = np.ones((100, 64))
    assert nr.explain(("min", "std"), a, 1).kind == "row"
    assert nr.explain("sum", a, offsets=[0, 5, 100]).kind == "ragged"
    assert nr.explain("sum", a[:, ::3], where=a[:, ::3] > 0).kind == "strided"
    lazy = pytest.importorskip("dask.array").ones((10**6, 64), chunks=(1000, 64))
    labelled = pytest.importorskip("xarray").DataArray(lazy, dims=("time", "x"))
    assert nr.explain("sum", labelled, "time").loops == "1000 reduced x 64 kept"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("library", ["numpy", "torch", "jax.numpy", "mlx.core"])
def test_calls_keep_no_references(library):
    xp = pytest.importorskip(library)
    a, offsets = xp.ones((4, 3)), [0, 2, 4]
    mask, dtype = a > 0, np.dtype("float32")

    def work(times):
        for _ in range(times):
            nr.sum(a), nr.var(a, 0, dtype, mean=1, where=mask), nr.minmax(a, 1), nr.mean(a[:0])
            nr.segment_reduce(a, "max", offsets=offsets, fill=0), nr.explain("sum", a)
            with pytest.raises(ValueError):
                nr.aggregate(a, ("sum", "max"), where=False)
        gc.collect()
        return [*map(sys.getrefcount, (a, mask, offsets, dtype))], sys.getallocatedblocks()

    references, blocks = work(100)
    later_references, later_blocks = work(1000)
    assert later_references == references
    assert later_blocks - blocks < 500
