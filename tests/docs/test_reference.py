import inspect
import re
from collections import Counter

import pytest

import pipeline
from docs.generate import command_names, findings, pages
from pipeline.cli import app
from pipeline.query.catalog import files_in
from pipeline.schema import TABLES
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = [each.callback for each in app.registered_commands]


def test_generated_pages_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert not stale, "run `python -m docs.generate`"


@pytest.mark.parametrize("command", COMMANDS, ids=command_names())
def test_a_command_has_an_example_and_help_for_each_option(command):
    assert f"Example: pipeline {command.__name__}" in command.__doc__
    parameters = inspect.signature(command).parameters.values()
    assert [each.name for each in parameters if not each.annotation.__metadata__[0].help] == []


@pytest.mark.parametrize("command", COMMANDS, ids=command_names())
def test_a_command_is_a_documented_function_with_the_same_options(command):
    function = getattr(pipeline, command.__name__)
    assert set(inspect.signature(command).parameters) <= set(inspect.signature(function).parameters)
    assert f"`{command.__name__}(" in (ROOT / "docs/python.md").read_text("utf-8")


def test_every_column_of_every_table_view_and_report_is_documented(demo_store):
    views = [*files_in("views").values(), *files_in("reports").values()]
    assert [each.name for each in views if not (each.summary and each.grain)] == []
    columns, documented = (
        set(pipeline.sql(f"SELECT table_name, column_name FROM {source}", store=demo_store).rows())
        for source in ("duckdb_columns() WHERE NOT internal", "column_docs WHERE meaning <> ''")
    )
    # A view's * stands for the columns that it takes over from another.
    names = {column for _, column in documented}
    taken_over = {row for row in columns if (row[0], "*") in documented and row[1] in names}
    public = {*TABLES, *(each.view for each in views)}
    assert {row for row in columns - documented - taken_over if row[0] in public} == set()
    assert {column for _, column in documented - columns} <= {"*"}


def test_every_diagnostic_is_listed_under_a_code_of_its_own():
    sources = (path.read_text("utf-8") for path in ROOT.glob("pipeline/**/*.py"))
    declared = [code for text in sources for code in re.findall(r'\bFinding\(\s*"(\w+)"', text)]
    assert Counter(declared) == Counter({each.code for each in findings()})


def test_warnings_and_errors_say_what_to_do():
    serious = [each for each in findings() if each.severity != "info"]
    assert [each.code for each in serious if each.advice == "Nothing to do."] == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", path.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
