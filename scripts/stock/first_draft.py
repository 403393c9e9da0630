"""The dictionary before refinement: averaged exemplars, and plain guesses at their prices and the mask."""

from dataclasses import replace

import librosa
import numpy as np
from scipy import sparse

from stock.mixtures import Mixer
from stock.synthetic import Random
from voxsieve.dsp import Dictionary, Kind, exemplars, mask
from voxsieve.dsp.dictionary import Calibration
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, MASK_STAGES, MASK_TERMS, TOP_HZ

BAND_HZ = librosa.mel_frequencies(BANDS + 1, fmax=TOP_HZ - 40)[1:].astype(np.float32)
# An exemplar is kept whole, or only its low or its high bands, so that pitch and timbre can combine freely.
LOW = 1 / (1 + (BAND_HZ / 1300) ** 6)
SHAPES = np.array([np.ones_like(LOW), LOW + 0.02, 1.02 - LOW], np.float32)
ATOMS = {Kind.STOCK_SPEECH: (260, 340, 150), Kind.STOCK_NOISE: (170, 80, 100)}  # of each shape
STOCK_PRICE = np.float32(1.17)  # over the adaptive atoms', or stock atoms would explain the noise as well
STRETCHES, FROM_EACH_STRETCH = 1200, 40


def first_draft(mixer: Mixer, random: Random) -> Dictionary:
    pools = {kind: _pool(mixer, random, kind) for kind in ATOMS}
    speech = pools[Kind.STOCK_SPEECH].windows
    colour = (speech / speech.sum(axis=(1, 2), keepdims=True)).mean(axis=(0, 1))
    window_weights = np.outer([1.5, 1, 1, 0.8, 0.6], (colour / colour.mean()) ** -0.45).astype(np.float32)

    linear = np.zeros((MASK_STAGES, MASK_TERMS, BANDS), np.float32)
    linear[:, [mask.SPEECH_OVER_NOISE, mask.INPUT_OVER_NOISE]] = 1
    linear[:, mask.ODDS_OF_LAST_FRAME] = 0.4
    calibration = Calibration(
        window_weights,
        anchors=np.full(BACKGROUND_PARTS, 0.3, np.float32),
        adaptive_prices=np.float32([*[1] * BACKGROUND_PARTS, 1.02]),
        mask_linear=linear,
        mask_quadratic=np.zeros((MASK_STAGES, MASK_TERMS, MASK_TERMS), np.float32),
    )
    dictionary = Dictionary.empty(BAND_HZ, calibration)
    for kind, pool in pools.items():
        parts = [
            _means(pool, shape, window_weights, count, random)
            for shape, count in zip(SHAPES, ATOMS[kind], strict=True)
        ]
        windows, outputs, sources = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        order = np.argsort(sources, kind="stable")
        dictionary = dictionary.extended(
            exemplars.Cuttings(windows[order], outputs[order], sources[order], pool.names), kind
        )
    return replace(dictionary, prices=STOCK_PRICE * dictionary.prices)


def _pool(mixer: Mixer, random: Random, kind: Kind) -> exemplars.Cuttings:
    labels, windows, outputs = [], [], []
    for _ in range(STRETCHES):
        source = mixer.voice(random) if kind == Kind.STOCK_SPEECH else mixer.noise(random)
        mels = mixer.bands.magnitudes(mixer.spectra(random, source, 200))
        mels += 1e-3 * mels.mean()  # refinement multiplies, so nothing may start at zero
        window, output = exemplars.cut(
            mels, random.permutation(exemplars.sounding_ends(mels, 25))[:FROM_EACH_STRETCH]
        )
        labels += [source.name] * len(window)
        windows.append(window)
        outputs.append(output)
    names, sources = np.unique(labels, return_inverse=True)
    return exemplars.Cuttings(
        np.concatenate(windows), np.concatenate(outputs), sources.astype(np.int32), tuple(names.tolist())
    )


def _means(
    pool: exemplars.Cuttings, shape: np.ndarray, weights: np.ndarray, count: int, random: Random
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Average the windows most like each of `count` exemplars, which takes out their chance detail."""
    flat = (pool.windows * (shape * weights)).reshape(len(pool.windows), -1)
    levels = flat.sum(axis=1, keepdims=True)
    flat /= levels
    roots, emphasis = np.sqrt(flat), levels[:, 0] ** 0.7
    seeds = random.choice(len(flat), count, replace=False, p=emphasis / emphasis.sum())
    means = flat[seeds]
    for _ in range(4):
        nearest = (roots @ np.sqrt(means).T).argmax(axis=1)
        nearest[seeds] = np.arange(count)
        shares = (emphasis / np.bincount(nearest, emphasis)[nearest]).astype(np.float32)
        members = sparse.csr_array((shares, (nearest, np.arange(len(flat)))))
        means = members @ flat
    outputs = members @ ((pool.outputs * shape).reshape(len(flat), -1) / levels)
    return means.reshape(count, -1, BANDS) / weights, outputs.reshape(count, -1, BANDS), pool.sources[seeds]
