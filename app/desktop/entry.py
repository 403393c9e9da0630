"""What the three systems' entries share."""

import sys
from pathlib import Path
from typing import Protocol

from voxsieve.app.errors import blaming
from voxsieve.app.files.atomic import whole_or_nothing

AT_LOGIN = ["gui", "--tray"]
SUMMARY = "Remove noise from your microphone"


class Entry(Protocol):
    """Something that the desktop knows of voxsieve. The methods raise `UserError`."""

    @property
    def exists(self) -> bool: ...

    def add(self) -> None: ...

    def remove(self) -> None: ...


class FileEntry:
    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self._content = path, content

    @property
    def exists(self) -> bool:
        return self.path.is_file()

    def add(self) -> None:
        with blaming(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with whole_or_nothing(self.path, overwrite=True) as file:
                file.write(self._content)

    def remove(self) -> None:
        with blaming(self.path):
            self.path.unlink(missing_ok=True)


def command(words: list[str], python: str = "") -> list[str]:
    """By Python's whole path, as a desktop's PATH seldom holds a virtual environment."""
    return [python or sys.executable, "-P", "-m", "voxsieve.app", *words]
