"""The Metal back end's own behaviour, run over the double, and faults that the double must find."""

import shutil

import backend
import pytest
from backend import attempt, check

# A small array is copied; a large one is wrapped, off a page boundary, and takes two dispatches.
RIGHT_ANSWERS = """
for count in (5, 300_000, 5):
    a = np.arange(count + 3, dtype="i4")[3:]
    assert nr.sum(a, device="metal") == a.sum(), "wrong answer"
"""


@pytest.fixture
def without_metallib(library, tmp_path):
    return shutil.copy(library, tmp_path)


def test_the_metallib_serves_without_a_compiler(library):
    check(library, RIGHT_ANSWERS, fail="compile")


def test_the_source_serves_without_a_metallib(without_metallib):
    check(without_metallib, RIGHT_ANSWERS)


def test_a_gpu_without_simd_group_functions(library):
    check(library, RIGHT_ANSWERS, family=5)


def test_memory_that_cannot_be_wrapped_is_copied(library):
    check(library, RIGHT_ANSWERS, fail="no-copy")


def test_a_read_only_mapped_file_is_not_copied(library, tmp_path):
    code = f"""
    np.save("{tmp_path}/a.npy", np.ones(2**20, "i4"))
    a = np.load("{tmp_path}/a.npy", mmap_mode="r")
    nr.sum(np.array(a), device="metal")  # leaves its intermediates in the pool
    os.environ["METAL_DOUBLE_FAIL"] = "allocate"
    assert nr.sum(a, device="metal") == a.size
    """
    check(library, code)


@pytest.mark.parametrize(
    ("setting", "call", "error", "words"),
    [
        ("FAIL=", "sum(np.ones(5)", "TypeError", "float64"),
        ("FAIL=timeout", "sum(np.ones(5, 'i4')", "RuntimeError", "GPU timeout"),
        ("FAIL=out-of-memory", "sum(np.ones(5, 'i4')", "MemoryError", "Insufficient memory"),
        ("FAIL=allocate", "sum(np.ones(5, 'i4')", "MemoryError", "could not allocate"),
        ("FAIL=compile", "var(np.ones(5, 'f4')", "RuntimeError", "compiler is unavailable"),
        ("MAX_BUFFER=1048576", "sum(np.ones(2**19, 'i4')", "MemoryError", "one Metal buffer"),
        ("FAMILY=0", "sum(np.ones(5, 'i4')", "RuntimeError", "could not find a GPU"),
    ],
)
def test_an_error_names_its_cause_and_the_next_call_works(library, setting, call, error, words):
    name, value = f"METAL_DOUBLE_{setting}".split("=")
    code = f"""
import pytest
os.environ["{name}"] = "{value}"
with pytest.raises({error}, match="{words}"):
    nr.{call}, device="metal")
del os.environ["{name}"]
"""
    check(library, code + RIGHT_ANSWERS)


def test_a_forked_child_is_refused(library):
    code = """
    if os.fork() == 0:
        try:
            nr.sum(np.ones(5, "i4"), device="metal")
        except RuntimeError as error:
            os._exit("spawn" not in str(error) or "metal" in nr.devices())
        os._exit(1)
    assert os.wait()[1] == 0 and "metal" in nr.devices()
    """
    check(library, code)


PRIVATE_BUFFERS = """
    import ctypes
    from support.moved import Moved
    make = ctypes.CDLL(None).metal_double_private_buffer
    make.restype, make.argtypes = ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_size_t]
"""


def test_another_librarys_private_buffer(library):
    code = """
    a = np.arange(6000, dtype="i4").reshape(60, 100)
    there = Moved(a[1:, 3:], "metal", 0, make(a.ctypes.data, a.nbytes), byte_offset=4 * 103)
    for device in (None, "cpu"):
        assert (nr.sum(there, 1, device=device) == a[1:, 3:].sum(1)).all()
    assert nr.segment_reduce(there, "max", offsets=[0, 2, 59]).tolist() == a[[2, 59], 3:].tolist()
    """
    check(library, PRIVATE_BUFFERS + code)


@pytest.mark.parametrize("private_below", [0, 4096])
def test_private_buffers_off_word_boundaries(library, private_below):
    code = """
    a = np.arange(16, dtype="u1")
    buffer = make(a.ctypes.data, a.nbytes)
    for first, end in [(0, 3), (1, 2), (3, 9), (6, 16)]:
        there = Moved(a[first:end, None], "metal", 0, buffer, byte_offset=first)
        assert nr.max(there, 1, device="cpu").tolist() == a[first:end].tolist()
        sums = nr.segment_reduce(there, "sum", offsets=np.array([0, 1, end - first], "u1"))
        assert sums.ravel().tolist() == [first, sum(range(first + 1, end))]
    """
    check(library, PRIVATE_BUFFERS + code, private=private_below)


def test_many_threads(library):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    def total(value):
        return nr.sum(np.full(300_000, value, "i4"), device="metal")
    assert list(ThreadPoolExecutor(8).map(total, range(32))) == [300_000 * i for i in range(32)]
    """
    check(library, code)


FAULTS = {
    "no autorelease pool": (
        "device.cpp",
        "const auto pool = autorelease_pool();\n    QueueCommands",
        "QueueCommands",
        "no autorelease pool",
    ),
    "leak": ("commands.cpp", "std::move(buffer)).get()", "std::move(buffer)).release()", "leak of"),
    "over-release": ("commands.cpp", "->commit();", "->commit(), own(commands);", "dead object"),
    "missing wait": ("commands.cpp", "commands->waitUntilCompleted();", "", "never waited for"),
    "no endEncoding": ("commands.cpp", "nullptr)->endEncoding()", "nullptr)", "endEncoding"),
    "wrong buffer index": ("commands.cpp", "size(), kMetalBindings)", "size(), 0)", "not bound"),
    "unaligned no-copy buffer": ("buffers.cpp", "host - offset", "host", "not aligned"),
    "fast math": ("pipelines.cpp", "Enabled(false)", "Enabled(true)", "fast math is on"),
}


@pytest.mark.parametrize(("name", "right", "wrong", "report"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_caught(name, right, wrong, report, tmp_path):
    done = attempt(backend.build_with_fault(name, right, wrong, tmp_path), RIGHT_ANSWERS)
    assert done.returncode != 0
    assert "Metal misuse" in done.stderr
    assert report in done.stderr
