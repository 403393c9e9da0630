"""Mel windows in, band gains out: the fit of every frame, and all that it remembers."""

import functools

import numpy as np

from voxsieve.dsp.atoms import (
    ADAPTIVE_ATOMS,
    ADAPTIVE_LABELS,
    FEATURES,
    PART_SHAPES,
    WINDOW_FEATURES,
    atoms_for,
)
from voxsieve.dsp.background import TINY, empty_background
from voxsieve.dsp.dictionary import Dictionary
from voxsieve.dsp.frame import NOISE_KINDS, Memory, separate_frames
from voxsieve.dsp.insight import Exemplar, Insight, Kind
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, SLOTS
from voxsieve.dsp.limits import Floats
from voxsieve.dsp.mask import empty_mask
from voxsieve.dsp.mel import Windower
from voxsieve.dsp.settings import Settings
from voxsieve.solver.stream import scanner_for, sketch
from voxsieve.solver.update import cost, empty_fit

FULL_CUTOFF = 0.3  # at sparsity 1; any higher and speech loses whole formants
CUTOFF_CURVE = 4  # makes the count of active atoms fall about evenly along the range
TALK_FRAMES, TALK_SHARE = 600, 0.7  # people keep over 0.9 of their power; babble and cries, under 0.5


class Separator:
    """One thread at a time."""

    def __init__(self, dictionary: Dictionary, bands: int) -> None:
        self.dictionary = dictionary
        self.atoms = atoms_for(dictionary, bands)
        self.scanner = scanner_for(self.atoms.W)
        self.reset()

    def reset(self) -> None:
        W = self.atoms.W
        W[-ADAPTIVE_ATOMS:] = self.atoms.outputs[-ADAPTIVE_ATOMS:] = self.scanner.turn[0] = 0
        sketch(W, self.scanner, len(W) - ADAPTIVE_ATOMS, len(W))
        self.fit, self.background, self.mask = empty_fit(W), empty_background(), empty_mask()
        v, c, total, grace = (np.zeros(size, np.float32) for size in (FEATURES, len(W), 1, 1))
        self.memory = Memory(v, c, total, grace, np.zeros(2, np.int64))

    def carry_on_from(self, other: "Separator") -> None:
        """Keep what `other` has learnt of the background, and its gains."""
        self.background, self.mask = other.background, other.mask

    def gains(self, windows: Floats, settings: Settings, lookahead_frames: int) -> Floats:
        """(hops, slots, bands) in; (hops, bands) out, `lookahead_frames` late."""
        gains = np.empty((len(windows), BANDS), np.float32)
        part_shapes, cutoffs, least_gain = _knobs(settings)
        separate_frames(
            windows.reshape(len(windows), WINDOW_FEATURES),
            gains,
            self.atoms,
            self.fit,
            self.scanner,
            self.background,
            self.mask,
            self.memory,
            part_shapes,
            cutoffs,
            int(settings.iterations),
            settings.method == "dna",
            lookahead_frames,
            least_gain,
        )
        return gains

    @property
    def activations(self) -> Floats:
        """How much of the weighted window each atom explains, at the input's level."""
        active = self.fit.atoms[: self.fit.size[0]]
        dense = np.zeros(len(self.atoms.W), np.float32)
        dense[active] = self.fit.h[: len(active)] * self.scanner.sums[active] * self.memory.total
        return dense

    def insight(self, strongest: int, iterations: int) -> Insight:
        weights = self.atoms.weights[:WINDOW_FEATURES]
        unweigh = np.divide(self.memory.total, weights, out=np.zeros_like(weights), where=weights > 0)

        def picture(features: Floats) -> Floats:
            return (features[:WINDOW_FEATURES] * unweigh).reshape(SLOTS, BANDS)[::-1]

        active = self.fit.atoms[: self.fit.size[0]]
        parts = self.fit.h[: len(active), None] * self.atoms.W[active]
        shares = parts[:, :WINDOW_FEATURES].sum(axis=1)
        shares /= shares.sum() + TINY
        kinds = self.atoms.kinds[active]
        return Insight(
            cost=cost(self.memory.v, self.fit.z) if self.memory.total[0] else 0.0,
            iterations=iterations,
            window=picture(self.memory.v),
            speech=picture(parts[kinds < NOISE_KINDS].sum(axis=0)),
            noise=picture(parts[kinds >= NOISE_KINDS].sum(axis=0)),
            band_hz=self.dictionary.band_hz,
            strongest=[
                Exemplar(self._label(int(active[k])), Kind(kinds[k]), float(shares[k]), picture(parts[k]))
                for k in np.argsort(-shares)[: strongest if self.memory.total[0] else 0]
            ],
        )

    def _label(self, atom: int) -> str:
        stored = len(self.dictionary)
        return (
            ADAPTIVE_LABELS[atom - stored]
            if atom >= stored
            else self.dictionary.names[self.dictionary.sources[atom]]
        )


def is_talking(mels: Floats) -> bool:
    """Whether the stock dictionary takes most of a recording for speech. It hears the loudest stretch."""
    powers = np.cumsum(np.sum(mels**2, axis=1, dtype=np.float64))
    start = int(np.argmax(powers[TALK_FRAMES:] - powers[:-TALK_FRAMES])) if len(mels) > TALK_FRAMES else 0
    stretch = mels[start : start + TALK_FRAMES]
    gains = Separator(Dictionary.default(), BANDS).gains(Windower().windows(stretch), Settings(), 0)
    share = np.sum((gains * stretch) ** 2) / np.sum(stretch**2)
    return bool(share > TALK_SHARE)


@functools.lru_cache(maxsize=16)
def _knobs(settings: Settings) -> tuple[Floats, tuple[float, float], float]:
    speech, noise = float(settings.speech_sparsity), float(settings.noise_sparsity)
    merged_parts = int(2.5 * noise**2)  # the background's parts are noise atoms too
    cutoffs = FULL_CUTOFF * speech**CUTOFF_CURVE, FULL_CUTOFF * noise**CUTOFF_CURVE
    return (
        PART_SHAPES[BACKGROUND_PARTS - 1 - merged_parts],
        cutoffs,
        10 ** (-float(settings.strength_db) / 20),
    )
