"""The shape of a capture on disk. Discovery uses this, so it imports nothing heavy."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_DEVICE_FOLDER = re.compile(r"device_(\d{1,4})", re.ASCII)
_WRAPPER_INFO = re.compile(r"profiler_info(_\d+)?\.json", re.ASCII)
_METADATA = re.compile(
    r"(info\.json|sample\.json|start_info|(host|dev)_start\.log|end_info)(\.\d+)?"
)
_OLD_DATA = re.compile(r"(Framework|AclModule|runtime\.api|HCCL|hwts\.log\.data)\..*")
_EXPORT = re.compile(
    r"(op_summary|op_statistic|task_time|api_statistic|kernel_details).*\.csv|msprof_\d+\.(db|json)"
)

MARKER_FILE = re.compile(r"\.(msproftx|msproftx_ex|mark_ex)\.[^/]*slice_\d+$")
FRAMEWORK_RANGES = Path("FRAMEWORK", "torch.op_range")
WRAPPER_FOLDERS = frozenset({"FRAMEWORK", "logs"})
EXPORT_FOLDERS = frozenset(
    {"ASCEND_PROFILER_OUTPUT", "mindstudio_profiler_output", "mindstudio_profiler_log"}
)
"""Written by the vendor's analyser. They are never input."""


def is_capture(folder: Path, subfolders: Collection[str]) -> bool:
    """Whether a folder holds one process's recording, whatever it is called."""
    return any(
        entry == "data" or _METADATA.fullmatch(entry)
        for name in subfolders
        if name == "host" or _DEVICE_FOLDER.fullmatch(name)
        for entry in os.listdir(folder / name)
        if entry != "data" or any(".slice_" in each for each in os.listdir(folder / name / entry))
    )


def is_part_of_capture(folder: Path) -> bool:
    """Whether a folder is the `host` or a `device_N` of a capture."""
    return is_capture(folder.parent, [folder.name])


def is_wrapper(file_names: Collection[str]) -> bool:
    return any(_WRAPPER_INFO.fullmatch(name) for name in file_names)


def is_old_layout(folder: Path, subfolders: Collection[str], file_names: Collection[str]) -> bool:
    """Whether a folder is from the generation that kept host and device records in one `data`."""
    if "data" not in subfolders:
        sides = (folder / name for name in subfolders if _DEVICE_FOLDER.fullmatch(name))
        return "host" not in subfolders and any(_has_old_data(side) for side in sides)
    has_metadata = any(map(_METADATA.fullmatch, file_names))
    return _has_old_data(folder) or (
        folder.name.startswith("JOB") and (has_metadata or len(subfolders) == 1)
    )


def _has_old_data(folder: Path) -> bool:
    return any(_OLD_DATA.fullmatch(path.name) for path in folder.glob("data/*"))


def has_exports(subfolders: Collection[str], file_names: Collection[str]) -> bool:
    return not EXPORT_FOLDERS.isdisjoint(subfolders) or any(map(_EXPORT.fullmatch, file_names))


def device_folders(folder: Path) -> dict[int, Path]:
    matches = (_DEVICE_FOLDER.fullmatch(name) for name in os.listdir(folder))
    found = {int(match[1]): folder / match[0] for match in matches if match}
    return {number: path for number, path in sorted(found.items()) if path.is_dir()}


def wrapper_info_file(folder: Path) -> Path | None:
    """torch_npu's description of the capture, which lies beside it."""
    if not os.access(folder.parent, os.R_OK):
        return None
    names = sorted(filter(_WRAPPER_INFO.fullmatch, os.listdir(folder.parent)))
    return folder.parent / names[-1] if names else None


def input_files(folder: Path) -> list[str]:
    """Every file that the result depends on, relative to the capture."""
    files = []
    # Paths are text here: making a Path for each would dominate a search of thousands of captures.
    for side in os.listdir(folder):
        if side == "host" or _DEVICE_FOLDER.fullmatch(side):
            with suppress(FileNotFoundError, NotADirectoryError):
                names = os.listdir(f"{folder}/{side}")
                files += [f"{side}/{name}" for name in names if _METADATA.fullmatch(name)]
                names = os.listdir(f"{folder}/{side}/data")
                files += [f"{side}/data/{name}" for name in names if not name.endswith(".complete")]
    if info := wrapper_info_file(folder):
        files.append(f"../{info.name}")
        if (folder.parent / FRAMEWORK_RANGES).is_file():
            files.append(f"../{FRAMEWORK_RANGES}")
    return sorted(files)
