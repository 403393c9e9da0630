"""Writes float audio into an open file, rounded to what its format holds."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

import av
import numpy as np
import soundfile

from voxsieve.app.errors import blaming
from voxsieve.app.files.formats import COMPANDED, INTEGER_BITS, WAV_FAMILY, Encoding
from voxsieve.app.files.muxer import muxing
from voxsieve.app.files.sndfile import encoding_with_libsndfile
from voxsieve.app.files.speakers import channel_mask
from voxsieve.app.files.spool import Place
from voxsieve.app.files.tags import Tags
from voxsieve.app.files.video import Video
from voxsieve.app.files.wav import set_channel_mask


def as_stored(block: np.ndarray, subtype: str) -> np.ndarray:
    """Float audio rounded to the values that a file of this subtype holds."""
    if subtype in COMPANDED:
        codes = io.BytesIO()
        soundfile.write(codes, _samples(block, "PCM_16").ravel(), 8000, subtype, format="RAW")
        codes.seek(0)
        values, _ = soundfile.read(codes, samplerate=8000, channels=1, subtype=subtype, format="RAW")
        return values.reshape(block.shape)
    if subtype in INTEGER_BITS:
        return _steps(block, INTEGER_BITS[subtype]) / 2.0 ** (INTEGER_BITS[subtype] - 1)
    return block.astype(np.float64 if subtype == "DOUBLE" else np.float32, copy=False)


def _steps(block: np.ndarray, bits: int) -> np.ndarray:
    full = 2.0 ** (bits - 1)
    steps = np.multiply(block, full, dtype=np.float64 if bits == 32 else None, order="C")
    return np.rint(steps, out=steps).clip(-full, full - 1, out=steps)


def _samples(block: np.ndarray, subtype: str) -> np.ndarray:
    """Integers go to an encoder as integers, since each library scales floats in a way of its own."""
    if subtype in COMPANDED:
        block, subtype = as_stored(block, subtype), "PCM_16"
    if subtype not in INTEGER_BITS:
        return as_stored(block, subtype)
    bits = INTEGER_BITS[subtype]
    samples: np.ndarray = _steps(block, bits).astype(np.int16 if bits <= 16 else np.int32)
    return samples << spare if (spare := 8 * samples.itemsize - bits) else samples


class _Sink:
    """The rest of a file. It remembers a failed write, which libsndfile would ignore and PyAV print."""

    def __init__(self, file: BinaryIO, name: Place) -> None:
        self._file, self._name = file, name
        self._start = file.tell()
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
        return (
            self._attempt(self._file.seek, offset + self._start * (whence == io.SEEK_SET), whence)
            - self._start
        )

    def tell(self) -> int:
        return self._attempt(self._file.tell) - self._start

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Raises a UserError for a failed write, or else for what the encoder objected to."""
        with blaming(self._name):
            try:
                yield
            except (soundfile.LibsndfileError, av.FFmpegError) as error:
                if isinstance(error, MemoryError):
                    raise
                cause = error.strerror if isinstance(error, av.FFmpegError) else error.error_string
                raise self._error or ValueError(f"this format cannot hold the input ({cause})") from error
            if self._error:
                raise self._error


@contextmanager
def audio_writer(
    file: BinaryIO, name: Place, encoding: Encoding, tags: Tags, video: Video | None = None
) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that writes float (frames, channels) into `file`. Its faults are UserErrors."""
    if encoding.format == "MP3":
        from voxsieve.app.files.id3 import id3_tag

        with blaming(name):
            file.write(id3_tag(tags))
    sink, is_empty = _Sink(file, name), True

    def write(block: np.ndarray) -> None:
        nonlocal is_empty
        if len(block):
            is_empty = False
            samples = _samples(block, encoding.subtype)
            with sink.checked():
                encode(samples)

    with ExitStack() as stack:
        with sink.checked():
            encode = stack.enter_context(
                encoding_with_libsndfile(sink, encoding)
                if _is_for_libsndfile(encoding)
                else muxing(sink, encoding, tags, video)
            )
        yield write
        with sink.checked():
            if is_empty and encoding.codec not in ("pcm", "flac", "vorbis"):
                raise ValueError("the input holds no samples, which this format cannot store; use .wav")
            stack.close()
    with blaming(name):
        if encoding.format in ("WAVEX", "RF64"):
            set_channel_mask(file, channel_mask(encoding.speakers))
        if tags != Tags():
            from voxsieve.app.files.tagging import add_tags

            add_tags(file, encoding, tags)


def _is_for_libsndfile(encoding: Encoding) -> bool:
    is_beyond_ffmpeg = encoding.codec == "vorbis" or (encoding.codec, encoding.subtype) == ("flac", "PCM_S8")
    return is_beyond_ffmpeg or encoding.format in (*WAV_FAMILY, "W64", "AU")
