"""Writes float audio into an open file."""

from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import soundfile

from voxsieve.app.files.formats import Encoding


class AudioWriter:
    def __init__(self, file: BinaryIO, name: str | Path, encoding: Encoding) -> None:
        self._sound = soundfile.SoundFile(
            file.fileno(),
            "w",
            encoding.samplerate,
            encoding.channels,
            encoding.subtype,
            format=encoding.format,
            closefd=False,
        )

    def write(self, block: np.ndarray) -> None:
        self._sound.write(block)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._sound.close()
