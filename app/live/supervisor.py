"""Runs the engine's child process, and starts another whenever it dies or falls silent."""

from collections.abc import Callable
from dataclasses import replace
from threading import Event, Lock, Thread
from typing import Any

from voxsieve.app.live.child import Child
from voxsieve.app.live.log import log, log_path
from voxsieve.app.live.model import Health, Snapshot, State
from voxsieve.app.live.protocol import Orders, Report

FIRST_PAUSE_SECONDS = 0.5  # before a new child; it doubles with each one in a row that dies young
LONGEST_PAUSE_SECONDS = 30
GROWN_REPORTS = 50  # a child that sent this many did not die young
MAX_FAILED_STARTS = 3  # in a row with no report at all; then only a new route brings another try
EXIT_SECONDS = 1.4


class Supervisor:
    """One thread calls the methods. Another calls `on_sound(snapshot, health, fresh)` for each report.

    A report is fresh if the child had carried out the latest order that has a serial.
    """

    def __init__(self, orders: Orders, on_sound: Callable[[Snapshot, Health, bool], None]) -> None:
        self.orders = orders
        self.health = Health()
        self._on_sound = on_sound
        self._lock = Lock()
        self._closing = False
        self._wanted = Event()  # ends the pause between two children
        self._child: Child | None = None
        self._childs_health = Health()  # the last, whose counts are from the child's own start
        self._thread = Thread(target=self._supervise, name="supervisor", daemon=True)
        self._thread.start()

    def order(self, **changes: Any) -> None:
        with self._lock:
            self._order(changes)

    def order_anew(self, health: Health, **changes: Any) -> None:
        """Give an order that makes earlier reports stale, and show `health` until the child answers it."""
        with self._lock:
            self.health = health
            self._order(changes | {"serial": self.orders.serial + 1})
            if changes.get("route"):
                self._wanted.set()

    def _order(self, changes: dict[str, Any]) -> None:
        self.orders = replace(self.orders, **changes)
        if self._child:
            self._child.order(changes)

    def close(self) -> None:
        with self._lock:
            self._closing, child = True, self._child
            self._wanted.set()
        if child:
            child.dismiss()
            self._thread.join(EXIT_SECONDS)
            child.kill()

    def _supervise(self) -> None:
        pause, failed_starts = FIRST_PAUSE_SECONDS, 0
        while not self._closing:
            cause, reports = self._run_child()
            with self._lock:
                if self._closing:
                    return
                self._wanted.clear()
            log(f"the sound engine stopped: {cause}")
            failed_starts = 0 if reports else failed_starts + 1
            if failed_starts >= MAX_FAILED_STARTS:
                problem = f"the sound engine cannot start ({cause}); see {log_path()}"
                self._take_health(Health(State.FAILED, problem))
                self._wanted.wait()
                continue
            if self.health.state is State.WAITING and reports:  # it had said what was wrong
                self._take_health(Health(State.WAITING, self.health.problem))
            else:
                problem = f"the sound engine stopped ({cause}), and is starting again; see {log_path()}"
                self._take_health(Health(State.WAITING, problem))
            pause = FIRST_PAUSE_SECONDS if reports >= GROWN_REPORTS else pause
            self._wanted.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _run_child(self) -> tuple[str, int]:
        """Returns why it ended, and how many reports it had sent."""
        with self._lock:
            if self._closing:
                return "", 0
            try:
                self._child = child = Child(self._take_message)
            except OSError as error:
                return str(error), 0
            self._childs_health = Health()
            child.order(vars(self.orders))
        return child.wait(), child.reports

    def _take_message(self, message: Report | Health) -> None:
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
                self.health = replace(self._counted(health, 0, 0), position=self.orders.position)
        self._on_sound(Snapshot(), self.health, True)

    def _take_report(self, report: Report) -> None:
        with self._lock:
            before, now = self._childs_health, report.health
            dropouts, splices = max(now.dropouts - before.dropouts, 0), max(now.splices - before.splices, 0)
            if dropouts or splices:
                self._childs_health = now
            if fresh := report.serial == self.orders.serial:
                self.orders = replace(self.orders, **report.resume)
                if not self._still_waiting(now):
                    self.health = self._counted(now, dropouts, splices)
        self._on_sound(report.snapshot, now, fresh)

    def _counted(self, health: Health, dropouts: int, splices: int) -> Health:
        """With the counts so far, and these more."""
        so_far = self.health
        return replace(health, dropouts=so_far.dropouts + dropouts, splices=so_far.splices + splices)
