"""Times the library: the Enhancer and `enhance` against RNNoise in the same run, and teaching."""

import argparse
import time
from pathlib import Path

import numpy as np
import rivals
import soxr
from pairs import pairs_in, read
from problems import best_seconds

from voxsieve.dsp import Dictionary, Enhancer, Recording, enhance, warm_up

RATE = 48_000


def cpu_seconds(work, repeats: int = 3) -> float:
    return best_seconds(work, repeats, time.process_time)


def in_blocks(audio: np.ndarray, samplerate: int, dictionary: Dictionary | None = None) -> None:
    enhancer = Enhancer(samplerate, dictionary)
    for start in range(0, len(audio), samplerate // 100):
        enhancer.process(audio[start : start + samplerate // 100])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with clean/ and noisy/")
    pairs = pairs_in(parser.parse_args().folder)
    samplerate = read(pairs[0].noisy)[1]
    clean, noisy = (
        np.concatenate([read(getattr(pair, part))[0] for pair in pairs]) for part in ("clean", "noisy")
    )

    def lasting(seconds: int, audio: np.ndarray = noisy, rate: int = RATE) -> np.ndarray:
        return soxr.resample(np.resize(audio, seconds * samplerate), samplerate, rate)

    warm_up()
    stock, short, long = Dictionary.default(), lasting(30), lasting(600)
    rnnoise = cpu_seconds(lambda: rivals.rnnoise_in_place(rivals.rnnoise_blocks(short))) / 30
    print(f"RNNoise: {100 * rnnoise:.2f}% of a core")

    def report(what: str, load: float) -> None:
        print(f"{what}: {100 * load:.2f}% of a core, {load / rnnoise:.2f} of RNNoise", flush=True)

    rival = cpu_seconds(lambda: rivals.deepfilternet(short, RATE), 1) / 30
    report("DeepFilterNet3", rival)

    taught = stock.with_voice(lasting(30, clean), RATE).with_noise(lasting(10, noisy - clean), RATE)
    for what, audio, rate, dictionary in (
        ("48 kHz (target 0.7)", short, RATE, stock),
        ("48 kHz, taught", short, RATE, taught),
        ("48 kHz stereo", np.stack([short, short[::-1]], axis=1), RATE, stock),
        ("8 kHz", lasting(30, rate=8000), 8000, stock),
        ("96 kHz", lasting(30, rate=96_000), 96_000, stock),
    ):
        report(
            f"process, 10 ms blocks, {what}",
            cpu_seconds(lambda job=(audio, rate, dictionary): in_blocks(*job)) / 30,
        )
    report(
        "enhance, 10 minutes at 48 kHz (target 0.6)",
        (cpu := cpu_seconds(lambda: enhance(long, RATE), 2)) / 600,
    )
    print(f"  keeps {cpu / best_seconds(lambda: enhance(long, RATE), 2):.2f} cores busy")

    enhancer = Enhancer(RATE)
    for name, seconds, audio in (
        ("noise", 10, noisy - clean),
        ("noise", 100, noisy - clean),
        ("voice", 30, clean),
        ("voice", 300, clean),
    ):
        sample, teach = lasting(seconds, audio), getattr(stock, f"with_{name}")
        ready = best_seconds(
            lambda teach=teach, sample=sample: setattr(enhancer, "dictionary", teach(sample, RATE)), 3
        )
        print(f"{seconds} s of {name}, taught and swapped in: {ready:.2f} s")
    minute = Recording(lasting(60, clean), RATE, "minute")
    for minutes in (10, 100):
        built = best_seconds(lambda minutes=minutes: Dictionary.build([minute] * minutes, [minute]), 1)
        print(f"a dictionary from {minutes} minutes: {built:.1f} s")


if __name__ == "__main__":
    main()
