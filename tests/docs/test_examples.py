"""Blocks marked console, sql or python run, page by page, beside a store that holds the demo."""

import re
import shlex
import shutil

import pytest
from typer.testing import CliRunner

import pipeline
from pipeline.cli import app
from pipeline.synthetic import Workload, write_run
from tests.support import ROOT


def examples(page):
    return re.findall(r"(?ms)^```(console|sql|python)\n(.*?)^```", page.read_text("utf-8"))


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, demo_store, tmp_path, monkeypatch):
    shutil.copytree(demo_store, tmp_path / "trace-store")
    write_run(tmp_path / "profiles", Workload(steps=6, collectives=True), ranks=2)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, text in examples(page):
        if language == "sql":
            assert pipeline.sql(text).width, text
        elif language == "python":
            exec(text, namespace)
        else:
            for command in re.findall(r"(?m)^\$ pipeline (.+)", text.replace("\\\n", "")):
                result = CliRunner().invoke(app, shlex.split(command, comments=True))
                assert result.exit_code == 0, f"{command}: {result.exception or result.stderr}"
