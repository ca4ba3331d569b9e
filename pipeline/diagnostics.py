"""Named counters for whatever was dropped, unmatched, unresolved or left unread.

Each `Finding` is declared beside the code that counts it.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from threading import Lock
from typing import Literal, NamedTuple, SupportsInt

Severity = Literal["info", "warning", "error"]
MOST_DETAILS_SHOWN = 12


class Finding(NamedTuple):
    """A kind of finding. A warning means lost or doubtful data; healthy captures have only info."""

    code: str
    severity: Severity
    meaning: str
    advice: str = "Nothing to do."


@dataclass(frozen=True)
class Diagnostic:
    """A row of the `diagnostics` table."""

    code: str
    severity: Severity
    count: int
    message: str
    advice: str


class Findings:
    """What has been found in one capture so far."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._counts: Counter[Finding] = Counter()
        self._details: defaultdict[Finding, set[str]] = defaultdict(set)

    def add(self, finding: Finding, count: SupportsInt = 1, detail: str = "") -> None:
        """Count `finding`, unless `count` is zero. `detail` says where, such as a file's name."""
        if int(count):
            with self._lock:
                self._counts[finding] += int(count)
                self._details[finding].update([detail] if detail else [])

    def has_losses(self) -> bool:
        return any(finding.severity != "info" for finding in self._counts)

    def diagnostics(self) -> list[Diagnostic]:
        return [
            Diagnostic(
                finding.code, finding.severity, count, self._message(finding), finding.advice
            )
            for finding, count in sorted(self._counts.items(), key=lambda item: item[0].code)
        ]

    def _message(self, finding: Finding) -> str:
        details = sorted(self._details[finding])
        if len(details) > MOST_DETAILS_SHOWN:
            details[MOST_DETAILS_SHOWN:] = [f"and {len(details) - MOST_DETAILS_SHOWN} more"]
        return f"{finding.meaning}: {', '.join(details)}" if details else finding.meaning
