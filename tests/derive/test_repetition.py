import csv
from decimal import Decimal

import numpy as np
import pytest

from pipeline.derive.repetition import find_passes
from tests.derive.workloads import DISTURBANCES, KINDS, timed, workload
from tests.support import shared

LAYER = [1, 2, 3, 2, 4, 5, 1, 6]
PASS = [10, 11, *LAYER * 6, 12, 13]
QWEN_PASS = 1319


def spans(ops):
    passes = find_passes(*ops)
    return list(zip(passes.first_op.tolist(), passes.last_op.tolist(), strict=True))


def even(count, length, first=0):
    return [(first + i * length, first + (i + 1) * length - 1) for i in range(count)]


def captured(name):
    with shared(f"captures/{name}/expected/op_summary.csv").open(newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: Decimal(row["Task Start Time(us)"]))
    tokens = np.unique([row["Op Name"] for row in rows], return_inverse=True)[1].astype(np.int32)
    streams = np.array([int(row["Stream ID"]) for row in rows], np.int32)
    start, duration = (
        np.array([int(Decimal(row[column]) * 1000) for row in rows])
        for column in ("Task Start Time(us)", "Task Duration(us)")
    )
    return tokens, streams, start, start + duration


@pytest.mark.parametrize("count", [2, 3, 50])
def test_a_step_is_the_pass_and_not_the_layer(count):
    ops = timed(PASS * count, 0)
    assert spans(ops) == even(count, len(PASS))
    assert find_passes(*ops).anchor == 10


def test_a_single_pass_of_layers_has_no_steps():
    passes = find_passes(*timed(PASS, 0))
    assert (len(passes.first_op), passes.anchor) == (0, None)
    assert "layers of a single pass" in passes.evidence


@pytest.mark.parametrize("kernels", [[7], [7, 8], [7, 7, 8], [7, 8, 9], [5, 6, 7, 8, 9]])
@pytest.mark.parametrize("count", [3, 4, 100])
@pytest.mark.parametrize("gap", [0, 50_000])
def test_a_kernel_loop_has_a_step_per_iteration(kernels, count, gap):
    gaps = ([gap] + [0] * (len(kernels) - 1)) * count
    assert spans(timed(kernels * count, gaps)) == even(count, len(kernels))


def test_passes_longer_than_the_first_sample():
    long_pass = [10, 11, *LAYER * 2500, 12, 13]
    assert spans(timed(long_pass * 4, 0)) == even(4, len(long_pass))


@pytest.mark.parametrize("tokens", [[], [1], [1, 1], [1, 2, 3], list(range(500))])
def test_nothing_repeats(tokens):
    assert spans(timed(tokens, 0)) == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_shuffled_sequence_has_no_steps(kind):
    for seed in range(20):
        (tokens, *rest), _ = workload(seed, kind)
        assert spans((np.random.default_rng(seed).permutation(tokens), *rest)) == []


@pytest.mark.parametrize(
    "disturbances",
    [(), *zip(DISTURBANCES), tuple(name for name in DISTURBANCES if name != "no gaps")],
    ids=", ".join,
)
def test_boundaries_are_found_under_disturbance(disturbances):
    right = real = found = 0
    for kind in KINDS:
        for seed in range(15):
            ops, starts = workload(seed, kind, disturbances)
            first_op = find_passes(*ops).first_op
            right += len(np.intersect1d(first_op, starts))
            real += len(starts)
            found += len(first_op)
    assert right >= 0.95 * real
    # Everything at once misleads it in captures of two or three passes.
    assert found - right < (0.02 if len(disturbances) <= 1 else 0.06) * found


def test_the_codes_of_names_do_not_matter():
    codes = np.random.default_rng(0).permutation(10**6).astype(np.int32)
    for seed in range(20):
        (tokens, *rest), _ = workload(seed, KINDS[seed % len(KINDS)], DISTURBANCES)
        assert spans((codes[tokens], *rest)) == spans((tokens, *rest))


@pytest.mark.parametrize(
    ("part", "count", "first"),
    [
        (slice(None), 3, 0),
        (slice(1, None), 2, 1318),
        (slice(500, None), 2, 819),
        (slice(None, -1), 2, 0),
        (slice(None, -500), 2, 0),
        (slice(500, -500), 1, 819),
        (slice(None, QWEN_PASS), 0, 0),
    ],
)
def test_qwen(part, count, first):
    assert spans([column[part] for column in captured("910b-qwen")]) == even(
        count, QWEN_PASS, first
    )


def test_qwen_repeated_and_shuffled():
    tokens, streams, start, end = captured("910b-qwen")
    shift = np.repeat(np.arange(250) * (end[-1] - start[0] + 200_000), len(tokens))
    tokens, streams, start, end = (np.tile(column, 250) for column in (tokens, streams, start, end))
    rest = streams, start + shift, end + shift
    assert spans((tokens, *rest)) == even(750, QWEN_PASS)
    assert spans((np.random.default_rng(0).permutation(tokens), *rest)) == []


@pytest.mark.parametrize(
    ("name", "count", "length"),
    [
        ("910b-div-level1", 510, 1),
        ("910b-div-slices", 700, 1),
        ("910b-pypto-mix", 300, 3),
        ("910b-spmm-l2cache", 21, 1),
    ],
)
def test_real_kernel_loops(name, count, length):
    assert spans(captured(name)) == even(count, length)


def test_a_name_that_a_pass_has_twice_does_not_halve_it():
    one_pass = [0, 1, 2, 2, 3, 4, 1, 0, 0, 5, 6, 4, 7, 7, 8, 9, 3]
    gaps = [200_000, 2000] + [0] * 15
    assert spans(timed(one_pass * 5, gaps * 5)) == even(5, len(one_pass))
