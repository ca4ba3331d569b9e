"""Reading a store that may change meanwhile, or be damaged."""

from collections.abc import Callable
from typing import TypeVar

from pipeline.errors import PipelineError
from pipeline.store.folder import Store, StorePath
from pipeline.store.manifest import DamagedStoreError, Manifest

Result = TypeVar("Result")


def read_store(store: StorePath, read: Callable[[list[Manifest]], Result]) -> Result:
    """Call `read` with the store's captures, and again if one was replaced under it.

    Files are never changed in place, so a result is always from whole captures.
    """
    opened = Store.existing(store)
    while True:
        manifests = opened.manifests()
        try:
            return read(manifests)
        except PipelineError:
            raise
        except Exception as error:
            current = {folders[-1] for folders in opened.generations().values()}
            if all(each.folder in current for each in manifests):
                _name_damaged_file(manifests, error)
                raise


def _name_damaged_file(manifests: list[Manifest], error: Exception) -> None:
    import duckdb

    if isinstance(error, duckdb.ParserException | duckdb.CatalogException):
        return
    for manifest in manifests:
        if damaged := manifest.damaged_files(reads_contents=True):
            raise DamagedStoreError(
                f"{damaged[0]} is damaged or missing. Repair it with `pipeline ingest --force "
                f"{manifest.capture['path']}`, or delete the folder {manifest.folder}."
            ) from error
