"""The top of the overview: a few figures, and what stands out, in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from pipeline.output.cells import duration, inert
from pipeline.reports.page.facts import Facts, counted, place_name


class Card(NamedTuple):
    title: str
    value: str
    detail: str
    is_bad: bool = False


def cards(facts: Facts) -> list[Card]:
    problems = facts.of("health").filter(pl.col("severity") != "info")
    found = [
        Card("Complete", "No", f"{counted(len(problems), 'finding')} under Health", is_bad=True)
        if len(problems)
        else Card("Complete", "Yes", "no warnings")
    ]
    if slowest := facts.slowest:
        alike = facts.steps.filter(pl.col("model_id").eq_missing(slowest["model_id"]))
        median_ns = alike["duration_ns"].sort()[(len(alike) - 1) // 2]
        of_model = f" of {inert(slowest['model'])}" if slowest["model"] else ""
        steps = counted(len(alike), f"{slowest['source']} step")
        where = f"step {slowest['step']}, {inert(slowest['series'])}"
        found += [
            Card("Median step", duration(median_ns), steps + of_model),
            Card("Slowest step", duration(slowest["duration_ns"]), where, slowest["is_slow"]),
        ]
    parts = facts.rows.filter(pl.col("question").str.starts_with("Where"))
    return found + [
        Card(part.capitalize(), f"{share or 0:.1%}", f"{duration(ns)} {question[24:-1]}")
        for question, part, ns, share in parts.select(
            "question", "subject", "time_ns", "share"
        ).rows()
    ]


def findings(facts: Facts) -> list[str]:
    return [*map(inert, (*_on_slow_steps(facts), *_on_ranks(facts), *_on_idle_time(facts)))]


def _on_slow_steps(facts: Facts) -> Iterator[str]:
    if (step := facts.slowest) and len(slow := facts.of("slow-steps")):
        first = slow.row(0, named=True)
        yield (
            f"Step {step['step']} ({step['series']}) took {duration(step['excess_ns'])} longer "
            f"than a typical step. The largest part, {duration(first['extra_ns'])}, is "
            + first["cause"]
            + (f": {first['responsible']}." if first["responsible"] else ".")
        )
    elif step:
        yield "No step stands out."
    else:
        yield from (
            f"{subject} {detail or ''}"
            for question, subject, detail in facts.rows.select(
                "question", "subject", "detail"
            ).rows()
            if question.startswith("How long")
        )


def _on_ranks(facts: Facts) -> Iterator[str]:
    ranks = facts.of("ranks")
    stragglers = ranks.with_columns(name=place_name(ranks)).filter(finding="straggler")
    for name, delay_ns, steps in stragglers.select("name", "delay_ns", "steps").head(1).rows():
        yield f"The straggler is {name}, {duration(delay_ns)} behind the others{' per step' * bool(steps)}."
    if len(missing := ranks.filter(finding="missing")):
        yield f"Missing ranks: {', '.join(map(str, missing['rank'].head(20)))}{' …' * (len(missing) > 20)}."


def _on_idle_time(facts: Facts) -> Iterator[str]:
    idle = facts.of("idle")
    causes = idle.group_by("cause").agg(pl.sum("idle_ns")).sort("idle_ns", "cause", descending=True)
    for cause, idle_ns in causes.head(1).rows():
        yield f"The largest cause of idle time is {cause}, with {idle_ns / idle['idle_ns'].sum():.0%}."
