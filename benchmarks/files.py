"""Times the `voxsieve` command on short and long files, and its reading and writing against ffmpeg's.

python benchmarks/files.py [start] [long] [formats] [--minutes 180] [--format-minutes 10]

Needs ffmpeg, and Linux or macOS. The long files take about 4 GB of the temporary folder.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from voxsieve.app.files.formats import Encoding, encoding_for
from voxsieve.app.files.reader import AudioReader
from voxsieve.app.files.tags import Tags
from voxsieve.app.files.writer import audio_writer
from voxsieve.assets import DEMO_CLIP

SAMPLERATE = 48_000
BITRATE = 128_000
VOXSIEVE = [sys.executable, "-m", "voxsieve.app"]
FFMPEG = ["ffmpeg", "-v", "error", "-y", "-threads", "1"]
# The codec that voxsieve picks for each extension, by ffmpeg's name.
CODECS = {
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "caf": "pcm_s16le",
    "flac": "flac",
    "mp3": "libmp3lame",
    "ogg": "libvorbis",
    "opus": "libopus",
    "m4a": "aac",
    "mka": "pcm_s16le",
    "webm": "libopus",
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*command: str | Path, **environment: str) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def stereo_clip() -> np.ndarray:
    """The demo, at 48 kHz."""
    return np.outer(soxr.resample(*soundfile.read(DEMO_CLIP), SAMPLERATE), [0.9, 0.6]).astype(np.float32)


def record(path: Path, seconds: float) -> Path:
    """The clip looped, as a 16-bit WAV, or as AAC beside a small picture."""
    clip, frames = stereo_clip(), round(seconds * SAMPLERATE)
    if path.suffix == ".mp4":
        sound, once = record(path.with_name("once.wav"), min(seconds, 60)), path.with_name("once.mp4")
        measure(*FFMPEG, "-f", "lavfi", "-i", "testsrc=s=320x180:r=30", "-i", sound, "-shortest", once)
        measure(*FFMPEG, "-stream_loop", "-1", "-i", once, "-t", str(seconds), "-c", "copy", path)
        return path
    with soundfile.SoundFile(path, "w", SAMPLERATE, 2, "PCM_16", format="RF64") as file:
        for start in range(0, frames, len(clip)):
            file.write(clip[: frames - start])
    return path


def show(what: str, cost: Cost, target: str) -> None:
    print(
        f"{what:32} {cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} s CPU {cost.megabytes:4.0f} MB   {target}"
    )


def enhance(source: Path, **environment: str) -> Cost:
    return measure(*VOXSIEVE, "enhance", source, "-o", source.with_stem("out"), "--force", **environment)


def start(folder: Path) -> None:
    show("--help, best of 5", min(measure(*VOXSIEVE, "--help") for _ in range(5)), "target: under 0.2 s")
    wav, mp4 = record(folder / "short.wav", 3), record(folder / "short.mp4", 3)
    show("3 s WAV, first run", enhance(wav, NUMBA_CACHE_DIR=str(folder)), "target: under 15 s")
    for path in (wav, mp4):
        best = min(enhance(path, NUMBA_CACHE_DIR=str(folder)) for _ in range(5))
        show(f"3 s {path.suffix[1:].upper()}, best of 5", best, "target: under 1 s")


def long(folder: Path, minutes: float) -> None:
    enhance(record(folder / "short.wav", 1))  # compiles, if need be
    for kind in ("WAV", "MP4"):
        for length in (minutes / 10, minutes):
            cost = enhance(path := record(folder / f"long.{kind.lower()}", 60 * length))
            speed = f"{60 * length / cost.seconds:.0f} times real time"
            show(f"{length:g} min of stereo {kind}", cost, f"target: under 450 MB, linear time; {speed}")
            path.unlink()
            path.with_stem("out").unlink()


def read(path: Path) -> None:
    with AudioReader(path) as reader:
        for _ in reader.blocks():
            pass


def write(path: Path, floats: Path) -> None:
    encoding = encoding_for(path, Encoding(SAMPLERATE, 2, "WAV", "PCM_16"), 1)
    if encoding.bitrate:
        encoding = encoding_for(path, encoding, 1, BITRATE)
    with (
        floats.open("rb") as source,
        path.open("w+b") as file,
        audio_writer(file, path, encoding, Tags()) as put,
    ):
        while data := source.read(1 << 19):
            put(np.frombuffer(data, np.float32).reshape(-1, 2))


def cpu_seconds(work: Callable[[], None]) -> float:
    before = time.process_time()
    work()
    return time.process_time() - before


def formats(folder: Path, minutes: float, repeats: int) -> None:
    """Between a file and float samples, as the enhancer needs them. Neither program's start is counted."""
    floats = folder / "floats.raw"
    np.resize(stereo_clip(), (round(60 * minutes * SAMPLERATE), 2)).tofile(floats)
    raw = ["-f", "f32le", "-ar", str(SAMPLERATE), "-ac", "2", "-i", floats]
    idle = min(measure(*FFMPEG, *raw, "-t", "0", "-f", "null", "-").cpu_seconds for _ in range(5))

    def compared(ours: Callable[[], None], *words: str | Path) -> str:
        mine = min(cpu_seconds(ours) for _ in range(repeats))
        theirs = min(measure(*FFMPEG, *words).cpu_seconds for _ in range(repeats)) - idle
        return f"{mine:6.2f} s {theirs:6.2f} s {mine / theirs:5.2f}"

    print(f"CPU for {minutes:g} min of stereo: voxsieve, ffmpeg and their ratio (target: at most 1.3)")
    print(f"{'':6}{'write':>23}{'read':>26}")
    for extension, codec in CODECS.items():
        path = folder / f"a.{extension}"
        encode = ["-c:a", codec, "-b:a", str(BITRATE), *["-sample_fmt", "s16"] * (codec == "flac")]
        writing = compared(partial(write, path, floats), *raw, *encode, path)
        reading = compared(partial(read, path), "-i", path, "-c:a", "pcm_f32le", "-f", "null", "-")
        print(f"{extension:6}{writing}   {reading}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="any of start, long and formats (default: all)")
    parser.add_argument("--minutes", type=float, default=180, help="of the long files (default 180)")
    parser.add_argument("--format-minutes", type=float, default=10, help="for each format (default 10)")
    parser.add_argument("--repeats", type=int, default=2, help="of each format; the best counts (default 2)")
    args = parser.parse_args()
    parts = {
        "start": start,
        "long": partial(long, minutes=args.minutes),
        "formats": partial(formats, minutes=args.format_minutes, repeats=args.repeats),
    }
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in args.parts or parts:
        with TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
