"""A large result may take the memory of one that was freed, and is still an ordinary array."""

import numpy as np
from numpy._core.multiarray import get_handler_name
from support.alone import linux_only, run_alone, status

import ndreduce as nr

ANSWERS = 2**21


def sums(value):
    return nr.sum(np.broadcast_to(np.float64(value), (ANSWERS, 2)), 1)


def test_memory_is_taken_from_a_freed_result_and_never_from_a_live_one():
    freed, live = sums(1), sums(2)[1:]
    address = freed.ctypes.data
    del freed
    decoy = np.empty(ANSWERS)  # which would get that memory if it had gone back to malloc()
    later = [sums(3), sums(4)]
    assert decoy.ctypes.data != address == later[0].ctypes.data
    for result, value in zip([live, *later], (4, 6, 8), strict=True):
        np.testing.assert_array_equal(result, value)


def test_a_large_result_owns_its_memory_and_can_be_resized():
    for answers in (10, 3 * ANSWERS):
        result = sums(1)
        assert result.flags.owndata
        result.resize(answers, refcheck=False)
        np.testing.assert_array_equal(result[:ANSWERS], 2)
        np.testing.assert_array_equal(result[ANSWERS:], 0)


def test_numpy_keeps_its_own_allocator():
    sums(1)
    assert get_handler_name() == "default_allocator"


@linux_only
def test_few_results_are_kept_and_only_until_another_size_is_wanted():
    def measure(kib):
        def zeros(answers):
            return nr.sum(np.broadcast_to(0.0, (answers, 2)), 1)

        before = status("VmSize")
        held = [zeros(128 * kib + extra) for extra in range(12)]
        del held
        assert 2 * kib < status("VmSize") - before < 5 * kib
        zeros(64 * kib)
        assert status("VmSize") - before < kib

    run_alone(measure, 2**16, threads=1)
