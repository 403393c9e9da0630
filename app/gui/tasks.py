"""Slow work, done on other threads so that the pictures never wait."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from voxsieve.app.errors import UserError

Result = TypeVar("Result")


class Task:
    """`work` reads `cancelled` and writes `progress`, 0 to 1, on its own thread."""

    def __init__(self) -> None:
        self.cancelled = Event()
        self.progress = 0.0
        self.running = True

    def cancel(self) -> None:
        """Ask the work to stop. Neither its result nor its error will be delivered."""
        self.cancelled.set()


class Tasks(QObject):
    """Call it from the window's thread, which is also where results and errors are delivered."""

    _finished = pyqtSignal(object)

    def __init__(self, complain: Callable[[UserError], object]) -> None:
        super().__init__()
        self._complain = complain
        self._pool = ThreadPoolExecutor(thread_name_prefix="window task")
        self._running: set[Task] = set()
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        work: Callable[[Task], Result],
        then: Callable[[Result], object],
        failed: Callable[[], object] = lambda: None,
    ) -> Task:
        self._running.add(task := Task())
        future = self._pool.submit(work, task)
        future.add_done_callback(lambda _: self._finished.emit((task, future, then, failed)))
        return task

    def _deliver(
        self, outcome: tuple[Task, Future[Any], Callable[[Any], object], Callable[[], object]]
    ) -> None:
        task, future, then, failed = outcome
        task.running = False
        self._running.remove(task)
        if task.cancelled.is_set():
            return
        try:
            then(future.result())
        except UserError as error:
            failed()
            self._complain(error)

    def close(self) -> None:
        """Cancel every task and wait for it, so that no half-written file is left."""
        for task in self._running:
            task.cancel()
        self._pool.shutdown()
