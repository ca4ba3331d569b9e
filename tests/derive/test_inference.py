import csv
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest

from pipeline.derive.inference.passes import find_passes
from tests.derive import programs
from tests.derive.rates import ALL_PLANTED, planted, rates, simulated
from tests.derive.workloads import DISTURBANCES, KINDS, timed, workload
from tests.support import shared

LAYER = [1, 2, 3, 2, 4, 5, 1, 6]
PASS = [10, 11, *LAYER * 6, 12, 13]
QWEN_PASS = 1319


def spans(ops):
    return list(pairwise(find_passes(*ops).edges.tolist()))


def even(count, length, first=0):
    return [(first + i * length, first + (i + 1) * length) for i in range(count)]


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
    assert find_passes(*ops).opener == 10


def test_a_single_pass_of_layers_has_no_steps():
    passes = find_passes(*timed(PASS, 0))
    assert (len(passes.edges), passes.opener) == (0, None)
    assert "layers of a single pass" in passes.evidence


@pytest.mark.parametrize("kernels", [[7], [7, 8], [7, 7, 8], [7, 8, 9], [5, 6, 7, 8, 9]])
@pytest.mark.parametrize("count", [3, 4, 100])
@pytest.mark.parametrize("gap", [0, 50_000])
def test_a_kernel_loop_has_a_step_per_iteration(kernels, count, gap):
    gaps = ([gap] + [0] * (len(kernels) - 1)) * count
    assert spans(timed(kernels * count, gaps)) == even(count, len(kernels))


def test_passes_longer_than_the_window():
    long_pass = [10, 11, *LAYER * 5000, 12, 13]
    assert spans(timed(long_pass * 4, 0)) == even(4, len(long_pass))


@pytest.mark.parametrize("tokens", [[], [1], [1, 1], [1, 2, 3], list(range(500))])
def test_nothing_repeats(tokens):
    assert spans(timed(tokens, 0)) == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_shuffled_sequence_has_no_steps(kind):
    for seed in range(20):
        (tokens, *rest), _ = workload(seed, kind)
        assert spans((np.random.default_rng(seed).permutation(tokens), *rest)) == []


def assert_good(recordings):
    found, false = rates(recordings)
    assert found >= 0.95
    assert false < 0.02


@pytest.mark.parametrize("disturbances", [(), *zip(DISTURBANCES), ALL_PLANTED], ids=", ".join)
def test_planted_boundaries_are_found(disturbances):
    assert_good(planted(disturbances, range(40 if disturbances == ALL_PLANTED else 12)))


@pytest.mark.parametrize(
    "disturbances",
    [
        (),
        *zip(programs.DISTURBANCES),
        programs.DISTURBANCES,
        *(("no gap", name) for name in ("prefill", "streams", "stalls")),
    ],
    ids=", ".join,
)
def test_simulated_boundaries_are_found(disturbances):
    assert_good(simulated(disturbances, range(6)))


@pytest.mark.parametrize("disturbances", [(), ("no gap",)], ids=", ".join)
def test_two_passes_are_steps_and_one_is_not(disturbances):
    assert_good(simulated(disturbances, range(8), 2, programs.MODELS[:-1]))
    for recording in simulated(disturbances, range(12), passes=1):
        assert spans(recording.ops) == []


def test_a_wait_inside_the_pass_does_not_move_its_start():
    models = (programs.eager_llm, programs.fused_llm, programs.vision)
    assert_good(simulated(("early sync",), range(5), models=models))


def test_a_start_that_nothing_shows_is_called_a_guess():
    tokens = (PASS * 9)[20:-25]
    passes = find_passes(*timed(tokens, 0))
    assert set(np.diff(passes.edges)) == {len(PASS)}
    assert passes.evidence.endswith("is a guess.")


def test_programs_that_take_turns_each_have_steps():
    turns = [list(range(10)) if turn == "a" else list(range(20, 36)) for turn in "abbabaaabb"]
    gaps = [gap for turn in turns for gap in [500_000] + [0] * (len(turn) - 1)]
    edges = find_passes(*timed(np.concatenate(turns), gaps)).edges
    assert np.diff(edges).tolist() == [len(turn) for turn in turns]


@pytest.mark.parametrize("calls", [100, 3000])
def test_a_random_mix_of_routines_has_no_steps(calls):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        routines = [rng.integers(30, size=rng.integers(1, 12)) for _ in range(10)]
        tokens = np.concatenate([routines[each] for each in rng.integers(10, size=calls)])
        assert spans(timed(tokens, rng.exponential(3000, len(tokens)))) == []


def test_a_kernel_loop_is_not_cut_at_a_rare_op():
    assert len(spans(timed(([7] * 200 + [8]) * 5, 0))) == 1000


def test_any_sequence_gives_edges_in_order():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        tokens = np.resize(rng.integers(8, size=rng.integers(1, 15)), rng.integers(3, 100))
        tokens[rng.random(len(tokens)) < rng.choice([0, 0.05, 0.2])] = rng.integers(12)
        gaps = rng.choice([0, 500, 50_000, 10**6], len(tokens), p=rng.dirichlet([3, 3, 1, 0.3]))
        edges = find_passes(*timed(tokens, gaps, streams=tokens % (1 + seed % 3))).edges
        assert len(edges) != 1
        assert edges.tolist() == sorted(set(edges.tolist()) & set(range(len(tokens) + 1)))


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


@pytest.mark.parametrize(
    "disturbance", [name for name in programs.DISTURBANCES if name != "prefill"]
)
def test_qwen_repeated_and_disturbed(disturbance):
    tokens, _, start, end = captured("910b-qwen")
    # Only an op that found the device idle shows how long the host took to launch it.
    host = np.where(start[1:] - end[:-1] > 1000, np.diff(start), 0)
    ops = zip(map(str, tokens[1:]), (end - start)[1:].tolist(), host.tolist(), strict=True)
    second = list(ops)[QWEN_PASS - 1 :][:QWEN_PASS]
    assert_good([programs.record(None, (disturbance,), seed, 8, second) for seed in range(3)])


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
