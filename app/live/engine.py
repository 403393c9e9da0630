"""The live engine, as the command line and the window see it."""

from __future__ import annotations

from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Self

from voxsieve.app.live.model import Capture, Health, Listen, Route, Snapshot
from voxsieve.dsp.settings import Settings

if TYPE_CHECKING:
    from voxsieve.dsp import Dictionary


class Engine:
    """Denoises a microphone or a file in real time, in a child process that it watches and restarts.

    Call it from one thread. Only `close` waits. What goes wrong with devices or files is never raised: it
    shows in `health().problem` for as long as it lasts. If a file's default output is missing, the file
    runs on a clock, unheard. `settings`, `dictionary`, `listen` and `paused` may be set at any time, change
    the sound with no click, and outlast a change of route.
    """

    settings: Settings
    dictionary: Dictionary | None  # None is the default dictionary
    listen: Listen
    paused: bool  # holds a file where it is; a microphone ignores it

    def __init__(
        self, settings: Settings | None = None, dictionary: Dictionary | None = None, *, detail: bool = False
    ) -> None:
        """Start loading the child process, and open no device. `detail` adds the fit to each snapshot."""
        raise NotImplementedError

    def start(self, route: Route) -> None:
        """Run on this route, in place of any other. A file that stays the source keeps its place and loop."""
        raise NotImplementedError

    def stop(self) -> None:
        """Let go of the devices and the virtual microphone, and end any recording or capture."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop, and end the child process, within two seconds."""
        raise NotImplementedError

    def health(self) -> Health:
        raise NotImplementedError

    def snapshot(self) -> Snapshot:
        """Take all that was processed since the last call."""
        raise NotImplementedError

    def seek(self, seconds: float) -> None:
        """Go to this place in the file."""
        raise NotImplementedError

    def loop(self, span: tuple[float, float] | None) -> None:
        """Repeat the file from one time to another, in seconds. None repeats all of it."""
        raise NotImplementedError

    def capture(self, seconds: float) -> Future[Capture]:
        """Collect the next seconds of the source, unprocessed. Cancel the future to give up.

        It fails with a `UserError` if the source stops or changes first.
        """
        raise NotImplementedError

    def start_recording(self, path: Path, *, replace: bool = False) -> None:
        """Save the enhanced sound from now on. Raises `UserError` if the file cannot be made."""
        raise NotImplementedError

    def stop_recording(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
