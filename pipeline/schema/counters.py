"""Tables of hardware counters. A metric is NULL unless its group was collected on that core."""

from pipeline.schema.table import DEVICE_ID, OP_ID, STREAM_ID, TASK_ID, Column, SqlType, Table

_CORE = Column(
    "core", "VARCHAR", "aic: the cube core, or a chip's only kind. aiv: the vector core."
)

PIPES = {
    "vec": "vector unit",
    "mac": "cube unit",
    "scalar": "scalar unit",
    "mte1": "mover from L1 to L0",
    "mte2": "mover from main memory into the core",
    "mte3": "mover from the core to main memory",
    "fixpipe": "mover out of L0C",
}


def _metrics(type_: SqlType, meaning: str, **subjects: str) -> tuple[Column, ...]:
    return tuple(Column(name, type_, meaning.format(each)) for name, each in subjects.items())


METRICS = (
    *_metrics(
        "FLOAT",
        "The fraction of the cycles in which the {} was busy.",
        **{f"{pipe}_ratio": unit for pipe, unit in PIPES.items()},
    ),
    Column("icache_miss_rate", "FLOAT", "The fraction of instruction fetches that missed."),
    *_metrics(
        "FLOAT",
        "The fraction of the cycles spent on {}.",
        mac_fp16_ratio="FP16 cube instructions",
        mac_int8_ratio="INT8 cube instructions",
        vec_fp32_ratio="FP32 vector instructions",
        vec_fp16_ratio="FP16 vector instructions",
        vec_int32_ratio="INT32 vector instructions",
        vec_misc_ratio="other vector instructions",
        vec_bankgroup_cflt_ratio="vector stalls from bank group conflicts",
        vec_bank_cflt_ratio="vector stalls from bank conflicts",
        vec_resc_cflt_ratio="vector stalls from resource conflicts",
    ),
    *_metrics("BIGINT", "Operations of the {} unit.", cube_fops="cube", vector_fops="vector"),
    *_metrics(
        "FLOAT",
        "GiB per second and core {}.",
        ub_read_bw="read from the unified buffer",
        ub_write_bw="written to the unified buffer",
        l1_read_bw="read from L1",
        l1_write_bw="written to L1",
        main_mem_read_bw="read from main memory",
        main_mem_write_bw="written to main memory",
        l2_read_bw="read from L2",
        l2_write_bw="written to L2",
        l0a_read_bw="read from L0A",
        l0a_write_bw="written to L0A",
        l0b_read_bw="read from L0B",
        l0b_write_bw="written to L0B",
        l0c_read_bw="that the vector unit read from L0C",
        l0c_write_bw="that the vector unit wrote to L0C",
        l0c_read_bw_cube="that the cube unit read from L0C",
        l0c_write_bw_cube="that the cube unit wrote to L0C",
        ub_read_bw_vector="that the vector unit read from the unified buffer",
        ub_write_bw_vector="that the vector unit wrote to the unified buffer",
        ub_read_bw_scalar="that the scalar unit read from the unified buffer",
        ub_write_bw_scalar="that the scalar unit wrote to the unified buffer",
        fixp2ub_write_bw="that the fixpipe wrote to the unified buffer",
    ),
    *_metrics(
        "BIGINT",
        "L2 cache {}.",
        write_cache_hit="writes that hit",
        write_cache_miss_allocate="writes that missed and took a line",
        r0_read_cache_hit="reads on channel 0 that hit",
        r0_read_cache_miss_allocate="reads on channel 0 that missed and took a line",
        r1_read_cache_hit="reads on channel 1 that hit",
        r1_read_cache_miss_allocate="reads on channel 1 that missed and took a line",
        read_local_l2_hit="local reads that hit, on the 950",
        read_local_l2_miss="local reads that missed, on the 950",
        read_local_l2_victim="local reads that evicted a line, on the 950",
        write_local_l2_hit="local writes that hit, on the 950",
        write_local_l2_miss="local writes that missed, on the 950",
        write_local_l2_victim="local writes that evicted a line, on the 950",
    ),
    *_metrics(
        "BIGINT",
        "Bytes {}, over all cores.",
        read_main_memory_bytes="read from main memory",
        write_main_memory_bytes="written to main memory",
        gm_to_l1_bytes="moved from global memory to L1",
        l0c_to_l1_bytes="moved from L0C to L1",
        l0c_to_gm_bytes="moved from L0C to global memory",
        gm_to_ub_bytes="moved from global memory to the unified buffer",
        ub_to_gm_bytes="moved from the unified buffer to global memory",
    ),
)


def _busiest_pipe() -> str:
    highest = ", ".join(f"{pipe}_ratio" for pipe in PIPES)
    cases = " ".join(f"WHEN {pipe}_ratio THEN '{pipe}'" for pipe in PIPES)
    return f"CASE nullif(greatest({highest}), 0) {cases} END"


COUNTERS = Table(
    "counters",
    "op and kind of core that ran it; what rests on an impossible count is NULL",
    (
        OP_ID,
        _CORE,
        Column("cycles", "BIGINT", "Core cycles, summed over its blocks."),
        Column("core_mhz", "FLOAT", "The cores' clock when it ended."),
        Column("core_ns", "BIGINT", "How long a core worked; NULL if the block count is unknown."),
        *(
            Column(
                f"{pipe}_ns",
                "BIGINT",
                f"The part of core_ns in which the {unit} was busy.",
                formula=f"try_cast({pipe}_ratio::DOUBLE * core_ns AS BIGINT)",
            )
            for pipe, unit in PIPES.items()
        ),
        Column(
            "busiest_pipe",
            "VARCHAR",
            f"The one of {', '.join(PIPES)} with the highest ratio, which bounds the op.",
            formula=_busiest_pipe(),
        ),
        *METRICS,
    ),
)

COUNTER_EVENTS = Table(
    "counter_events",
    "op, kind of core and event, where the events are Custom or fit no known group",
    (
        OP_ID,
        _CORE,
        Column("position", "INTEGER", "The event's place in the list that was asked for, from 1."),
        Column("event", "VARCHAR", "The event's number, such as 0x49."),
        Column("count", "BIGINT", "How often it occurred, summed over the blocks."),
    ),
)

L2_CACHE = Table(
    "l2_cache",
    "task whose use of the L2 cache was counted",
    (
        Column("record", "BIGINT", "The record's place in its device's file, from 0."),
        Column("op_id", "BIGINT", "The execution, if the record can be tied to one; joins to ops."),
        DEVICE_ID,
        STREAM_ID,
        TASK_ID,
        Column("requests", "BIGINT", "Requests to the cache."),
        Column("hits", "BIGINT", "Those that hit; NULL on chips where the vendor withholds it."),
        Column("victims", "BIGINT", "Those that evicted a line."),
        Column("hit_rate", "DOUBLE", "Hits per request.", formula="hits / nullif(requests, 0)"),
        Column(
            "victim_rate", "DOUBLE", "Victims per request.", formula="victims / nullif(requests, 0)"
        ),
    ),
)
