"""The statistics of the gate: nights go in, oldest first, and each is judged by those before it.

Times are handled as logarithms, so that noise and changes are ratios. docs/regressions.md gives the
method and its measured rates.
"""

import math
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean, median
from typing import Literal, NamedTuple

from pipeline.nightly.student import t_exceeded

MIN_CHANGE = 0.01
LEAST_NIGHTS = 5
LASTING_NIGHTS = 3
"""So many faster nights in a row are a new level."""

_FALSE_ALARMS = 0.005
"""The chance that a quiet night fails, over all its figures together."""
_LEVEL_NIGHTS = 14
"""Only a level's first nights define it. If it followed the latest, it would follow a creep too."""
_NOISE_NIGHTS = 30
_WILD = 7.5
"""Median absolute deviations; about five standard deviations of normal noise."""
_ALIKE = 3
"""Variances within this factor of the usual one may well be the same noise."""

Verdict = Literal["passed", "regressed", "faster", "improved", "accepted", "no history"]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    baseline: float | None = None
    limit: float | None = None
    """The largest slowdown that passes, as a fraction of the baseline."""
    nights: int = 0
    """The earlier nights that the limit rests on."""
    typical_night: str | None = None
    """The night of the baseline that is closest to it."""


class _Point(NamedTuple):
    night: str
    log_time: float


class _Noise(NamedTuple):
    variance: float
    freedom: int
    nights: int
    wild: float
    """A night that is further than this from its level's median is left out."""


class Gate:
    """Judges the figures of a workload, such as the step times of its models."""

    def __init__(self, min_change: float = MIN_CHANGE) -> None:
        self._least = math.log1p(min_change)
        self._figures: defaultdict[str, _Figure] = defaultdict(lambda: _Figure(self._least))

    def add(
        self, night: str, times: Mapping[str, float], *, is_accepted: bool = False
    ) -> dict[str, Judgement]:
        """Judge a night, and then learn from it."""
        noises = _shared({name: self._figures[name].noise() for name in times})
        chance = _FALSE_ALARMS / max(len(noises), 1)
        judgements = {}
        for name, time in times.items():
            figure, point = self._figures[name], _Point(night, math.log(max(time, 1)))
            judgement = figure.judge(point, noises.get(name), chance)
            if is_accepted:
                figure.accept(point, judgement)
                judgements[name] = replace(judgement, verdict="accepted")
            else:
                judgements[name] = figure.learn(point, judgement)
        return judgements


def _shared(own: Mapping[str, _Noise | None]) -> dict[str, _Noise]:
    """Figures with like noise lend each other evidence, which wins back much of the correction."""
    noises = {name: noise for name, noise in own.items() if noise}
    if len(noises) < 2:
        return noises
    usual = median(each.variance for each in noises.values())
    gain = 2 - 1 / len(noises)
    return {
        name: each._replace(variance=(each.variance + usual) / 2, freedom=int(each.freedom * gain))
        if usual / _ALIKE <= each.variance <= usual * _ALIKE
        else each
        for name, each in noises.items()
    }


class _Figure:
    """What is known of one figure: its level, and its noise at this level and earlier ones."""

    def __init__(self, least_change: float) -> None:
        self._least = least_change
        self._level: list[_Point] = []
        self._level_number = 0
        self._recent: deque[tuple[int, float]] = deque(maxlen=_NOISE_NIGHTS)
        self._slower: list[float] = []
        self._faster: list[_Point] = []

    def noise(self) -> _Noise | None:
        levels = defaultdict(list)
        for number, log_time in self._recent:
            levels[number].append(log_time)
        groups = [(median(each), each) for each in levels.values() if len(each) > 1]
        if sum(len(each) - 1 for _, each in groups) < LEAST_NIGHTS - 1:
            return None
        spread = median(abs(value - middle) for middle, each in groups for value in each)
        wild = max(_WILD * spread, self._least)
        squares, jumps, freedom, nights = 0.0, 0.0, 0, 0
        for middle, each in groups:
            if kept := [value for value in each if abs(value - middle) <= wild]:
                squares += math.dist(kept, [fmean(kept)] * len(kept)) ** 2
                jumps += math.dist(kept[1:], kept[:-1]) ** 2
                freedom, nights = freedom + len(kept) - 1, nights + len(kept)
        # Noise makes the jumps between nights twice the squares. Far less than that is a drift.
        return _Noise(min(squares, 2 * jumps) / freedom, freedom, nights, wild)

    def judge(self, point: _Point, noise: _Noise | None, chance: float) -> Judgement:
        """By a one-sided t prediction interval around the level."""
        if noise is None:
            return Judgement("no history", nights=len(self._recent))
        middle = median(each.log_time for each in self._level)
        kept = [each for each in self._level if abs(each.log_time - middle) <= noise.wild]
        kept = kept or self._level
        level = fmean([each.log_time for each in kept])
        error = math.sqrt(noise.variance * (1 + 1 / len(kept)))
        limit = max(t_exceeded(chance, noise.freedom) * error, self._least)
        verdict: Verdict = "passed"
        if point.log_time - level > limit:
            verdict = "regressed"
        # An improvement has to recur before it counts, so each of its nights needs less evidence.
        elif level - point.log_time > max(limit * 2 / 3, self._least):
            verdict = "faster"
        typical = min(reversed(kept), key=lambda each: abs(each.log_time - level))
        return Judgement(verdict, math.exp(level), math.expm1(limit), noise.nights, typical.night)

    def learn(self, point: _Point, judgement: Judgement) -> Judgement:
        if judgement.verdict == "regressed":
            self._slower.append(point.log_time)
            self._faster = []
        elif judgement.verdict == "faster":
            self._slower = []
            self._faster.append(point)
            if len(self._faster) == LASTING_NIGHTS:
                self._start_level(self._faster)
                return replace(judgement, verdict="improved")
        else:
            self._end_excursion(judgement)
            self._admit(point)
        return judgement

    def accept(self, point: _Point, judgement: Judgement) -> None:
        """A figure that has not moved keeps its level, which is known better than by one night."""
        baseline = judgement.baseline
        if baseline and abs(point.log_time - math.log(baseline)) <= self._least:
            self.learn(point, judgement)
        else:
            self._start_level([point])

    def _end_excursion(self, judgement: Judgement) -> None:
        """Near misses that went away were noise. Without them it would seem smaller than it is."""
        if judgement.baseline and judgement.limit:
            level, near = math.log(judgement.baseline), 1.5 * math.log1p(judgement.limit)
            passing = self._slower if len(self._slower) == 1 else []
            for log_time in (*passing, *(each.log_time for each in self._faster)):
                if abs(log_time - level) <= near:
                    self._recent.append((self._level_number, log_time))
        self._slower, self._faster = [], []

    def _start_level(self, points: list[_Point]) -> None:
        self._level, self._slower, self._faster = [], [], []
        self._level_number += 1
        for point in points:
            self._admit(point)

    def _admit(self, point: _Point) -> None:
        self._recent.append((self._level_number, point.log_time))
        if len(self._level) < _LEVEL_NIGHTS:
            self._level.append(point)
