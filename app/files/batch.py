"""Runs planned jobs side by side under one progress bar."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event

from voxsieve.app.errors import UserError, blaming, report
from voxsieve.app.files.enhance import enhance_file
from voxsieve.app.files.plan import Job
from voxsieve.app.files.progress import ProgressBar
from voxsieve.app.files.reader import AudioReader
from voxsieve.dsp import Dictionary, Settings

TICK_SECONDS = 0.2


@dataclass
class Batch:
    jobs: Sequence[Job]
    dictionary: Dictionary
    settings: Settings
    noise_from: Sequence[tuple[float, float]]  # stretches of each input to learn its noise from, in seconds
    overwrite: bool
    cores: int
    _cancel: Event = field(default_factory=Event, init=False)

    def run(self) -> int:
        """Report each job that fails, and return how many did.

        The calling thread only waits and draws, so Ctrl-C never lands in the middle of a write.
        """
        sizes = [1 + job.size for job in self.jobs]
        done = [0.0] * len(self.jobs)

        def work(index: int) -> None:
            def progress(share: float) -> None:
                done[index] = share * sizes[index]

            try:
                # A file that holds most of the work gets most of the cores.
                threads = max(1, round(self.cores * sizes[index] / total))
                self._enhance(self.jobs[index], threads, progress)
            finally:
                progress(1)

        finished: SimpleQueue[Future[None]] = SimpleQueue()
        total, count, failures = sum(sizes), 0, 0
        pool = ThreadPoolExecutor(self.cores)
        with closing(ProgressBar()) as bar:
            try:
                for index in range(len(self.jobs)):
                    pool.submit(work, index).add_done_callback(finished.put)
                while count < len(self.jobs):
                    try:
                        future = finished.get(timeout=TICK_SECONDS)
                        count += 1
                        future.result()
                    except Empty:
                        pass
                    except UserError as error:
                        failures += 1
                        bar.clear()
                        report(error)
                    bar.show(sum(done) / total, f"{count} of {len(self.jobs)} files")
            finally:
                self._cancel.set()
                pool.shutdown(cancel_futures=True)
        return failures

    def _enhance(self, job: Job, threads: int, progress: Callable[[float], None]) -> None:
        dictionary = self.dictionary
        for start_s, end_s in self.noise_from:
            name = f"{job.source} from {start_s:g} s"
            with AudioReader(job.source) as reader, blaming(name):
                dictionary = dictionary.with_noise(
                    reader.excerpt(start_s, end_s), reader.samplerate, name=name
                )
        for path in job.outputs.values():
            with blaming(path):
                Path(path).parent.mkdir(parents=True, exist_ok=True)
        enhance_file(
            job.source,
            job.outputs["target"],
            dictionary,
            self.settings,
            residual=job.outputs.get("residual"),
            plot=job.outputs.get("plot"),
            overwrite=self.overwrite,
            jobs=threads,
            progress=progress,
            cancel=self._cancel,
        )
