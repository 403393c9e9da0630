"""Shares the cores and the memory among the files of a batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from voxsieve.app.files.reader import AudioReader
from voxsieve.app.files.spool import Place
from voxsieve.dsp.offline import WORKING_BYTES, Needs, needs


class Budget:
    """Any thread may call it. Many files at once then take no more memory than one long one does."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._held: list[Needs] = []
        self._changed = Condition()

    @contextmanager
    def share_for(self, source: Place) -> Iterator[int]:
        """Wait until there is room for the file, and yield how many threads it may use."""
        with AudioReader(source) as reader:
            wanted = needs(reader.frames, reader.samplerate, reader.channels, self._cores)
        with self._changed:
            self._changed.wait_for(lambda: self._has_room(wanted))
            self._held.append(wanted)
        try:
            yield wanted.threads
        finally:
            with self._changed:
                self._held.remove(wanted)
                self._changed.notify_all()

    def _has_room(self, wanted: Needs) -> bool:
        threads, memory_bytes = map(sum, zip(wanted, *self._held, strict=True))
        return not self._held or (threads <= self._cores and memory_bytes <= WORKING_BYTES)
