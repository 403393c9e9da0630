"""Temporary files with no name, so that not even `kill -9` can leave a user's audio behind."""

import io
import stat
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from voxsieve.app.files import FileName
from voxsieve.app.files.splice import Splice


class Spool:
    """Stands in for a pipe, under the pipe's name. Once `file` is written, any thread may read a `view`."""

    def __init__(self, name: str, pipe: FileName, file: BinaryIO, extension: str = "") -> None:
        self.name, self.pipe, self.file, self.extension = name, pipe, file, extension
        self._lock = Lock()

    def __str__(self) -> str:
        return self.name

    def view(self) -> BinaryIO:
        with self._lock:
            size = self.file.seek(0, io.SEEK_END)
        return io.BufferedReader(Splice(self.file, [range(size)], self._lock))


Place = FileName | Spool


def name_of(place: Place) -> FileName:
    """As the user gave it."""
    return place.pipe if isinstance(place, Spool) else place


def open_to_read(source: Place) -> BinaryIO:
    """Raises OSError or ValueError."""
    if isinstance(source, Spool):
        return source.view()
    mode = Path(source).stat().st_mode
    if stat.S_ISDIR(mode):
        next(Path(source).iterdir(), None)  # raises the true cause if it cannot be listed
    if not stat.S_ISREG(mode):
        raise ValueError("is a folder, a pipe or a device, not a file")
    return Path(source).open("rb")
