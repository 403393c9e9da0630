"""Folders of recordings, in memory, with some held back for validation. Each file is one speaker or noise."""

import zlib
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.sound import SAMPLERATE, Random, read

SUFFIXES = ".flac", ".mp3", ".ogg", ".opus", ".wav"
HELD_BACK_ONE_IN = 12
NOISY_DB, CLEAN_DB = 20, 40  # from a recording's floor up to its speech; a noisy one gets few turns


class Clip(NamedTuple):
    name: str
    audio: np.ndarray  # float16, with an RMS of 1

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLERATE


class Shelf:
    """Clips to draw from. Longer ones are drawn more often, but less than in proportion."""

    def __init__(self, clips: list[Clip], weights: list[float]) -> None:
        if not clips:
            raise SystemExit(f"too few recordings: one in {HELD_BACK_ONE_IN} is held back for validation")
        self.clips, self._seconds = clips, np.array([clip.seconds for clip in clips])
        self._odds = np.sqrt(self._seconds) * weights

    def draw(self, random: Random, least_seconds: float = 0, but: Clip | None = None) -> Clip:
        odds = self._odds * np.where(self._seconds >= least_seconds, 1, 1e-9)
        first, second = (self.clips[n] for n in _two_of(random, odds))
        return second if first is but else first


class Corpus(NamedTuple):
    speech: Shelf
    noise: Shelf


def add_corpus_options(parser: ArgumentParser) -> None:
    for name in Corpus._fields:
        parser.add_argument(
            f"--{name}",
            nargs="+",
            required=True,
            metavar="FOLDER[=WEIGHT]",
            help="searched in depth; a folder named later sets the weight of the files in it",
        )


def load_corpus(args: Namespace, held_back: bool = False) -> Corpus:
    return Corpus(_shelf(args.speech, held_back, is_speech=True), _shelf(args.noise, held_back))


def _two_of(random: Random, odds: np.ndarray) -> np.ndarray:
    return random.choice(len(odds), 2, replace=len(odds) < 2, p=odds / odds.sum())


def _shelf(folders: list[str], held_back: bool, is_speech: bool = False) -> Shelf:
    weighted: dict[Path, float] = {}
    for folder, _, weight in (text.partition("=") for text in folders):
        paths = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in SUFFIXES)
        if not paths:
            raise SystemExit(f"{folder}: no recordings in it")
        weighted |= dict.fromkeys(paths, float(weight or 1))
    clips, weights = [], []
    for path, share in weighted.items():
        # By name, so that a file stays on its side whatever else is in the corpus.
        if (zlib.crc32(path.stem.encode()) % HELD_BACK_ONE_IN == 0) != held_back:
            continue
        audio = read(path)
        if len(audio) >= SAMPLERATE and audio.any():
            clips.append(Clip(f"{path.parent.name}/{path.stem}", (audio / audio.std()).astype(np.float16)))
            weights.append(share * (_cleanness(audio) if is_speech else 1))
    return Shelf(clips, weights)


def _cleanness(speech: np.ndarray) -> float:
    powers = np.mean(speech[: len(speech) // 800 * 800].reshape(-1, 800) ** 2, axis=1) + 1e-12
    floor, loud = np.percentile(powers, [4, 85])
    return float(np.interp(10 * np.log10(loud / floor), (NOISY_DB, CLEAN_DB), (0.25, 1)))
