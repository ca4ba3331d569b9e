"""The gate: nights go in, oldest first, and each is judged by those before it.

docs/regressions.md gives the method and its measured rates.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from statistics import fmean
from typing import Literal, NamedTuple

from pipeline.history.noise import Fit, Noise, fit, moderated

MIN_CHANGE = 0.01
LEAST_NIGHTS = 5
LASTING_NIGHTS = 3
"""So many faster nights in a row are a new level."""

_FALSE_ALARMS = 0.006
"""The chance that a quiet night fails, over all its figures together."""
_STRETCH_NIGHTS = 14
"""Only a level's first stretch defines it. If it followed the latest, it would follow a creep."""
_EARLIER_FREEDOM = 26
"""How much noise is remembered from the stretches before the current one."""
_NEAR_MISS, _FASTER = 2, 1.25
"""In limits from the level. A false improvement would cause false alarms, so it takes more."""

Verdict = Literal["passed", "regressed", "faster", "improved", "accepted", "no history"]


class Judgement(NamedTuple):
    verdict: Verdict
    nights: int
    """The earlier nights that the baseline rests on."""
    baseline: float | None = None
    limit: float | None = None
    """The largest slowdown that passes, as a fraction of the baseline."""
    typical_night: str | None = None
    """The night of the baseline that is closest to it."""


class Gate:
    """Judges the figures of a workload, such as the step times of its models."""

    def __init__(self, min_change: float = MIN_CHANGE) -> None:
        least = math.log1p(min_change)
        self._figures: defaultdict[str, _Figure] = defaultdict(lambda: _Figure(least))

    def add(
        self, night: str, times: Mapping[str, float], *, is_accepted: bool = False
    ) -> dict[str, Judgement]:
        """Judge a night, and then learn from it."""
        figures = {name: self._figures[name] for name in times}
        noises = moderated({name: each.noise for name, each in figures.items() if each.is_known})
        judgements = {}
        for name, figure in figures.items():
            point = _Point(night, math.log(max(times[name], 1)))
            noise = noises.get(name)
            limit = noise and figure.limit(noise, len(noises))
            judgements[name] = figure.add(point, limit, is_accepted)
        return judgements


class _Point(NamedTuple):
    night: str
    log_time: float


class _Figure:
    """What is known of one figure. Noise is measured within stretches, so a shift adds none."""

    def __init__(self, least_change: float) -> None:
        self._least = least_change
        self._level = Fit(0, 0, Noise())
        self._typical_night: str | None = None
        self._stretch: list[_Point] = []
        self._stretch_noise = Noise()
        self._stretch_sets_level = True
        self._earlier: list[Noise] = []
        self._earlier_noise = Noise()
        self._slower: list[_Point] = []
        """The latest nights, if they regressed. Nothing is learnt from them."""
        self._faster: list[_Point] = []
        self._fast_below = 0.0

    @property
    def noise(self) -> Noise:
        return self._earlier_noise.pooled_with(self._stretch_noise)

    @property
    def is_known(self) -> bool:
        return bool(self._earlier) or len(self._stretch) >= LEAST_NIGHTS

    def limit(self, shared: Noise, figures: int) -> float:
        """A t prediction bound. Quieter figures never make it stricter than it would be alone."""
        limit = max(
            shared.margin(_FALSE_ALARMS / figures, self._level.nights),
            self.noise.margin(_FALSE_ALARMS, self._level.nights),
        )
        if len(self._slower) >= 2:
            # A regression that was seen twice ends when half of it is gone, not on a lucky night.
            slower = fmean(each.log_time for each in self._slower[:_STRETCH_NIGHTS])
            limit = min(limit, (slower - self._level.mean) / 2)
        return max(limit, self._least)

    def add(self, point: _Point, limit: float | None, is_accepted: bool) -> Judgement:
        level, typical_night = self._level, self._typical_night
        nights = level.nights if self.is_known else len(self._stretch)
        verdict: Verdict = "accepted" if is_accepted else "no history"
        # A figure that has not moved keeps its level, which is known better than by one night.
        if is_accepted and abs(point.log_time - level.mean) > self._least:
            self._start_level([point])
        elif is_accepted or limit is None:
            self._slower, self._faster = [], []
            self._admit(point)
        else:
            verdict = self._judge(point, limit)
        baseline = math.exp(level.mean) if nights else None
        return Judgement(verdict, nights, baseline, limit and math.expm1(limit), typical_night)

    def _judge(self, point: _Point, limit: float) -> Verdict:
        level = self._level.mean
        if point.log_time > level + limit:
            self._slower.append(point)
            self._faster = []
            return "regressed"
        # A near miss that went away was noise, which would seem too small without it.
        if len(self._slower) == 1 and self._slower[0].log_time < level + _NEAR_MISS * limit:
            self._admit(self._slower[0])
        self._slower = []
        if not self._faster:
            self._fast_below = level - _FASTER * limit
        self._faster = [*self._faster, point] if point.log_time < self._fast_below else []
        if len(self._faster) == LASTING_NIGHTS:
            self._stretch = [each for each in self._stretch if each not in self._faster]
            self._refit()
            self._start_level(self._faster)
            return "improved"
        if point.log_time > level - _NEAR_MISS * limit:
            self._admit(point)
        return "faster" if self._faster else "passed"

    def _start_level(self, points: list[_Point]) -> None:
        self._close_stretch()
        self._stretch, self._stretch_sets_level = points, True
        self._slower, self._faster = [], []
        self._refit()

    def _admit(self, point: _Point) -> None:
        if len(self._stretch) >= _STRETCH_NIGHTS and not self._faster:
            self._close_stretch()
        self._stretch.append(point)
        self._refit()

    def _refit(self) -> None:
        found = fit([each.log_time for each in self._stretch], self._earlier_noise, self._least)
        self._stretch_noise = found.noise
        if self._stretch_sets_level:
            self._level = found
            typical = min(reversed(self._stretch), key=lambda each: abs(each.log_time - found.mean))
            self._typical_night = typical.night

    def _close_stretch(self) -> None:
        if self.is_known:
            self._earlier.append(self._stretch_noise)
        while sum(each.freedom for each in self._earlier[1:]) >= _EARLIER_FREEDOM:
            del self._earlier[0]
        self._earlier_noise = reduce(Noise.pooled_with, self._earlier, Noise())
        self._stretch, self._stretch_sets_level = [], False
