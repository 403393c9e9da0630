"""From spectra to root-compressed Mel windows, and from band gains back to bins."""

import numpy as np

from voxsieve.dsp.framing import Framing, Spectra
from voxsieve.dsp.layout import BANDS, SLOT_FRAMES, SLOTS, WINDOW_FRAMES
from voxsieve.dsp.limits import Floats
from voxsieve.solver.jit import inner, kernel

CARRY_BANDS = 8  # their mean gain carries on above the top band


class MelBands:
    """Triangular bands with the given centres, on one framing's bins."""

    def __init__(self, band_hz: np.ndarray, framing: Framing) -> None:
        self.count = count = int(np.searchsorted(band_hz, framing.bin_hz[-1]))  # those that the audio has
        bin_hz = framing.bin_hz[framing.bin_hz <= band_hz[count - 1]]
        position = np.interp(bin_hz, band_hz[:count], np.arange(count))
        self._lower = np.minimum(position, count - 2).astype(np.uint32)
        self._upper_part = (position - self._lower).astype(np.float32)
        self.widths = np.bincount(self._lower, 1 - self._upper_part, BANDS)
        self.widths += np.bincount(self._lower + 1, self._upper_part, BANDS)
        self._scales = (1 / np.maximum(self.widths, 1e-3)).astype(np.float32)

    def magnitudes(self, spectra: Spectra) -> Floats:
        """(hops, channels, bins) in; (hops, bands) out: the square root of the mean power."""
        mels = np.zeros((len(spectra), BANDS), np.float32)
        _magnitudes(np.ascontiguousarray(spectra), self._lower, self._upper_part, self._scales, mels)
        return mels

    def removed(self, gains: Floats, spectra: Spectra) -> Spectra:
        """The part of the spectra that (hops, bands) gains take away."""
        part = spectra.copy()
        _keep_removed(gains, self.count, self._lower, self._upper_part, part.view(np.float32))
        return part


class Windower:
    """Stacks each Mel frame of a stream with those before it."""

    def __init__(self) -> None:
        self._past = np.zeros((WINDOW_FRAMES, BANDS), np.float32)

    def windows(self, mels: Floats) -> Floats:
        """(hops, bands) in; (hops, slots, bands) out, newest slot first."""
        windows = np.zeros((len(mels), SLOTS, BANDS), np.float32)
        _stack(mels, self._past, windows)
        return windows


@kernel
def _magnitudes(
    spectra: Spectra, lower: np.ndarray, upper_part: Floats, scales: Floats, mels: Floats
) -> None:
    hops, channels, _ = spectra.shape
    for hop in range(hops):
        for channel in range(channels):
            for k in range(len(lower)):
                value = spectra[hop, channel, k]
                power = value.real * value.real + value.imag * value.imag
                mels[hop, lower[k]] += power - upper_part[k] * power
                mels[hop, lower[k] + 1] += upper_part[k] * power
        for band in range(BANDS):
            mels[hop, band] = np.sqrt(abs(mels[hop, band]) * scales[band] / np.float32(channels))


@kernel
def _keep_removed(gains: Floats, count: int, lower: np.ndarray, upper_part: Floats, parts: Floats) -> None:
    hops, channels, length = parts.shape
    for hop in range(hops):
        carried = np.float32(0)
        for band in range(count - CARRY_BANDS, count):
            carried += (np.float32(1) - gains[hop, band]) / np.float32(CARRY_BANDS)
        for channel in range(channels):
            for k in range(len(lower)):
                low, high = gains[hop, lower[k]], gains[hop, lower[k] + 1]
                cut = np.float32(1) - low - upper_part[k] * (high - low)
                parts[hop, channel, 2 * k] *= cut
                parts[hop, channel, 2 * k + 1] *= cut
            for k in range(np.uint64(2 * len(lower)), np.uint64(length)):
                parts[hop, channel, k] *= carried


@kernel
def _stack(mels: Floats, past: Floats, windows: Floats) -> None:
    for hop in range(len(mels)):
        push(past, mels[hop])
        age = 0
        for slot in range(SLOTS):
            for _ in range(SLOT_FRAMES[slot]):
                for band in range(BANDS):
                    windows[hop, slot, band] += past[age, band] / np.float32(SLOT_FRAMES[slot])
                age += 1


@inner
def push(past: Floats, newest: Floats) -> None:
    """Age every row of `past` by one, and put `newest` in front."""
    for age in range(len(past) - 1, 0, -1):
        for band in range(BANDS):
            past[age, band] = past[age - 1, band]
    for band in range(BANDS):
        past[0, band] = newest[band]
