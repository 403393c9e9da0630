"""The openly licensed recordings behind the shipped assets, fetched as pinned Debian 12 packages."""

import re
import subprocess
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile
import soxr

SAMPLERATE = 16_000
VERSIONS = {
    **{f"asterisk-core-sounds-{language}-g722": "1.6.1-1" for language in ("en", "es", "fr", "it", "ru")},
    "bucklespring-data": "1.4.0-2",
    "festvox-ru": "0.5+dfsg-6",
    "klettres-data": "4:22.12.3-1",
    "ktuberling-data": "4:22.12.3-1",
    "megaglest-data": "3.13.0-3",
    "pocketsphinx-testdata": "0.8+5prealpha+1-15",
    "ufoai-sound": "2.5-2",
}
# The speakers of single words whose recordings are wide-band and have a low noise floor.
KLETTRES = "ar da de en en_GB es fr he lt ml nb nds nl pt_BR ru tn uk it hu"
KTUBERLING = "ca da el ga lt nn sl uk wa en de fr ru"
UFOAI_WITH_VOICES = ("radiomessage", "tv_newswav", "aliencom")
ASTERISK_LEFT_OUT = ("beep", "tone", "tt-monkeys", "silence")

Sounds = dict[str, np.ndarray]


def unpacked(cache: Path, package: str) -> Path:
    folder = cache / package
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", f"{package}={VERSIONS[package]}"], cwd=cache, check=True)
        subprocess.run(["dpkg-deb", "-x", next(cache.glob(f"{package}_*.deb")), folder], check=True)
    return folder


def read(path: Path) -> np.ndarray:
    audio, samplerate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(audio[:, 0] - audio[:, 0].mean(), samplerate, SAMPLERATE)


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


def noises(cache: Path) -> Sounds:
    ufoai = unpacked(cache, "ufoai-sound")
    with zipfile.ZipFile(next(ufoai.rglob("0snd.pk3"))) as archive:
        archive.extractall(ufoai, set(archive.namelist()) - _under_gpl2_only(ufoai))
    tilesets = next(unpacked(cache, "megaglest-data").rglob("tilesets"))
    ambience = [*_audio_files(ufoai / "sound/ambience"), *_audio_files(tilesets)]
    sounds = {
        path.stem.replace("_", " "): read(path)
        for path in {path.stem: path for path in ambience}.values()
        if path.stem not in UFOAI_WITH_VOICES
    }
    for name in ("doors", "footsteps", "impact", "ugv", "weapons"):
        sounds[name] = _joined(_audio_files(ufoai / "sound" / name))
    sounds["breaking"] = _joined(sorted((ufoai / "sound/misc").glob("break*")))
    sounds["keys"] = _joined(_audio_files(unpacked(cache, "bucklespring-data")))
    return sounds


def _under_gpl2_only(ufoai: Path) -> set[str]:
    """The sounds whose licence cannot be combined with GPL-3."""
    paragraphs = next(ufoai.rglob("copyright")).read_text().split("\n\n")
    lists = (text for text in paragraphs if re.search(r"^License: GPL-2$", text, re.MULTILINE))
    return set(re.findall(r"base/(sound/\S+)", "\n".join(lists)))


def _audio_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".ogg", ".opus", ".wav"))


def _joined(paths: Iterable[Path]) -> np.ndarray:
    clips = (read(path) for path in paths)
    return np.concatenate([clip / (np.abs(clip).max() + 1e-9) for clip in clips])


def _trimmed(word: np.ndarray) -> np.ndarray:
    """A word at a common level, with its silences faded off, so that joined words flow like speech."""
    loud = np.flatnonzero(np.abs(word) >= 0.04 * np.abs(word).max())
    word = word[max(0, loud[0] - 800) : loud[-1] + 1200]
    fade = np.minimum(1, np.minimum(np.arange(len(word)), np.arange(len(word))[::-1]) / 320)
    return (0.1 * word * fade / (word.std() + 1e-9)).astype(np.float32)
