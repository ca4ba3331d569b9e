"""What subscribers print about ops, and what CANN's debug log says as it delivers them."""

import polars as pl

from pipeline.columnar.spool import Spool
from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding
from pipeline.formats.logs.lines import TEXT, Passage, Reader, integers, matching
from pipeline.formats.subscription.executions import (
    BRACKET_NAME,
    OP,
    SUBGRAPH,
    SUBTASK,
    store_executions,
    timed,
)
from pipeline.formats.subscription.names import Operators
from pipeline.formats.subscription.recording import Recording

DAMAGED_OP_LINES = Finding(
    "damaged_op_lines",
    "warning",
    "Printed ops that are cut short, or whose times do not add up, were left out",
    "Copy the log again.",
)

_HARNESS_START = r"ModelId [0-9]+, name "
_HARNESS_LINE = (
    r"ModelId (?<model>[0-9]+), name (?<name>.*), type (?<op_type>.*), aicore cost time [0-9]+, "
    r"op cost time (?<duration>[0-9]+), op start (?<time>[0-9]+), op end (?<end>[0-9]+)"
)
_TABLE_HEADER = r"\| *id *\| *op_name *\| *op_type *\| *time_start *\| *time_end *\| *time_elapse"
_TABLE_ROW = (
    r"^\s*\| *(?<model>[0-9]+) *\|(?<name>.*)\|(?<op_type>[^|]*)\| *(?<time>[0-9]+) *"
    r"\| *(?<end>[0-9]+) *\| *(?<duration>[0-9]+) *\|[^|]*\|\s*$"
)
_DEBUG_LINE = (
    r"Upload opt data push to vector\. modelId: (?<model_id>[0-9]+) ?, ?"
    r"threadId: (?<thread_id>[0-9]+), duration: (?<duration_ns>[0-9]+), executionTime: [0-9]+, "
    r"opName: (?<name>.*), opType: (?<op_type>.*?)\s*$"
)
_SUBGRAPH_TYPE = "FFTS_PLUS"


class OpReader(Reader):
    """The lines of CANN's test harness, and the table that ascendfly prints."""

    SIGN = rf"{_HARNESS_START}.*, aicore cost time [0-9]|{_TABLE_HEADER}"

    def __init__(self, decoded: Decoded) -> None:
        super().__init__(decoded)
        self._has_table = False
        self._records: Spool[pl.DataFrame] = decoded.spool()
        self._operators = Operators()

    def wants(self, passage: Passage) -> bool:
        self._has_table = self._has_table or passage.has(_TABLE_HEADER)
        return self._has_table or passage.has(_HARNESS_START)

    def read(self, lines: pl.DataFrame) -> None:
        printed = matching(lines, _HARNESS_LINE)
        line_count = lines.select(TEXT.str.contains(_HARNESS_START).sum()).item()
        if self._has_table:
            rows = matching(lines, _TABLE_ROW)
            line_count += len(rows)
            printed = pl.concat([printed, rows], how="diagonal").sort("line")
        printed = printed.with_columns(
            integers("time", "end", "duration"), pl.col("model").cast(pl.UInt32, strict=False)
        ).filter(pl.col("end") - pl.col("time") == pl.col("duration"), pl.col("model") >= 0)
        self.findings.add(DAMAGED_OP_LINES, line_count - len(printed))

        # No flag is printed, so whatever starts inside a subgraph is taken to be its sub-task.
        is_subgraph = pl.col("op_type").str.strip_chars() == _SUBGRAPH_TYPE
        is_bracket = pl.col("name").str.strip_chars() == BRACKET_NAME
        records = printed.select(
            "model",
            "time",
            "duration",
            flag=pl.when(is_subgraph).then(SUBGRAPH).when(is_bracket).then(OP).otherwise(SUBTASK),
            thread=pl.lit(0, pl.UInt32),
            operator=self._operators.numbers(printed),
        )
        self._records.append(timed(records, self.decoded))

    def finish(self) -> None:
        store_executions(self._records, self._operators.table, Recording(), self.decoded)


class OpNameReader(Reader):
    """CANN's debug line has no start time, so it is no op; it names the ops of a dump."""

    SIGN = r"Upload opt data push to vector\. modelId: [0-9]"

    def read(self, lines: pl.DataFrame) -> None:
        named = matching(lines, _DEBUG_LINE).with_columns(
            integers("model_id", "thread_id", "duration_ns")
        )
        line_count = lines.select(TEXT.str.contains(self.SIGN).sum()).item()
        self.findings.add(DAMAGED_OP_LINES, line_count - len(named))
        named = named.filter(pl.col("name") != BRACKET_NAME).drop("text", "speaker")
        self.decoded.write("logged_ops", named)

    def finish(self) -> None:
        """Every line was written as it came."""
