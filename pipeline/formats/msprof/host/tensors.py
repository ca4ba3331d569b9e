"""tensor_info: the shapes, data types and formats of an op's inputs and outputs.

A million launches share a few thousand lists of tensors. So a record is reduced to a hash as it is
read, and text is built at the end, once for each distinct list.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Ints
from pipeline.columnar.groups import factorized, first_row_of, starts_run
from pipeline.columnar.intervals import expand_ranges
from pipeline.columnar.numbering import Hashes, Numbering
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


class TensorLists:
    """The distinct lists of tensors. A list has one or more pieces, as records continue."""

    def __init__(self) -> None:
        self._known_pieces, self._known_lists = Numbering(), Numbering()
        self._tensors: list[Arrays] = []
        self._lists: list[Arrays] = []

    def read(self, files: HostFiles) -> Iterator[Arrays]:
        for block in files.blocks(KIND, TENSOR_INFO):
            records = block.records
            payloads, same_as = factorized(row_hashes(records["payload"]))
            first = first_row_of(same_as, len(payloads))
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
        _, new = self._known_pieces.add(pieces)
        row, slot = np.nonzero(is_used[new])
        row = new[row]
        self._tensors.append(Arrays(piece=pieces[row], words=slots[row, slot]))
        return pieces

    def add_lists(self, owner: Ints, pieces: Hashes) -> Hashes:
        """Join the adjacent pieces of each owner into a list, and return a hash for each list."""
        is_first = starts_run(owner)
        (first,) = np.nonzero(is_first)
        number = np.cumsum(is_first) - 1
        place = np.arange(len(owner)) - first[number]
        lists = np.add.reduceat(pieces * (2 * place + 1).astype(np.uint64), first)
        _, new = self._known_lists.add(lists)
        member_of, row = expand_ranges(first[new], np.append(first[1:], len(pieces))[new])
        self._lists.append(Arrays(tensors=lists[new[member_of]], piece=pieces[row]))
        return lists

    def texts(self) -> pl.DataFrame:
        """The six text columns of each list, by its hash in `tensors`."""
        if not self._lists or not self._tensors:
            return pl.DataFrame(
                schema={"tensors": pl.UInt64} | dict.fromkeys(TEXT_COLUMNS, pl.String)
            )
        slots = concat(self._tensors)
        slots = slots[np.argsort(slots["piece"], kind="stable")]
        return pl.concat(_texts(members, slots) for members in self._lists)


def _texts(members: Arrays, slots: Arrays) -> pl.DataFrame:
    """`members` has the pieces of some lists in their order, and `slots` is sorted by piece."""
    first = slots["piece"].searchsorted(members["piece"])
    stop = slots["piece"].searchsorted(members["piece"], "right")
    member, slot = expand_ranges(first, stop)
    side, format_, data_type, *sizes = slots["words"][slot].T
    dimensions = {
        f"size_{i}": each.view(np.int32) for i, each in enumerate(sizes) if each.any() or not i
    }
    known = [pl.when(pl.col(name) != 0).then(name) for name in dimensions]
    tensors = (
        Arrays(dimensions, tensors=members["tensors"][member], side=side)
        .frame()
        .with_columns(
            shapes=pl.concat_str(known, separator=",", ignore_nulls=True),
            dtypes=spell(data_type, data_type_name).series(),
            formats=spell(format_, format_name).series(),
        )
    )
    inputs, outputs = (
        tensors.lazy()
        .filter(pl.col("side") == side)
        .group_by("tensors")
        .agg(pl.col("shapes", "dtypes", "formats").name.prefix(prefix))
        .with_columns(pl.exclude("tensors").list.join(";"))
        for side, prefix in enumerate(("input_", "output_"))
    )
    return inputs.join(outputs, "tensors", how="full", coalesce=True).collect(engine="in-memory")
