import re
from dataclasses import replace

import pytest

import pipeline
from pipeline.workflow.settings import KEYS, read_workflow
from tests.support import ROOT

EXAMPLE = ROOT / "workflows" / "nightly.toml"
RUNS = '[ingest]\nruns = "captures/*"\n'


def test_the_example_shows_every_key_with_a_value_that_works(tmp_path):
    (file := tmp_path / "a.toml").write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", EXAMPLE.read_text()))
    workflow = read_workflow(file)
    assert all(getattr(workflow, key.rpartition(".")[2]) for key in KEYS)


def test_a_file_from_notepad_is_the_same(tmp_path):
    (file := tmp_path / "a.toml").write_text(EXAMPLE.read_text(), "utf-8-sig", newline="\r\n")
    assert read_workflow(file) == replace(read_workflow(EXAMPLE), file=file)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "'ingest.runs' is missing"),
        ("[ingest]\nruns = [1]", "'ingest.runs' is wrong. It must be text"),
        ('[ingest]\nruns = "data\\new"', "'ingest.runs' is wrong.* Write paths with /"),
        ("[ingest]\nruns = captures", "not valid TOML.*line 2.* in 'runs = captures'"),
        ('workload =\xa0"a"', r"not valid TOML.*workload =\\xa0"),
        (RUNS + "[prune]\nkepe = 3", r"no key 'prune.kepe'. Did you mean 'keep', under \[prune\]"),
        (RUNS + 'workload = "a"', "'ingest.workload'.* above the first section"),
        (RUNS + "[[prune]]\nkeep = 3", r"Write it once, as the section \[prune\]"),
        (RUNS + "[alerts]", "no key 'alerts'. The keys are"),
        (RUNS + 'strict = "no"', "'ingest.strict' is wrong. It must be true or false"),
        (RUNS + 'memory_limit = "much"', "'ingest.memory_limit' is wrong"),
        (RUNS + "[prune]\nkeep = true", "'prune.keep' is wrong"),
        (RUNS + "[prune]\nolder_than = 30", "'prune.older_than' is wrong.* such as 36h"),
        (RUNS + "[check]\nmin_change = 2", "'check.min_change' is wrong.* such as 2%"),
        (RUNS + '[reports]\nfiles = ["../ops.csv"]', "'reports.files' is wrong.* Choose from"),
        (RUNS + '[reports]\nfiles = ["ops.xlsx"]', "'reports.files' is wrong.* must end in"),
        (RUNS.encode("utf-16"), "is not UTF-8 text"),
        pytest.param("a = " + "[" * 10_000, "not valid TOML", id="deep"),
        pytest.param("#" * 1_000_001, "has over 1,000,000 characters", id="long"),
    ],
)
def test_a_mistake_is_named_before_anything_is_done(tmp_path, store, content, message):
    file = tmp_path / "nightly.toml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(pipeline.UsageError, match=f"^{file}.*{message}"):
        pipeline.run(file, store=store)
    assert not store.exists()
