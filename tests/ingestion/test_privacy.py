import json

import polars as pl

import pipeline
from tests.support import shared, writable_copy

SECRET = "s3cr3t"
PRIVATE_KEYS = (
    "hostname", "mac", "pid_name", "OS", "jobInfo", "hostUid",
    "app", "app_dir", "app_parameters", "app_env", "result_dir",
)  # fmt: skip


def test_host_names_addresses_and_command_lines_reach_no_store_or_report(tmp_path, store):
    raw = writable_copy(shared("captures/910b-div-level1"), tmp_path / "raw")
    metadata = [*raw.glob("*/*/info.json*"), *raw.glob("*/*/sample.json")]
    for path in (each for each in metadata if each.suffix != ".done"):
        private = {key: f"{SECRET}-{key}" for key in PRIVATE_KEYS}
        private["netCard"] = [{"netCardName": SECRET, "mac": SECRET}]
        path.write_text(json.dumps(json.loads(path.read_text()) | private))
    pipeline.ingest(raw, store=store)

    texts = [path.read_text() for path in store.rglob("*.json")]
    texts += [pl.read_parquet(path).write_csv() for path in store.rglob("*.parquet")]
    texts += [str(pipeline.report(name, store=store).rows()) for name in ("overview", "health")]
    assert any("910B" in each for each in texts)
    assert not any(SECRET in each for each in texts)
