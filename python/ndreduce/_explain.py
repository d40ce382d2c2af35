"""What a call would do."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _core
from ._functions import Axis


class Explanation(NamedTuple):
    """The plan for one call."""

    backend: str  # "cpu", "cuda", "hip", "metal", or "numpy" for a hand-over
    kind: str  # of loop nest, named for its innermost axis
    loops: str  # the axes that are left after merging, outermost first
    launches: tuple[str, ...]  # one for each GPU kernel, or one for the CPU's tasks
    scratch_bytes: int

    def __repr__(self) -> str:
        lines = [f"{self.kind} on {self.backend}: {self.loops}"]
        lines += [f"  {launch}" for launch in self.launches]
        return "\n".join([*lines, f"  {self.scratch_bytes:,} bytes of scratch memory"])


def explain(
    op: str | Sequence[str] | Callable[..., Any],
    a: Any,
    axis: Axis = None,
    *,
    device: str | None = None,
    **keywords: Any,
) -> Explanation:
    """How `op` would reduce `a`. Nothing runs, and `device` need not be present.

    `op` is a function, its name, or a tuple of names as for `aggregate`. Other keywords are the
    function's own; with `offsets` or `size`, the plan is `segment_reduce`'s. For an array in
    chunks, it is the first chunk's.

    >>> plan = nr.explain("sum", np.ones((1000, 20, 3)), axis=(0, 1))
    >>> plan.backend, plan.kind, plan.loops
    ('cpu', 'narrow column', '20000 reduced x 3 kept')
    """
    from . import _chunked, _families

    name = getattr(op, "__name__", op)
    if isinstance(op, tuple | list):
        name, keywords["ops"] = "aggregate", op
    elif "offsets" in keywords or "size" in keywords:
        if name == "segment_reduce":
            raise ValueError("name the op that reduces each run, as in explain('sum', a, size=8)")
        name, keywords["op"] = "segment_reduce", name

    if _families.of(a) is _families.Family.LABELLED:
        from . import _labelled

        a, axis, keywords = _labelled.without_labels(a, axis, keywords)
    if _families.of(a) is _families.Family.CHUNKED or _families.has_lazy(a, keywords):
        a, keywords = _chunked.first_chunk(a, keywords)
    if axis is not None:
        keywords["axis"] = axis

    plan = _core.explain(name, {"a": a, "device": device, **keywords})  # type: ignore[arg-type]
    if isinstance(plan, tuple):
        return Explanation(*plan)
    return Explanation("numpy", "hand-over", f"numpy.{name}", (), 0)
