"""Scores voxsieve, its ablations and its rivals on folders of clean/noisy pairs, as Markdown tables."""

import argparse
import functools
import multiprocessing
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import rivals
import soxr
from pairs import Pair, pairs_in, read
from pesq import pesq
from pystoi import stoi
from threadpoolctl import threadpool_limits

from voxsieve.dsp import Dictionary, Enhancer, Kind, Settings, enhance, mask, warm_up
from voxsieve.dsp.layout import BANDS, OUTPUT_FRAMES, SLOTS

SCORING_RATE = 16_000
COLUMNS = {"PESQ-wb": ".2f", "STOI": ".3f", "SI-SDR dB": ".1f", "DNSMOS": ".2f", "times real time": ".0f"}

System = Callable[[np.ndarray, int, Pair], np.ndarray]


def live(
    audio: np.ndarray,
    samplerate: int,
    dictionary: Dictionary,
    settings: Settings | None = None,
    cold: bool = False,
) -> np.ndarray:
    enhancer, blocks = Enhancer(samplerate, dictionary, settings), []
    for start in range(0, len(audio), enhancer.hop_samples):
        if cold:
            enhancer._separator.fit.size[0] = 0
        blocks.append(enhancer.process(audio[start : start + enhancer.hop_samples]))
    return np.concatenate([*blocks, enhancer.flush()])[enhancer.latency :]


def taught(pair: Pair, voice: bool = True, noise: bool = True) -> Dictionary:
    dictionary = Dictionary.default()
    if voice and pair.voice_sample:
        dictionary = dictionary.with_voice(*read(pair.voice_sample))
    if noise and pair.noise_sample:
        dictionary = dictionary.with_noise(*read(pair.noise_sample))
    return dictionary


@functools.cache
def without_speech_exemplars() -> Dictionary:
    """In their place, one steady atom for each band: fit for any sound, but knowing no speech."""
    stock = Dictionary.default()
    keep = np.concatenate(
        [
            np.flatnonzero(stock.kinds == Kind.STOCK_SPEECH)[:BANDS],
            np.flatnonzero(stock.kinds != Kind.STOCK_SPEECH),
        ]
    )
    arrays = {
        name: getattr(stock, name)[keep] for name in ("windows", "outputs", "prices", "kinds", "sources")
    }
    for name, rows in ("windows", SLOTS), ("outputs", OUTPUT_FRAMES):
        arrays[name][:BANDS] = np.eye(BANDS)[:, None].repeat(rows, axis=1)
    arrays["prices"][:BANDS] = np.median(stock.prices[stock.kinds == Kind.STOCK_SPEECH])
    return replace(stock, **arrays)


@functools.cache
def with_wiener_gain() -> Dictionary:
    """The fit alone: the gain depends on S / N and nothing else."""
    stock = Dictionary.default()
    linear = np.zeros_like(stock.calibration.mask_linear)
    linear[:, mask.SPEECH_OVER_NOISE] = mask.WIENER_SLOPE
    quadratic = np.zeros_like(stock.calibration.mask_quadratic)
    return replace(
        stock, calibration=stock.calibration._replace(mask_linear=linear, mask_quadratic=quadratic)
    )


def systems(wrong_noise: Path | None) -> dict[str, System]:
    stock = Dictionary.default()
    return {
        "unprocessed": lambda audio, rate, pair: audio,
        "live": lambda audio, rate, pair: live(audio, rate, taught(pair)),
        "file": lambda audio, rate, pair: enhance(audio, rate, taught(pair)),
        "noisereduce": lambda audio, rate, pair: rivals.noisereduce(
            audio, rate, pair.noise_sample and read(pair.noise_sample)[0]
        ),
        "webrtc": lambda audio, rate, pair: rivals.webrtc(audio, rate),
        "rnnoise": lambda audio, rate, pair: rivals.rnnoise(audio, rate),
        "no-speech-exemplars": lambda audio, rate, pair: live(audio, rate, without_speech_exemplars()),
        "no-warm-start": lambda audio, rate, pair: live(audio, rate, stock, cold=True),
        "wiener-gain": lambda audio, rate, pair: live(audio, rate, with_wiener_gain()),
        "clean-in": lambda audio, rate, pair: live(read(pair.clean)[0], rate, stock),
        "untaught": lambda audio, rate, pair: enhance(audio, rate),
        "voice-only": lambda audio, rate, pair: enhance(audio, rate, taught(pair, noise=False)),
        "noise-only": lambda audio, rate, pair: enhance(audio, rate, taught(pair, voice=False)),
        "wrong-noise": lambda audio, rate, pair: enhance(
            audio, rate, taught(pair._replace(noise_sample=wrong_noise), voice=False)
        ),
        "most-sparse": lambda audio, rate, pair: live(
            audio, rate, stock, Settings(speech_sparsity=1, noise_sparsity=1)
        ),
    }


def si_sdr(clean: np.ndarray, estimate: np.ndarray) -> float:
    clean, estimate = clean - clean.mean(dtype=float), estimate - estimate.mean(dtype=float)
    target = clean * (clean @ estimate) / (clean @ clean)
    return float(10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2)))


def score(name: str, args: argparse.Namespace, numbered_pair: tuple[int, Pair]) -> list[float]:
    index, pair = numbered_pair
    noisy, samplerate = read(pair.noisy)
    started = time.process_time()
    output = systems(args.wrong_noise)[name](noisy, samplerate, pair)
    seconds = time.process_time() - started
    clean, output = (
        soxr.resample(audio, samplerate, SCORING_RATE) for audio in (read(pair.clean)[0], output)
    )
    opinion = np.nan
    if args.dnsmos_every and index % args.dnsmos_every == 0:
        from speechmos import dnsmos

        opinion = dnsmos.run(output.clip(-1, 1), SCORING_RATE)["ovrl_mos"]
    scores = pesq(SCORING_RATE, clean, output, "wb"), stoi(clean, output, SCORING_RATE), si_sdr(clean, output)
    return [*scores, opinion, len(noisy) / samplerate / max(seconds, 1e-9)]


def main() -> None:
    names = list(systems(None))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="+", type=Path, help="each with clean/ and noisy/, and perhaps cases.csv"
    )
    parser.add_argument(
        "--systems", nargs="+", choices=names, default=names[:10], metavar="NAME", help=", ".join(names)
    )
    parser.add_argument(
        "--wrong-noise", type=Path, help="the noise sample that the wrong-noise system is taught"
    )
    parser.add_argument(
        "--dnsmos-every",
        type=int,
        default=1,
        metavar="N",
        help="it is slow: rate every Nth file, or none with 0",
    )
    args = parser.parse_args()
    if "wrong-noise" in args.systems and not args.wrong_noise:
        parser.error("the wrong-noise system needs --wrong-noise")

    threadpool_limits(1)
    warm_up()
    pairs = [pair for folder in args.folders for pair in pairs_in(folder)]
    with multiprocessing.Pool() as pool:
        for group in dict.fromkeys(pair.group for pair in pairs):
            own = list(enumerate(pair for pair in pairs if pair.group == group))
            print(f"\n| {group} ({len(own)} files) | {' | '.join(COLUMNS)} |\n|---|{'---:|' * len(COLUMNS)}")
            for name in args.systems:
                scores = np.ma.masked_invalid(
                    pool.map(functools.partial(score, name, args), own, chunksize=1)
                )
                cells = *scores[:, :-1].mean(axis=0).filled(np.nan), np.ma.median(scores[:, -1])
                print(f"| {name} | {' | '.join(map(format, cells, COLUMNS.values()))} |", flush=True)


if __name__ == "__main__":
    main()
