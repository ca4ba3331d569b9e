"""Rows of results, printed as Markdown and saved as JSON lines as they arrive."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.measure import Usage

_HEADER = (
    "| Case | Work | Ours | Peak | Vendor | Vendor peak | Figure (target) | Verdict |\n"
    "|---|---|--:|--:|--:|--:|---|---|"
)


@dataclass(frozen=True)
class Figure:
    """A measured value, and the bound that it should keep, if it has one."""

    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most

    def __str__(self) -> str:
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        target = "".join(f" ({sign} {_round(each)})" for sign, each in bounds if each is not None)
        return f"{_round(self.value)}{self.unit}{target}"


class Results:
    def __init__(self, path: Path) -> None:
        self.has_failures = False
        self._path = path
        print(_HEADER, flush=True)

    def add(
        self,
        case: str,
        work: str,
        ours: Usage | None = None,
        vendor: Usage | None = None,
        figures: Sequence[Figure] = (),
        failure: str | None = None,
    ) -> None:
        self.has_failures |= failure is not None
        judged = [each.is_met for each in figures if each.is_met is not None]
        verdict = "FAILED" if failure else "" if not judged else "met" if all(judged) else "missed"
        row = {"case": case, "work": work, "verdict": verdict, "failure": failure}
        sides = {"ours": ours, "vendor": vendor}
        usages = {
            side: usage and {"seconds": usage.seconds, "peak_bytes": usage.peak_bytes}
            for side, usage in sides.items()
        }
        with self._path.open("a", encoding="utf-8") as file:
            print(json.dumps(row | usages | {"figures": list(map(asdict, figures))}), file=file)
        summary = failure or "; ".join(map(str, figures))
        cells = [case, work, *_usage_cells(ours), *_usage_cells(vendor), summary, verdict]
        line = " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells)
        print(f"| {line} |", flush=True)


def _usage_cells(usage: Usage | None) -> tuple[str, str]:
    if usage is None:
        return "", ""
    return f"{_round(usage.seconds)} s", f"{usage.peak_bytes / 1e6:,.0f} MB"


def _round(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
