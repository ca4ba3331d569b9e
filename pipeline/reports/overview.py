"""The overview's rows laid out as one screen of questions and answers."""

import polars as pl

from pipeline.output.cells import cell, inert

_BAR_WIDTH = 20


def overview_text(rows: pl.DataFrame) -> str:
    lines = []
    for (question,), answers in rows.group_by("question", maintain_order=True):
        lines += ["", str(question)]
        timed = answers.filter(pl.col("time_ns").is_not_null())
        width = max((len(inert(each)) for each in timed["subject"]), default=0)
        for subject, time_ns, share, detail in answers.select(
            "subject", "time_ns", "share", "detail"
        ).rows():
            parts = [inert(subject)]
            if time_ns is not None:
                parts = [parts[0].ljust(width), cell("time_ns", time_ns).rjust(9)]
            if share is not None:
                parts += [cell("share", share).rjust(6), "█" * round(share * _BAR_WIDTH)]
            lines.append(f"  {'  '.join([*parts, inert(detail or '')])}".rstrip())
    footer = "Rounded. `pipeline report --list` names the detailed reports."
    return "\n".join([*lines[1:], "", footer, ""])
