"""Student's t distribution. With whole degrees of freedom it is a finite sum."""

import math
from functools import cache


@cache
def t_exceeded(chance: float, freedom: int) -> float:
    """The value that t exceeds with this chance."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < 1 - 2 * chance else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """The chance that |t| is below sqrt(freedom) * tan(angle)."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, math.sin(angle) * cosine**is_odd
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + total) * 2 / math.pi if is_odd else total
