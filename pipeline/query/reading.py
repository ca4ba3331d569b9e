"""Reading a store that may change meanwhile, or be damaged."""

from collections.abc import Callable
from typing import TypeVar

from pipeline.store.folder import Store, StorePath
from pipeline.store.manifest import Manifest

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
        except Exception as error:
            current = {folders[-1] for folders in opened.generations().values()}
            if all(each.folder in current for each in manifests):
                if _may_be_damage(error):
                    for each in manifests:
                        each.require_sound()
                raise


def _may_be_damage(error: Exception) -> bool:
    """Whether it is worth reading the whole store to name a damaged file."""
    import duckdb

    of_the_query = (
        duckdb.ParserException,
        duckdb.CatalogException,
        duckdb.BinderException,
        duckdb.DataError,
    )
    return isinstance(error, duckdb.Error) and not isinstance(error, of_the_query)
