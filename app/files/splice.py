"""A read-only view of a file with some bytes replaced, so that a header can be mended without a copy."""

import io
from bisect import bisect_right
from contextlib import AbstractContextManager, nullcontext
from itertools import accumulate
from typing import Any, BinaryIO

Part = bytes | range  # new bytes, or a stretch of the file


class Splice(io.RawIOBase):
    """It has a position of its own, so several may share a file if they share a `lock`."""

    def __init__(self, file: BinaryIO, parts: list[Part], lock: AbstractContextManager | None = None) -> None:
        self._lock = lock or nullcontext()
        self._file = file
        self._parts = parts
        self._starts = list(accumulate(map(len, parts), initial=0))
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._starts[-1])[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        data, size = b"", self._starts[-1] if size < 0 else size
        index = bisect_right(self._starts, self._position) - 1
        while index < len(self._parts) and len(data) < size:
            part = self._parts[index][self._position + len(data) - self._starts[index] :]
            part = part[: size - len(data)]
            if isinstance(part, range):
                with self._lock:
                    self._file.seek(part.start)
                    part = self._file.read(len(part))
            data += part
            index += 1
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def patched(size: int, patches: dict[int, bytes]) -> list[Part]:
    """A file's first `size` bytes, with others laid over them at those places."""
    parts: list[Part] = []
    position = 0
    for at, data in sorted(patches.items()):
        parts += [range(position, at), data]
        position = at + len(data)
    return [*parts, range(position, size)]
