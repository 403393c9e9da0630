"""A connection to the sound server, whose faults are `UserError`s."""

from collections.abc import Iterator
from contextlib import contextmanager

import pulsectl

from voxsieve.app.errors import UserError

SAMPLERATE = 48_000  # asked of every microphone, and given to every call; the server converts


class NoServer(UserError):
    def __init__(self) -> None:
        super().__init__("the sound server has stopped; start PulseAudio or PipeWire again")


def connect(name: str) -> pulsectl.Pulse:
    server = pulsectl.Pulse(name, connect=False)
    try:
        server.connect()
    except pulsectl.PulseError as error:
        server.close()
        raise NoServer from error
    return server


@contextmanager
def asking(server: pulsectl.Pulse) -> Iterator[None]:
    """Goes around requests. They hang while the server is frozen, and raise `NoServer` once it is dead."""
    if not server.connected:
        raise NoServer
    try:
        yield
    except (pulsectl.PulseError, pulsectl.PulseDisconnected) as error:
        if server.connected:
            raise UserError(f"the sound server refused a request ({error}); restart it") from error
        raise NoServer from error
