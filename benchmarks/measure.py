"""Wall time and peak memory of a command, with all the processes that it starts.

The watching is done by this file run as a script, because a child's recorded peak starts at its
parent's size, and the benchmark itself is large.
"""

import json
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import psutil

_SHORTEST_PAUSE_SECONDS = 0.05
_PAUSE_PER_SAMPLING_SECOND = 30
"""Keeps the watcher to about 3% of a core."""


class Failure(Exception):
    """A command failed, or gave a wrong answer."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int
    output: str = ""

    def then(self, other: "Usage") -> "Usage":
        """The two commands, one after the other."""
        return Usage(self.seconds + other.seconds, max(self.peak_bytes, other.peak_bytes))


def measure(*command: object, exit_codes: Collection[int] = (0,)) -> Usage:
    words = [str(word) for word in command]
    watcher = [sys.executable, "-P", __file__, *words]
    seen = json.loads(subprocess.run(watcher, stdout=subprocess.PIPE, check=True).stdout)
    if seen["exit_code"] not in exit_codes:
        said = (seen["errors"] or seen["output"]).strip()[-300:]
        raise Failure(f"exit code {seen['exit_code']}: {said}")
    return Usage(seen["seconds"], seen["peak_bytes"], seen["output"])


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise Failure(f"{what}: found {found}, expected {expected}")


def _sample_trees(sums: list[int]) -> None:
    """Sum the proportional set sizes, which count a page that workers share only once."""
    pause = _SHORTEST_PAUSE_SECONDS
    while True:
        time.sleep(pause)
        began = time.thread_time()
        with suppress(psutil.Error):
            if len(tree := psutil.Process().children(recursive=True)) > 1:
                sums.append(sum(each.memory_full_info().pss for each in tree))
        cost = time.thread_time() - began
        pause = max(_SHORTEST_PAUSE_SECONDS, cost * _PAUSE_PER_SAMPLING_SECOND)


def _watch(command: list[str]) -> None:
    sums: list[int] = []
    threading.Thread(target=_sample_trees, args=(sums,), daemon=True).start()
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    seconds = time.perf_counter() - began
    largest_process = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    seen = {
        "seconds": seconds,
        "peak_bytes": max([largest_process, *sums]),
        "exit_code": done.returncode,
        "output": done.stdout,
        "errors": done.stderr,
    }
    json.dump(seen, sys.stdout)


if __name__ == "__main__":
    _watch(sys.argv[1:])
