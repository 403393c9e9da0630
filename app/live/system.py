"""Finds this computer's sound system. Run as a program, it writes the pickled devices for `list_devices`."""

import pickle
import sys
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol

from voxsieve.app.errors import UserError
from voxsieve.app.live.devices import Device, Devices
from voxsieve.app.live.model import Audience
from voxsieve.app.live.portaudio_system import PortAudioSystem
from voxsieve.app.live.streams import Aim, Outlet


class SoundSystem(Protocol):
    """A sound server, or PortAudio alone. One thread uses it."""

    name: str
    has_server: bool

    def devices(self) -> Devices: ...

    def check(self) -> None:
        """Raise a `UserError` if streams or the virtual microphone need something that is not installed."""

    def should_renew(self, little_to_lose: bool) -> bool:
        """Whether to close every stream and make a new system, in the hope of finding a missing device."""

    def aim(self, device: Device, role: str) -> AbstractContextManager[Aim]:
        """Open a stream inside this. `role` is "microphone" for an input, and names it in mixers."""

    def provide_virtual_mic(self) -> tuple[Device, str]:
        """What to give to `open_feed`, and the name that other programs see."""

    def open_feed(self, device: Device, samplerate: int, block_samples: int) -> Outlet: ...

    def audience(self) -> Audience:
        """As of the last call of `devices`."""

    def recall_strays(self) -> None: ...

    def release_virtual_mic(self) -> None:
        """It goes as soon as nothing listens to it, and is silent until then."""

    def close(self) -> None: ...


def connect(needs_server: bool = False) -> SoundSystem:
    """The sound server if there is one, and else PortAudio's own devices.

    Say `needs_server` once one has been seen: taking the sound card while it restarts would lock it out.
    """
    try:
        from voxsieve.app.live.pulse.server import NoServer
        from voxsieve.app.live.pulse.system import PulseSystem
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
        system = connect()
        devices = replace(system.devices(), system=system.name)
    except UserError as error:
        return UserError(str(error))
    try:
        if "--check" in sys.argv:
            system.check()
    except UserError as error:
        return replace(devices, lacking=str(error))
    return devices


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(_answer()))
