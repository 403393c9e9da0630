"""What voxsieve accepts, and the one place that checks audio on its way in."""

import os
from numbers import Real
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

MIN_SAMPLERATE = 8_000
MAX_SAMPLERATE = 192_000
MAX_CHANNELS = 64
INT16_SCALE = 2**15
MAX_ATOMS = 50_000
MIN_SAMPLE_SECONDS = 0.5
# Above any recording, even floats on a 32-bit integer scale, and its square still fits a float32 spectrum.
MAX_AMPLITUDE = 1e12

Wanted = TypeVar("Wanted")
real = np.float32  # in a kernel, a bare Python float would widen a whole loop to float64
Floats = NDArray[real]
TINY = real(1e-25)  # keeps a ratio finite, and is far below any sound


def checked_instance(name: str, value: object, kind: type[Wanted]) -> Wanted:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")
    return value


def checked_samplerate(samplerate: float) -> int:
    if not (isinstance(samplerate, Real) and MIN_SAMPLERATE <= float(samplerate) <= MAX_SAMPLERATE):
        raise ValueError(
            f"the sample rate must be from {MIN_SAMPLERATE} to {MAX_SAMPLERATE} Hz, not {samplerate!r}"
        )
    return round(samplerate)


def refuse_path(audio: object) -> None:
    if isinstance(audio, str | os.PathLike):
        raise ValueError("audio must be an array, not a path; to clean a file, call voxsieve.enhance_file")


def is_int16(audio: ArrayLike) -> bool:
    return np.asarray(audio).dtype.type is np.int16


def as_int16(samples: Floats) -> NDArray[np.int16]:
    """Rounded, and held at full scale."""
    return np.rint(samples * INT16_SCALE).clip(-INT16_SCALE, INT16_SCALE - 1).astype(np.int16)


def checked_shape(audio: ArrayLike) -> np.ndarray:
    """Return `audio` as (frames, channels), in its own type."""
    refuse_path(audio)
    samples = np.asarray(audio)
    if samples.dtype.kind != "f" and not is_int16(samples):
        raise ValueError(
            f"audio must be floating point or int16, not {samples.dtype}; divide it by its full scale first"
        )
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or samples.shape[1] == 0:
        raise ValueError(f"audio must have shape (frames,) or (frames, channels), not {samples.shape}")
    if samples.shape[1] > MAX_CHANNELS:
        raise ValueError(
            f"audio has {samples.shape[1]} channels and the limit is {MAX_CHANNELS}; "
            "if its shape is (channels, frames), transpose it"
        )
    return samples


def checked_audio(audio: ArrayLike) -> Floats:
    """Return `audio` as float32 (frames, channels), with zeros for NaN and infinite samples."""
    samples = checked_shape(audio)
    if samples.dtype.kind == "i":
        return samples / real(INT16_SCALE)
    if samples.size and not float(np.maximum.reduce(np.abs(samples), None)) <= MAX_AMPLITUDE:
        samples = np.where(np.abs(samples) <= np.float32(MAX_AMPLITUDE), samples, 0)
    return samples.astype(np.float32, copy=False)
