"""One run of the engine's child process, as its parent sees it."""

import os
import pickle
import subprocess
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from voxsieve.app.live.log import log
from voxsieve.app.live.model import Health
from voxsieve.app.live.processes import NO_CONSOLE, python_running
from voxsieve.app.live.protocol import Report, pack, send

CHECK_SECONDS = 0.5
# Checks are counted, not timed, so that being suspended together with the child is no fault of the child's.
SILENT_CHECKS = 30


class Child:
    """Any thread may call `order`, `dismiss` and `kill`. A thread of its own calls `on_message`."""

    def __init__(self, on_message: Callable[[Report | Health], None]) -> None:
        self.reports = 0
        self._on_message = on_message
        self._outbox: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self._silent_checks = 0
        self._last_words = ""
        self._process = process = subprocess.Popen(
            python_running("voxsieve.app.live.worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # A frame is too small to share, and idle BLAS threads spin.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            creationflags=NO_CONSOLE,
        )
        _start("orders", self._write, process.stdin)
        self._reader = _start("reports", self._read, process.stdout)
        self._logger = _start("log", self._log, process.stderr)

    def order(self, changes: dict[str, Any]) -> None:
        self._outbox.put(changes)

    def dismiss(self) -> None:
        """It closes its devices and ends."""
        self._outbox.put(None)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def wait(self) -> str:
        """Wait until it dies, or kill it once it falls silent. Returns the cause."""
        while self._reader.is_alive() and self._silent_checks < SILENT_CHECKS:
            self._silent_checks += 1
            self._reader.join(CHECK_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(CHECK_SECONDS)
        status = self._process.poll()
        self.kill()
        self.dismiss()
        self._reader.join()
        self._logger.join(CHECK_SECONDS)
        if status is None:
            return "it did not answer"
        if status < 0:
            return f"signal {-status}"
        return self._last_words or f"exit status {status}"

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # the child has died, which the reader notices
            while (changes := self._outbox.get()) is not None:
                send(pipe, pack(changes))

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                message = pickle.load(pipe)
                self._silent_checks = 0
                self.reports += isinstance(message, Report)
                self._on_message(message)

    def _log(self, pipe: IO[bytes]) -> None:
        with pipe:
            for raw in pipe:
                if line := raw.decode(errors="replace").rstrip():
                    self._last_words = line.strip()
                    log(line)


def _start(name: str, job: Callable[[Any], None], pipe: IO[bytes] | None) -> Thread:
    thread = Thread(target=job, args=(pipe,), name=name, daemon=True)
    thread.start()
    return thread
