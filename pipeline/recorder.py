"""Records a CANN profiling subscription as a dump that `pipeline ingest` reads.

Op names exist only inside the profiled process, so this runs there. Copy this one file to the
CANN host: it needs Python 3.9 and nothing else.

    with Recorder("run.bin", device_id=0, model_id=model_id):
        ...  # execute the model
"""

from __future__ import annotations

import contextlib
import csv
import ctypes
import json
import os
import struct
import threading
import time
import warnings
from ctypes import POINTER, byref, c_char_p, c_int, c_int8, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

PROFILER, PROFAPI = "libmsprofiler.so", "libprofapi.so"
SUBSCRIPTIONS = {
    "model": (PROFILER, "aclprofModelSubscribe", "aclprofModelUnSubscribe"),
    "graph": (PROFILER, "aclgrphProfGraphSubscribe", "aclgrphProfGraphUnSubscribe"),
    "op": (PROFAPI, "ProfOpSubscribe", "ProfOpUnSubscribe"),
}
TIME_ON, NO_METRICS = 1, 0xFF
INDEX_AND_END = struct.Struct("<16xQ16xQ")
PIPE_BYTES = 1 << 16
EOF_WAIT_SECONDS = 5

# Subscriptions that did not end cleanly: CANN may still hold the address of their descriptor.
_abandoned: list[c_int] = []


class RecorderError(RuntimeError):
    """The subscription could not be started, or its recording is incomplete."""


