"""Night-to-night noise: of a stretch of nights without its wild ones, and of many figures at once.

Times are logarithms here, so that noise and changes are ratios.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pipeline.history.student import t_exceeded

_WILD_CHANCE = 0.0001
"""Of an ordinary night to be taken for a wild one, in each direction."""
_MOST_WILD = 0.25
"""More than this share is how the figure behaves, such as on two kinds of machine."""
_LEAST_FREEDOM = 2
_MOST_FREEDOM = 200
"""From here on, t is as good as normal."""
_RESOLUTION = 1e-5
_ALIKE = 1.5
"""Variances that scatter up to so many times as much as chance has them do are one noise."""


class Noise(NamedTuple):
    squares: float = 0.0
    """The sum of the squared deviations."""
    freedom: int = 0

    @property
    def variance(self) -> float:
        return max(self.squares / self.freedom, _RESOLUTION**2)

    def pooled_with(self, other: "Noise") -> "Noise":
        return Noise(self.squares + other.squares, self.freedom + other.freedom)

    def margin(self, chance: float, nights: int) -> float:
        """By how much another night exceeds the mean of `nights` nights, with this chance."""
        t = t_exceeded(chance, min(self.freedom, _MOST_FREEDOM))
        return t * math.sqrt(self.variance * (1 + 1 / nights))


class Fit(NamedTuple):
    mean: float
    nights: int
    noise: Noise


def fit(times: Sequence[float], known: Noise, least_wild: float) -> Fit:
    """The mean and noise of nights at one level. `known` is the noise of other stretches.

    It works outward from the median, so that one wild night cannot hide another.
    """
    middle = sorted(times)[len(times) // 2]
    least_kept = len(times) - max(int(len(times) * _MOST_WILD), 1)
    mean, nights, squares = middle, 0, 0.0
    for time in sorted(times, key=lambda each: abs(each - middle)):
        deviation = time - mean
        if nights >= least_kept and abs(deviation) > least_wild:
            noise = known.pooled_with(Noise(squares, nights - 1))
            can_tell = noise.freedom >= _LEAST_FREEDOM
            if can_tell and abs(deviation) > noise.margin(_WILD_CHANCE, nights):
                break
        nights += 1
        mean += deviation / nights
        squares += deviation * (time - mean)
    return Fit(mean, nights, Noise(squares, nights - 1))


def moderated(noises: Mapping[str, Noise]) -> Mapping[str, Noise]:
    """Each figure's noise with evidence from the others: the more alike they are, the more.

    This is the empirical Bayes estimate of a moderated t test, by the method of moments.
    """
    others = len(noises) - 1
    if others < 1:
        return noises
    freedom = sum(each.freedom for each in noises.values()) / len(noises)
    # The logarithm of a sample variance is too low by 1/f, and has a variance of 2/(f - 1).
    logs = [math.log(each.variance) + 1 / each.freedom for each in noises.values()]
    usual = sum(logs) / len(logs)
    scatter = sum((each - usual) ** 2 for each in logs) / others
    unlikeness = max(scatter - _ALIKE * 2 / (freedom - 1), 0)
    lent = int(2 / (unlikeness + 2 / (others * freedom)))
    prior = Noise(lent * math.exp(usual - 1 / max(lent, 1) + 1 / (others * freedom)), lent)
    return {name: each.pooled_with(prior) for name, each in noises.items()}
