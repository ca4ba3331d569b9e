"""ffts_profile.data: the PMU counters of a task or of one of its blocks."""

from pipeline.formats.layout import layout

COUNTER_RECORD = layout(
    128,
    head=(0, "<u2"),  # Bits 0-5: function, 40 for a task and 41 for a block. 6-9: sequence number.
    magic=(2, "<u2"),
    stream_word=(4, "<u2"),
    task_word=(6, "<u2"),
    subtask_word=(16, "<u2"),  # Bits 0-7: sub-task type. 10: overflow.
    context=(18, "<u2"),
    ffts_word=(20, "<u2"),  # Bits 13-15: FFTS type. For a block, 0: is vector; 1-7: core id.
    sub_block=(28, "<u2"),
    block=(30, "<u2"),
    cycles=(32, "<u8"),
    counters=(48, ("<u8", 8)),
    start=(112, "<i8"),
    end=(120, "<i8"),
)
