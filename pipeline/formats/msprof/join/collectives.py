"""The host's side of HCCL collectives: what each launch is, and what each of its tasks does."""

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import take
from pipeline.decoded import NONE
from pipeline.formats.msprof.host import hccl
from pipeline.formats.msprof.host.dictionaries import Dictionaries
from pipeline.formats.msprof.host.header import NO_ID
from pipeline.formats.msprof.join.owners import Owners
from pipeline.formats.msprof.join.threads import HostPart
from pipeline.strings import spell

TASK_KEY = ["call_id", "stream", "task", "context"]
_RELAY, _RETRY = 1, 2


class CollectiveLaunches:
    """A collective is a node call that holds HCCL calls; it is known by that call's id."""

    def __init__(self) -> None:
        self._tracks: list[pl.DataFrame] = []
        self._ops: list[pl.DataFrame] = []
        self._tasks: list[pl.DataFrame] = []

    def add(self, part: HostPart, nodes: Owners, hccl_calls: Owners, launches: Arrays) -> None:
        is_collective = (hccl_calls.launch >= 0) & (nodes.launch >= 0)
        tracks = launches.with_columns(span=hccl_calls.launch).filter(is_collective).frame()
        self._tracks.append(tracks.select("device", "call_id", "time", "kind"))
        owner = take(nodes.calls["call_id"], nodes.of["hccl_ops"], NONE)
        self._ops.append(part.hccl_ops.with_columns(call_id=owner).frame().drop("thread", "time"))

        # Records with a context describe the sub-tasks of a call's one task; the others follow its
        # tasks in order.
        place = pl.int_range(pl.len()).over("span")
        infos = part.hccl_tasks.with_columns(span=hccl_calls.of["hccl_tasks"]).frame()
        infos = infos.with_columns(
            place=pl.when(pl.col("context") == NONE).then(place).otherwise(0)
        )
        tracks = tracks.select("device", "call_id", "stream", "task", "span", place=place)
        self._tasks.append(
            infos.join(tracks, ["span", "place"]).drop("thread", "time", "span", "place")
        )

    def tracks(self, device_id: int) -> pl.DataFrame:
        return pl.concat(self._tracks).filter(pl.col("device") == device_id)

    def tasks(self, device_id: int, names: Dictionaries) -> pl.DataFrame:
        """What each task does, by `TASK_KEY`."""
        tasks = pl.concat(self._tasks).filter(pl.col("device") == device_id).drop("device")
        tasks = tasks.unique(TASK_KEY, keep="last")
        numbers = pl.col("local_rank", "remote_rank", "rank_count", "plane_id")
        return tasks.with_columns(
            pl.when(numbers < NO_ID // 2).then(numbers),
            pl.when(pl.col("notify_id") != np.iinfo(np.uint64).max).then("notify_id"),
            name=spell(tasks["name"], names.text).enum(),
            **{name: spell(tasks[name], each.get).enum() for name, each in hccl.TASK_ENUMS.items()},
        )

    def ops(self, names: Dictionaries) -> pl.DataFrame:
        """What each collective is, by call_id."""
        ops = pl.concat(self._ops).unique("call_id", keep="last")
        old, new = (
            ops.select(pl.when(is_it).then("algorithm")).to_series()
            for is_it in (pl.col("is_old"), ~pl.col("is_old"))
        )
        sizes = {code: size for code, (_, size) in hccl.DATA_TYPES.items()}
        return ops.select(
            "call_id",
            "group",
            "element_count",
            algorithm=spell(old, hccl.old_algorithm_name).series().fill_null(names.spell(new)),
            size_bytes=pl.col("element_count")
            * pl.col("data_type").replace_strict(sizes, default=None),
            data_type=spell(ops["data_type"], hccl.TASK_ENUMS["data_type"].get).enum(),
            is_relay=pl.col("flags") & _RELAY > 0,
            is_retry=pl.col("flags") & _RETRY > 0,
        )
