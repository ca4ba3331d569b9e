import pytest

import pipeline
from pipeline.recorder import Recorder, RecorderError
from tests.recorder import stand_in


def test_from_the_recorder_to_the_models_report(tmp_path, store):
    device = stand_in.build(tmp_path / "lib")
    dump = tmp_path / "run.bin"
    options = {"device_id": 3, "library_dir": device.folder}
    with pytest.raises(RecorderError), Recorder(dump, model_id=stand_in.MISSING_ID, **options):
        pass
    with Recorder(dump, model_id=7, **options):
        device.execute(1000)  # Five times what the pipe holds.

    pipeline.ingest(dump, strict=True, store=store)
    columns = ("device_id", "model_id", "executions", "p50_ns", "op_count", "heaviest_op_type")
    assert pipeline.report("models", store=store).select(columns).rows() == [
        (3, 7, 1000, stand_in.EXECUTION_NS, 3000, "Conv2D")
    ]
    ops = pipeline.report("ops", store=store).select("name", "op_type", "count")
    assert set(ops.rows()) == {(*op, 1000) for op in stand_in.OPS}
