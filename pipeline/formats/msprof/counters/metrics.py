"""Which events make which metric, by chip and group. Metrics are in the vendor's column order."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

Core = Literal["aic", "aiv"]
CORES: tuple[Core, Core] = ("aic", "aiv")
Weights = Mapping[int, int]


@dataclass(frozen=True)
class Metric:
    """A weighted sum of events, taken per cycle, per second, per other event, or as it is."""

    name: str
    weights: Weights
    """By event. Empty where the chip's counter is known to be meaningless."""
    per: Literal["cycle", "second"] | int | None
    core: Core | None = None
    """The only kind of core that has it, on chips with two kinds."""

    @property
    def events(self) -> set[int]:
        return {*self.weights, *([self.per] if isinstance(self.per, int) else [])}


Groups = Mapping[str, tuple[Metric, ...]]


@dataclass(frozen=True)
class Pmu:
    """A chip's performance monitoring unit."""

    record: Literal["ffts", "wide_ffts", "aicore", "scheduler"]
    groups: Groups = field(repr=False)
    has_two_cores: bool = False
    logs_clock: bool = False

    def metrics(self, group: str | None, core: Core) -> list[Metric]:
        metrics = self.groups.get(group or "", ())
        return [each for each in metrics if not self.has_two_cores or each.core in (None, core)]


def _ratio(name: str, *events: int, core: Core | None = None) -> Metric:
    return Metric(f"{name}_ratio", dict.fromkeys(events, 1), "cycle", core)


def _bandwidth(name: str, event: int, bits: int, core: Core | None = None) -> Metric:
    return Metric(name, {event: bits}, "second", core)


def _counts(**events: int) -> tuple[Metric, ...]:
    return tuple(Metric(name, {event: 1}, None) for name, event in events.items())


def _reweighted(groups: Groups, **weights: Weights) -> Groups:
    return {
        group: tuple(
            replace(each, weights=weights.get(each.name, each.weights)) for each in metrics
        )
        for group, metrics in groups.items()
    }


_ICACHE = Metric("icache_miss_rate", {0x55: 1}, 0x54)
_VECTOR_FOPS = {0x4C: 128, 0x4D: 64, 0x4B: 64, 0x4E: 64, 0x4F: 32}

