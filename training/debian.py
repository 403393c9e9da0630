"""Fetches the openly licensed speech in Debian 12's packages, as one file for each speaker.

Needs apt-get and ffmpeg.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import soundfile

from training.sound import SAMPLERATE, read

VERSIONS = {
    **{f"asterisk-core-sounds-{language}-g722": "1.6.1-1" for language in ("en", "es", "fr", "it", "ru")},
    "festvox-ru": "0.5+dfsg-6",
    "klettres-data": "4:22.12.3-1",
    "ktuberling-data": "4:22.12.3-1",
    "pocketsphinx-testdata": "0.8+5prealpha+1-15",
}
# The speakers of single words whose recordings are wide-band and have a low noise floor.
KLETTRES = "ar da de en en_GB es fr he lt ml nb nds nl pt_BR ru tn uk it hu"
KTUBERLING = "ca da el ga lt nn sl uk wa en de fr ru"
ASTERISK_LEFT_OUT = ("beep", "tone", "tt-monkeys", "silence")

Sounds = dict[str, np.ndarray]


def unpacked(cache: Path, package: str) -> Path:
    folder = cache / package
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", f"{package}={VERSIONS[package]}"], cwd=cache, check=True)
        subprocess.run(["dpkg-deb", "-x", next(cache.glob(f"{package}_*.deb")), folder], check=True)
    return folder


def sentences(cache: Path) -> Sounds:
    voices = {}
    for package in (name for name in VERSIONS if name.startswith("asterisk")):
        paths = sorted(unpacked(cache, package).rglob("*.g722"))
        coded = b"".join(
            path.read_bytes()
            for path in paths
            if not any(word in path.parent.name + path.name for word in ASTERISK_LEFT_OUT)
        )
        decode = ["ffmpeg", "-v", "error", "-f", "g722", "-i", "-", "-f", "f32le", "-"]
        samples = subprocess.run(decode, input=coded, capture_output=True, check=True).stdout
        voices[f"Asterisk {package.split('-')[3]}"] = np.frombuffer(samples, np.float32)
    paths = sorted(unpacked(cache, "festvox-ru").rglob("*.wav"))
    voices["Festvox ru"] = np.concatenate([read(path) for path in paths])
    return voices


def words(cache: Path) -> Sounds:
    klettres = unpacked(cache, "klettres-data") / "usr/share/klettres"
    ktuberling = unpacked(cache, "ktuberling-data") / "usr/share/ktuberling/sounds"
    folders = {f"KLettres {name}": klettres / name for name in KLETTRES.split()}
    folders |= {f"KTuberling {name}": ktuberling / name for name in KTUBERLING.split()}
    return {
        name: np.concatenate([_trimmed(read(path)) for path in _audio_files(folder)[:200]])
        for name, folder in folders.items()
    }


def _audio_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".ogg", ".opus", ".wav"))


def _trimmed(word: np.ndarray) -> np.ndarray:
    """A word at a common level, with its silences faded off, so that joined words flow like speech."""
    loud = np.flatnonzero(np.abs(word) >= 0.04 * np.abs(word).max())
    word = word[max(0, loud[0] - 800) : loud[-1] + 1200]
    fade = np.minimum(1, np.minimum(np.arange(len(word)), np.arange(len(word))[::-1]) / 320)
    return (0.1 * word * fade / (word.std() + 1e-9)).astype(np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the packages")
    parser.add_argument("output", type=Path, help="gets the folders sentences/ and words/")
    args = parser.parse_args()
    for voices in sentences, words:
        folder = args.output / voices.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for name, audio in voices(args.cache).items():
            soundfile.write(folder / f"{name}.flac", audio / np.abs(audio).max(), SAMPLERATE)


if __name__ == "__main__":
    main()
