"""Write the reference pages from the code: `python -m docs.generate`."""

import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from typer.testing import CliRunner

import pipeline
from pipeline.cli import app
from pipeline.diagnostics import Finding
from pipeline.query.catalog import SqlFile, files_in
from pipeline.query.computed import COMPUTED
from pipeline.schema import TABLES

FOLDER = Path(__file__).parent
_NOTICE = "<!-- Written by `python -m docs.generate`. Edit the code, not this page. -->"


def commands() -> Iterator[str]:
    yield """# Commands

Data goes to stdout; progress and messages go to stderr. CSV has a header row, and JSON is an \
array of objects. Only the table and Markdown forms round or shorten, and they say when they do."""
    exit_codes = [
        ("0", "Done. Warnings may have been printed; `--strict` turns them into exit 1."),
        ("1", "An input could not be used, or nothing was found. All other inputs were stored."),
        ("2", "Wrong usage"),
        ("3", "`check` or `run` found a regression"),
    ]
    yield _table(("Exit code", "Meaning"), exit_codes)
    for name in command_names():
        result = CliRunner().invoke(app, [name, "--help"], prog_name="pipeline", terminal_width=100)
        yield f"## {name}\n\n```text\n{result.stdout.strip()}\n```"


def tables() -> Iterator[str]:
    yield """# Tables and views

`pipeline sql` sees all of these, and each [report](reports.md) as `report_<name>`. The view \
`column_docs` holds this page as rows.

Times are 64-bit nanoseconds, in Unix time where the input has a wall clock. What is unknown is \
NULL. Every table has `capture_id`, which joins to `captures`. Tables marked *summary* outlive \
`pipeline prune`."""
    yield " · ".join(f"[{name}](#{name})" for name in TABLES)
    for table in TABLES.values():
        yield f"## {table.name}\n\nOne row per {table.grain}.{' *Summary.*' * table.is_summary}"
        rows = ((f"`{each.name}`", each.type, each.meaning) for each in table.own_columns)
        yield _table(("Column", "Type", "Meaning"), rows)
    yield "## Views"
    for view in COMPUTED.values():
        yield f"### {view.name}\n\nOne row per {view.grain}."
        yield _table(("Column", "Meaning"), ((f"`{c.name}`", c.meaning) for c in view.columns))
    for file in files_in("views").values():
        yield from _sql_file(f"### {file.view}", file)


def reports() -> Iterator[str]:
    files = files_in("reports")
    yield """# Reports

`pipeline report NAME` runs one SELECT from `sql/reports/` on one run, by default the latest. In \
`pipeline sql` the same report is the view `report_<name>`, with `_` for `-`, over the whole \
store. Tables for people show `_ns` columns with units and without the suffix."""
    yield _table(("Report", "Answers"), ((f"[{n}](#{n})", f.summary) for n, f in files.items()))
    for name, file in files.items():
        yield from _sql_file(f"## {name}", file)


def diagnostics() -> Iterator[str]:
    yield """# Diagnostics

Whatever is dropped, unmatched, unresolved or left unread is counted in the `diagnostics` table, \
which `pipeline report health` shows."""
    severities = {
        "error": "The capture lacks something essential. The rest is stored, and ingest exits 1.",
        "warning": "Data was lost or cannot be trusted. With `--strict`, ingest exits 1.",
        "info": "Healthy captures have these too.",
    }
    for severity, meaning in severities.items():
        found = (each for each in findings() if each.severity == severity)
        yield f"## {severity.capitalize()}\n\n{meaning}"
        rows = ((f"`{each.code}`", f"{each.meaning}.", each.advice) for each in found)
        yield _table(("Code", "Meaning", "What to do"), rows)


def command_names() -> list[str]:
    return [each.callback.__name__ for each in app.registered_commands if each.callback]


def findings() -> list[Finding]:
    names = (each.name for each in pkgutil.walk_packages(pipeline.__path__, "pipeline."))
    modules = (import_module(name) for name in names if not name.endswith("__main__"))
    values = (value for module in modules for value in vars(module).values())
    return sorted({each for each in values if isinstance(each, Finding)}, key=lambda f: f.code)


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join([_NOTICE, *page()]) + "\n"
        for page in (commands, tables, reports, diagnostics)
    }


def _sql_file(heading: str, file: SqlFile) -> Iterator[str]:
    yield f"{heading}\n\n{file.summary} One row per {file.grain}."
    yield _table(("Column", "Meaning"), ((f"`{n}`", text) for n, text in file.columns.items()))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    escapes = str.maketrans({"|": r"\|", "<": r"\<", "*": r"\*"})
    body = ([cell.translate(escapes) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
