"""Jobs run on this machine: in this process, or in as many workers as cores and memory allow."""

import os
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, as_completed
from dataclasses import replace

from pipeline.budget import MB, PROCESS_BYTES, least_memory
from pipeline.ingestion.job import Job, Outcome, run_job
from pipeline.ingestion.memory import default_memory_limit
from pipeline.process import share_one_heap, tune_process

_JOB_OVERHEAD_BYTES = 10 * MB
"""A capture costs about as much time as this many more bytes would."""
_WORTH_A_POOL_BYTES = 300 * MB
"""Less work than this is done before workers would have started."""


def run_locally(jobs: list[Job], memory_limit: int | None) -> Iterator[Outcome]:
    limit = memory_limit or default_memory_limit()
    workers = _worker_count(jobs, limit)
    alone = jobs
    if workers > 1:
        # What a worker's share of the memory does not hold may fit into the whole of it.
        by_path, alone = {job.source.shown_path: job for job in jobs}, []
        for outcome in _run_in_pools(jobs, workers, limit):
            if outcome.wants_more_memory:
                alone.append(by_path[outcome.path])
            else:
                yield outcome
    yield from (run_job(replace(job, memory_limit=limit)) for job in alone)


def _run_in_pools(jobs: list[Job], workers: int, limit: int) -> Iterator[Outcome]:
    waiting = sorted(jobs, key=lambda job: -job.source.size)
    while waiting := (yield from _run_in_pool(waiting, workers, limit)):
        # A worker's death takes the pool with it. The jobs that may have been running are tried
        # alone, so that only one that kills its worker fails.
        suspects, waiting = waiting[:workers], waiting[workers:]
        for job in suspects:
            if (yield from _run_in_pool([job], 1, limit)):
                yield job.failure(
                    "its worker was killed, most likely for lack of memory. "
                    "Run this again with a lower --memory-limit."
                )


def _run_in_pool(jobs: list[Job], workers: int, limit: int) -> Generator[Outcome, None, list[Job]]:
    """Returns the jobs that were not done because a worker died."""
    import loky

    share = (limit - PROCESS_BYTES) // workers
    threads = {"POLARS_MAX_THREADS": str(max(1, loky.cpu_count() // workers))}
    undone = {job.capture_id: job for job in jobs}
    with loky.ProcessPoolExecutor(
        workers, env=threads, initializer=_start_worker, initargs=(os.getpid(),)
    ) as pool:
        try:
            futures = {pool.submit(run_job, replace(job, memory_limit=share)): job for job in jobs}
            for future in as_completed(futures):
                if not isinstance(future.exception(), BrokenExecutor):
                    del undone[futures[future].capture_id]
                    yield future.result()
        except BrokenExecutor:
            pass
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise
    return list(undone.values())


def _start_worker(parent_id: int) -> None:
    def end_with_parent() -> None:
        """A worker whose parent was killed would otherwise wait for work for ever."""
        while os.getppid() == parent_id:
            time.sleep(0.2)
        os._exit(1)

    tune_process()
    share_one_heap()
    threading.Thread(target=end_with_parent, daemon=True).start()


def _worker_count(jobs: list[Job], memory_limit: int) -> int:
    sizes = [job.source.size for job in jobs]
    beside_largest = sum(sizes) - max(sizes) + len(jobs) * _JOB_OVERHEAD_BYTES
    if beside_largest < _WORTH_A_POOL_BYTES:
        return 1
    from multiprocessing import current_process

    from loky import cpu_count

    if current_process().daemon:  # It may not have children.
        return 1
    affordable = (memory_limit - PROCESS_BYTES) // least_memory(max(job.held_bytes for job in jobs))
    return min(int(cpu_count()), len(jobs), affordable)
