"""The dictionary before refinement: plain exemplars, with plain guesses at their prices and the mask."""

import librosa
import numpy as np

from stock.mixtures import Mixer
from stock.synthetic import Random
from voxsieve.dsp import Dictionary, Kind, exemplars, layout, mask
from voxsieve.dsp.dictionary import Calibration
from voxsieve.dsp.storage import TEACHINGS

BAND_HZ = librosa.mel_frequencies(layout.BANDS + 1, fmax=layout.TOP_HZ - 40)[1:].astype(np.float32)
ATOMS = {Kind.STOCK_SPEECH: 1000, Kind.STOCK_NOISE: 400}
FROM_EACH_STRETCH = 4
# An exemplar is kept whole, or only its low or its high bands, so that pitch and timbre can combine freely.
LOW = 1 / (1 + (BAND_HZ / 1300) ** 6)
SHAPES = np.array([np.ones_like(LOW), LOW + 0.02, 1.02 - LOW], np.float32)


def first_draft(mixer: Mixer, random: Random) -> Dictionary:
    cuttings = {kind: _cuttings(mixer, random, kind) for kind in ATOMS}
    speech = cuttings[Kind.STOCK_SPEECH].windows
    colour = (speech / speech.sum(axis=(1, 2), keepdims=True)).mean(axis=(0, 1))
    window_weights = np.outer([1.5, 1, 1, 0.8, 0.6], (colour / colour.mean()) ** -0.45)

    mask_weights = np.zeros((TEACHINGS, layout.OUTPUT_FRAMES, 2, layout.MASK_TERMS, layout.BANDS))
    mask_weights[:, :, 0, mask.SPEECH_OVER_NOISE] = 0.6
    mask_weights[:, :, 0, mask.INPUT_OVER_NOISE] = 0.5
    mask_weights[:, :, 0, mask.ODDS_OF_LAST_FRAME] = 0.1
    calibration = (
        window_weights,
        np.full(layout.BACKGROUND_PARTS, 0.2),
        np.tile([1.15, 1.15, 1.25, 1.15, 1.1], (TEACHINGS, 1)),
        np.ones((TEACHINGS, layout.BACKGROUND_PARTS)),
        mask_weights,
    )
    dictionary = Dictionary.empty(BAND_HZ, Calibration(*(part.astype(np.float32) for part in calibration)))
    for kind, cutting in cuttings.items():
        dictionary = dictionary.extended(cutting, kind)
    return dictionary


def _cuttings(mixer: Mixer, random: Random, kind: Kind) -> exemplars.Cuttings:
    found = []
    while len(found) < ATOMS[kind]:
        source = mixer.voice(random) if kind == Kind.STOCK_SPEECH else mixer.noise(random)
        mels = mixer.bands.magnitudes(mixer.spectra(random, source, 200))
        mels += 1e-3 * mels.mean()  # refinement multiplies, so nothing may start at zero
        ends = exemplars.sounding_ends(mels, 22)
        for window, output in zip(
            *exemplars.cut(mels, random.permutation(ends)[:FROM_EACH_STRETCH]), strict=True
        ):
            shape = random.choice(SHAPES, p=(0.4, 0.35, 0.25))
            found.append((source.name, window * shape, output * shape))
    labels, windows, outputs = zip(*sorted(found, key=lambda atom: atom[0]), strict=True)
    names, sources = np.unique(labels, return_inverse=True)
    return exemplars.Cuttings(
        np.array(windows), np.array(outputs), sources.astype(np.int32), tuple(names.tolist())
    )
