"""Turns sound and activations into columns of the scrolling pictures, one for each 10 ms frame."""

from typing import NamedTuple

import numpy as np

SPECTRUM_SECONDS = 0.032
SPECTRUM_ROWS = 96
TOP_HZ = 16_000  # speech has next to nothing above this, so the rows go to what it does have
MEL_KNEE_HZ = 700
ATOM_ROWS = 12  # for each kind; few enough that one active atom among thousands fills a visible row
ACTIVE_SHARE = 1e-3  # an atom with less of a frame's activation than this is on its way in or out


def decibels(amplitude: np.ndarray) -> np.ndarray:
    return 20 * np.log10(amplitude + 1e-9)


class SoundColumns(NamedTuple):
    """The first axis is input, enhanced speech and removed noise. The last is time."""

    spectra_db: np.ndarray  # (3, SPECTRUM_ROWS, frames); a full-scale sine reads 0
    peaks: np.ndarray  # (3, frames)


class ColumnMaker:
    """Makes spectra of a stream that comes in whole hops."""

    def __init__(self, samplerate: int, hop_samples: int) -> None:
        self.samplerate = samplerate
        self.top_hz = min(TOP_HZ, samplerate / 2)
        self._hop_samples = hop_samples
        taper = np.hanning(round(samplerate * SPECTRUM_SECONDS)).astype(np.float32)
        self._taper = taper * 2 / taper.sum()
        self._overlap = np.zeros((3, len(taper) - hop_samples), np.float32)
        heights = self.height_of(np.fft.rfftfreq(len(taper), 1 / samplerate))
        self._row_edges = np.searchsorted(heights, np.linspace(0, 1, SPECTRUM_ROWS + 1))

    def height_of(self, hz: np.ndarray) -> np.ndarray:
        """Where frequencies lie on the picture's Mel scale, from 0 to 1."""
        return np.log1p(hz / MEL_KNEE_HZ) / np.log1p(self.top_hz / MEL_KNEE_HZ)

    def push(self, enhanced: np.ndarray, removed: np.ndarray) -> SoundColumns:
        fresh = np.stack([enhanced + removed, enhanced, removed])
        sound = np.concatenate([self._overlap, fresh], axis=1)
        self._overlap = sound[:, len(enhanced) :]
        starts = np.arange(0, len(enhanced), self._hop_samples)
        frames = sound.take(starts[:, None] + np.arange(len(self._taper)), axis=1)
        spectra = np.abs(np.fft.rfft(frames * self._taper)[..., : self._row_edges[-1]])
        rows = np.maximum.reduceat(spectra, self._row_edges[:-1], axis=-1)
        peaks = np.abs(fresh).reshape(3, -1, self._hop_samples).max(axis=-1)
        return SoundColumns(decibels(rows).swapaxes(1, 2), peaks)


class AtomColumns(NamedTuple):
    """The first axis is the kind of atom."""

    shares: np.ndarray  # (kinds, ATOM_ROWS, frames): the part of each frame that a row's atoms explain
    active: np.ndarray  # (kinds,): the mean number of active atoms in a frame


class AtomPooler:
    """Spreads each kind's atoms over that kind's rows, however many there are."""

    def __init__(self, kinds: np.ndarray, kind_count: int) -> None:
        self.kinds = kinds
        self.totals = np.bincount(kinds, minlength=kind_count)
        self._rows = np.zeros(len(kinds), np.intp)
        for kind, total in enumerate(self.totals):
            self._rows[kinds == kind] = np.arange(total) * ATOM_ROWS // max(total, 1)

    def pool(self, activations: np.ndarray) -> AtomColumns:
        sums = activations.sum(axis=1)
        frames, atoms = np.nonzero(activations > ACTIVE_SHARE * sums[:, None])
        kinds = self.kinds[atoms]
        shares = np.zeros((len(self.totals), ATOM_ROWS, len(activations)), np.float32)
        np.add.at(shares, (kinds, self._rows[atoms], frames), activations[frames, atoms] / sums[frames])
        return AtomColumns(shares, np.bincount(kinds, minlength=len(self.totals)) / len(activations))
