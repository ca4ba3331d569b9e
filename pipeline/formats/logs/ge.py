"""Dumps of GE's host profiler, versions 1.0 and 2.0: Start and End lines paired into spans."""

import numpy as np
import polars as pl

from pipeline.columnar.keys import pack, stable_order
from pipeline.columnar.spool import Spool
from pipeline.columnar.values import Texts
from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding
from pipeline.formats.logs.ge_nesting import nested
from pipeline.formats.logs.lines import TEXT, Passage, Reader, integers, matching, under

MOST_RECORDS = 10_485_760
"""GE drops what comes after so many records."""

MISSING_RECORDS = Finding(
    "ge_missing_records",
    "warning",
    "Records that a GE dump announces are missing or damaged",
    "Copy the log again. If ranks share one output, have the launcher tag their lines.",
)
UNANNOUNCED_RECORDS = Finding(
    "ge_unannounced_records",
    "warning",
    "GE records have no dump header that counts them, so the log may be partial or repeat itself",
    "Ingest the whole log. If ranks share one output, give each its own.",
)
DROPPED_RECORDS = Finding(
    "ge_dropped_records",
    "warning",
    "GE's buffer was full, and it dropped the latest records",
    "Profile fewer steps.",
)
DOUBTFUL_SPANS = Finding(
    "ge_doubtful_spans",
    "warning",
    "GE spans that end before they start, or reach across lost lines, were left out",
    "Copy the log again, and check that the host's clock was not set during the run.",
)
UNMATCHED_STARTS = Finding("ge_unmatched_starts", "info", "GE spans with no End were left out")
UNMATCHED_ENDS = Finding("ge_unmatched_ends", "info", "GE spans with no Start were left out")
INSTANTS = Finding("ge_instants", "info", "GE records that mark an instant are not spans")

_UNKNOWN = r"UNKNOWN\(-?[0-9]+\)"
_HEADER = r"Profiler version: [^ ]+, dump start, records num: (?<announced>[0-9]{1,12})"
_AFTER_TIME = (
    rf"^(?<thread_id>-?[0-9]{{1,18}}) (?<element>\[.*?\]|{_UNKNOWN}) "
    rf"(?<event>\[[^\[\]]*\]|{_UNKNOWN}) ?(?<phase>Start|End|{_UNKNOWN})?\s*$"
)
_NO_ELEMENT = ("UNKNOWN(-1)", "[UnknownNodeName]", "[UNKNOWNNAME]", "[]")
_LONGEST_DUMP_NS = 365 * 86_400 * 10**9
_NO_HEADER = 0
_SITE = {"thread_id": pl.Int64, "element": pl.String, "event": pl.String}


