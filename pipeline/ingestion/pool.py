"""Jobs run on this machine: in this process, or in as many workers as cores and memory allow."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, as_completed
from dataclasses import replace

from pipeline.budget import MB, PROCESS_BYTES, least_memory
from pipeline.ingestion.job import Job, Outcome, run_job

_JOB_OVERHEAD_BYTES = 10 * MB
"""A capture costs about as much time as this many more bytes would."""
_WORTH_A_POOL_BYTES = 300 * MB
"""Less work than this is done before workers would have started."""


def run_locally(jobs: list[Job], memory_limit: int) -> Iterator[Outcome]:
    workers = _worker_count(jobs, memory_limit)
    if workers < 2:
        yield from (run_job(replace(job, memory_limit=memory_limit)) for job in jobs)
        return

    import loky

    share = (memory_limit - PROCESS_BYTES) // workers
    threads = str(max(1, loky.cpu_count() // workers))
    with loky.ProcessPoolExecutor(workers, env={"POLARS_MAX_THREADS": threads}) as pool:
        largest_first = sorted(jobs, key=lambda job: -job.source.size)
        futures = {
            pool.submit(run_job, replace(job, memory_limit=share)): job for job in largest_first
        }
        try:
            for future in as_completed(futures):
                try:
                    yield future.result()
                except BrokenExecutor:
                    path = futures[future].source.shown_path
                    cause = "a worker was killed, most likely for lack of memory"
                    yield Outcome(
                        path,
                        "failed",
                        problem=f"{path} was not stored: {cause}. Run this again with a lower --memory-limit.",
                    )
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise


def _worker_count(jobs: list[Job], memory_limit: int) -> int:
    sizes = [job.source.size for job in jobs]
    beside_largest = sum(sizes) - max(sizes, default=0) + len(jobs) * _JOB_OVERHEAD_BYTES
    # A daemon process may not have children.
    if beside_largest < _WORTH_A_POOL_BYTES or multiprocessing.current_process().daemon:
        return 1
    from loky import cpu_count

    affordable = (memory_limit - PROCESS_BYTES) // least_memory(max(sizes))
    return min(int(cpu_count()), len(jobs), affordable)