class Recorder:
    """Writes `path`, `path.names.csv` and `path.meta.json` while its `with` block runs.

    Give `model_id` for a loaded model, `graph_id` for a GE graph, or neither for the ops that the
    calling thread launches. `library_dir` is needed only if CANN is not on the loader's path.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        device_id: int,
        model_id: int | None = None,
        graph_id: int | None = None,
        library_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        if model_id is not None and graph_id is not None:
            raise ValueError("give model_id or graph_id, not both")
        if model_id is not None:
            self._mode, self._target = "model", model_id
        elif graph_id is not None:
            self._mode, self._target = "graph", graph_id
        else:
            self._mode, self._target = "op", device_id
        self.path = Path(path).absolute()
        self.record_count = 0
        self._device_id = int(device_id)
        self._names_path = Path(f"{self.path}.names.csv")
        self._meta_path = Path(f"{self.path}.meta.json")
        self._library_dir = library_dir

    def __enter__(self) -> Recorder:
        self._cann = _Cann(self._mode, self._library_dir)
        self._failure: Exception | None = None
        self._meta: dict[str, Any] = {
            "device_id": self._device_id,
            "mode": self._mode,
            "started_unix_ns": time.time_ns(),
        }
        with contextlib.ExitStack() as undo:
            self._create_files(undo)
            read_end, write_end = os.pipe()
            self._write_end = c_int(write_end)  # CANN keeps its address, and sets -1 on closing it
            self._reader = threading.Thread(target=self._drain, args=(read_end,), daemon=True)
            self._reader.start()
            undo.callback(self._reader.join, EOF_WAIT_SECONDS)
            undo.callback(self._close_write_end)
            self._config = self._cann.create_config(TIME_ON, NO_METRICS, byref(self._write_end))
            if not self._config:
                raise RecorderError(f"{self.path}: aclprofCreateSubscribeConfig failed")
            undo.callback(self._cann.destroy_config, self._config)
            if code := self._cann.subscribe(self._target, self._config):
                raise RecorderError(
                    f"{self.path}: {self._cann.subscribe.__name__}({self._target}) failed with "
                    f"code {code}. Set the device and load the model first, and do not run "
                    "msprof or aclprofStart in the same process."
                )
            undo.pop_all()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        problem = self._stop()
        if problem and error_type is None:
            raise RecorderError(f"{self.path}: {problem}") from self._failure
        if problem:  # the program's own exception matters more
            warnings.warn(f"{self.path}: {problem}", RuntimeWarning, stacklevel=2)

    def _stop(self) -> str | None:
        """Ends the subscription, and says what went wrong if anything did."""
        # Unsubscribing flushes into the pipe, so the reader runs until CANN closes the write end.
        code = self._cann.unsubscribe(self._target)
        self._reader.join(None if self._write_end.value == -1 else 0 if code else EOF_WAIT_SECONDS)
        if self._reader.is_alive():
            _abandoned.append(self._write_end)
        else:
            self._cann.destroy_config(self._config)
        if code:
            name = self._cann.unsubscribe.__name__
            return f"{name} failed with code {code}, so the last records may be missing"
        if self._reader.is_alive():
            return "CANN did not close the pipe, so the last records may be missing"
        try:
            if self._failure is None:
                self._meta["ended_unix_ns"] = time.time_ns()
                self._write_meta()
        except OSError as error:
            self._failure = error
        if self._failure is not None:
            return f"recording stopped after {self.record_count} records: {self._failure}"
        return None

    def _create_files(self, undo: contextlib.ExitStack) -> None:
        try:
            self._dump = undo.enter_context(self.path.open("xb"))
            undo.callback(self.path.unlink)
            self._names = undo.enter_context(
                self._names_path.open("x", encoding="utf-8", newline="")
            )
            undo.callback(self._names_path.unlink)
            self._names.write("op_index,op_name,op_type\r\n")
            self._names.flush()
            undo.callback(self._meta_path.unlink, missing_ok=True)
            self._write_meta()
        except FileExistsError as error:
            raise RecorderError(f"{error.filename} exists; move it or give another path") from None
        except OSError as error:
            raise RecorderError(f"{self.path}: cannot be written: {error.strerror}") from error

    def _close_write_end(self) -> None:
        if self._write_end.value != -1:
            os.close(self._write_end.value)

    def _write_meta(self) -> None:
        draft = self._meta_path.with_name(f".{self._meta_path.name}.tmp")
        draft.write_text(json.dumps(self._meta, indent=2) + "\n", encoding="utf-8")
        draft.replace(self._meta_path)

    def _drain(self, read_end: int) -> None:
        with os.fdopen(read_end, "rb", buffering=0) as pipe:
            try:
                with self._dump, self._names:
                    pending = b""
                    while chunk := pipe.read(PIPE_BYTES):
                        read_ns = time.time_ns()
                        pending += chunk
                        whole = len(pending) - len(pending) % self._cann.record_size
                        if whole:
                            self._save(pending[:whole], read_ns)
                        pending = pending[whole:]
                    self._dump.write(pending)
            except Exception as error:
                self._failure = error
                while pipe.read(PIPE_BYTES):  # a full pipe would stall the profiled program
                    pass

    def _save(self, data: bytes, read_ns: int) -> None:
        rows, latest_end_ns = [], 0
        for at in range(0, len(data), self._cann.record_size):
            record = data[at : at + self._cann.record_size]
            op_index, end_ns = INDEX_AND_END.unpack_from(record)
            name, op_type = self._cann.name_and_type(record)
            if name or op_type:  # else CANN rejected the record, and its fields mean nothing
                rows.append((op_index, name, op_type))
                latest_end_ns = max(latest_end_ns, end_ns)
        # Names go first, so that a killed program leaves no record without its name.
        csv.writer(self._names).writerows(rows)
        self._names.flush()
        self._dump.write(data)
        self._dump.flush()
        self.record_count += len(data) // self._cann.record_size
        # A record is read after it ends, so the smallest difference is nearest to the truth.
        offset_ns = read_ns - latest_end_ns
        if latest_end_ns and offset_ns < self._meta.get("clock_offset_ns", offset_ns + 1):
            self._meta["clock_offset_ns"] = offset_ns
            self._write_meta()


class _Cann:
    """The C functions that one kind of subscription needs."""

    def __init__(self, mode: str, library_dir: str | os.PathLike[str] | None) -> None:
        def bind(library: str, name: str, *arguments: Any, returns: Any = c_int) -> Any:
            path = library if library_dir is None else str(Path(library_dir, library).absolute())
            try:
                function = ctypes.CDLL(path)[name]
            except (OSError, AttributeError) as error:
                raise RecorderError(
                    f"cannot load {name}: {error}. Source CANN's set_env.sh or give library_dir."
                ) from None
            function.argtypes, function.restype = arguments, returns
            return function

        library, subscribe, unsubscribe = SUBSCRIPTIONS[mode]
        self.subscribe = bind(library, subscribe, c_uint32, c_void_p)
        self.unsubscribe = bind(library, unsubscribe, c_uint32)
        self.create_config = bind(
            PROFILER, "aclprofCreateSubscribeConfig", c_int8, c_int, c_void_p, returns=c_void_p
        )
        self.destroy_config = bind(PROFILER, "aclprofDestroySubscribeConfig", c_void_p)
        record = (c_char_p, c_size_t, c_uint32)
        self._texts = [
            (
                bind(PROFILER, f"aclprofGetOp{field}Len", *record, POINTER(c_size_t)),
                bind(PROFILER, f"aclprofGetOp{field}", *record, c_char_p, c_size_t),
            )
            for field in ("Name", "Type")
        ]
        size = c_size_t()
        if code := bind(PROFILER, "aclprofGetOpDescSize", POINTER(c_size_t))(byref(size)):
            raise RecorderError(f"aclprofGetOpDescSize failed with code {code}")
        self.record_size = size.value

    def name_and_type(self, record: bytes) -> list[str]:
        """Empty where CANN has none. Fetching deletes CANN's entry, so it works only once."""
        texts = []
        for get_length, get_text in self._texts:
            length = c_size_t()
            failed = get_length(record, len(record), 0, byref(length))
            text = ctypes.create_string_buffer(length.value)
            failed = failed or get_text(record, len(record), 0, text, length)
            texts.append("" if failed else text.value.decode("utf-8", "replace"))
        return texts
