"""Leaves stretches of a recording, such as its music, as they were."""

from collections.abc import Sequence

import numpy as np

from voxsieve.app.files.values import Stretch

FADE_SECONDS = 0.05  # outside the stretch, so that all of it is untouched


def with_kept(
    speech: np.ndarray, original: np.ndarray, position: int, samplerate: int, kept: Sequence[Stretch]
) -> np.ndarray:
    """`speech`, a block that starts at that frame, with `original` wherever it is to be kept."""
    fade = FADE_SECONDS * samplerate
    frames = position + np.arange(len(speech))
    share = np.zeros(len(speech))
    for start_s, end_s in kept:
        start, end = np.rint(start_s * samplerate), np.rint(end_s * samplerate)
        if start - fade < position + len(speech) and position < end + fade:
            share = np.maximum(share, 1 + np.minimum(frames - start, end - frames) / fade)
    if not share.any():
        return speech
    share = np.sin(np.pi / 2 * share.clip(0, 1))[:, None] ** 2
    return original + (1 - share) * (speech - original)
