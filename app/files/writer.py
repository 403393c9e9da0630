"""Writes float audio into an open file, and notices every write that fails."""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
import soundfile

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files import FileName
from voxsieve.app.files.formats import COMPANDED, INTEGER_BITS, Encoding
from voxsieve.app.files.tags import Tags, add_tags, header_tags

MAX_WRITE_FRAMES = 1 << 15  # the Vorbis encoder overflows the stack on long blocks
_CAPACITIES = {
    "MPEG_LAYER_III": "MP3 holds 1 or 2 channels at the usual rates up to 48000 Hz",
    "OPUS": "Opus holds 8000, 12000, 16000, 24000 or 48000 Hz",
    "FLAC": "FLAC holds up to 8 channels",
}


def as_stored(block: np.ndarray, subtype: str) -> np.ndarray:
    """Float audio rounded to the values that a file of this subtype holds."""
    if subtype in COMPANDED:
        codes = io.BytesIO()
        soundfile.write(codes, as_stored(block, "PCM_16").ravel(), 8000, subtype, format="RAW")
        codes.seek(0)
        values, _ = soundfile.read(codes, samplerate=8000, channels=1, subtype=subtype, format="RAW")
        return values.reshape(block.shape)
    if subtype in INTEGER_BITS:
        steps = 2.0 ** (INTEGER_BITS[subtype] - 1)
        exact = np.float64 if subtype == "PCM_32" else block.dtype
        return np.rint(block.astype(exact, copy=False) * steps).clip(-steps, steps - 1) / steps
    return block.astype(np.float64 if subtype == "DOUBLE" else np.float32, copy=False)


class _Sink:
    """Remembers a failed write. libsndfile's encoders would ignore it, and leave a short file as if whole."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._error: OSError | None = None

    def _attempt(self, action: Callable[..., int], *arguments: Any) -> int:
        try:
            return action(*arguments)
        except OSError as error:
            self._error = self._error or error
            return 0

    def write(self, data: bytes) -> int:
        self._attempt(self._file.write, data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._attempt(self._file.seek, offset, whence)

    def tell(self) -> int:
        return self._attempt(self._file.tell)

    def check(self) -> None:
        if self._error:
            raise self._error


@contextmanager
def audio_writer(
    file: BinaryIO, name: FileName, encoding: Encoding, tags: Tags
) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that writes float (frames, channels) into `file`. Its faults are UserErrors."""
    sink = _Sink(file)
    try:
        sound = soundfile.SoundFile(
            sink, "w", encoding.samplerate, encoding.channels, encoding.subtype, format=encoding.format
        )
    except soundfile.LibsndfileError as error:
        capacity = _CAPACITIES.get(encoding.subtype) or _CAPACITIES.get(encoding.format, error.error_string)
        raise UserError(
            f"{name}: {capacity}, not {encoding.channels} at {encoding.samplerate} Hz; use .wav"
        ) from error

    def write(block: np.ndarray) -> None:
        for start in range(0, len(block), MAX_WRITE_FRAMES):
            part = as_stored(block[start : start + MAX_WRITE_FRAMES], encoding.subtype)
            # As integers, since libsndfile's own scaling differs between formats.
            is_integer = encoding.subtype in (*INTEGER_BITS, *COMPANDED)
            with _reporting(name, sink):
                sound.write((part * 2.0**31).astype(np.int32) if is_integer else part)

    try:
        for tag, text in header_tags(tags, encoding.format).items():
            with suppress(soundfile.LibsndfileError):  # this format has no such tag
                setattr(sound, tag, text)
        yield write
        is_empty = sound.frames == 0
        with _reporting(name, sink):
            sound.close()
    finally:
        with suppress(soundfile.LibsndfileError):
            sound.close()
    with blaming(name):
        if is_empty:
            _finish_empty(file, encoding)
        add_tags(file, encoding.format, tags)


@contextmanager
def _reporting(name: FileName, sink: _Sink) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise UserError(f"{name}: {error.error_string}") from error
    finally:
        with blaming(name):
            sink.check()


def _finish_empty(file: BinaryIO, encoding: Encoding) -> None:
    """libsndfile starts these formats at the first sample, so without one they could not be opened."""
    if encoding.subtype in ("MPEG_LAYER_III", "OPUS"):
        raise ValueError("the input holds no samples, which this format cannot store; use .wav")
    if encoding.format == "FLAC":
        form = (
            encoding.samplerate << 44 | encoding.channels - 1 << 41 | INTEGER_BITS[encoding.subtype] - 1 << 36
        )
        file.write(struct.pack(">4sIHH6xQ16x", b"fLaC", 0x80000022, 4096, 4096, form))
