"""Where a trace's time axis begins. Viewers read times as floats, too coarse for Unix time."""

from typing import NamedTuple

from pipeline.query.session import Session
from pipeline.store.manifest import Manifest


class Origin(NamedTuple):
    """The stored times that a trace shows as zero."""

    device_ns: int
    host_ns: int
    """Later by just enough that no op starts before its launch: viewers drop such arrows."""


class Origins:
    """Captures with a wall clock share an origin, and each dump has its own."""

    def __init__(self) -> None:
        self._first_ns: dict[str, int] = {}
        self._host_lead_ns: dict[str, int] = {}
        self.has_chosen_work = False

    def add(self, session: Session) -> None:
        capture = session.captures[0]
        first_ns, lead_ns, has_chosen_work = session.rows("FROM export_trace_bounds").row(0)
        clock, first_ns = _clock_of(capture), first_ns - lead_ns
        self._first_ns[clock] = min(self._first_ns.get(clock, first_ns), first_ns)
        self._host_lead_ns[capture.capture_id] = lead_ns
        self.has_chosen_work |= has_chosen_work

    def of(self, capture: Manifest) -> Origin:
        first_ns = self._first_ns[_clock_of(capture)]
        return Origin(first_ns, first_ns + self._host_lead_ns[capture.capture_id])


def _clock_of(capture: Manifest) -> str:
    return "unix" if capture.capture["kind"] == "msprof" else capture.capture_id
