"""Finds the prices and the mask to use once a user has taught a voice, a noise, or both."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stock import hearing
from stock.descent import Adam, MaskDescent
from stock.error import Emphasis
from stock.gradient import Gradient, zero_gradient
from stock.mixtures import Mixer, Mixture, Source
from stock.synthetic import Random
from voxsieve.dsp import Dictionary, Kind, exemplars
from voxsieve.dsp.atoms import ADAPTIVE_ATOMS, prices_for
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, NOISE_TAUGHT, TALKER_TAUGHT, VOICE_TAUGHT
from voxsieve.dsp.separator import Separator

LISTENERS, ROUND = 96, 32
PRICE_RATE = 0.004
WRONG_NOISE_ODDS, OTHER_MICROPHONE_ODDS = 0.2, 0.12  # samples go stale, and must then cost little
EMPHASIS = Emphasis(timbre=1, envelope=0.25, waveform=0.5, loudness=0.05)


def calibrate(stock: Dictionary, teaching: int, mixer: Mixer, random: Random, steps: int) -> None:
    """Updates that row of the dictionary's calibration in place."""
    calibration = stock.calibration
    linear, quadratic = calibration.mask_linear[teaching], calibration.mask_quadratic[teaching]
    mask, prices, by_prices = (
        MaskDescent(linear, quadratic, steps),
        Adam(PRICE_RATE, steps),
        np.zeros(len(Kind) + 1, np.float32),
    )
    by_mask, terms = (np.zeros_like(linear), np.zeros_like(quadratic)), np.zeros_like(linear)

    def listener() -> Iterator[float]:
        while True:
            taught, mixture = _case(stock, teaching, mixer, random)
            separator = Separator(taught, BANDS)
            atoms = separator.atoms = separator.atoms._replace(mask_linear=linear, mask_quadratic=quadratic)
            gradient, groups = Gradient(*zero_gradient(atoms)[:-2], *by_mask), atoms.kinds.copy()
            groups[-ADAPTIVE_ATOMS:][:BACKGROUND_PARTS] = len(Kind)
            for error in hearing.turns(separator, mixture, mixer.bands.widths, EMPHASIS, random, gradient):
                by_prices[:] += np.bincount(groups, gradient.prices)
                gradient.prices[:], terms[:] = 0, separator.mask.terms
                yield error
                atoms.prices[:] = prices_for(taught, atoms.kinds)

    for _ in hearing.rounds([listener() for _ in range(LISTENERS)], ROUND, steps, random):
        mask.step(terms, *by_mask)
        factors = np.exp(prices.step(by_prices))
        calibration.kind_prices[teaching] *= factors[:-1]
        calibration.background_prices[teaching] *= factors[-1]
        by_prices[:] = 0


def _case(stock: Dictionary, teaching: int, mixer: Mixer, random: Random) -> tuple[Dictionary, Mixture]:
    """A dictionary taught from one half of each recording, and a mixture of the other halves."""
    talker, noisy = bool(teaching & TALKER_TAUGHT), teaching >= NOISE_TAUGHT
    voice, voice_sample = _halves(mixer.voice(random))
    noise, noise_sample = _halves(mixer.voice(random) if talker else mixer.noise(random))
    while noise.name == voice.name:
        noise, noise_sample = _halves(mixer.voice(random))
    if random.random() < OTHER_MICROPHONE_ODDS:
        voice_sample = voice_sample._replace(gains=mixer.voice(random).gains)
    stale = noisy and random.random() < WRONG_NOISE_ODDS
    if stale:
        noise = mixer.noise(random)

    taught = stock
    samples = (teaching & VOICE_TAUGHT, Kind.MY_VOICE, voice_sample), (noisy, Kind.MY_NOISE, noise_sample)
    for wanted, kind, source in samples:
        if wanted:
            hops = random.integers(1500, 3000) if kind == Kind.MY_VOICE or talker else 600
            mels = mixer.bands.magnitudes(mixer.spectra(random, source, hops))
            taught = taught.extended(
                exemplars.from_frames(mels + 1e-3 * mels.mean(), kind, source.name), kind
            )
    snr_db = random.uniform(-2, 10) if talker and not stale else mixer.snr_db(random) - 3
    alone = noisy and not stale and random.random() < 0.75
    return replace(taught, teaching=teaching), mixer.mixture(random, voice, noise, snr_db, alone)


def _halves(source: Source) -> tuple[Source, Source]:
    first, second = np.array_split(source.audio, 2)
    return source._replace(audio=first), source._replace(audio=second)
