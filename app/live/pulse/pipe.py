"""The named pipe that PulseAudio reads the virtual microphone from."""

import fcntl
import os
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread

from voxsieve.app.errors import blaming
from voxsieve.app.live.pulse.server import SAMPLERATE

BYTES_PER_SECOND = 4 * SAMPLERATE  # mono float32
MAX_UNREAD_SECONDS = 0.15  # well within what a pipe holds, so that a write never blocks
SILENCE_SECONDS = 0.02


class Pipe:
    """The solver thread calls `write`, and the control thread the rest.

    The source has no clock of its own: it stalls unless it is written to, and a call may take that for a
    broken microphone. So between `fill_with_silence(True)` and `(False)`, a thread writes zeros.
    """

    def __init__(self, path: Path) -> None:
        with blaming(path):
            self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self.has_listeners = False
        self.overruns = 0
        self._lock = Lock()
        self._filling = Event()
        self._filling.set()
        self._closed = False
        Thread(target=self._fill, name="silence", daemon=True).start()

    def fill_with_silence(self, on: bool) -> None:
        if on:
            self._filling.set()
        else:
            self._filling.clear()

    def write(self, samples: bytes) -> None:
        with self._lock:
            if self._closed:
                return
            # The server reads only for a listener, and the next one must not get what was said before.
            unread = int.from_bytes(fcntl.ioctl(self._pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
            if unread > (MAX_UNREAD_SECONDS * BYTES_PER_SECOND if self.has_listeners else 0):
                self._discard(unread)
            with suppress(BlockingIOError):  # only if the system is short of pipes, and made this one small
                os.write(self._pipe, samples)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            os.close(self._pipe)
        self._filling.set()

    def _discard(self, count: int) -> None:
        try:
            os.read(self._pipe, count)
        except BlockingIOError:  # the server got there first
            return
        self.overruns += self.has_listeners

    def _fill(self) -> None:
        due = 0.0
        while self._filling.wait() and not self._closed:
            self.write(bytes(round(SILENCE_SECONDS * BYTES_PER_SECOND)))
            now = time.monotonic()
            due = (due if now - due < MAX_UNREAD_SECONDS else now) + SILENCE_SECONDS
            time.sleep(max(due - now, 0))
