"""The cycle tables that SHMEM prints. Each holds the totals since its program began."""

import polars as pl

from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding
from pipeline.formats.logs.lines import TEXT, Passage, Reader, integers, matching, under
from pipeline.formats.logs.shmem_counters import RATES, store_counters

DAMAGED_ROWS = Finding(
    "shmem_damaged_rows",
    "warning",
    "Rows of a SHMEM table that are cut short, or whose average is wrong, were left out",
    "Give the profiled PE an output of its own, or have the launcher tag each rank's lines.",
)
UNCLOSED_TABLES = Finding(
    "shmem_unclosed_tables",
    "warning",
    "SHMEM tables have no closing line, so their last rows may be missing",
    "Copy the log again.",
)

_HEADER = r"BlockID\s+FrameID\s+Cycles\s+Count\s+AvgTime\(us\)"
_OTHER_HEADER = r"BlockID\s+FrameID"
_RULE = r"^\s*={60}\s*$"
_ROW_START = r"^\s*[0-9]{1,4} {6,9}[0-9]{1,4} {6,9}"
_ROW = (
    r"^\s*(?<block_id>[0-9]{1,4})\s+(?<frame_id>[0-9]{1,4})\s+(?<cycles>-?[0-9]+\s+)"
    r"(?:(?<count>[0-9]+)\s+)?(?<average>-?[0-9]+\.[0-9]{3})\s*$"
)
_COUNT_WIDTH = 15


class ShmemReader(Reader):
    SIGN = _HEADER.replace(r"\s", "[ \t]")

    def __init__(self, decoded: Decoded) -> None:
        super().__init__(decoded)
        self._borders: list[pl.DataFrame] = []
        self._rows: list[pl.DataFrame] = []
        self._partial_tables: set[int] = set()

    def wants(self, passage: Passage) -> bool:
        """Whether a table begins here, or some speaker's table is still open."""
        return super().wants(passage) or (
            bool(self._borders) and self._tables()["is_closed"].has_nulls()
        )

    def read(self, lines: pl.DataFrame) -> None:
        self._borders.append(
            lines.filter(TEXT.str.contains(f"{_OTHER_HEADER}|{_RULE}")).select(
                "line", "speaker", is_header=TEXT.str.contains(_HEADER)
            )
        )
        table = pl.when("is_header").then(pl.col("is_header").cum_sum())
        borders = pl.concat(self._borders).select("line", "speaker", table_number=table)
        rows = under(lines.filter(TEXT.str.contains(f"{_ROW_START}|{_ROW}")), borders)
        rows = rows.drop_nulls("table_number")
        self._rows.append(_checked(matching(rows, _ROW)))
        damaged = rows.join(self._rows[-1], on="line", how="anti")
        self.findings.add(DAMAGED_ROWS, len(damaged))
        self._partial_tables.update(damaged["table_number"])

    def finish(self) -> None:
        if not self._borders:
            return
        tables, rows = self._tables(), pl.concat(self._rows)
        unclosed = tables["is_closed"].ne_missing(True).arg_true() + 1
        self.findings.add(UNCLOSED_TABLES, len(unclosed))
        # A row of almost no cycles fits either rate; the rest of its table decides.
        rate = pl.col("cycles_per_us")
        rows = rows.with_columns(rate.fill_null(rate.max().over("table_number")))
        store_counters(rows.drop("line"), self.decoded, self._partial_tables | set(unclosed))

    def _tables(self) -> pl.DataFrame:
        """is_closed is NULL if nothing has followed the header, and false if a header has."""
        is_closed = ~pl.col("is_header").shift(-1).over("speaker")
        return pl.concat(self._borders).with_columns(is_closed=is_closed).filter("is_header")


def _checked(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows whose average follows from their cycles and count, with the rate that it implies."""
    # Wide cycles run into the count, whose field is still as wide as ever.
    is_fused, field = pl.col("count").is_null(), pl.col("cycles")
    rows = rows.with_columns(
        cycles=pl.when(is_fused).then(field.str.head(-_COUNT_WIDTH)).otherwise(field),
        count=pl.when(is_fused).then(field.str.tail(_COUNT_WIDTH)).otherwise("count"),
    )
    rows = rows.with_columns(pl.col("cycles", "count").str.strip_chars()).with_columns(
        integers("block_id", "frame_id", "cycles", "count"), pl.col("average").cast(pl.Float64)
    )
    average = pl.col("cycles") / pl.col("count")
    slow, fast = (
        (average / rate).is_close(pl.col("average"), abs_tol=0.000501, rel_tol=1e-9)
        for rate in RATES
    )
    return rows.filter(slow | fast).select(
        "line",
        "speaker",
        "table_number",
        "block_id",
        "frame_id",
        "cycles",
        "count",
        cycles_per_us=pl.when(~fast).then(RATES[0]).when(~slow).then(RATES[1]),
    )
