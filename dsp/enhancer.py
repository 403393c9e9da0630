"""The streaming denoiser that files, the microphone and the window all share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voxsieve.dsp.dictionary import Dictionary
from voxsieve.dsp.frame import NOISE_KINDS
from voxsieve.dsp.framing import FRAMES_PER_SECOND, Analyser, Delay, Framing, Spectra, Synthesiser
from voxsieve.dsp.insight import Insight
from voxsieve.dsp.layout import OUTPUT_FRAMES
from voxsieve.dsp.limits import Floats, checked_audio, checked_instance, checked_samplerate
from voxsieve.dsp.mel import MelBands, Windower
from voxsieve.dsp.separator import Separator
from voxsieve.dsp.settings import Settings
from voxsieve.solver.jit import announcing_compilation

STEP_HOPS = 200  # a long block is worked through in steps that stay in the cache


@dataclass(frozen=True)
class Frames:
    """Whole hops of input, analysed."""

    samples: Floats  # (hops * hop_samples, channels)
    spectra: Spectra  # (hops, channels, bins)
    windows: Floats  # (hops, slots, bands)

    def __len__(self) -> int:
        return len(self.windows)


class Enhancer:
    """Denoises a stream, block by block, `latency` samples late.

    Call `process` or `separate` from one thread; or split the work, with one thread calling `analyse` and
    another `render` and `insight`. Any thread may set `settings` and `dictionary`.
    """

    _ready: Floats  # speech and noise that are rendered but not yet due

    def __init__(
        self, samplerate: int, dictionary: Dictionary | None = None, settings: Settings | None = None
    ) -> None:
        self.samplerate = checked_samplerate(samplerate)
        self.settings = checked_instance("settings", settings or Settings(), Settings)
        self._framing = Framing(self.samplerate)
        self.hop_samples = self._framing.hop_samples
        dictionary = (
            Dictionary.default()
            if dictionary is None
            else checked_instance("dictionary", dictionary, Dictionary)
        )
        self._bands = MelBands(dictionary.band_hz, self._framing)
        self._separator = self._next_separator = Separator(dictionary, self._bands.count)
        self.reset()

    @property
    def dictionary(self) -> Dictionary:
        return self._next_separator.dictionary

    @dictionary.setter
    def dictionary(self, dictionary: Dictionary) -> None:
        checked_instance("dictionary", dictionary, Dictionary)
        if not np.allclose(dictionary.band_hz, self.dictionary.band_hz):
            raise ValueError("that dictionary has other Mel bands; make a new Enhancer for it")
        self._next_separator = Separator(dictionary, self._bands.count)

    @property
    def latency(self) -> int:
        """In samples: one hop to fill a frame, one to overlap the next, and the look-ahead."""
        return (2 + _lookahead_frames(self.settings)) * self.hop_samples

    @property
    def activations(self) -> Floats:
        return self._separator.activations

    @property
    def kinds(self) -> np.ndarray:
        return self._separator.atoms.kinds

    @property
    def is_speech(self) -> np.ndarray:
        return self.kinds < NOISE_KINDS

    def insight(self, strongest: int = 6) -> Insight:
        return self._separator.insight(strongest, self.settings.iterations)

    def reset(self) -> None:
        """Forget the stream, ready for another."""
        self._separator = self._next_separator
        self._separator.reset()
        self._channels, self._flat = 0, True

    def process(self, block: ArrayLike) -> Floats:
        """Float (frames,) or (frames, channels) in; the speech out, in the same shape."""
        return self.separate(block)[0]

    def separate(self, block: ArrayLike) -> tuple[Floats, Floats]:
        """The speech and the removed noise. They add up to the input."""
        samples = self._accepted(block)
        step = STEP_HOPS * self.hop_samples
        pieces = [self._ready]
        for start in range(0, len(samples), step):
            frames = self._analyse(samples[start : start + step])
            if len(frames):
                pieces.append(self._render(frames))
        ready = np.concatenate(pieces, axis=1)
        self._ready = ready[:, len(samples) :].copy()  # or the caller's long result would stay in memory
        speech, noise = ready[:, : len(samples), 0] if self._flat else ready[:, : len(samples)]
        return speech, noise

    def flush(self) -> Floats:
        """The last `latency` samples that `process` owes. The stream ends here, as after `reset`."""
        tail = self.process(
            np.zeros(self.latency if self._flat else (self.latency, self._channels), np.float32)
        )
        self.reset()
        return tail

    def analyse(self, block: ArrayLike) -> Frames:
        return self._analyse(self._accepted(block))

    def render(self, frames: Frames) -> tuple[Floats, Floats]:
        """Speech and noise, each (hops * hop_samples, channels), and one hop less late than `latency`."""
        speech, noise = self._render(frames) if len(frames) else self._ready[:, :0]
        return speech, noise

    def _accepted(self, block: ArrayLike) -> Floats:
        samples = checked_audio(block)
        channels = samples.shape[1]
        if not self._channels:
            self._channels = channels
            self._analyser, self._windower = Analyser(self._framing, channels), Windower()
            self._synthesiser = Synthesiser(self._framing, channels)
            self._delay = Delay(self._framing, channels, OUTPUT_FRAMES - 1)
            self._ready = np.zeros((2, self.hop_samples, channels), np.float32)
        elif channels != self._channels:
            raise ValueError(
                f"the stream has {self._channels} channel(s) and this block {channels}; call reset() first"
            )
        self._flat = np.ndim(block) == 1
        return samples

    def _analyse(self, samples: Floats) -> Frames:
        whole_hops, spectra = self._analyser.analyse(samples)
        return Frames(whole_hops, spectra, self._windower.windows(self._bands.magnitudes(spectra)))

    def _render(self, frames: Frames) -> Floats:
        settings, separator = self.settings, self._next_separator
        if separator is not self._separator:
            separator.carry_on_from(self._separator)
            self._separator = separator
        lookahead = _lookahead_frames(settings)
        gains = separator.gains(frames.windows, settings, lookahead)

        original, spectra = self._delay.delayed(frames.samples, frames.spectra, lookahead)
        # Subtracting the noise, rather than rebuilding the speech, leaves the input untouched at strength 0.
        removed = self._synthesiser.samples(self._bands.removed(gains, spectra))
        both = np.empty((2, *original.shape), np.float32)
        np.subtract(original, removed, out=both[0])
        np.subtract(original, both[0], out=both[1])
        return both


def warm_up(on_compile: Callable[[], None] | None = None) -> None:
    """Load the kernels, so that no stream waits for them. Calls `on_compile` before any compiling."""
    with announcing_compilation(on_compile):
        enhancer = Enhancer(16_000)
        enhancer.process(np.ones(1600, np.float32))
        enhancer.insight()


def _lookahead_frames(settings: Settings) -> int:
    return round(settings.lookahead_ms * FRAMES_PER_SECOND / 1000)
