"""The allocators and the interpreter. Only a command or a pool's worker is tuned, no caller."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # No linear algebra is done, and its idle threads spin.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "NUMPY_MADVISE_HUGEPAGE": "0",
    "_RJEM_MALLOC_CONF": "narenas:1",  # Polars's allocator
}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    """Call before the data libraries are imported."""
    # Nearly all objects are the libraries' own and live to the end, so searching them for
    # garbage, during the imports and again at exit, finds nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    # A thread that is back from NumPy, DuckDB or a file should not wait 5 ms for its turn.
    sys.setswitchinterval(0.0002)

    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 128 << 20)
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 32 << 20)


def share_one_heap() -> None:
    """For ingests, in which fresh pages cost most: a thread then reuses what another freed.

    Queries would lose by it, since DuckDB's many small allocations queue for the heap's lock.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def return_free_memory() -> None:
    """Where each thread has a heap of its own, what one stage freed is of no use to the next."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)


@contextmanager
def quick_exit() -> Iterator[None]:
    """After a SystemExit and the libraries' exit handlers, skip taking every module apart."""
    codes: list[int] = []

    @atexit.register  # Handlers run in reverse, so this one comes after any that follow.
    def leave() -> None:
        with suppress(AttributeError, OSError):  # Python deals with a closed or a full stream.
            sys.stdout.flush()
            sys.stderr.flush()
            if codes:
                os._exit(codes[0])

    try:
        yield
    except SystemExit as stop:
        codes += [stop.code] if isinstance(stop.code, int) else []
        raise
