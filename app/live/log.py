"""What the engine's child process prints, kept in a file of bounded size."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_log_path

MAX_BYTES = 500_000  # then the file takes the place of the one before it


def log_path() -> Path:
    return user_log_path("voxsieve", appauthor=False) / "engine.log"


def log(line: str) -> None:
    """Any thread may call it. A log that cannot be written must not stop the sound."""
    path = log_path()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}", file=file)
            full = file.tell() > MAX_BYTES
        if full:
            path.replace(path.with_suffix(".old.log"))
