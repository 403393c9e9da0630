"""Mixtures on disk: NumPy files of 3 s chunks, each with its features and the sound that they describe."""

from pathlib import Path

import numpy as np

from training.sound import SAMPLERATE
from voxsieve.dsp.gain.features import FEATURES
from voxsieve.dsp.spectrum.framing import Framing

FRAMING = Framing(SAMPLERATE)
CHUNK_FRAMES = 300
PAST_SAMPLES = FRAMING.window_samples - FRAMING.hop_samples  # that the first frame's window reaches back over
CHUNK_SAMPLES = PAST_SAMPLES + CHUNK_FRAMES * FRAMING.hop_samples
FEATURE_STEP = 1 / 32

CHUNK = np.dtype(
    [
        ("noisy", np.float16, CHUNK_SAMPLES),  # on a scale where the speech has an RMS of about 1
        ("clean", np.float16, CHUNK_SAMPLES),
        ("features", np.int8, (CHUNK_FRAMES, FEATURES)),
        ("speaking", np.bool_, CHUNK_FRAMES),
        ("place", np.uint16),  # in its mixture
        ("followers", np.uint16),  # chunks of the mixture after it
    ]
)


def shards_in(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*.npy"))
    if not paths:
        raise SystemExit(f"{folder}: no mixtures in it; make them with `python -m training.mixtures`")
    return paths


def write_shard(path: Path, chunks: np.ndarray) -> None:
    """It appears whole, as training may be reading the folder."""
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.save(file, chunks)
    unfinished.replace(path)
