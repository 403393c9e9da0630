"""A folder of recordings to measure on.

It holds clean/ and noisy/ with the same file names. If it also holds cases.csv, that names the pairs, with
the columns kind, clean, noisy, voice_sample and noise_sample.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile


class Pair(NamedTuple):
    group: str
    clean: Path
    noisy: Path
    voice_sample: Path | None = None
    noise_sample: Path | None = None


def pairs_in(folder: Path) -> list[Pair]:
    if (folder / "cases.csv").exists():
        rows = csv.DictReader((folder / "cases.csv").read_text().splitlines())
        return [
            Pair(f"{folder.name}: {row['kind']}", *(folder / row[name] for name in Pair._fields[1:]))
            for row in rows
        ]
    pairs = [Pair(folder.name, folder / "clean" / path.name, path) for path in sorted(folder.glob("noisy/*"))]
    if not pairs:
        raise SystemExit(f"{folder}: no files in noisy/")
    return pairs


def read(path: Path) -> tuple[np.ndarray, int]:
    audio, samplerate = soundfile.read(path, dtype="float32", always_2d=True)
    return audio[:, 0], samplerate
