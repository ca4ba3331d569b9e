"""Every way to write to a store, in a row. As a script, it is killed at its Nth change on disk."""

import os
import signal
import sys
from itertools import count
from pathlib import Path

import pipeline

_CHANGES = ("open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir")


def live_through(raw, store):
    pipeline.ingest([raw / "half", raw / "old.tgz"], store=store)
    pipeline.ingest(raw / "whole", run="new", store=store)
    pipeline.ingest(raw / "old.tgz", label=["kept=yes"], store=store)
    pipeline.prune(keep=1, store=store)


def main(raw, store, fatal):
    changes = count()

    def die_before_a_change(event, arguments):
        if event not in _CHANGES or (event == "open" and not arguments[2] & os.O_CREAT):
            return
        # Unpacking makes a hundred changes, and one is much like another.
        if "/old/PROF" not in str(arguments[0]) and next(changes) == int(fatal):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die_before_a_change)
    live_through(Path(raw), Path(store))
    print(next(changes))


if __name__ == "__main__":
    main(*sys.argv[1:])
