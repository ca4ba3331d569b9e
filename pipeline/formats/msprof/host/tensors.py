"""tensor_info: the shapes, data types and formats of an op's inputs and outputs.

A million launches share a few thousand lists of tensors. So a record is reduced to a hash as it is
read, and text is built at the end, once for each distinct list.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.keys import Ints, starts_run
from pipeline.formats.layout import fields, row_hashes
from pipeline.formats.msprof.host.header import ADDITIONAL_SIZE, HostFiles, host_layout
from pipeline.formats.msprof.host.tensor_names import data_type_name, format_name
from pipeline.strings import spell

KIND = "additional.tensor_info"
SLOTS, SLOT_WORDS = 5, 11
"""A slot holds the direction, the format, the data type and eight dimensions."""
TENSOR_INFO = host_layout(
    ADDITIONAL_SIZE,
    name=(24, "<u8"),
    count=(32, "<u4"),
    slots=(36, ("<u4", (SLOTS, SLOT_WORDS))),
    payload=(32, ("<u4", 1 + SLOTS * SLOT_WORDS)),
)
TEXT_COLUMNS = [
    f"{side}_{what}" for side in ("input", "output") for what in ("shapes", "dtypes", "formats")
]

Hashes = NDArray[np.uint64]


class TensorLists:
    """The distinct lists of tensors. A list has one or more pieces, as records continue."""

    def __init__(self) -> None:
        self._known = pl.Series(dtype=pl.UInt64)
        self._tensors: list[pl.DataFrame] = []
        self._lists: list[pl.DataFrame] = []

    def read(self, files: HostFiles) -> Iterator[pl.DataFrame]:
        for block in files.blocks(KIND, TENSOR_INFO):
            records = block.records
            raw = row_hashes(records["payload"])
            _, first, same_as = np.unique(raw, return_index=True, return_inverse=True)
            pieces = self.add_pieces(records["slots"][first], records["count"][first])
            yield fields(records, "thread", "time", "name", piece=pieces[same_as])

    def add_pieces(self, slots: NDArray[np.uint32], counts: NDArray[np.uint32]) -> Hashes:
        """Remember rows of tensor slots, and return a hash for each row."""
        if not len(slots):
            return np.empty(0, np.uint64)
        # Unused slots, and dimensions after the first 0, hold stale values.
        is_used = np.arange(slots.shape[1]) < counts[:, None]
        slots[:, :, 3:] *= np.logical_and.accumulate(slots[:, :, 3:] != 0, axis=2)
        slots[~is_used] = 0xFFFFFFFF
        pieces = row_hashes(slots)
        series = pl.Series(pieces)
        is_new = (series.is_first_distinct() & ~series.is_in(self._known.implode())).to_numpy()
        row, slot = np.nonzero(is_used & is_new[:, None])
        self._known.append(series.filter(is_new))
        tensors = slots[row, slot]
        self._tensors.append(
            pl.DataFrame(
                {"piece": pieces[row], "slot": slot, "words": tensors.reshape(-1, SLOT_WORDS)}
            )
        )
        return pieces

    def add_lists(self, owner: Ints, pieces: Hashes) -> Hashes:
        """Join the adjacent pieces of each owner into a list, and return a hash for each list."""
        is_first = starts_run(owner)
        (first,) = np.nonzero(is_first)
        number = np.cumsum(is_first) - 1
        place = np.arange(len(owner)) - first[number]
        lists = np.add.reduceat(pieces * (2 * place + 1).astype(np.uint64), first)
        members = pl.DataFrame({"tensors": lists[number], "place": place, "piece": pieces})
        self._lists.append(members.filter(pl.Series(lists).is_first_distinct().gather(number)))
        return lists

    def texts(self) -> pl.DataFrame:
        """The six text columns of each list, by its hash in `tensors`."""
        if not self._lists or not self._tensors:
            return pl.DataFrame(
                schema={"tensors": pl.UInt64} | dict.fromkeys(TEXT_COLUMNS, pl.String)
            )
        tensors = pl.concat(self._tensors)
        word = pl.col("words").arr.get
        dimensions = (word(index).reinterpret(signed=True) for index in range(3, SLOT_WORDS))
        tensors = tensors.select(
            "piece",
            "slot",
            side=word(0),
            shapes=pl.concat_str(
                [pl.when(each != 0).then(each) for each in dimensions],
                separator=",",
                ignore_nulls=True,
            ),
            dtypes=spell(tensors["words"].arr.get(2), data_type_name).cast(pl.String),
            formats=spell(tensors["words"].arr.get(1), format_name).cast(pl.String),
        )
        members = pl.concat(self._lists).unique().join(tensors, "piece").sort("place", "slot")
        inputs, outputs = (
            members.filter(pl.col("side") == side)
            .group_by("tensors")
            .agg(pl.col("shapes", "dtypes", "formats").name.prefix(prefix))
            .with_columns(pl.exclude("tensors").list.join(";"))
            for side, prefix in enumerate(("input_", "output_"))
        )
        return inputs.join(outputs, "tensors", how="full", coalesce=True)
