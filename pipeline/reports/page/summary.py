"""The top of the overview: a few figures, and what stands out, in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from pipeline.output.cells import duration, inert
from pipeline.quantities import counted
from pipeline.reports.page.facts import Facts, place_name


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
        steps = counted(len(alike), f"{slowest['source']} step")
        if (devices := alike["series_id"].n_unique()) > 1:
            steps += f" on {devices} devices"
        if slowest["model"]:
            steps += f" of {inert(slowest['model'])}"
        is_outdone = alike.filter("is_warmup")["excess_ns"].gt(slowest["excess_ns"]).any()
        found += [
            Card("Median step", duration(median_ns), steps),
            Card(
                "Slowest after warm-up" if is_outdone else "Slowest step",
                duration(slowest["duration_ns"]),
                f"step {slowest['step']}, {inert(slowest['series'])}",
                slowest["is_slow"],
            ),
        ]
    for row in facts.rows.filter(pl.col("question").str.starts_with("Where")).to_dicts():
        unit = row["question"].partition(", ")[2].removesuffix("?")
        detail = f"{duration(row['time_ns'])} {unit}"
        found.append(Card(row["subject"].capitalize(), f"{row['share'] or 0:.1%}", detail))
    return found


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
        per_step = " per step" if steps else ""
        yield f"The straggler is {name}, {duration(delay_ns)} behind the others{per_step}."
    for message in facts.of("health").filter(code="missing_ranks")["message"]:
        yield f"{message}."


def _on_idle_time(facts: Facts) -> Iterator[str]:
    idle = facts.of("idle")
    causes = idle.group_by("cause").agg(pl.sum("idle_ns")).sort(-pl.col("idle_ns"), "cause")
    for cause, idle_ns in causes.head(1).rows():
        share = idle_ns / idle["idle_ns"].sum()
        yield f"The largest cause of idle time, with {share:.0%} of it, is: {cause}."
