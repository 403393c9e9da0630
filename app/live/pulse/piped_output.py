"""The pipeline's way into the virtual microphone on PulseAudio."""

import numpy as np

from voxsieve.app.live.devices import Device
from voxsieve.app.live.pulse.pipe import Pipe
from voxsieve.app.live.pulse.server import SAMPLERATE


class PipedOutput:
    """An `Outlet` with no queue and no clock: the call gets each block as soon as it is made."""

    has_clock = False
    latency = 0.0
    splices = 0
    howling = False

    def __init__(self, device: Device, pipe: Pipe, samplerate: int, block_samples: int) -> None:
        self.device = device
        self._pipe = pipe
        self._earlier_overruns = pipe.overruns
        self._silence = np.zeros(block_samples, np.float32)
        self._resampler = None if samplerate == SAMPLERATE else _Resampler(samplerate)
        pipe.fill_with_silence(False)

    @property
    def dropouts(self) -> int:
        return self._pipe.overruns - self._earlier_overruns

    def play(self, sound: np.ndarray, heard: np.ndarray) -> None:
        self._pipe.write(self._resampler.convert(sound) if self._resampler else sound.tobytes())

    def rest(self) -> None:
        self.play(self._silence, self._silence)

    def check(self) -> str:
        return ""

    def close(self) -> None:
        self._pipe.fill_with_silence(True)


class _Resampler:
    """For a file; a microphone already comes at the server's rate."""

    def __init__(self, samplerate: int) -> None:
        import av

        self._samplerate = samplerate
        self._frame_from = av.AudioFrame.from_ndarray
        self._resample = av.AudioResampler("flt", "mono", SAMPLERATE).resample

    def convert(self, sound: np.ndarray) -> bytes:
        frame = self._frame_from(np.ascontiguousarray(sound)[None], "flt", "mono")
        frame.sample_rate = self._samplerate
        return b"".join(piece.to_ndarray().tobytes() for piece in self._resample(frame))
