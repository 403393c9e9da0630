"""Saves live sound as 16-bit WAV, with a header that is right after every write, so a kill loses nothing."""

import os
import wave
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import numpy as np

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files.atomic import check_target

MAX_FRAMES = 2_000_000_000  # a WAV file holds 4 GiB: over 11 hours at 48 kHz


class Recorder:
    """When the file is full or the sample rate changes, `call.wav` goes on in `call-2.wav`."""

    def __init__(self, path: Path, *, replace: bool = False) -> None:
        if path.suffix.lower() != ".wav":
            raise UserError(f"{path}: a recording must end in .wav, the one format that survives a crash")
        check_target(path, overwrite=replace)
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UserError(f"{path}: you may not write there")
        self.seconds = 0.0
        self._path = path
        self._replace = replace
        self._wave: wave.Wave_write | None = None
        self._open_files = ExitStack()

    def write(self, sound: np.ndarray, samplerate: int) -> None:
        """Append mono sound. No file is made or replaced before the first."""
        with blaming(self._path):
            part = self._wave
            if part is None or part.getframerate() != samplerate or part.tell() + len(sound) > MAX_FRAMES:
                part = self._begin(samplerate)
            part.writeframes(np.clip(np.rint(sound * 32768), -32768, 32767).astype(np.int16).tobytes())
            self._file.flush()
        self.seconds += len(sound) / samplerate

    def close(self) -> None:
        with suppress(OSError):  # all is flushed, unless `write` has already failed and said why
            self._open_files.close()

    def _begin(self, samplerate: int) -> wave.Wave_write:
        self.close()
        path, mode = self._path, "wb" if self._replace else "xb"
        if self._wave is not None:
            numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
            path, mode = next(name for name in numbered if not name.exists()), "xb"
        self._file = self._open_files.enter_context(path.open(mode))
        self._wave = self._open_files.enter_context(wave.Wave_write(self._file))
        self._wave.setparams((1, 2, samplerate, 0, "NONE", ""))
        return self._wave
