"""Slow work, done on other threads so that the pictures never wait."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from voxsieve.app.errors import UserError

Result = TypeVar("Result")


class Job:
    """`work` reads `cancelled` and writes `progress`, 0 to 1, on its own thread."""

    def __init__(self) -> None:
        self.cancelled = Event()
        self.progress = 0.0
        self.running = True

    def cancel(self) -> None:
        """Ask the work to stop. Neither its result nor its error will be delivered."""
        self.cancelled.set()


class Jobs(QObject):
    """Call it from the window's thread, which is also where results and errors are delivered."""

    _finished = pyqtSignal(object)

    def __init__(self, complain: Callable[[UserError], object]) -> None:
        super().__init__()
        self._complain = complain
        self._pool = ThreadPoolExecutor(thread_name_prefix="window job")
        self._running: set[Job] = set()
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        work: Callable[[Job], Result],
        then: Callable[[Result], object],
        failed: Callable[[], object] = lambda: None,
    ) -> Job:
        self._running.add(job := Job())
        future = self._pool.submit(work, job)
        future.add_done_callback(lambda _: self._finished.emit((job, future, then, failed)))
        return job

    def _deliver(
        self, outcome: tuple[Job, Future[Any], Callable[[Any], object], Callable[[], object]]
    ) -> None:
        job, future, then, failed = outcome
        job.running = False
        self._running.remove(job)
        if job.cancelled.is_set():
            return
        try:
            then(future.result())
        except UserError as error:
            failed()
            self._complain(error)

    def close(self) -> None:
        """Cancel every job and wait for it, so that no half-written file is left."""
        for job in self._running:
            job.cancel()
        self._pool.shutdown()
