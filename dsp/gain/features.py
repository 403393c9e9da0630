"""What the gain model reads: the input, and what each kind of atom explains of it. All is free of level."""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.floats import TINY, Floats, real
from voxsieve.dsp.kinds import KINDS
from voxsieve.dsp.spectrum.layout import BANDS, SILENCE
from voxsieve.solver.jit import inner, kernel


class Wishes(NamedTuple):
    """What the user has taught, and asks for."""

    voice: bool = False
    noise: bool = False
    remove_talker: bool = False  # who is a taught noise; with no voice taught, only over another
    only_my_voice: bool = False


# A frame's features are these rows of one value for each band, and then some for the whole frame.
HEIGHT, NOVELTY, PARTS = range(
    3
)  # over the running level; over the band's own running mean; one for each kind
SHARES = (PARTS + KINDS) * BANDS
MISFIT = SHARES + KINDS
WISHES = MISFIT + 1
FEATURES = WISHES + len(Wishes._fields)
FROM_THE_FIT = np.s_[PARTS * BANDS :]
LIMIT = real(3.96)  # no feature is larger, so that training can store each in a byte

GROUP_BANDS = 4  # the model gives the gains of this many bands at a time
GROUPS = BANDS // GROUP_BANDS
REACH = {HEIGHT: 6, NOVELTY: 2}  # bands that a group also sees, on either side


def _group_inputs(first: int) -> np.ndarray:
    rows = [
        row * BANDS + np.arange(first - reach, first + GROUP_BANDS + reach).clip(0, BANDS - 1)
        for row in range(PARTS + KINDS)
        for reach in [REACH.get(row, 0)]
    ]
    return np.concatenate([*rows, np.arange(SHARES, FEATURES)])


GROUP_INPUTS = np.array([_group_inputs(first) for first in range(0, BANDS, GROUP_BANDS)])

LEVEL_RATE, MEAN_RATE = real(1 / 200), real(1 / 70)  # 2 s and 0.7 s
LEVEL_POWER = real(0.3)  # the level is a mean of loudness, so that one bump hardly moves it
DEPTH = real(3e-4)  # 70 dB under the level, all is equally quiet

RUNNING = np.dtype([("frames", np.int64), ("means", real, BANDS), ("level", real)], align=True)


class FeatureMaker:
    def __init__(self) -> None:
        self._running = np.zeros(1, RUNNING)

    def features(self, splits: np.ndarray, wishes: Wishes) -> Floats:
        """(hops, FEATURES) from each hop's SPLIT."""
        features = np.zeros((len(splits), FEATURES), real)
        _describe(splits, self._running, tuple(wishes), features)
        return features


@kernel
def _describe(splits: np.ndarray, states: np.ndarray, wishes: tuple[bool, ...], features: Floats) -> None:
    running = states[0]
    for hop in range(len(splits)):
        split, x, loudness = splits[hop], features[hop], real(0)
        mel, parts, means = split.mel, split.parts, running.means
        for n in range(len(wishes)):
            x[WISHES + n] = wishes[n]
        for band in range(BANDS):
            loudness += mel[band]
        if loudness <= SILENCE:
            for band in range(BANDS):
                x[HEIGHT * BANDS + band] = _height(np.log(DEPTH))
            continue

        running.frames += 1
        newest = real(1 / running.frames)
        running.level += max(newest, LEVEL_RATE) * ((loudness / real(BANDS)) ** LEVEL_POWER - running.level)
        log_level = np.log(running.level) / LEVEL_POWER
        depth = DEPTH * np.exp(log_level)
        for band in range(BANDS):
            log_mel = np.log(mel[band] + depth)
            means[band] += max(newest, MEAN_RATE) * (log_mel - means[band])
            x[HEIGHT * BANDS + band] = _height(log_mel - log_level)
            x[NOVELTY * BANDS + band] = min(max(real(0.7) * (log_mel - means[band]), -LIMIT), LIMIT)
        for kind in range(KINDS):
            x[SHARES + kind] = real(2) * split.shares[kind]
            for band in range(BANDS):
                part = real(1.5) * np.sqrt(parts[kind, band] / (mel[band] + depth + TINY))
                x[(PARTS + kind) * BANDS + band] = min(part, LIMIT)
        x[MISFIT] = min(real(5) * split.misfit, LIMIT)


@inner
def _height(log_ratio: real) -> real:
    return min(real(0.55) * (log_ratio + real(1.2)), LIMIT)
