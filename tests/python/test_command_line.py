"""`python -m ndreduce`."""

import os
import stat
import subprocess
import sys

import numpy as np
import pytest
from support import reference

import ndreduce as nr
from ndreduce.__main__ import main
from ndreduce._cli import progress, slabs

TABLE = np.array([[1, np.nan, 3], [4, 5, 12]], np.float32)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("table.npy", TABLE)
    return tmp_path


def assert_fails(capsys, command, cause):
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_tour_runs_on_every_device():
    command = [sys.executable, "-m", "ndreduce"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for name in nr.devices():
        assert printed.count(f"\n  {name} ") == printed.count("\n  NumPy ") > 3
    assert "plan: column" in printed


def test_a_file_is_described_without_its_nans(capsys):
    assert main(["table.npy"]) == 0
    heading, *lines = capsys.readouterr().out.splitlines()
    assert heading == "table.npy: float32 (2, 3)"
    figures = {name: float(value) for name, value in map(str.split, lines)}
    assert figures == {"count": 5, "min": 1, "max": 12, "mean": 5, "std": pytest.approx(14**0.5)}


@pytest.mark.parametrize(
    "a", [np.zeros((0, 3)), np.array(2.5), np.array([3, 9], "M8[D]"), np.ones(3, ">i2")]
)
def test_unusual_files_are_described(capsys, a):
    np.save("odd.npy", a)
    assert main(["odd.npy"]) == 0
    assert f"count  {a.size}\n" in capsys.readouterr().out


def test_results_are_saved():
    assert main(["table.npy", "--op", "nansum", "--axis", "0", "-o", "one"]) == 0
    assert np.load("one").tolist() == [5, 5, 15]
    assert main(["table.npy", "--op", "nanmax", "nancount", "--axis", "-1", "-o", "two.npz"]) == 0
    with np.load("two.npz") as saved:
        assert {op: saved[op].tolist() for op in saved} == {"nanmax": [3, 12], "nancount": [2, 3]}


def test_replacing_a_file_keeps_its_mode_and_links_to_it(folder):
    os.chmod("table.npy", 0o600)
    os.symlink("table.npy", "link.npy")
    assert main(["table.npy", "--op", "nansum", "-o", "link.npy"]) == 0
    assert np.load("table.npy") == 25
    assert stat.S_IMODE(os.stat("table.npy").st_mode) == 0o600


def test_bad_files_get_one_line(capsys, folder):
    whole = (folder / "table.npy").read_bytes()
    np.save("pickled.npy", np.array([{}, 1], object))
    np.savez("archive.npz", TABLE)
    for name, content in {"cut": whole[:-3], "stub": whole[:40], "blank": b""}.items():
        (folder / name).write_bytes(content)
    assert_fails(capsys, "missing.npy", "missing.npy: No such file")
    assert_fails(capsys, "cut", "cut: it is truncated")
    assert_fails(capsys, "pickled.npy", "pickled objects")
    assert_fails(capsys, ".", "directory")
    for name in ("stub", "blank", "archive.npz"):
        assert_fails(capsys, name, f"{name}: it is not a whole .npy file")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--op median", "nanargmax"),
        ("--op sum --axis 2", "axis 2"),
        ("--op sum --device abacus", "abacus"),
        ("--op sum max", ".npz"),
    ],
)
def test_an_existing_output_survives_a_failure(capsys, folder, options, cause):
    (folder / "out.npy").write_text("precious")
    assert_fails(capsys, f"table.npy {options} -o out.npy", cause)
    assert (folder / "out.npy").read_text() == "precious"
    assert sorted(os.listdir()) == ["out.npy", "table.npy"]


def test_an_output_that_cannot_be_made(capsys):
    assert_fails(capsys, "table.npy --op sum -o nowhere/out.npy", "nowhere/out.npy: No such")


@pytest.mark.parametrize("axis", [None, (0,), (1,), (2, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_slabs_give_the_answers_of_the_whole(monkeypatch, rng, order, axis):
    monkeypatch.setattr(slabs, "SLAB_BYTES", 1000)
    a, ops = rng.integers(9, size=(23, 5, 31)).astype("f2", order), ("argmax", "nanstd", "sum")
    for op, answer in zip(ops, slabs.aggregate_in_slabs(a, ops, axis, None), strict=True):
        reference.assert_matches(answer, reference.reduce(op, a, axis))


@pytest.mark.parametrize(("terminal", "patience"), [(True, 0), (True, 60), (False, 0)])
def test_the_bar_shows_only_on_a_terminal_after_a_wait(monkeypatch, capsys, terminal, patience):
    monkeypatch.setattr(slabs, "SLAB_BYTES", 12)
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", patience)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert main(["table.npy"]) == 0
    assert ("50%" in capsys.readouterr().err) == (terminal and not patience)
