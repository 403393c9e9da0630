"""Notices a call into the sound system that does not return, as every call does on a frozen server."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

QUICK_SECONDS = 1.0  # for a question
SLOW_SECONDS = 4.0  # for opening or closing a device
HOPELESS_SECONDS = 6.0


class Watchdog:
    """One thread makes its calls inside `watching`, and another reads `late` and `hopeless`."""

    def __init__(self) -> None:
        self._call: tuple[float, float] | None = None

    @contextmanager
    def watching(self, patience: float = SLOW_SECONDS) -> Iterator[None]:
        self._call = (time.monotonic(), patience)
        try:
            yield
        finally:
            self._call = None

    @property
    def late(self) -> bool:
        call = self._call
        return call is not None and time.monotonic() - call[0] > call[1]

    @property
    def hopeless(self) -> bool:
        call = self._call
        return call is not None and time.monotonic() - call[0] > HOPELESS_SECONDS