class GeReader(Reader):
    """A site is a thread, element and event. Records carry its number in place of the text."""

    SIGN = rf"{_HEADER}|Profiling dump end\r?\n"

    def __init__(self, decoded: Decoded) -> None:
        super().__init__(decoded)
        self._headers: list[pl.DataFrame] = []
        self._found: list[pl.DataFrame] = []
        self._sites = pl.DataFrame(schema=_SITE)
        self._known = pl.DataFrame(schema={"rest": pl.String, "site": pl.UInt32, "is_end": bool})
        self._open: list[pl.DataFrame] = []
        self._spans: Spool[pl.DataFrame] = decoded.spool()
        self._record_count = 0

    def wants(self, passage: Passage) -> bool:
        return passage.has(rf"{self.SIGN}|[\])] (?:Start|End)")

    def read(self, lines: pl.DataFrame) -> None:
        lines = self._parsed(lines)
        headers = matching(lines.filter(pl.col("site").is_null()), _HEADER)
        headers = headers.select("line", "speaker", integers("announced"))
        self._headers = [pl.concat([*self._headers, headers], rechunk=True)]
        records = lines.drop("text").drop_nulls("site")
        records = under(records, self._dumps().select("line", "speaker", "dump"))
        records = records.with_columns(pl.col("dump").fill_null(_NO_HEADER))
        # A line that lost its first digits still looks like a record.
        distance = pl.col("time") - pl.col("time").quantile(0.5, "higher").over("dump")
        records = records.filter(distance.abs() < _LONGEST_DUMP_NS)
        self._found.append(records.group_by("dump").len("found"))
        other_lines = pl.col("line") - pl.int_range(pl.len()) - self._record_count
        self._record_count += len(records)
        edges = records.with_columns(other_lines=other_lines).drop_nulls("is_end")
        self.findings.add(INSTANTS, len(records) - len(edges))
        self._pair(edges.select("dump", "site", "time", "is_end", "other_lines"))

    def finish(self) -> None:
        if not self._headers:
            return
        self.findings.add(UNMATCHED_STARTS, sum(map(len, self._open)))
        # Once an End and a later Start are both lost, the two around them would make a false span.
        is_doubtful = pl.col("is_interrupted") & pl.col("dump").is_in(
            self._count_losses().implode()
        )
        is_doubtful |= pl.col("end") < pl.col("time")
        for spans in self._spans.blocks():
            self.findings.add(DOUBTFUL_SPANS, spans.select(is_doubtful.sum()).item())
        sites = pl.DataFrame(
            Texts.of(each).enum().alias(each.name) if each.dtype == pl.String else each
            for each in self._sites
        )
        facts = self.decoded.facts
        for spans in nested(self._spans, ~is_doubtful, sites, self.decoded.budget.part_rows):
            self.decoded.write("ge_spans", spans)
            start, end = spans.select(
                pl.min("start_ns"), (pl.col("start_ns") + pl.col("duration_ns")).max().alias("end")
            ).row(0)
            facts.start_ns = min(start, facts.start_ns or start)
            facts.end_ns = max(end, facts.end_ns or end)

    def _dumps(self) -> pl.DataFrame:
        return self._headers[0].with_row_index("dump", 1)

    def _parsed(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Adds time, site (NULL unless it is a record) and is_end (NULL for an instant)."""
        parts = TEXT.str.splitn(" ", 2).struct.rename_fields(["time", "rest"]).struct.unnest()
        rest = pl.when(integers("time").is_between(0, 2**62 - 1)).then("rest").alias("rest")
        lines = lines.lazy().with_columns(parts).with_columns(integers("time"), rest).collect()
        unseen = lines.select(pl.col("rest").unique()).join(self._known, on="rest", how="anti")
        if len(unseen := unseen.drop_nulls()):
            self._learn(unseen.rename({"rest": "text"}))
        return lines.join(self._known, on="rest", how="left", maintain_order="left").drop("rest")

    def _learn(self, texts: pl.DataFrame) -> None:
        """All but a record's time repeats, so the pattern runs once per distinct text."""
        element = pl.when(~pl.col("element").is_in(_NO_ELEMENT)).then("element")
        texts = matching(texts, _AFTER_TIME).select(
            TEXT.alias("rest"),
            integers("thread_id"),
            _without_brackets(element),
            _without_brackets(pl.col("event")),
            is_end=pl.col("phase").replace_strict({"Start": False, "End": True}, default=None),
        )
        self._sites = pl.concat([self._sites, texts.select(*_SITE)]).unique(maintain_order=True)
        texts = texts.join(self._sites.with_row_index("site"), on=list(_SITE), nulls_equal=True)
        self._known = pl.concat([self._known, texts.select(self._known.columns)], rechunk=True)

    def _pair(self, edges: pl.DataFrame) -> None:
        """An End closes the latest open Start of its site: the edge before it at its depth."""
        edges = pl.concat([*self._open, edges], rechunk=True)
        (key,) = pack((edges["dump"], edges["site"]))
        order = stable_order(key)
        is_end = edges["is_end"].to_numpy()
        depth = np.cumsum(np.where(is_end[order], -1, 1)) + is_end[order]
        (stack,) = pack((key[order], depth))
        by_stack = stable_order(stack)
        order, stack = order[by_stack], stack[by_stack]
        (closing,) = np.nonzero(is_end[order[1:]] & (stack[1:] == stack[:-1]))
        start_of = np.full(len(edges), -1)
        start_of[order[closing + 1]] = order[closing]
        (end_rows,) = np.nonzero(start_of >= 0)
        starts, ends = edges[start_of[end_rows]], edges[end_rows]
        self._spans.append(
            starts.select(
                "dump",
                "site",
                "time",
                end=ends["time"],
                is_interrupted=pl.col("other_lines") != ends["other_lines"],
            )
        )
        self.findings.add(UNMATCHED_ENDS, is_end.sum() - len(ends))
        is_open = ~is_end
        is_open[start_of[end_rows]] = False
        self._open = [edges.filter(is_open)]

    def _count_losses(self) -> pl.Series:
        """Hold each dump against its header, and return those that may lack several records."""
        found = pl.concat(self._found).group_by("dump").agg(pl.col("found").cast(pl.Int64).sum())
        dumps = self._dumps().join(found, on="dump", how="full", coalesce=True).fill_null(0)
        dropped = (dumps["announced"] - MOST_RECORDS).clip(0)
        missing = dumps["announced"] - dropped - dumps["found"]
        self.findings.add(DROPPED_RECORDS, int(dropped.sum()))
        self.findings.add(MISSING_RECORDS, int(missing.clip(0).sum()))
        self.findings.add(UNANNOUNCED_RECORDS, int((-missing).clip(0).sum()))
        return dumps["dump"].filter(~missing.is_between(0, 1))


def _without_brackets(text: pl.Expr) -> pl.Expr:
    return text.str.strip_prefix("[").str.strip_suffix("]")
