"""tensor_info: the shapes, data types and formats of an op's inputs and outputs.

A million launches share a few thousand lists of tensors. So a record is reduced to a hash as it is
read, and text is built at the end, once for each distinct list.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.keys import Bools, Ints, factorized, first_row_of, starts_run
from pipeline.formats.layout import fields, row_hashes
from pipeline.formats.msprof.host.header import ADDITIONAL_SIZE, HostFiles, host_layout
from pipeline.formats.msprof.host.tensor_names import data_type_name, format_name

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
_JOINED_TEXTS = [
    pl.when(is_on_side.any())
    .then(pl.col(what).filter(is_on_side).str.join(";"))
    .alias(f"{side}_{what}")
    for side, is_on_side in (("input", pl.col("side") == 0), ("output", pl.col("side") == 1))
    for what in ("shapes", "dtypes", "formats")
]

Hashes = NDArray[np.uint64]


class TensorLists:
    """The distinct lists of tensors. A list has one or more pieces, as records continue."""

    def __init__(self) -> None:
        self._known_pieces: set[int] = set()
        self._known_lists: set[int] = set()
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
        row, slot = np.nonzero(is_used & _are_new(pieces, self._known_pieces)[:, None])
        self._tensors.append(Arrays(piece=pieces[row], slot=slot, words=slots[row, slot]))
        return pieces

    def add_lists(self, owner: Ints, pieces: Hashes) -> Hashes:
        """Join the adjacent pieces of each owner into a list, and return a hash for each list."""
        is_first = starts_run(owner)
        (first,) = np.nonzero(is_first)
        number = np.cumsum(is_first) - 1
        place = np.arange(len(owner)) - first[number]
        lists = np.add.reduceat(pieces * (2 * place + 1).astype(np.uint64), first)
        members = Arrays(tensors=lists[number], place=place, piece=pieces)
        self._lists.append(members.filter(_are_new(lists, self._known_lists)[number]))
        return lists

    def texts(self) -> pl.DataFrame:
        """The six text columns of each list, by its hash in `tensors`."""
        if not self._lists or not self._tensors:
            return pl.DataFrame(
                schema={"tensors": pl.UInt64} | dict.fromkeys(TEXT_COLUMNS, pl.String)
            )
        slots, members = concat(self._tensors), concat(self._lists)
        hashes, same_as = factorized(row_hashes(slots["words"]))
        side, format_, data_type, *_ = (
            words := slots["words"][first_row_of(same_as, len(hashes))]
        ).T
        texts = {
            "shapes": [_shape(each) for each in words[:, 3:].view(np.int32).tolist()],
            "dtypes": [data_type_name(each) for each in data_type.tolist()],
            "formats": [format_name(each) for each in format_.tolist()],
        }
        tensors = pl.DataFrame({"side": side, **texts})[same_as].hstack(
            slots.select("piece", "slot").frame()
        )
        return (
            members.frame()
            .lazy()
            .join(tensors.lazy(), "piece")
            .sort("place", "slot")
            .group_by("tensors")
            .agg(_JOINED_TEXTS)
            .collect(engine="in-memory")
        )


def _shape(dimensions: list[int]) -> str:
    return ",".join(str(each) for each in dimensions if each)


def _are_new(hashes: Hashes, known: set[int]) -> Bools:
    """Where each hash that is not yet known comes first. From now on it is known."""
    distinct, same_as = factorized(hashes)
    is_new = np.zeros(len(hashes), np.bool_)
    is_new[first_row_of(same_as, len(distinct))] = [each not in known for each in distinct.tolist()]
    known.update(distinct.tolist())
    return is_new
