"""The command line. A command parses its options and makes one call of the Python API."""

import logging
import os
import sys

import typer

from pipeline.cli import accept, check, compare, demo, export, ingest, prune, report, run, sql
from pipeline.errors import PipelineError
from pipeline.messages import log
from pipeline.output.cells import inert
from pipeline.process import quick_exit, tune_process

app = typer.Typer(
    help="Raw Ascend NPU profiles in, per-model and per-step timing out.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    ingest.ingest,
    report.report,
    sql.sql,
    export.export,
    compare.compare,
    check.check,
    accept.accept,
    run.run,
    prune.prune,
    demo.demo,
):
    app.command()(command)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        lines = map(inert, record.getMessage().split("\n"))
        print(prefix + "\n".join(lines), file=sys.stderr)


def main() -> None:
    tune_process()
    log.addHandler(_ToStderr())
    log.setLevel(logging.INFO)
    with quick_exit():
        _run()


def _run() -> None:
    try:
        app()
    except PipelineError as error:
        log.error(error)
        sys.exit(error.exit_code)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or "Broken pipe" in str(error):
            # The reader, such as `head`, has seen enough. Python must not try to flush again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(0)
        log.error(error)
        sys.exit(1)
