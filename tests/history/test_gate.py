from random import Random

import pytest

from benchmarks.gate import simulate
from pipeline.history.gate import Gate
from pipeline.history.student import t_exceeded


def judged(factors, noise=0.003, accepted=(), quiet=14, **options):
    """The judgements of the nights that follow some quiet ones."""
    gate, random = Gate(**options), Random(1)
    return [
        gate.add(
            f"n{i}", {"llm": 1e7 * factor * random.gauss(1, noise)}, is_accepted=i in accepted
        )["llm"]
        for i, factor in enumerate([1] * quiet + factors, -quiet)
    ][quiet:]


def verdicts(factors, **options):
    return [each.verdict for each in judged(factors, **options)]


@pytest.mark.parametrize(
    ("chance", "freedom", "t"),
    [(0.025, 1, 12.706), (0.005, 2, 9.925), (0.005, 13, 3.012), (0.0005, 120, 3.373)],
)
def test_t_agrees_with_published_tables(chance, freedom, t):
    assert t_exceeded(chance, freedom) == pytest.approx(t, abs=0.001)


@pytest.mark.parametrize("has_wild", [False, True])
@pytest.mark.parametrize(("models", "trials"), [(1, 1000), (5, 400)])
@pytest.mark.parametrize(("noise", "slowdown"), [(0.003, 0.02), (0.01, 0.05), (0.03, 0.2)])
def test_few_false_alarms_and_few_misses(noise, slowdown, models, trials, has_wild):
    rates = simulate([noise] * models, slowdown, trials, has_wild=has_wild)
    assert rates.false_alarms <= 0.01
    assert rates.caught >= 0.9


def test_the_limit_is_where_the_verdict_turns():
    (quiet,) = judged([1], noise=0.02)
    for nudge, verdict in ((0.9999, "passed"), (1.0001, "regressed")):
        gate, random = Gate(), Random(1)
        for night in range(14):
            gate.add(str(night), {"llm": 1e7 * random.gauss(1, 0.02)})
        time = quiet.baseline * (1 + quiet.limit) * nudge
        assert gate.add("last", {"llm": time})["llm"].verdict == verdict


def test_five_nights_are_needed():
    assert verdicts([1, 1, 1, 1, 1, 2], quiet=0) == ["no history"] * 5 + ["regressed"]


def test_without_noise_the_smallest_change_decides():
    assert verdicts([1.009, 1.011], noise=0) == ["passed", "regressed"]
    assert verdicts([1.04], min_change=0.05) == ["passed"]


@pytest.mark.parametrize("quiet", [5, 14, 60])
def test_a_regression_is_not_learnt_however_long_it_lasts(quiet):
    assert verdicts([1.04] * 200 + [1], quiet=quiet) == ["regressed"] * 200 + ["passed"]


def test_nor_is_one_that_comes_every_other_night():
    assert verdicts([1.1, 1] * 40, quiet=6)[::2] == ["regressed"] * 40


def test_a_lucky_night_does_not_end_a_regression():
    noisy = [0.98, 1, 1.02] * 5
    assert verdicts([*noisy, 1.04], noise=0, quiet=0)[15:] == ["passed"]
    found = verdicts([*noisy, 1.06, 1.06, 1.04, 1.02], noise=0, quiet=0)
    assert found[15:] == ["regressed", "regressed", "regressed", "passed"]


def test_accepting_moves_the_level_and_keeps_the_noise():
    assert verdicts([1.2, 1.2, 1.2, 1.25], accepted={1}) == [
        "regressed", "accepted", "passed", "regressed",
    ]  # fmt: skip


def test_an_improvement_counts_once_it_lasts():
    assert verdicts([0.9, 0.9, 1]) == ["faster", "faster", "passed"]
    assert verdicts([0.9] * 4 + [1]) == ["faster", "faster", "improved", "passed", "regressed"]


@pytest.mark.parametrize("quiet", [0, 14])
def test_a_creep_too_small_for_any_one_night_is_caught(quiet):
    found = verdicts([1.001**night for night in range(60)], quiet=quiet)
    assert set(found[30:]) == {"regressed"}


@pytest.mark.parametrize("wild", [[0.5], [3], [1.3, 1.3], [0.7, 1.4]])
def test_wild_first_nights_change_neither_level_nor_limit(wild):
    *_, last = judged([*wild, *[1] * 10], quiet=0)
    assert last.baseline == pytest.approx(1e7, rel=0.003)
    assert last.limit < 0.015


def test_two_kinds_of_machine_are_noise():
    assert set(verdicts([1, 1.03] * 20, noise=0.001, quiet=0)[5:]) == {"passed"}


def test_a_noisy_model_does_not_blind_a_quiet_one():
    gate, random = Gate(), Random(1)
    for night in range(15):
        times = {"quiet": random.gauss(1e7, 2e4), "noisy": random.gauss(1e7, 5e5)}
        judgements = gate.add(str(night), times)
    assert judgements["quiet"].limit < 0.012
    assert judgements["noisy"].limit > 0.1
