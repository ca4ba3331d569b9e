"""How a table is declared."""

from typing import Literal, NamedTuple

SqlType = Literal["BIGINT", "INTEGER", "UBIGINT", "FLOAT", "DOUBLE", "BOOLEAN", "VARCHAR"]


class Column(NamedTuple):
    name: str
    type: SqlType
    meaning: str
    formula: str = ""
    """SQL over the stored columns, for a column that the view computes and the files leave out."""


CAPTURE_ID = Column("capture_id", "VARCHAR", "The capture; joins to captures.")
DEVICE_ID = Column("device_id", "INTEGER", "The device's number on its host; not the rank.")
MODEL_ID = Column("model_id", "BIGINT", "The model; NULL outside any model.")
STREAM_ID = Column("stream_id", "INTEGER", "The stream on the device.")
TASK_ID = Column("task_id", "BIGINT", "The task's number in its stream; it wraps and repeats.")
THREAD_ID = Column("thread_id", "BIGINT", "The host thread.")
OP_ID = Column("op_id", "BIGINT", "The execution; joins to ops within the capture.")
INTERVAL = (
    Column("start_ns", "BIGINT", "When it began, in Unix time if the input has a wall clock."),
    Column("end_ns", "BIGINT", "When it ended.", formula="start_ns + duration_ns"),
    Column("duration_ns", "BIGINT", "How long it took."),
)


class Table(NamedTuple):
    name: str
    grain: str
    """What one row stands for."""
    own_columns: tuple[Column, ...]
    is_summary: bool = False
    """Summaries are small, and outlive `prune`."""
    is_in_manifest: bool = False
    """Whether its few rows are in capture.json, where thousands of captures are quick to read."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return (CAPTURE_ID, *self.own_columns)

    @property
    def stored_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if not column.formula)
