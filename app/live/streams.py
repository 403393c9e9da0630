"""PortAudio streams. Input and output are separate ones, so that they may be any two devices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxsieve.app.errors import UserError
from voxsieve.app.live.devices import Device
from voxsieve.app.live.howl import HowlGuard
from voxsieve.app.live.playout import Playout
from voxsieve.app.live.portaudio import load_sounddevice

BUFFER_SECONDS = 0.02  # two blocks, the least that plays without gaps
# Checks come five times a second. They are counted, not timed, so that a suspended process loses no stream.
STALL_CHECKS = 5  # in a row with no callback
WAKING_CHECKS = 15  # more before the first, for Bluetooth


class Stream:
    """One thread opens, checks and closes it. PortAudio's own thread runs `_exchange`."""

    def __init__(self, kind: str, device: Device, aim: dict[str, Any], samplerate: int, block_samples: int):
        self.device = device
        self.name = device.name
        self._glitches = 0
        self._finished = False
        self._idle_checks = -WAKING_CHECKS
        sounddevice = load_sounddevice()
        try:
            self._stream = getattr(sounddevice, kind)(
                samplerate=samplerate,
                blocksize=block_samples,
                channels=min(device.channels, 2),  # an interface may have its microphone on either
                dtype="float32",
                latency=BUFFER_SECONDS,
                callback=self._callback,
                finished_callback=lambda: setattr(self, "_finished", True),
                **aim,
            )
            try:
                self._stream.start()
            except sounddevice.PortAudioError:
                self._stream.close()
                raise
        except sounddevice.PortAudioError as error:
            raise UserError(
                f'"{device.name}" does not open at {samplerate} Hz ({error.args[0]}); '
                "close other programs that use it, or choose another device"
            ) from error
        self.latency: float = self._stream.latency

    def check_alive(self) -> bool:
        self._idle_checks += 1
        return not self._finished and self._idle_checks <= STALL_CHECKS

    @property
    def dropouts(self) -> int:
        return self._glitches

    def close(self) -> None:
        self._stream.close()

    def _callback(self, block: np.ndarray, frames: int, when: object, glitch: object) -> None:
        self._idle_checks = 0
        self._glitches += bool(glitch)
        self._exchange(block)

    def _exchange(self, block: np.ndarray) -> None:
        raise NotImplementedError


class Microphone(Stream):
    """Hands each block to `deliver`, in mono. Its callback is the capture thread."""

    def __init__(
        self, device: Device, aim: dict[str, Any], block_samples: int, deliver: Callable[[np.ndarray], None]
    ) -> None:
        self._deliver = deliver
        channels = min(device.channels, 2)
        self._mixdown = np.full(channels, 1 / channels, np.float32)
        super().__init__("InputStream", device, aim, device.samplerate, block_samples)

    def _exchange(self, block: np.ndarray) -> None:
        self._deliver(block.dot(self._mixdown))


class Output(Stream):
    """Plays the mono blocks that the solver thread gives to `play`. The system converts their rate."""

    def __init__(
        self, device: Device, aim: dict[str, Any], samplerate: int, block_samples: int, *, guarded: bool
    ) -> None:
        self.playout = Playout(block_samples)
        self._guard = HowlGuard(samplerate, block_samples) if guarded else None
        super().__init__("OutputStream", device, aim, samplerate, block_samples)

    @property
    def muted(self) -> bool:
        return self._guard is not None and self._guard.muted

    @property
    def dropouts(self) -> int:
        return self._glitches + self.playout.underruns

    def play(self, sound: np.ndarray, heard: np.ndarray) -> None:
        self.playout.push(self._guard.filter(sound, heard) if self._guard else sound)

    def _exchange(self, block: np.ndarray) -> None:
        block.T[:] = self.playout.pull()
