"""Runs the engine's child process, and starts another whenever it dies or falls silent."""

import os
import pickle
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, Any

from voxsieve.app.live.devices import python_running
from voxsieve.app.live.model import Health, Snapshot, State
from voxsieve.app.live.protocol import Orders, Report, send

CHECK_SECONDS = 0.5
# Checks are counted, not timed, so that being suspended together with the child is no fault of the child's.
SILENT_CHECKS = 30
RESPAWN_SECONDS = 0.5
EXIT_SECONDS = 1.4
STOPPED = "the sound engine stopped unexpectedly, and is starting again"


class Supervisor:
    """One thread calls the methods. Another calls `on_sound(snapshot, health, fresh)` for each report.

    A report is fresh if the child had carried out the latest order that has a serial.
    """

    def __init__(self, orders: Orders, on_sound: Callable[[Snapshot, Health, bool], None]) -> None:
        self.orders = orders
        self.health = Health()
        self._on_sound = on_sound
        self._lock = Lock()
        self._closing = Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._outbox: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self._silent_checks = 0
        self._childs_dropouts = 0
        self._thread = Thread(target=self._supervise, name="supervisor", daemon=True)
        self._thread.start()

    def order(self, **changes: Any) -> None:
        with self._lock:
            self.orders = replace(self.orders, **changes)
            self._outbox.put(changes)

    def order_anew(self, health: Health, **changes: Any) -> None:
        """Give an order that makes earlier reports stale, and show `health` until the child answers it."""
        with self._lock:
            changes["serial"] = self.orders.serial + 1
            self.orders, self.health = replace(self.orders, **changes), health
            self._outbox.put(changes)

    def close(self) -> None:
        with self._lock:
            self._closing.set()
            self._outbox.put(None)
        self._thread.join(EXIT_SECONDS)
        if self._process:
            self._process.kill()
            self._process.wait()

    def _supervise(self) -> None:
        while process := self._spawn():
            writer = Thread(target=_write, args=(self._outbox, process.stdin), name="orders", daemon=True)
            reader = Thread(target=self._read, args=(process.stdout,), name="reports", daemon=True)
            writer.start()
            reader.start()
            self._silent_checks = 0
            while reader.is_alive() and self._silent_checks < SILENT_CHECKS:
                self._silent_checks += 1
                reader.join(CHECK_SECONDS)
            process.kill()
            process.wait()
            reader.join()
            self._outbox.put(None)
            waiting = self.health.state is State.WAITING
            self._take_health(Health(State.WAITING, self.health.problem if waiting else STOPPED))
            self._closing.wait(RESPAWN_SECONDS)

    def _spawn(self) -> subprocess.Popen[bytes] | None:
        with self._lock:
            if self._closing.is_set():
                return None
            self._outbox = SimpleQueue()
            self._outbox.put(vars(self.orders))
            self._childs_dropouts = 0
            self._process = subprocess.Popen(
                python_running("voxsieve.app.live.worker"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # ALSA's chatter; our own faults come as reports
                # A frame is too small to share, and idle BLAS threads spin.
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            )
            return self._process

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                message = pickle.load(pipe)
                self._silent_checks = 0
                if isinstance(message, Report):
                    self._take_report(message)
                elif not self._still_waiting(message):
                    self._take_health(message)

    def _still_waiting(self, news: Health) -> bool:
        """A new child's start does not end the fault that ended the last one."""
        return self.health.state is State.WAITING and news.state is State.STARTING

    def _take_health(self, health: Health) -> None:
        """The word of a child that is loading, or is no more."""
        with self._lock:
            if self.orders.route is not None:
                self.health = replace(health, dropouts=self.health.dropouts, position=self.orders.position)
        self._on_sound(Snapshot(), self.health, True)

    def _take_report(self, report: Report) -> None:
        with self._lock:
            new_dropouts = max(report.health.dropouts - self._childs_dropouts, 0)
            self._childs_dropouts += new_dropouts
            if fresh := report.serial == self.orders.serial:
                self.orders = replace(self.orders, **report.resume)
                if not self._still_waiting(report.health):
                    self.health = replace(report.health, dropouts=self.health.dropouts + new_dropouts)
        self._on_sound(report.snapshot, report.health, fresh)


def _write(outbox: SimpleQueue[dict[str, Any] | None], pipe: IO[bytes]) -> None:
    with suppress(OSError), pipe:  # the child has died, which the reader notices
        while (changes := outbox.get()) is not None:
            send(pipe, pickle.dumps(changes, pickle.HIGHEST_PROTOCOL))
