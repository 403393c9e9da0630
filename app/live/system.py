"""Finds this computer's sound system. Run as a program, it writes the pickled devices for `list_devices`."""

from __future__ import annotations

import pickle
import sys
from typing import TYPE_CHECKING

from voxsieve.app.errors import UserError
from voxsieve.app.live.devices import Devices
from voxsieve.app.live.portaudio import PortAudioSystem

if TYPE_CHECKING:
    from voxsieve.app.live.pulse import PulseSystem


def connect(needs_server: bool = False) -> PulseSystem | PortAudioSystem:
    """The sound server if there is one, and else PortAudio's own devices.

    Say `needs_server` once one has been seen: taking the sound card while it restarts would lock it out.
    """
    try:
        from voxsieve.app.live.pulse import NoServer, PulseSystem
    except (ImportError, OSError):  # not Linux, or no libpulse
        return PortAudioSystem()
    try:
        return PulseSystem()
    except NoServer:
        if needs_server:
            raise
        return PortAudioSystem()


def _answer() -> Devices | UserError:
    try:
        return connect().devices()
    except UserError as error:
        return UserError(str(error))


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(_answer()))
