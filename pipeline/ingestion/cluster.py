"""Jobs run on a Dask cluster, whose workers see the inputs and the store at the same paths."""

import logging
import queue
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pipeline.errors import PipelineError, UsageError
from pipeline.ingestion.job import Job, Outcome, run_job
from pipeline.ingestion.memory import default_memory_limit
from pipeline.messages import log

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long a scheduler may be without any worker."""


def run_on_cluster(jobs: list[Job], address: str, memory_limit: int | None) -> Iterator[Outcome]:
    """Dask gives the jobs of a worker that dies to another. A job can safely run twice."""
    client = _connect(address)
    undone = {job.source.shown_path: job for job in jobs}
    try:
        for outcome in _outcomes(client, jobs, memory_limit):
            del undone[outcome.path]
            yield outcome
    except Exception as error:
        yield from (_failure(job, error) for job in undone.values())
    finally:
        _close(client)


def _outcomes(client: Any, jobs: list[Job], memory_limit: int | None) -> Iterator[Outcome]:
    if not client.nthreads():
        log.info("Waiting for a worker to join the Dask scheduler.")
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    waiting = {}
    for job in jobs:
        future = client.submit(
            _run_on_worker, job, memory_limit, pure=False, priority=job.source.size
        )
        future.add_done_callback(finished.put)
        waiting[future] = job
    while waiting:
        future = _next_finished(finished, client)
        job = waiting.pop(future)
        yield _failure(job, future.exception()) if future.status == "error" else future.result()


def _next_finished(finished: "queue.SimpleQueue[Any]", client: Any) -> Any:
    checks, idle_checks = 10, 0
    while idle_checks < checks:
        try:
            return finished.get(timeout=WORKER_SECONDS / checks)
        except queue.Empty:
            idle_checks = 0 if client.nthreads() else idle_checks + 1
    raise TimeoutError(f"it has had no worker for {WORKER_SECONDS} s")


def _failure(job: Job, error: Exception) -> Outcome:
    cause = str(error).partition("\n")[0] or repr(error)
    return job.failure(
        f"the Dask cluster failed: {cause.rstrip('.')}. Check that its scheduler and workers are "
        "up, with this version of pipeline and enough memory, and run this again."
    )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise PipelineError(
            "--scheduler needs Dask, which is not installed. Install pipeline with its extra: "
            "pip install '.[dask]' in its folder."
        ) from error
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise UsageError(
            f"'{address}' is not the address of a Dask scheduler, such as tcp://HOST:8786."
        ) from error
    except OSError as error:
        raise PipelineError(
            f"No Dask scheduler answered at {address} within {CONNECT_SECONDS} s. "
            "Start one, check the address, or leave out --scheduler."
        ) from error


def _close(client: Any) -> None:
    """A client that has lost its scheduler logs a traceback as it closes, which adds nothing."""
    from distributed.utils import silence_logging_cmgr

    with silence_logging_cmgr(logging.CRITICAL):
        client.close()


def _run_on_worker(job: Job, memory_limit: int | None) -> Outcome:
    from distributed import get_worker

    if not job.store.exists() or not job.source.path.exists():
        return job.failure(
            f"a Dask worker does not see it or the store {job.store.root}. "
            "Put both on a file system that every worker mounts at the same path."
        )
    worker = get_worker()
    # Dask pauses a worker at 80% of its limit, and kills it at 95%.
    own_limit = int(0.8 * (worker.memory_manager.memory_limit or 0)) or default_memory_limit()
    return run_job(replace(job, memory_limit=(memory_limit or own_limit) // worker.state.nthreads))
