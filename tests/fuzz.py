"""Fuzz a parser with atheris: python -m tests.fuzz TARGET [libFuzzer's options].

Each input takes the place of one file of a sound capture. A PipelineError is a right answer, unless
it calls itself a bug.
"""

import logging
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pipeline"]):
    import pipeline
    import pipeline.derive.capture
    import pipeline.formats.logs
    import pipeline.formats.msprof.reader
    import pipeline.formats.subscription
    import pipeline.ingestion.api

from tests.support import SHARED, writable_copy

_SEED_BYTES = 20_000
TARGETS = {
    "host": ("scenarios/*/PROF_*", "host/data/*[0-9]"),
    "device": ("scenarios/*/PROF_*", "device_*/data/*[0-9]"),
    "metadata": ("scenarios/graph-910b/PROF_*", "*/*"),
    "subscription": ("samples/subscription", "*.bin"),
    "ge": ("samples/ge-profiler", "synthetic_*"),
    "shmem": ("samples/shmem", "*.txt"),
}
"""The folders to copy, and the files in them to replace."""


def main(target, *options):
    work = Path(tempfile.mkdtemp(prefix="fuzz-"))
    folders, pattern = TARGETS[target]
    copies = [
        writable_copy(each, work / str(i)) for i, each in enumerate(sorted(SHARED.glob(folders)))
    ]
    files = [
        (copy if "PROF_" in folders else path, path)
        for copy in copies
        for path in sorted(copy.glob(pattern))
        if path.is_file() and path.suffix != ".done"
    ]
    # An input's first two bytes choose the file.
    (work / "corpus").mkdir()
    for number, (_, path) in enumerate(files):
        seed = number.to_bytes(2) + path.read_bytes()[:_SEED_BYTES]
        (work / "corpus" / str(number)).write_bytes(seed)

    def try_input(data):
        capture, path = files[int.from_bytes(data[:2]) % len(files)]
        sound = path.read_bytes()
        path.write_bytes(data[2:])
        try:
            with tempfile.TemporaryDirectory() as store:
                pipeline.ingest(capture, store=store)
        except pipeline.PipelineError as error:
            assert "bug in pipeline" not in str(error), path
        finally:
            path.write_bytes(sound)

    logging.disable()
    atheris.Setup(
        [sys.argv[0], *(options or ["-max_total_time=60"]), str(work / "corpus")], try_input
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