_COMMON: Groups = {
    "PipeUtilization": (
        _ratio("vec", 0x8, core="aiv"),
        _ratio("mac", 0xA, core="aic"),
        _ratio("scalar", 0x9),
        _ratio("mte1", 0xB, core="aic"),
        _ratio("mte2", 0xC),
        _ratio("mte3", 0xD),
        _ICACHE,
    ),
    "PipeUtilizationExct": (
        _ratio("mac", 0x416, 0x417),
        _ratio("scalar", 0x9),
        _ratio("mte1", 0x302),
        _ratio("mte2", 0xC),
        _ratio("fixpipe", 0x303),
        _ICACHE,
    ),
    "ArithmeticUtilization": (
        _ratio("mac_fp16", 0x49, core="aic"),
        _ratio("mac_int8", 0x4A, core="aic"),
        _ratio("vec_fp32", 0x4B, core="aiv"),
        _ratio("vec_fp16", 0x4C, 0x4D, core="aiv"),
        _ratio("vec_int32", 0x4E, core="aiv"),
        _ratio("vec_misc", 0x4F, core="aiv"),
        Metric("cube_fops", {0x49: 8192, 0x4A: 16384}, None, "aic"),
        Metric("vector_fops", _VECTOR_FOPS, None, "aiv"),
    ),
    "Memory": (
        _bandwidth("ub_read_bw", 0x15, 1024, "aiv"),
        _bandwidth("ub_write_bw", 0x16, 1024, "aiv"),
        _bandwidth("l1_read_bw", 0x31, 4096, "aic"),
        _bandwidth("l1_write_bw", 0x32, 2048, "aic"),
        _bandwidth("main_mem_read_bw", 0x12, 64),
        _bandwidth("main_mem_write_bw", 0x13, 64),
    ),
    "MemoryL0": (
        _bandwidth("l0a_read_bw", 0x1B, 4096, "aic"),
        _bandwidth("l0a_write_bw", 0x1C, 4096, "aic"),
        _bandwidth("l0b_read_bw", 0x21, 2048, "aic"),
        _bandwidth("l0b_write_bw", 0x22, 2048, "aic"),
        _bandwidth("l0c_read_bw", 0x27, 2048, "aiv"),
        _bandwidth("l0c_write_bw", 0x29, 2048, "aiv"),
        _bandwidth("l0c_read_bw_cube", 0x28, 2048, "aic"),
        _bandwidth("l0c_write_bw_cube", 0x2A, 2048, "aic"),
    ),
    "MemoryUB": (
        _bandwidth("ub_read_bw_vector", 0x43, 256, "aiv"),
        _bandwidth("ub_write_bw_vector", 0x44, 256, "aiv"),
        _bandwidth("ub_read_bw_scalar", 0x37, 128),
        _bandwidth("ub_write_bw_scalar", 0x38, 128),
    ),
    "ResourceConflictRatio": (
        _ratio("vec_bankgroup_cflt", 0x64, core="aiv"),
        _ratio("vec_bank_cflt", 0x65, core="aiv"),
        _ratio("vec_resc_cflt", 0x66, core="aiv"),
    ),
    "L2Cache": _counts(
        write_cache_hit=0x500,
        write_cache_miss_allocate=0x502,
        r0_read_cache_hit=0x504,
        r0_read_cache_miss_allocate=0x506,
        r1_read_cache_hit=0x508,
        r1_read_cache_miss_allocate=0x50A,
    ),
}
_WIDE_L0 = {
    "l1_write_bw": {0x32: 1024},
    "l0b_read_bw": {0x21: 4096},
    "l0c_read_bw_cube": {0x28: 8192},
    "l0c_write_bw_cube": {0x2A: 8192},
}

