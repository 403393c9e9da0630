"""Encodes with libsndfile: WAV, with the source's own kind of header, and Vorbis, which PyAV lacks."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import soundfile

from voxsieve.app.files.formats import Encoding
from voxsieve.app.files.speakers import OGG_ORDERS, usual

VORBIS_WRITE_FRAMES = 1 << 15  # its encoder overflows the stack on long blocks
VORBIS_SEARCH_STEPS = 6


@contextmanager
def encoding_with_libsndfile(file: Any, encoding: Encoding) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that writes (frames, channels) in the stored type."""
    is_vorbis, channels = encoding.codec == "vorbis", encoding.channels
    order = [usual(channels).index(name) for name in OGG_ORDERS.get(channels, ())] or slice(None)

    def write_vorbis(block: np.ndarray) -> None:
        for start in range(0, len(block), VORBIS_WRITE_FRAMES):
            sound.write(block[start : start + VORBIS_WRITE_FRAMES, order])

    with _opened(file, encoding, _vorbis_level(encoding) if is_vorbis else None) as sound:
        yield write_vorbis if is_vorbis else sound.write


def _opened(file: Any, encoding: Encoding, level: float | None) -> soundfile.SoundFile:
    subtype = "VORBIS" if encoding.codec == "vorbis" else encoding.subtype
    return soundfile.SoundFile(
        file,
        "w",
        encoding.samplerate,
        encoding.channels,
        subtype,
        format=encoding.format,
        compression_level=level,
    )


def _vorbis_level(encoding: Encoding) -> float:
    """libsndfile takes a level from 0 to 1. The header of a trial file says what bitrate one stands for."""
    low, high = 0.0, 1.0
    for _ in range(VORBIS_SEARCH_STEPS):
        level = (low + high) / 2
        with _opened(trial := io.BytesIO(), encoding, level) as sound:
            sound.write(np.zeros((1, encoding.channels)))
        nominal = int.from_bytes(trial.getvalue()[48:52], "little", signed=True)
        if nominal <= 0:  # it has no figure for high sample rates
            return 0.4
        low, high = (level, high) if nominal > encoding.bitrate else (low, level)
    return (low + high) / 2
