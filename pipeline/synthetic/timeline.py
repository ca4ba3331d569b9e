"""When the host submits each task and when the device runs it, for many passes at once.

Times are nanoseconds since profiling began. A pass ends in a synchronising call, so passes are
independent: each is simulated from zero, and they are then laid end to end.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Bools, Ints
from pipeline.synthetic.program import Program
from pipeline.synthetic.workload import Fault, HostStall, SlowCollective, SlowOp, SlowRank

HOST_TICK_NS, DEVICE_TICK_NS = 10, 20
SUBTASK_MARGIN_NS = 600
"""A MIX op or a collective is timed by its sub-tasks, which lie this far inside the task."""

_TASKS_PER_CHUNK = 200_000
_FIRST_CALL_NS = 1_000_000
_LAUNCH_LATENCY_NS, _DISPATCH_NS, _CONTROL_TASK_NS = 6_000, 80, 400
_WAKE_UP_NS, _BETWEEN_PASSES_NS = 15_000, 120_000


class Moment(IntEnum):
    """The moments of a launch. Its calls nest: the op's call > node launch > kernel launch."""

    CALL_START, QUERY_START, QUERY_END, NODE_START, KERNEL_START = range(5)
    SUBMIT, KERNEL_END, NODE_END, CALL_END = range(5, 9)


_NS_BEFORE_MOMENT = np.array([4200, 500, 450, 600, 500, 3000, 1700, 400, 600], np.float32)


@dataclass(frozen=True)
class Passes:
    """Some passes of one rank. Arrays are indexed by pass, then by task; `host` then by Moment."""

    steps: Ints
    happens: Bools
    host: Ints
    start: Ints
    end: Ints
    work: Ints
    """The last part of each task, in which it waits for nothing."""


def load_moments(program: Program) -> Ints:
    """The host's moments while it loads the graph, as one pass."""
    gaps = _NS_BEFORE_MOMENT.astype(np.int64) * program.in_graph[None, :, None]
    moments: Ints = _FIRST_CALL_NS + gaps.cumsum().reshape(gaps.shape)
    return moments


