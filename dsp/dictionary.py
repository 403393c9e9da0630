"""Speech and noise exemplars, labelled by where they came from."""

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxsieve.assets import DEFAULT_DICTIONARY
from voxsieve.dsp import storage
from voxsieve.dsp.insight import Kind
from voxsieve.dsp.layout import BANDS, OUTPUT_FRAMES, SLOTS
from voxsieve.dsp.limits import MAX_ATOMS, Floats
from voxsieve.dsp.teaching import NOISE, TALKER, VOICE

if TYPE_CHECKING:
    from voxsieve.dsp.exemplars import Cuttings, Recording


class Calibration(NamedTuple):
    """How atoms are weighed against each other, and how their fit becomes gains."""

    window_weights: Floats
    anchors: Floats
    adaptive_prices: Floats  # of the background's parts, and then of recent noises
    mask_linear: Floats
    mask_quadratic: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Dictionary:
    """R atoms. Never changed once made: teaching returns a new one."""

    windows: np.ndarray  # (R, slots, bands): what an atom is matched by, newest slot first
    outputs: np.ndarray  # (R, frames, bands): what it adds to the speech or the noise
    prices: Floats  # (R,): c over the sum of the atom, before teaching changes the balance
    kinds: np.ndarray  # (R,) of Kind
    sources: np.ndarray  # (R,) indexes of names
    names: tuple[str, ...]
    band_hz: Floats
    calibration: Calibration
    teaching: int = 0  # a key of BALANCES

    @staticmethod
    @functools.cache
    def default() -> "Dictionary":
        return Dictionary.load(DEFAULT_DICTIONARY)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Dictionary":
        """Raises ValueError for a file that is damaged, too large, or from a newer voxsieve."""
        arrays = storage.read(path)
        calibration = Calibration(*(arrays.pop(name) for name in Calibration._fields))
        names = tuple(arrays.pop("names").tolist())
        teaching = int(arrays.pop("teaching"))
        return Dictionary(**arrays, names=names, calibration=calibration, teaching=teaching)

    def save(self, file: str | os.PathLike[str] | IO[bytes]) -> None:
        storage.write(file, vars(self) | self.calibration._asdict())

    @staticmethod
    def empty(band_hz: Floats, calibration: Calibration) -> "Dictionary":
        windows, outputs = (np.empty((0, rows, BANDS), np.float32) for rows in (SLOTS, OUTPUT_FRAMES))
        prices, kinds, sources = np.empty(0, np.float32), np.empty(0, np.uint8), np.empty(0, np.int32)
        return Dictionary(windows, outputs, prices, kinds, sources, (), band_hz, calibration)

    @staticmethod
    def build(speech: Iterable["Recording"], noise: Iterable["Recording"]) -> "Dictionary":
        """A dictionary of your own recordings alone, sampled evenly from all of them."""
        from voxsieve.dsp import exemplars

        stock = Dictionary.default()
        built = Dictionary.empty(stock.band_hz, stock.calibration)
        for kind, recordings in (Kind.MY_VOICE, speech), (Kind.MY_NOISE, noise):
            built = built.extended(exemplars.from_collection(recordings, kind, stock.band_hz), kind)
        return replace(built, teaching=VOICE + NOISE)

    def with_voice(self, audio: ArrayLike, samplerate: int, name: str = "my voice") -> "Dictionary":
        """Add a voice to keep. About 30 s of it, alone, is best."""
        return self._taught(audio, samplerate, name, Kind.MY_VOICE)

    def with_noise(self, audio: ArrayLike, samplerate: int, name: str = "my noise") -> "Dictionary":
        """Add a sound to remove, which may be another person talking. About 10 s of it, alone, is best."""
        return self._taught(audio, samplerate, name, Kind.MY_NOISE)

    def _taught(self, audio: ArrayLike, samplerate: int, name: str, kind: Kind) -> "Dictionary":
        # These need numba, which a process that only displays can do without.
        from voxsieve.dsp import exemplars, separator

        mels = exemplars.mel_frames(exemplars.Recording(audio, samplerate, name), self.band_hz)
        taught = self.extended(exemplars.from_frames(mels, self.band_hz, kind, name), kind)
        voice, noise = self.teaching & VOICE, self.teaching & ~VOICE
        if kind == Kind.MY_VOICE:
            voice = VOICE
        else:
            noise = max(noise, TALKER if separator.is_talking(mels) else NOISE)
        return replace(taught, teaching=voice + noise)

    def extended(self, cuttings: "Cuttings", kind: Kind) -> "Dictionary":
        count = len(cuttings.windows)
        if len(self) + count > MAX_ATOMS:
            raise ValueError(f"a dictionary holds at most {MAX_ATOMS:,} atoms; use fewer samples")
        levels = np.einsum("rsb,sb->r", cuttings.windows, self.calibration.window_weights)[:, None, None]
        return replace(
            self,
            windows=np.concatenate([self.windows, cuttings.windows / levels]),
            outputs=np.concatenate([self.outputs, cuttings.outputs / levels]),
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
