"""Single values as text for people."""

import re

_INSTANTS = ("start_ns", "end_ns", "launch_ns")
_IDENTIFIERS = ("_id", "step", "rank")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*\[\]|~$@#!]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)")


def inert(text: str) -> str:
    """Control characters spelled out, so that no name can move the cursor or break a line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", inert(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def is_duration(column: str) -> bool:
    return column.endswith("_ns") and not column.endswith(_INSTANTS)


def duration(ns: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if abs(ns) >= size * 0.99995:
            value = ns / size
            return (
                f"{value:,.0f} {unit}"
                if abs(value) >= 1000
                else f"{value:#.4g} {unit}".replace(". ", " ")
            )
    return f"{ns:.0f} ns"


def cell(column: str, value: object) -> str:
    """A value as its column's name asks: durations with units, shares in percent."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float() if is_duration(column):
            return duration(value)
        case int() | float() if column.endswith("share"):
            return f"{value:.1%}"
        case int() if not column.endswith(_IDENTIFIERS + _INSTANTS):
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
