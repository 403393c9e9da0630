"""Rebuilds the demo clip and the tests' two voices. Neither voice is in the training data."""

import argparse
from pathlib import Path

import numpy as np
import soundfile

from training import debian
from training.sound import SAMPLERATE, colour, read

ROOT = Path(__file__).parent.parent
SNR_DB = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the Debian packages")
    data = next(debian.unpacked(parser.parse_args().cache, "pocketsphinx-testdata").rglob("librivox")).parent
    reading = np.concatenate([read(path) for path in sorted(data.glob("librivox/*.wav"))])
    cards = np.concatenate([read(path) for path in sorted(data.glob("cards/*.wav"))])
    for name, voice in ("reading", reading), ("cards", cards):
        soundfile.write(ROOT / f"tests/data/{name}.flac", 0.5 * voice / np.abs(voice).max(), SAMPLERATE)

    speech = np.pad(reading[: round(7.1 * SAMPLERATE)], (SAMPLERATE // 2, 0))
    random, hz = np.random.default_rng(0), np.fft.rfftfreq(len(speech), 1 / SAMPLERATE)
    fan = np.fft.irfft(np.fft.rfft(random.standard_normal(len(speech))) * colour(random, -3, 2, hz))
    hum = sum(np.sin(2 * np.pi * 100 * k * np.arange(len(speech)) / SAMPLERATE) / k for k in range(1, 8))
    noise = fan / fan.std() + 0.4 * hum
    noisy = speech / speech.std() + noise / noise.std() * 10 ** (-SNR_DB / 20)
    soundfile.write(ROOT / "assets/demo.wav", 0.6 * noisy / np.abs(noisy).max(), SAMPLERATE)


if __name__ == "__main__":
    main()
