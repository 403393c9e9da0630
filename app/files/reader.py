"""Reads audio files a block at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from voxsieve.app.errors import UserError

BLOCK_FRAMES = 1 << 16


class AudioReader:
    """An open audio file. One thread at a time may use it. Every fault is a UserError that names the file."""

    def __init__(self, path: str | Path) -> None:
        try:
            self._sound = soundfile.SoundFile(path)
        except soundfile.LibsndfileError as error:
            raise UserError(f"{path}: {error.error_string}") from error
        self.samplerate: int = self._sound.samplerate
        self.channels: int = self._sound.channels
        self.frames: int = self._sound.frames

    def read(self, frames: int) -> np.ndarray:
        """The next float32 (frames, channels); fewer only at the end."""
        return self._sound.read(frames, "float32", always_2d=True)

    def seek(self, frame: int) -> None:
        self._sound.seek(min(frame, self.frames))

    def blocks(self) -> Iterator[np.ndarray]:
        while len(block := self.read(BLOCK_FRAMES)):
            yield block

    def close(self) -> None:
        self._sound.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_sample(path: str | Path) -> tuple[np.ndarray, int]:
    """A whole file to teach from, (frames, channels), and its rate."""
    with AudioReader(path) as reader:
        return reader.read(reader.frames), reader.samplerate
