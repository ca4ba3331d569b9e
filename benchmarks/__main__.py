"""Find the cases and run the chosen ones."""

import importlib
import os
import pkgutil
import platform
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import psutil
import typer

import benchmarks
from benchmarks.bench import Bench, Options
from benchmarks.results import Results
from benchmarks.vendor import Vendor

_QWEN = Path(__file__).parents[2] / "shared" / "captures" / "910b-qwen"
DEFAULT_REAL = _QWEN if _QWEN.is_dir() else None


def find_cases() -> dict[str, Callable[[Bench], None]]:
    names = (each.name for each in pkgutil.iter_modules(benchmarks.__path__))
    modules = (importlib.import_module(f"benchmarks.{name}") for name in names if name[0] != "_")
    return {name: case for each in modules for name, case in getattr(each, "CASES", {}).items()}


CASES = find_cases()


def main(
    vendor: Annotated[
        Path | None, typer.Option(exists=True, help="The vendor's msprof.py, to time beside ours.")
    ] = None,
    vendor_python: Annotated[
        str, typer.Option(help="The interpreter that runs it.", show_default="this one")
    ] = sys.executable,
    only: Annotated[
        str, typer.Option(help="Cases to run, in order, with commas between.")
    ] = ",".join(CASES),
    scale: Annotated[float, typer.Option(min=0, help="Multiplies every default size.")] = 1.0,
    size: Annotated[
        list[str] | None, typer.Option(metavar="CASE=N", help="One case's size, unscaled.")
    ] = None,
    real: Annotated[
        Path | None, typer.Option(exists=True, help="A real eager 910B capture, to repeat.")
    ] = DEFAULT_REAL,
    vendor_sample: Annotated[
        int, typer.Option(min=1, help="On how many of the tiny captures the vendor is timed.")
    ] = 20,
    work: Annotated[
        Path | None, typer.Option(help="For inputs, stores and results.jsonl. Needs 10 GB.")
    ] = None,
) -> None:
    """Time whole processes and check their answers. Exits 1 if one fails or is wrong."""
    chosen = only.split(",")
    sizes = {name: count for name, _, count in (each.partition("=") for each in size or [])}
    if unknown := {*chosen, *sizes} - set(CASES):
        raise typer.BadParameter(f"No case is called {min(unknown)}. Cases: {', '.join(CASES)}.")
    if not all(count.isdecimal() and int(count) for count in sizes.values()):
        raise typer.BadParameter("Write a size as in --size eager=30000.")

    work = (work or Path(tempfile.mkdtemp(prefix="pipeline-benchmarks-"))).resolve()
    work.mkdir(parents=True, exist_ok=True)
    options = Options(
        vendor=Vendor(vendor_python, vendor) if vendor else None,
        vendor_sample=vendor_sample,
        real=real,
        scale=scale,
        sizes={name: int(count) for name, count in sizes.items()},
    )
    typer.echo(f"Results also go to {work / 'results.jsonl'}", err=True)
    memory_gb = psutil.virtual_memory().total / 1e9
    typer.echo(
        f"{os.cpu_count()} {platform.machine()} cores, {memory_gb:.0f} GB,"
        f" Python {platform.python_version()}. Targets are meant for the default sizes.\n"
    )
    results = Results(work / "results.jsonl")
    for name in chosen:
        with tempfile.TemporaryDirectory(prefix=f"{name}-", dir=work) as folder:
            bench = Bench(name, Path(folder), options, results)
            with bench.reporting_failure("the rest of this case"):
                CASES[name](bench)
    raise typer.Exit(int(results.has_failures))


if __name__ == "__main__":
    typer.run(main)
