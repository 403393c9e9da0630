"""Times the `voxsieve` command as a whole process, and watches its memory on a long file. Linux or macOS.

python benchmarks/files.py [--minutes 180]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from voxsieve.assets import DEMO_CLIP

SAMPLERATE = 48_000


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*words: str | Path, **environment: str) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, "-m", "voxsieve.app", *words]
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def record(path: Path, seconds: float) -> Path:
    """The demo clip, looped as 48 kHz 16-bit stereo."""
    clip = np.outer(soxr.resample(*soundfile.read(DEMO_CLIP), SAMPLERATE), [0.9, 0.6])
    frames = round(seconds * SAMPLERATE)
    with soundfile.SoundFile(path, "w", SAMPLERATE, 2, "PCM_16", format="RF64") as file:
        for start in range(0, frames, len(clip)):
            file.write(clip[: frames - start])
    return path


def show(what: str, cost: Cost, target: str) -> None:
    print(
        f"{what:32} {cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} s CPU {cost.megabytes:4.0f} MB   {target}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=180, help="the long file's length (default 180)")
    minutes = parser.parse_args().minutes

    with TemporaryDirectory() as name:
        folder = Path(name)

        def enhance(source: Path) -> Cost:
            return measure("enhance", source, "-o", folder / "out.wav", "--force", NUMBA_CACHE_DIR=name)

        short = record(folder / "short.wav", 3)
        show("--help, best of 5", min(measure("--help") for _ in range(5)), "target: under 0.2 s")
        show("3 s file, first run", enhance(short), "target: under 15 s")
        show("3 s file, best of 5", min(enhance(short) for _ in range(5)), "target: under 1 s")
        for length in (minutes / 10, minutes):
            cost = enhance(record(folder / "long.wav", 60 * length))
            speed = f"{60 * length / cost.seconds:.0f} times real time"
            show(f"{length:g} min of 48 kHz stereo", cost, f"target: under 400 MB, linear time; {speed}")


if __name__ == "__main__":
    main()
