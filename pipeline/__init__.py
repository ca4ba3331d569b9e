"""Raw Ascend NPU profiles in, per-model and per-step timing out.

Each command is the function of the same name here, with the same options. They are imported on
first use, so that a command pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.errors import PipelineError as PipelineError
    from pipeline.errors import UsageError as UsageError
    from pipeline.exports.api import export as export
    from pipeline.ingestion.api import IngestError as IngestError
    from pipeline.ingestion.api import ingest as ingest
    from pipeline.nightly.accept import accept as accept
    from pipeline.nightly.check import CheckError as CheckError
    from pipeline.nightly.check import RegressionError as RegressionError
    from pipeline.nightly.check import check as check
    from pipeline.nightly.compare import compare as compare
    from pipeline.query.api import sql as sql
    from pipeline.reports.api import report as report
    from pipeline.store.pruning import prune as prune
    from pipeline.strings import hash_id as hash_id
    from pipeline.synthetic.api import demo as demo
    from pipeline.workflow.api import run as run

_HOMES = {
    "CheckError": "nightly.check",
    "IngestError": "ingestion.api",
    "PipelineError": "errors",
    "RegressionError": "nightly.check",
    "UsageError": "errors",
    "accept": "nightly.accept",
    "check": "nightly.check",
    "compare": "nightly.compare",
    "demo": "synthetic.api",
    "export": "exports.api",
    "hash_id": "strings",
    "ingest": "ingestion.api",
    "prune": "store.pruning",
    "report": "reports.api",
    "run": "workflow.api",
    "sql": "query.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipeline' has no attribute '{name}'")
    return getattr(import_module(f"pipeline.{_HOMES[name]}"), name)
