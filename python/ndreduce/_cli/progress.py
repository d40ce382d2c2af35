"""A progress bar for a person who is kept waiting."""

import sys
import time
from collections.abc import Generator

PATIENCE_SECONDS = 1.0
WIDTH = 40


def with_progress(steps: range) -> Generator[int, None, None]:
    """Close it, so that the bar is wiped even after an error."""
    began, shown = time.monotonic(), False
    try:
        for number, step in enumerate(steps):
            if sys.stderr.isatty() and time.monotonic() - began > PATIENCE_SECONDS:
                done, shown = number / len(steps), True
                _show(f"[{'#' * int(done * WIDTH):<{WIDTH}}] {done:4.0%}")
            yield step
    finally:
        if shown:
            _show("\033[K")


def _show(text: str) -> None:
    print("\r" + text, end="", file=sys.stderr, flush=True)
