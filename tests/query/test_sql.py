import polars as pl
import pytest

import pipeline

QUERY = "-- 算子\nSELECT count(*) AS ops\nFROM ops;\n"


def test_sums_come_back_as_integers(demo_store):
    rows = pipeline.sql("SELECT sum(duration_ns) AS total FROM ops", store=demo_store)
    assert rows.schema == {"total": pl.Int64}


def test_the_last_of_several_statements_is_returned(demo_store):
    query = (
        "CREATE TABLE slow AS FROM steps ORDER BY duration_ns DESC LIMIT 1; SELECT step FROM slow"
    )
    assert pipeline.sql(query, store=demo_store).item() == 8


def test_the_catalog_lists_tables_and_reports_with_their_meanings(demo_store):
    assert {"ops", "report_steps"} <= set(pipeline.sql("SHOW TABLES", store=demo_store)["name"])
    query = (
        "SELECT comment FROM duckdb_columns() WHERE table_name = 'ops' AND column_name = 'end_ns'"
    )
    assert pipeline.sql(query, store=demo_store).item() == "When it ended."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_is_read_as_editors_save_it(encoding, newline, demo_store, tmp_path):
    (tmp_path / "q.sql").write_text(QUERY, encoding, newline=newline)
    assert pipeline.sql(file=tmp_path / "q.sql", store=demo_store).item() == 3996


@pytest.mark.parametrize(
    ("text", "encoding"), [(QUERY, "utf-16"), (QUERY, "gbk"), ("FROM ops", "utf-16-le")]
)
def test_a_file_in_another_encoding_is_named(text, encoding, demo_store, tmp_path):
    (tmp_path / "q.sql").write_text(text, encoding)
    with pytest.raises(pipeline.PipelineError, match=r"q\.sql is not UTF-8"):
        pipeline.sql(file=tmp_path / "q.sql", store=demo_store)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("FROM opz", "opz"),
        ("SELECT nme FROM ops", "nme"),
        ("SELECT 'a'::INT", "Conversion"),
        (" ", "empty"),
    ],
)
def test_wrong_sql_gives_the_cause(query, cause, demo_store):
    with pytest.raises(pipeline.PipelineError, match=cause):
        pipeline.sql(query, store=demo_store)


def test_no_extension_is_fetched_unasked(demo_store):
    query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert pipeline.sql(query, store=demo_store)["value"].to_list() == ["false", "false"]


def test_a_missing_store_is_named_and_not_created(store):
    with pytest.raises(pipeline.PipelineError, match="pipeline ingest"):
        pipeline.sql("FROM ops", store=store)
    assert not store.exists()
