"""Speech and noise exemplars, labelled by where they came from."""

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntFlag
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxsieve.assets import DEFAULT_DICTIONARY
from voxsieve.dsp.dictionary import storage
from voxsieve.dsp.floats import Floats
from voxsieve.dsp.kinds import Kind
from voxsieve.dsp.limits import MAX_ATOMS
from voxsieve.dsp.spectrum.layout import BANDS, SLOTS

if TYPE_CHECKING:
    from voxsieve.dsp.dictionary.exemplars import Cuttings, Recording
    from voxsieve.dsp.dictionary.samples import Sample


class Teaching(IntFlag):
    """What a dictionary has been taught."""

    NOTHING = 0
    VOICE = 1
    NOISE = 2
    TALKER = 4  # a noise that is someone talking


class Weighting(NamedTuple):
    """How the fit weighs features, and the atoms that it makes itself."""

    window_weights: Floats
    anchors: Floats
    adaptive_prices: Floats  # of the background's parts, and then of learned atoms


@dataclass(frozen=True, eq=False, repr=False)
class Dictionary:
    """R atoms. Never changed once made: teaching returns a new one."""

    windows: np.ndarray  # (R, slots, bands): Mel magnitudes, newest slot first
    prices: Floats  # (R,): c over the sum of the atom
    kinds: np.ndarray  # (R,) of Kind
    sources: np.ndarray  # (R,) indexes of names
    names: tuple[str, ...]
    band_hz: Floats
    weighting: Weighting
    teaching: Teaching = Teaching.NOTHING

    @staticmethod
    @functools.cache
    def default() -> "Dictionary":
        return Dictionary.load(DEFAULT_DICTIONARY)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Dictionary":
        """Raises ValueError for a file that is damaged, too large, or from a newer voxsieve."""
        arrays = storage.read(path)
        weighting = Weighting(*(arrays.pop(name) for name in Weighting._fields))
        names = tuple(arrays.pop("names").tolist())
        teaching = Teaching(int(arrays.pop("teaching")))
        return Dictionary(**arrays, names=names, weighting=weighting, teaching=teaching)

    def save(self, file: str | os.PathLike[str] | IO[bytes]) -> None:
        storage.write(file, vars(self) | self.weighting._asdict())

    @staticmethod
    def empty(band_hz: Floats, weighting: Weighting) -> "Dictionary":
        windows = np.empty((0, SLOTS, BANDS), np.float32)
        prices, kinds, sources = np.empty(0, np.float32), np.empty(0, np.uint8), np.empty(0, np.int32)
        return Dictionary(windows, prices, kinds, sources, (), band_hz, weighting)

    @staticmethod
    def build(speech: Iterable["Recording"], noise: Iterable["Recording"]) -> "Dictionary":
        """A dictionary of your own recordings alone, sampled evenly from all of them."""
        from voxsieve.dsp.dictionary import exemplars

        stock = Dictionary.default()
        built = Dictionary.empty(stock.band_hz, stock.weighting)
        for kind, recordings in (Kind.MY_VOICE, speech), (Kind.MY_NOISE, noise):
            built = built.extended(exemplars.from_collection(recordings, kind, stock.band_hz), kind)
        return replace(built, teaching=Teaching.VOICE | Teaching.NOISE)

    def with_voice(self, audio: ArrayLike, samplerate: int, name: str = "my voice") -> "Dictionary":
        """Add a voice to keep. About 30 s of it is best. A sample with no voice in it adds nothing."""
        from voxsieve.dsp.dictionary.samples import listen_to

        return self.with_voice_in(listen_to(audio, samplerate, self.band_hz), name)

    def with_noise(self, audio: ArrayLike, samplerate: int, name: str = "my noise") -> "Dictionary":
        """Add a sound to remove, which may be another person talking. About 10 s of it, alone, is best.

        With no voice taught, a talker may be the user, and is removed only when talking over someone else.
        A sample of a voice already taught adds nothing.
        """
        from voxsieve.dsp.dictionary.samples import listen_to

        return self.with_noise_in(listen_to(audio, samplerate, self.band_hz), name)

    def with_voice_in(self, sample: "Sample", name: str) -> "Dictionary":
        if not sample.has_voice:
            return self
        taught = self.extended(sample.voice_cuttings(name), Kind.MY_VOICE)
        return replace(taught, teaching=self.teaching | Teaching.VOICE)

    def with_noise_in(self, sample: "Sample", name: str) -> "Dictionary":
        if sample.is_talk and self._is_a_voice_to_keep(sample):
            return self
        taught = self.extended(sample.noise_cuttings(name), Kind.MY_NOISE)
        return replace(
            taught, teaching=self.teaching | (Teaching.TALKER if sample.is_talk else Teaching.NOISE)
        )

    def _is_a_voice_to_keep(self, sample: "Sample") -> bool:
        sources, weights = np.unique(self.sources[self.kinds == Kind.MY_VOICE]), self.weighting.window_weights
        return any(sample.is_spoken_by(self.windows[self.sources == source], weights) for source in sources)

    def extended(self, cuttings: "Cuttings", kind: Kind) -> "Dictionary":
        count = len(cuttings.windows)
        if len(self) + count > MAX_ATOMS:
            raise ValueError(f"a dictionary holds at most {MAX_ATOMS:,} atoms; use fewer samples")
        levels = np.einsum("rsb,sb->r", cuttings.windows, self.weighting.window_weights)[:, None, None]
        return replace(
            self,
            windows=np.concatenate([self.windows, cuttings.windows / levels]),
            prices=np.concatenate([self.prices, np.ones(count, np.float32)]),
            kinds=np.concatenate([self.kinds, np.full(count, kind, np.uint8)]),
            sources=np.concatenate([self.sources, len(self.names) + cuttings.sources]),
            names=self.names + cuttings.names,
        )

    def __len__(self) -> int:
        return len(self.kinds)

    def describe(self) -> str:
        lines = [f"{len(self):,} atoms of {len(self.band_hz)} Mel bands up to {self.band_hz[-1]:.0f} Hz"]
        for kind in map(Kind, np.unique(self.kinds)):
            sources, counts = np.unique(self.sources[self.kinds == kind], return_counts=True)
            lines.append(f"{kind.label}: {counts.sum():,}")
            lines += [
                f"  {count:6,}  {self.names[source]}" for source, count in zip(sources, counts, strict=True)
            ]
        return "\n".join(lines)
