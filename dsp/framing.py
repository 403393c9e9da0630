"""Causal short-time spectra, and the way back to samples."""

import math
from typing import cast

import numpy as np
from numpy.typing import NDArray

from voxsieve.dsp.limits import Floats

FRAMES_PER_SECOND = 100
ANALYSIS_HOPS = 3.2  # 32 ms resolves the harmonics of a low voice

Spectra = NDArray[np.complex64]


class Framing:
    """A long asymmetric analysis window with a synthesis window over its last two hops.

    Their product is a Hann window of two hops, so the delay is that of the short window and the
    frequency resolution that of the long one.
    """

    def __init__(self, samplerate: int) -> None:
        self.hop_samples = hop = samplerate // FRAMES_PER_SECOND
        self.window_samples = length = round(ANALYSIS_HOPS * hop)
        self.fft_samples = _fast_length(length)
        self.bin_hz = np.fft.rfftfreq(self.fft_samples, 1 / samplerate)

        rise = np.sin(np.pi / 2 * (np.arange(length - hop) + 0.5) / (length - hop))
        hann = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)) ** 2
        analysis = np.concatenate([rise, np.sqrt(hann[hop:])])
        self.analysis_window = analysis.astype(np.float32)
        self.synthesis_window = (hann / analysis[-2 * hop :]).astype(np.float32)


class Analyser:
    """Cuts a stream into spectra, one for each hop completed."""

    def __init__(self, framing: Framing, channels: int) -> None:
        self._framing = framing
        self._held = np.zeros((channels, framing.window_samples - framing.hop_samples), np.float32)

    def analyse(self, block: Floats) -> tuple[Floats, Spectra]:
        """(frames, channels) in. Out come the samples of the hops completed, and (hops, channels, bins)."""
        hop, length = self._framing.hop_samples, self._framing.window_samples
        samples = np.ascontiguousarray(np.concatenate([self._held, block.T], axis=1))
        channels, available = samples.shape
        hops = (available - length) // hop + 1
        self._held = samples[:, hops * hop :]
        size = samples.itemsize
        frames: Floats = np.ndarray(
            (hops, channels, length), np.float32, samples, strides=(hop * size, available * size, size)
        )
        spectra = np.fft.rfft(frames * self._framing.analysis_window, self._framing.fft_samples, norm="ortho")
        return samples[:, length - hop :][:, : hops * hop].T, cast(Spectra, spectra)


class Delay:
    """Holds spectra back by the look-ahead, and samples by one hop more, to line up with the Synthesiser."""

    def __init__(self, framing: Framing, channels: int, most_hops: int) -> None:
        self._hop, self._most_hops = framing.hop_samples, most_hops
        self._fade = (framing.synthesis_window * framing.analysis_window[-2 * self._hop :])[self._hop :, None]
        self._samples = np.zeros(((most_hops + 1) * self._hop, channels), np.float32)
        self._spectra = np.zeros((most_hops, channels, len(framing.bin_hz)), np.complex64)
        self._start = 0

    def delayed(self, samples: Floats, spectra: Spectra, hops: int) -> tuple[Floats, Spectra]:
        all_samples, all_spectra = (
            np.concatenate([self._samples, samples]),
            np.concatenate([self._spectra, spectra]),
        )
        self._samples, self._spectra = all_samples[len(samples) :], all_spectra[len(spectra) :]
        start = (self._most_hops - hops) * self._hop
        due = all_samples[start : start + len(samples)]
        if start != self._start:  # cross-fade just as the overlap-add does
            due = due.copy()
            due[: self._hop] += self._fade * (all_samples[self._start :][: self._hop] - due[: self._hop])
            self._start = start
        return due, all_spectra[self._most_hops - hops :][: len(spectra)]


class Synthesiser:
    """Overlap-adds spectra into samples, one hop late."""

    def __init__(self, framing: Framing, channels: int) -> None:
        self._framing = framing
        self._overlap = np.zeros((channels, framing.hop_samples), np.float32)

    def samples(self, spectra: Spectra) -> Floats:
        """(hops, channels, bins) in, with at least one hop; (frames, channels) out."""
        hop, length = self._framing.hop_samples, self._framing.window_samples
        frames = np.fft.irfft(spectra, self._framing.fft_samples, norm="ortho")
        frames = frames[..., length - 2 * hop : length] * self._framing.synthesis_window
        heads, tails = frames[..., :hop], frames[..., hop:]
        heads[0] += self._overlap
        if len(frames) > 1:
            heads[1:] += tails[:-1]
        self._overlap = tails[-1]
        return heads.transpose(0, 2, 1).reshape(-1, spectra.shape[1])


def _fast_length(samples: int) -> int:
    """The shortest even FFT length with no prime factor over 5. scipy.fft takes too long to import."""
    return min(odd << max(1, math.ceil(math.log2(samples / odd))) for odd in (1, 3, 5, 9, 15, 45))
