"""One checked call for each variant of each kernel, for compute-sanitizer to watch.

The arrays are sent from the host, so each is an allocation of its own.
"""

import sys

import numpy as np

import ndreduce as nr

RNG = np.random.default_rng(0)
# The kernel that each layout should get, the stored shape, its dtype, the view and the axis.
CASES = [
    ("fill", (0, 5), "f4", np.s_[:], 0),
    ("row", (301,), "f4", np.s_[:], None),
    ("row", (600_001,), "u1", np.s_[:], None),
    ("row", (300, 1024), "f4", np.s_[:], 1),
    ("row", (70, 1101), "f4", np.s_[:], 1),
    ("row", (70, 2101), "i2", np.s_[:], 1),
    ("row", (9, 5, 512), "f8", np.s_[:], (0, 2)),
    ("row", (70, 600), "c16", np.s_[:, ::2], 1),
    ("row", (70, 1201), "f8", np.s_[:, ::2], 1),
    ("column", (9001, 255), "f8", np.s_[:, ::2], 0),
    ("column", (9001, 257), "i2", np.s_[:], 0),
    ("column", (9001, 128), "c16", np.s_[:, ::2], 0),
    ("column", (40, 32768), "f4", np.s_[:], 0),
    ("column", (9001, 128), "f4", np.s_[:, :-1], 0),
    ("segment", (9001, 3), "u1", np.s_[:], 1),
    ("segment", (9001, 8), "f4", np.s_[:], 1),
    ("segment", (5, 9001), ">f8", np.s_[:], 0),
    ("segment", (7, 90_001, 3), "i2", np.s_[:], (0, 2)),
    ("tile", (200_001, 3), "f4", np.s_[:], 0),
    ("tile", (18_001, 257), "i1", np.s_[:], 0),
    ("tile", (9001, 41), "f4", np.s_[:], 1),
    ("tile", (30_001, 205), "u1", np.s_[:], 1),
    ("tile", (6, 90_001, 7), "f4", np.s_[:], (0, 2)),
    ("tile", (37, 9001, 3), "u1", np.s_[:, 1:], (0, 2)),
    ("tile", (301, 900), "f4", np.s_[::-1, ::30], 0),
]


def noise(shape, dtype):
    return RNG.integers(0, 100, shape).astype(dtype)


def main(device):
    for kernel, shape, dtype, view, axis in CASES:
        a = noise(shape, dtype)[view]
        assert nr.explain("sum", a, axis, device=device).launches[0].startswith(kernel), shape
        mask, wide = a > 30, np.result_type(a, "f8")
        assert np.allclose(nr.sum(a, axis, device=device), a.sum(axis, wide))
        assert np.allclose(nr.sum(a, axis, where=mask, device=device), (a * mask).sum(axis, wide))
        if a.size:
            assert np.allclose(nr.var(a, axis, device=device), a.var(axis, wide))
            assert np.array_equal(nr.argmax(a, axis, device=device), nr.argmax(a, axis))
    offsets = np.cumsum([0, *np.minimum(RNG.zipf(1.5, 3000) - 1, 20_000)])
    for width in (1, 5):
        a = noise((offsets[-1], width), "i4")
        totals = np.insert(a.cumsum(0), 0, 0, axis=0)
        ours = nr.segment_reduce(a, "sum", offsets=offsets, device=device)
        assert np.array_equal(ours, np.diff(totals[offsets], axis=0))
    # So many separate axes call for the kernels that count in 64 bits.
    a, axes = noise((2,) * 16, "i4"), tuple(range(0, 16, 2))
    assert "64-bit" in nr.explain("sum", a, axes, device=device).launches[0]
    assert np.array_equal(nr.sum(a, axes, device=device), a.sum(axes))
    print(f"{len(CASES) + 3} layouts are right on {device}")


if __name__ == "__main__":
    main(sys.argv[1])
