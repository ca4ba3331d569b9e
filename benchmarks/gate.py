"""How often the gate raises a false alarm, and how often it catches a slowdown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import NormalDist, fmean

from benchmarks.bench import Bench
from benchmarks.results import Figure
from pipeline.history.gate import Gate

WILD_FACTORS = (0.8, 1.1, 1.3, 2.0)
_STEP_NS = 1e7


@dataclass(frozen=True)
class Rates:
    false_alarms: float
    """Of quiet nights, on any model."""
    caught: float
    """Of slowdowns in a single model, by that model's own verdict."""


def simulate(
    noises: Sequence[float], slowdown: float, trials: int, *, has_wild: bool, nights: int = 14
) -> Rates:
    """Each trial puts a history through the gate, with a model for each of `noises`.

    The next night's limits give its chances exactly, which is far more precise than one draw.
    """
    random, false_alarms, caught = Random(0), [], []
    for _ in range(trials):
        gate, wild_night = Gate(), random.randrange(nights) if has_wild else None
        for night in range(nights + 1):
            step_ns = _STEP_NS * (random.choice(WILD_FACTORS) if night == wild_night else 1)
            times = {str(i): step_ns * random.gauss(1, noise) for i, noise in enumerate(noises)}
            judgements = gate.add(str(night), times).values()
        bounds = [each.baseline * (1 + each.limit) / _STEP_NS for each in judgements]
        models = [
            (NormalDist(1, noise), bound) for noise, bound in zip(noises, bounds, strict=True)
        ]
        false_alarms.append(1 - math.prod(time.cdf(bound) for time, bound in models))
        caught += [1 - time.cdf(bound / (1 + slowdown)) for time, bound in models]
    return Rates(fmean(false_alarms), fmean(caught))


def gate(bench: Bench) -> None:
    """The size is the histories simulated for each row, over all its models."""
    size = bench.size(20_000)
    cases = [
        *(
            (f"{models} at {noise:.1%}", [noise] * models, slowdown)
            for models in (1, 3, 6, 10, 20)
            for noise, slowdown in ((0.003, 0.02), (0.01, 0.05), (0.03, 0))
        ),
        ("8 at 0.3% to 3%", [0.003 * 10 ** (i / 7) for i in range(8)], 0),
        ("4 at 1% and 1 at 2%", [0.01] * 4 + [0.02], 0),
    ]
    for name, noises, slowdown in cases:
        for has_wild in (False, True):
            rates = simulate(noises, slowdown, max(size // len(noises), 1), has_wild=has_wild)
            figures = [Figure(100 * rates.false_alarms, "% false alarms", at_most=1)]
            if slowdown:
                caught = f"% of {slowdown:.0%} slowdowns caught"
                figures.append(Figure(100 * rates.caught, caught, at_least=90))
            bench.record(f"models: {name} noise" + ", one wild night" * has_wild, None, *figures)
    for nights in (5, 8, 100):
        rates = simulate([0.03], 0, size * 5 // nights + 1, has_wild=False, nights=nights)
        figure = Figure(100 * rates.false_alarms, "% false alarms", at_most=1)
        bench.record(f"models: 1 at 3.0% noise, {nights} earlier nights", None, figure)


CASES = {"gate": gate}
