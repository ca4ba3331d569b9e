"""Files read end to end, so that nothing depends on how their bytes were sliced."""

import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path


class Concatenation:
    """It makes as few system calls as it can: after each, a thread queues for the interpreter."""

    def __init__(self, files: Iterable[str | Path]) -> None:
        self._files = deque(files)
        self._offset = 0

    def fill(self, buffer: memoryview) -> int:
        """Read until the buffer is full or the files end, and return how much was read."""
        filled = 0
        while self._files and filled < len(buffer):
            descriptor = os.open(self._files[0], os.O_RDONLY)
            try:
                while count := os.preadv(descriptor, [buffer[filled:]], self._offset):
                    filled += count
                    self._offset += count
            except OSError as error:
                error.filename = os.fspath(self._files[0])
                raise
            finally:
                os.close(descriptor)
            if filled < len(buffer):
                self._files.popleft()
                self._offset = 0
        return filled
