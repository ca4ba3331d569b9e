import pytest

import pipeline
from pipeline.query.computed import COMPUTED
from tests.nightly.nights import Nights


@pytest.mark.parametrize("name", ["a [b] \\ c", "it's *?", "run=007", "a \\ b"])
def test_a_store_may_have_any_name(name, tmp_path):
    (tmp_path / name).mkdir()
    nights = Nights(tmp_path / name)
    nights.add_dump({1: [("Conv", 100)]}, executions=3)
    assert pipeline.sql("SELECT sum(duration_ns) FROM ops", store=nights.store).item() == 300


def test_a_flipped_bit_is_named_and_spoils_no_other_table(tmp_path):
    nights = Nights(tmp_path)
    nights.add_dump({1: [("Conv", 100)]}, executions=3)
    (path,) = nights.store.glob("captures/*/ops-*.parquet")
    content = bytearray(path.read_bytes())
    content[100] ^= 1
    path.write_bytes(content)
    with pytest.raises(pipeline.PipelineError, match=f"{path.name} is damaged"):
        pipeline.sql("SELECT count(*) FROM ops", store=nights.store)
    assert pipeline.sql("SELECT count(*) FROM steps", store=nights.store).item() == 3


def test_the_catalog_has_computed_tables_and_no_internal_views(demo_store):
    names = set(pipeline.sql("SHOW TABLES", store=demo_store)["name"])
    documented = set(pipeline.sql("FROM column_docs", store=demo_store)["table_name"])
    assert names == documented >= {*COMPUTED, "report_trend"}
    assert not any(name.startswith(("comparison_", "export_")) for name in names)
