"""Every table and the meaning of every column. The store, the views and the docs follow this."""

from pipeline.schema import captures, counters, details, device, host, logs, nightly, steps
from pipeline.schema.table import Column, Table

__all__ = ["TABLES", "Column", "Table"]

TABLES: dict[str, Table] = {
    table.name: table
    for subject in (captures, device, counters, details, host, logs, nightly, steps)
    for table in vars(subject).values()
    if isinstance(table, Table)
}
