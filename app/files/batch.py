"""Runs planned tasks side by side under one progress bar."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any

from voxsieve.app.errors import UserError, blaming, report
from voxsieve.app.files import pipes
from voxsieve.app.files.budget import Budget
from voxsieve.app.files.enhance import enhance_file
from voxsieve.app.files.faults import explaining
from voxsieve.app.files.plan import FileTask
from voxsieve.app.files.progress import ProgressBar
from voxsieve.app.files.spool import Place, Spool

TICK_SECONDS = 0.2


def enhance_all(tasks: Sequence[FileTask], cores: int, pipe_extension: str, **options: Any) -> int:
    """Report each task that fails, and return how many did. `options` are those of `enhance_file`.

    The calling thread only waits and draws, so Ctrl-C never lands in the middle of a write.
    """
    with ExitStack() as stack:
        places = [_spooled(task, pipe_extension, stack) for task in tasks]
        budget = Budget(cores)
        jobs = [partial(_enhance, budget, **place, **options) for place in places]
        failures = _run(jobs, [1 + task.size for task in tasks], cores)
        for kind, place in places[0].items():  # a task with a pipe is always alone
            if isinstance(place, Spool) and kind != "source" and not failures:
                pipes.send(place)
    return failures


def _spooled(task: FileTask, extension: str, stack: ExitStack) -> dict[str, Place]:
    places: dict[str, Place] = {
        kind: pipes.to_send(extension, stack) if path == "-" else path for kind, path in task.outputs.items()
    }
    return places | {
        "source": pipes.received(task.source, stack) if pipes.is_pipe(task.source) else task.source
    }


def _enhance(budget: Budget, source: Place, **options: Any) -> list[str]:
    for path in map(options.get, ("target", "residual", "plot")):
        if path and not isinstance(path, Spool):
            with blaming(path):
                Path(path).parent.mkdir(parents=True, exist_ok=True)
    with explaining(source), budget.share_for(source) as threads:
        return enhance_file(source, jobs=threads, **options)


def _run(jobs: Sequence[Callable[..., list[str]]], sizes: list[int], cores: int) -> int:
    done, total, cancel = [0.0] * len(jobs), sum(sizes), Event()

    def work(index: int) -> list[str]:
        def progress(share: float) -> None:
            done[index] = share * sizes[index]

        try:
            return jobs[index](progress=progress, cancel=cancel)
        finally:
            progress(1)

    finished: SimpleQueue[Future[list[str]]] = SimpleQueue()
    count = failures = 0
    pool = ThreadPoolExecutor(cores)
    with closing(ProgressBar()) as bar:
        try:
            for index in range(len(jobs)):
                pool.submit(work, index).add_done_callback(finished.put)
            while count < len(jobs):
                lines: Sequence[object] = []
                try:
                    future = finished.get(timeout=TICK_SECONDS)
                    count += 1
                    lines = future.result()
                except Empty:
                    pass
                except UserError as error:
                    failures, lines = failures + 1, [error]
                for line in lines:
                    bar.clear()
                    report(line)
                bar.show(sum(done) / total, f"{count} of {len(jobs)} files")
        finally:
            cancel.set()
            pool.shutdown(cancel_futures=True)
    return failures
