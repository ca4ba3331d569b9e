"""The files in sql/, each one SELECT under a header that documents it:

-- What it answers, in a sentence.
-- One row per ...
-- Covers: the workload.    (only if it needs the earlier runs too)
-- If empty: what to tell the user.
--
-- Columns:
--   name: its meaning, which may go on
--     over further lines.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

_PACKAGED = Path(__file__).parent / "sql"
SQL_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "sql"


@dataclass(frozen=True)
class SqlFile:
    path: Path

    @property
    def name(self) -> str:
        """As it is typed on the command line."""
        return self.path.stem.replace("_", "-")

    @property
    def view(self) -> str:
        """sql/views/x.sql is the view x, sql/reports/x.sql is report_x, and so on."""
        folder = self.path.parent.name
        return (
            self.path.stem if folder == "views" else f"{folder.removesuffix('s')}_{self.path.stem}"
        )

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @cached_property
    def _header(self) -> list[str]:
        """Its entries, each with its continuation lines joined on."""
        header = re.match(r"(--.*\n)*", self.text)
        lines = re.sub(r"\n-- {5,}", " ", header[0] if header else "").splitlines()
        return [line.removeprefix("--").removeprefix(" ") for line in lines]

    @property
    def summary(self) -> str:
        return self._header[0]

    @property
    def grain(self) -> str:
        return self.entry("One row per ").removesuffix(".")

    @property
    def covers_workload(self) -> bool:
        return self.entry("Covers: ") == "the workload."

    @property
    def columns(self) -> dict[str, str]:
        entries = (re.fullmatch(r"  ([^ :][^:]*): (.+)", line) for line in self._header)
        return {entry[1]: entry[2] for entry in entries if entry}

    def entry(self, opening: str) -> str:
        """The rest of the header's entry that opens so, or nothing."""
        return next(
            (line.removeprefix(opening) for line in self._header if line.startswith(opening)), ""
        )


@cache
def sql_files() -> dict[str, SqlFile]:
    """By the name of the view."""
    files = map(SqlFile, sorted(SQL_FOLDER.glob("*/*.sql")))
    return {file.view: file for file in files}


def public_files() -> list[SqlFile]:
    """Those that users are shown. The others serve one command, and need its variables."""
    return [*files_in("views").values(), *files_in("reports").values()]


@cache
def macro_files() -> dict[str, SqlFile]:
    """sql/x.sql defines the macro x."""
    return {path.stem: SqlFile(path) for path in SQL_FOLDER.glob("*.sql")}


def files_in(folder: str) -> dict[str, SqlFile]:
    """By the name that is typed."""
    return {file.name: file for file in sql_files().values() if file.path.parent.name == folder}


def names_in(query: str) -> set[str]:
    """Every word of a query that could be a view's name."""
    return set(re.findall(r"\w+", re.sub(r"(?m)^\s*--.*", "", query).lower()))


def with_dependencies(names: Iterable[str]) -> list[str]:
    """The names and all that their files name, each after those that it needs."""
    ordered: list[str] = []
    seen: set[str] = set()

    def visit(wanted: Iterable[str]) -> None:
        for name in sorted(wanted):
            if name not in seen:
                seen.add(name)
                if file := sql_files().get(name):
                    visit(names_in(file.text))
                ordered.append(name)

    visit(names)
    return ordered