def simulate(program: Program, ranks: Sequence[int | None]) -> Iterator[list[Passes]]:
    """Chunks of passes, each with an entry per rank."""
    workload = program.workload
    random = np.random.default_rng(workload.seed)
    origin = np.full((len(ranks), 1), _on_tick(load_moments(program).max() + _FIRST_CALL_NS))
    chunk = max(1, _TASKS_PER_CHUNK // (len(program.tasks) * len(ranks)))
    for first in range(1, workload.steps + 1, chunk):
        steps = np.arange(first, min(first + chunk, workload.steps + 1))
        happens, factor, stall = _plant_faults(program, ranks, steps)
        host = _host_moments(program, happens, stall, random)
        work = _work(program, factor, random) * happens
        start, end = _run_streams(program, happens, host[..., Moment.SUBMIT], work)

        woken = np.maximum(end.max(axis=2), host[:, :, -1, Moment.CALL_END])
        host[:, :, -1, Moment.CALL_END] = woken + _jitter(_WAKE_UP_NS, woken.shape, random)
        pause = _jitter(_BETWEEN_PASSES_NS * workload.time_factor, woken.shape, random)
        length = _on_tick(host[:, :, -1, Moment.CALL_END] + pause)
        if workload.collectives:
            length[:] = length.max(axis=0)
        shift = (origin + length.cumsum(axis=1) - length)[..., None]
        origin = origin + length.sum(axis=1, keepdims=True)
        host += shift[..., None]
        by_rank = zip(happens, host, start + shift, end + shift, work, strict=True)
        yield [Passes(steps, *arrays) for arrays in by_rank]


def _on_tick(ns: Any, tick: int = DEVICE_TICK_NS) -> Ints:
    ticks: Ints = np.ceil(ns / tick).astype(np.int64)
    return ticks * tick


def _jitter(typical_ns: Any, shape: tuple[int, ...], random: np.random.Generator) -> Ints:
    """Host times have a floor and a long tail."""
    spread = 0.75 + 0.25 * random.standard_exponential(shape, np.float32)
    return _on_tick(typical_ns * spread, HOST_TICK_NS)


def _plant_faults(
    program: Program, ranks: Sequence[int | None], steps: Ints
) -> tuple[Bools, NDArray[np.float64], Ints]:
    """By rank, pass and task: whether it happens, its slowdown, and the host's stall in it."""
    shape = len(ranks), len(steps), len(program.tasks)
    happens, factor, stall = np.ones(shape, np.bool_), np.ones(shape), np.zeros(shape, np.int64)
    for fault in program.workload.faults:
        in_rank = np.array([fault.rank in (None, rank) for rank in ranks])
        in_step = np.full(len(steps), True) if fault.step is None else steps == fault.step
        is_active = in_rank[:, None, None] & in_step[:, None]
        is_target = _targets(program, fault)
        if isinstance(fault, SlowOp | SlowCollective | SlowRank):
            factor[is_active & is_target] *= fault.factor
        else:
            happens &= is_active | ~is_target
        if isinstance(fault, HostStall):
            stall[is_active & is_target] = _on_tick(fault.duration_ns)
    return happens, factor, stall


def _targets(program: Program, fault: Fault) -> Bools:
    match fault:
        case SlowOp(op_type):
            is_target = program.column(lambda task: bool(task.op and task.op.op_type == op_type))
        case SlowCollective():
            is_target = program.is_collective
        case SlowRank():
            is_target = program.is_op & ~program.is_collective
        case _:
            is_target = program.column(lambda task: task.only_with is fault)
    if not is_target.any():
        raise ValueError(f"{fault} would change nothing in this workload")
    return is_target


def _host_moments(
    program: Program, happens: Bools, stall: Ints, random: np.random.Generator
) -> Ints:
    typical = _NS_BEFORE_MOMENT * np.float32(program.workload.time_factor)
    gaps = _jitter(typical, (*happens.shape, len(Moment)), random)
    gaps[~happens | program.in_graph] = 0
    gaps[..., Moment.CALL_END] += stall
    return gaps.reshape(*happens.shape[:2], -1).cumsum(axis=2).reshape(gaps.shape)


def _work(program: Program, factor: NDArray[np.float64], random: np.random.Generator) -> Ints:
    typical = program.column(lambda task: task.op.microseconds * 1000 if task.op else 0.0)
    of_op = random.normal(0, 0.035, factor.shape)
    of_pass = random.normal(0, 0.003, (*factor.shape[:2], 1))
    work = typical * factor * program.workload.time_factor * np.exp(of_op + of_pass)
    work += 2 * SUBTASK_MARGIN_NS * (program.is_mix | program.is_collective)
    work += _CONTROL_TASK_NS * (program.is_on_device & ~program.is_op)
    return _on_tick(work)


def _run_streams(program: Program, happens: Bools, submit: Ints, work: Ints) -> tuple[Ints, Ints]:
    """A stream runs its tasks in order. The loop is over one pass, for all passes and ranks."""
    ready = _on_tick(submit + _LAUNCH_LATENCY_NS) * happens
    start, end = np.zeros_like(work), np.zeros_like(work)
    free_at: dict[int, Ints] = {}
    for place, task in enumerate(program.tasks):
        if task.track_type is None:
            continue
        free = free_at.get(task.stream, 0) + _DISPATCH_NS * happens[..., place]
        start[..., place] = working = np.maximum(free, ready[..., place])
        if task.waits_for is not None:
            working = np.maximum(working, end[..., task.waits_for])
        done = working + work[..., place]
        if task.core == "COMMUNICATION":
            work[..., place] = work[..., place].max(axis=0)
            done = working.max(axis=0) + work[..., place]
        end[..., place] = free_at[task.stream] = done
    return start, end
