"""Time and memory at 2.5 GiB, over those at 256 MiB: `python -m benchmarks.scaling` (Linux)."""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import ndreduce as nr

MIB = 1 << 20
SMALL, GROWTH = 256 * MIB, 10
MOST_GROWTH = 12.5  # about ten: a shared machine's times move by a quarter
MOST_EXTRA = 64 * MIB

# Each takes a flat float32 array. Together they reach every kind of plan, and the staged loads.
CALLS: dict[str, Callable[[np.ndarray], Any]] = {
    "sum, all": nr.sum,
    "var, rows of 4096": lambda a: nr.var(a.reshape(-1, 4096), 1),
    "max, rows of 4": lambda a: nr.max(a.reshape(-1, 4), 1),
    "argmax, 4096 columns": lambda a: nr.argmax(a.reshape(-1, 4096), 0),
    "nanmean, 4 columns": lambda a: nr.nanmean(a.reshape(-1, 4), 0),
    "std, columns of 64": lambda a: nr.std(a.reshape(64, -1), 0),
    "min, every other value": lambda a: nr.min(a[::2]),
    "argmin, transposed": lambda a: nr.argmin(a.reshape(-1, 4096).T),
    "max, byte-swapped": lambda a: nr.max(a.view(">i4")),
    "sum, cast, with where": lambda a: nr.sum(a.reshape(-1, 4096), 1, "f8", where=a[:4096] > 0),
    "aggregate of four": lambda a: nr.aggregate(
        a.reshape(-1, 512), ("min", "max", "sum", "var"), 0
    ),
    "sum, ragged": lambda a: nr.segment_reduce(
        a, "sum", offsets=np.arange(len(a) ** 0.5, dtype=int) ** 2
    ),
}


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def _memory(call: Callable[[], Any]) -> tuple[int, int]:
    """The bytes of the result, and the most that the call took beside them."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _status("VmRSS")
    result = call()
    taken = _status("VmHWM") - before
    output = sum(part.nbytes for part in (result if isinstance(result, tuple) else [result]))
    return output, max(taken - output, 0)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("--repeat", type=int, default=5, help="timings of each call")
    repeat = parser.parse_args().repeat
    large = np.resize(
        np.random.default_rng(0).standard_normal(1_000_003, "f4"), GROWTH * SMALL // 4
    )
    # The small call takes each tenth in turn, so that no cache favours it.
    tenths = np.split(large, GROWTH)

    print(f"{'':24}{'256 MiB':>11}{'2.5 GiB':>11}{'time':>8}{'memory':>8}  MiB beside the result")
    failed = False
    for name, call in CALLS.items():
        small_output, small_extra = _memory(partial(call, tenths[0]))
        large_output, large_extra = _memory(partial(call, large))
        memory = (large.nbytes + large_output + large_extra) / (SMALL + small_output + small_extra)
        small_times, large_times = [], []
        for _ in range(repeat):  # in turns, so that both meet the same noise
            small_times += [np.mean([timeit.timeit(partial(call, a), number=1) for a in tenths])]
            large_times += [timeit.timeit(partial(call, large), number=1)]
        small_time, large_time = min(small_times), min(large_times)
        fails = max(large_time / small_time, memory) > MOST_GROWTH or large_extra > MOST_EXTRA
        failed |= fails
        print(
            f"{name:24}{1e3 * small_time:8.1f} ms{1e3 * large_time:8.1f} ms"
            f"{large_time / small_time:7.1f}x{memory:7.1f}x"
            f"  {small_extra / MIB:.1f}, {large_extra / MIB:.1f}" + ("  TOO MUCH" if fails else "")
        )
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
