"""Keeps peaks inside full scale. Cleaning a loud or clipped recording can raise them, and clipping clicks."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

RAMP_SECONDS = 0.05  # for the gain to fall from 1 to 0, so a peak 10% over is met with a 5 ms slope
CEILING = 1 + 2**-16  # less than this rounds away


def limited(blocks: Iterable[np.ndarray], samplerate: int, channels: int) -> Iterator[np.ndarray]:
    """The same audio with no delay, turned down smoothly around each peak past full scale."""
    reach = round(RAMP_SECONDS * samplerate)
    held = silence = np.zeros((reach, channels), np.float32)
    for block in chain(blocks, [silence]):
        audio = np.concatenate([held, block])
        held = audio[-2 * reach :]
        if len(audio) > 2 * reach:
            yield _turned_down(audio, reach)[reach:-reach]


def _turned_down(audio: np.ndarray, reach: int) -> np.ndarray:
    if np.abs(audio).max() <= CEILING:
        return audio
    peaks = np.abs(audio).max(axis=1)
    cut = 1 - 1 / np.where(peaks > CEILING, peaks, 1)
    ramp = np.arange(len(audio)) / reach
    after = np.maximum.accumulate(cut + ramp) - ramp
    before = np.maximum.accumulate((cut - ramp)[::-1])[::-1] + ramp
    return audio * (1 - np.maximum(after, before)).astype(np.float32)[:, None]
