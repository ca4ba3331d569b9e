"""Builds the stand-in for CANN's libraries, and plays the device through it."""

import ctypes
import subprocess
from pathlib import Path

MISSING_ID = 404  # subscribing to it fails
STUCK_ID = 500  # unsubscribing from it fails
OPS = (("conv1", "Conv2D"), ('block,"1"/激活', "Relu"), ("fc", "MatMul"))
EXECUTION_NS = 10_000


def build(folder):
    """Compiles the libraries into `folder`. Each folder has its own state once loaded."""
    folder.mkdir()
    source = Path(__file__).with_name("stand_in.c")
    library = folder / "libmsprofiler.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    (folder / "libprofapi.so").symlink_to(library)
    return Device(folder)


class Device:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.library = ctypes.CDLL(str(self.folder / "libmsprofiler.so"))
        text, time = ctypes.c_char_p, ctypes.c_uint64
        self.library.stand_in_run.argtypes = text, text, ctypes.c_uint32, time, time
        self.now_ns = 10**9

    def variable(self, name, kind=ctypes.c_int):
        return kind.in_dll(self.library, f"stand_in_{name}")

    def execute(self, times=1, flush=True):
        """Runs OPS, 1 us each, and their bracket. Without `flush`, unsubscribing delivers them."""
        run = self.library.stand_in_run
        for _ in range(times):
            for position, (name, op_type) in enumerate(OPS):
                start = self.now_ns + 1000 + 2000 * position
                run(name.encode(), op_type.encode(), 77, start, start + 1000)
            run(b"keypoint_op", b"na", 0, self.now_ns, self.now_ns + EXECUTION_NS)
            self.now_ns += 2 * EXECUTION_NS
        if flush:
            self.library.stand_in_flush()