_310 = _reweighted(
    _COMMON,
    **_WIDE_L0,
    vector_fops=_VECTOR_FOPS | {0x4B: 32},
    main_mem_read_bw={0x12: 2048},
    main_mem_write_bw={0x13: 2048},
    ub_read_bw_vector={0x43: 4096},
    ub_write_bw_vector={0x44: 2048},
    ub_read_bw_scalar={0x37: 8192},
    ub_write_bw_scalar={0x38: 8192},
)
_310P = _reweighted(_COMMON, vector_fops=_VECTOR_FOPS | {0x4E: 16, 0x4F: 16})
_MEANINGLESS_ON_310B = (
    "vec_ratio", "ub_read_bw", "ub_write_bw", "l0c_write_bw", "vec_fp32_ratio", "vec_fp16_ratio",
    "vec_int32_ratio", "vec_misc_ratio", "vec_bankgroup_cflt_ratio", "vec_bank_cflt_ratio",
    "vec_resc_cflt_ratio",
)  # fmt: skip
EXECUTE_GROUP = "PipelineExecuteUtilization"
_310B: Groups = {
    **_reweighted(
        _COMMON,
        **{name: {} for name in _MEANINGLESS_ON_310B},
        ub_read_bw_vector={0x17F: 256, 0x180: 256},
        ub_write_bw_vector={0x191: 256},
    ),
    EXECUTE_GROUP: (
        _ratio("vec", 0x12C),
        _ratio("mac", 0x49, 0x4A),
        _ratio("scalar", 0x9),
        _ratio("mte1", 0x302),
        _ratio("mte2", 0xC),
        _ratio("mte3", 0xD),
        _ratio("fixpipe", 0x303),
    ),
}
_910B = _reweighted(
    {
        **_COMMON,
        "Memory": (
            *_COMMON["Memory"],
            _bandwidth("l2_read_bw", 0xF, 2048),
            _bandwidth("l2_write_bw", 0x10, 2048),
        ),
        "MemoryAccess": (
            Metric("read_main_memory_bytes", {0x50D: 128, 0x50E: 128}, None),
            Metric("write_main_memory_bytes", {0x50C: 128}, None),
            Metric("gm_to_l1_bytes", {0x32: 256, 0x206: -256}, None),
            Metric("l0c_to_l1_bytes", {0x206: 128}, None),
            Metric("l0c_to_gm_bytes", {0x20C: 128, 0x206: -128}, None),
            Metric("gm_to_ub_bytes", {0x3E: 128}, None),
            Metric("ub_to_gm_bytes", {0x3D: 128}, None),
        ),
    },
    **_WIDE_L0,
)
_950: Groups = {
    "PipeUtilization": (
        _ratio("vec", 0x501, core="aiv"),
        _ratio("mac", 0x301, core="aic"),
        _ratio("scalar", 0x1),
        _ratio("mte1", 0x701, core="aic"),
        _ratio("mte2", 0x202),
        _ratio("mte3", 0x203),
        _ratio("fixpipe", 0x714, core="aic"),
        Metric("icache_miss_rate", {0x35: 1}, 0x34),
    ),
    "ArithmeticUtilization": (
        _ratio("mac_fp16", 0x323, core="aic"),
        _ratio("mac_int8", 0x324, core="aic"),
        Metric("cube_fops", {0x323: 8192, 0x324: 16384}, None, "aic"),
    ),
    "Memory": (
        Metric("ub_read_bw", {0x56F: 1024, 0x571: 256}, "second", "aiv"),
        _bandwidth("ub_write_bw", 0x570, 1024, "aiv"),
        _bandwidth("l1_read_bw", 0x707, 4096, "aic"),
        _bandwidth("l1_write_bw", 0x709, 2048, "aic"),
        _bandwidth("main_mem_read_bw", 0x400, 64),
        _bandwidth("main_mem_write_bw", 0x401, 64),
    ),
    "MemoryL0": (
        _bandwidth("l0a_read_bw", 0x304, 4096, "aic"),
        _bandwidth("l0a_write_bw", 0x703, 4096, "aic"),
        _bandwidth("l0b_read_bw", 0x306, 2048, "aic"),
        _bandwidth("l0b_write_bw", 0x705, 2048, "aic"),
        _bandwidth("l0c_read_bw", 0x712, 2048, "aiv"),
        _bandwidth("l0c_read_bw_cube", 0x30A, 2048, "aic"),
        _bandwidth("l0c_write_bw_cube", 0x308, 2048, "aic"),
    ),
    "MemoryUB": (
        _bandwidth("ub_read_bw_vector", 0x571, 256, "aiv"),
        _bandwidth("ub_write_bw_vector", 0x572, 256, "aiv"),
        _bandwidth("ub_read_bw_scalar", 0x3, 128),
        _bandwidth("ub_write_bw_scalar", 0x5, 128),
        _bandwidth("fixp2ub_write_bw", 0x70C, 2048),
    ),
    "ResourceConflictRatio": (
        _ratio("vec_bank_cflt", 0x540, 0x556, core="aiv"),
        Metric("vec_resc_cflt_ratio", {0x528: 1}, 0x502, "aiv"),
    ),
    "L2Cache": _counts(
        read_local_l2_hit=0x424,
        read_local_l2_miss=0x425,
        read_local_l2_victim=0x426,
        write_local_l2_hit=0x42A,
        write_local_l2_miss=0x42B,
        write_local_l2_victim=0x42C,
    ),
}

PMUS: dict[int, Pmu] = {
    0: Pmu("scheduler", _310),
    1: Pmu("aicore", _COMMON),
    **dict.fromkeys((2, 3, 4), Pmu("aicore", _310P)),
    5: Pmu("ffts", _910B, has_two_cores=True, logs_clock=True),
    7: Pmu("ffts", _310B, logs_clock=True),
    **dict.fromkeys((8, 11), Pmu("ffts", _310B)),
    **dict.fromkeys((15, 16), Pmu("wide_ffts", _950, has_two_cores=True)),
}
"""By platform, as in CHIPS."""
