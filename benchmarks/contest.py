"""Runs one case for ndreduce, the limit and each rival."""

import contextlib
import importlib.util
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from .answers import is_right
from .cases import Case
from .inputs import Inputs, Pool
from .libraries import RIVALS, Call, ndreduce_call
from .limit import Limit
from .timing import Timer

TORCH_DEVICES = {"cpu": "cpu", "cuda": "cuda", "hip": "cuda", "metal": "mps"}
USUAL_RIVALS = {
    "cpu": ("numpy", "torch", "jax", "mlx", "bottleneck", "numbagg"),
    "cuda": ("torch", "jax", "cupy"),
    "mps": ("torch", "mlx"),
}
# On a CPU, from this size up, rivals first run on a sixteenth of the data. Caches only flatter
# that trial, so a rival whose trial predicts more than HOPELESS times the best one is dropped.
TRIAL_BYTES = 2**25
HOPELESS = 1.5
# Further rounds, for a case in which neither side is twice as fast as the other.
CLOSE_ROUNDS = 4
# On a GPU, from this size up, one library's cache of free memory can starve the next.
CROWDING_BYTES = 2**30


def _release_cached_memory() -> None:
    torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_memory_pool().free_all_blocks()


class Contest:
    def __init__(self, nbytes: int, device: str, library: str, threads: int, budget: float) -> None:
        self._place = TORCH_DEVICES[device]
        self._library = library
        on_host = library in ("numpy", "buffer")
        self._device_keyword = device if on_host and device != "cpu" else None
        self._pool = Pool(nbytes, self._place)
        self._timer = Timer(self._place, budget)
        self._limit = Limit(self._timer, threads)

    def installed_rivals(self) -> list[str]:
        return [name for name in USUAL_RIVALS[self._place] if importlib.util.find_spec(name)]

    def compile(self, entries: Iterable[tuple[Case, Sequence[str]]]) -> None:
        """Makes every GPU call once, from many threads, so that compilers run side by side."""

        def call_each(entry: tuple[Case, Sequence[str]]) -> None:
            case, rivals = entry
            inputs = self._pool.inputs(case, fill=False)
            with contextlib.suppress(Exception):  # `run` meets the error again, and reports it
                self._ours(case, inputs)()
            # JAX compiles without a call, and many calls at once could use up the memory.
            if "jax" in rivals:
                with contextlib.suppress(Exception):
                    RIVALS["jax"](case, inputs)
            if "cupy" in rivals:
                self._trial("cupy", case, inputs)

        if self._place == "cuda":
            with ThreadPoolExecutor(min(16, torch.get_num_threads())) as threads:
                list(threads.map(call_each, entries))
            _release_cached_memory()

    def run(self, case: Case, rivals: Sequence[str]) -> dict[str, Any]:
        """One row of results, with times in microseconds."""
        inputs = self._pool.inputs(case)
        call = self._ours(case, inputs)
        result = call()
        right = is_right(case, inputs, result)
        written = sum(part.nbytes for part in (result if isinstance(result, tuple) else [result]))
        del result
        timings: dict[str, Callable[[], float]] = {
            "ndreduce": partial(self._timer.best, call),
            "limit": partial(self._limit.seconds, inputs.nbytes, written),
        }
        if case.family in ("aggregate", "where"):
            # What the call is held to: one sum, or the call without a mask, per byte read.
            plain = replace(case, op="sum" if "+" in case.op else case.op, keywords="")
            plain_call = self._ours(plain, self._pool.inputs(plain))
            timings["plain"] = lambda: self._timer.best(plain_call) * inputs.nbytes / case.nbytes
        seconds = {name: timing() for name, timing in timings.items()}
        others, best_call = self._time_rivals(case, inputs, rivals)
        seconds |= others
        if self._place == "cpu" or self._is_crowded(case):
            # A shared CPU has slow spells, and so has a GPU while its driver clears freed memory.
            # Further rounds keep them from deciding a ratio.
            rounds = 1
            if best_call:
                rival = min(others, key=others.__getitem__)
                timings[rival] = partial(self._timer.best, best_call)
                rounds = CLOSE_ROUNDS if 0.5 < seconds[rival] / seconds["ndreduce"] < 2 else 1
            for _ in range(rounds):
                seconds |= {name: min(seconds[name], timing()) for name, timing in timings.items()}
        return {"right": right} | {f"{name}_us": round(s * 1e6, 3) for name, s in seconds.items()}

    def _is_crowded(self, case: Case) -> bool:
        return self._place == "cuda" and case.nbytes >= CROWDING_BYTES

    def _ours(self, case: Case, inputs: Inputs) -> Call:
        return ndreduce_call(case, inputs, self._library, self._device_keyword)

    def _trial(self, name: str, case: Case, inputs: Inputs) -> tuple[Call, float] | None:
        """A rival's call and the time of one run. None if the rival cannot do this case."""
        try:
            call = RIVALS[name](case, inputs)
            return call, self._timer.once(call)
        except Exception:
            return None

    def _predict(self, name: str, case: Case) -> float:
        """A low estimate of a rival's time, or 0 where none is cheap to make."""
        if self._place != "cpu" or case.nbytes < TRIAL_BYTES or name == "jax":
            return 0
        longest = max(case.shape)
        shape = list(case.shape)
        shape[shape.index(longest)] = longest // 16 + 3
        small = replace(case, shape=tuple(shape))
        trial = self._trial(name, small, self._pool.inputs(small))
        if trial is None:
            return 0
        # The first run may have compiled.
        return min(trial[1], self._timer.once(trial[0])) * case.nbytes / small.nbytes

    def _time_rivals(
        self, case: Case, inputs: Inputs, rivals: Sequence[str]
    ) -> tuple[dict[str, float], Call | None]:
        """Their times, and the call of the fastest."""
        best_call = None
        predicted = {name: self._predict(name, case) if len(rivals) > 1 else 0 for name in rivals}
        seconds: dict[str, float] = {}
        for name in sorted(rivals, key=predicted.__getitem__):
            fastest = min(seconds.values(), default=math.inf)
            if predicted[name] > HOPELESS * fastest:
                break
            self._timer.settle()
            if self._is_crowded(case):
                _release_cached_memory()
            if trial := self._trial(name, case, inputs):
                call, first = trial
                warm = predicted[name] > 0 or name == "jax" or self._place == "cuda"
                far_behind = warm and first > max(3 * fastest, 0.005)
                seconds[name] = first if far_behind else min(first, self._timer.best(call))
                best_call = call if seconds[name] < fastest else best_call
        return seconds, best_call
