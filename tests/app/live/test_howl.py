"""The guard and the real Enhancer in a simulated room."""

import numpy as np
import pytest
import sounds

from voxsieve.app.live.howl import HISS, LEAD_IN, LONGEST_ECHO, HowlGuard
from voxsieve.dsp import Enhancer

RATE, BLOCK = 16_000, 160
TEST_BLOCKS = LEAD_IN + HISS + LONGEST_ECHO


def room(seed, delay_ms):
    """A direct path and its reverberation, with a gain of 1 in all."""
    tail = np.random.default_rng(seed).standard_normal(RATE // 10) * np.exp(-np.arange(RATE // 10) / 400)
    tail[0] = np.linalg.norm(tail)
    return np.concatenate([np.zeros(delay_ms * RATE // 1000), tail / np.linalg.norm(tail)])


def converse(sound, response, gain_at):
    """Returns the guard, what it was offered and what it played, as blocks."""
    guard, enhancer = HowlGuard(RATE, BLOCK), Enhancer(RATE)
    air = np.concatenate([sound, np.zeros(len(response) + BLOCK)]).astype(np.float32)
    delay = np.flatnonzero(response)[0]
    offered, played = [], []
    for start in range(0, len(sound) - BLOCK, BLOCK):
        speech, noise = enhancer.separate(air[start : start + BLOCK].clip(-1, 1))
        offered.append(speech)
        played.append(guard.filter(speech, speech + noise))
        echo = gain_at(start / RATE) * np.convolve(played[-1], response[delay:])
        air[start + delay :][: len(echo)] += echo
    return guard, np.array(offered), np.array(played)


@pytest.fixture(scope="module")
def speech():
    clean = sounds.speech(RATE)
    return sounds.mix(clean * 0.05 / clean.std(), sounds.noise(len(clean)), 20)


@pytest.mark.parametrize(("gain", "delay_ms"), [(0.5, 40), (1, 60), (3, 350), (30, 50)])
def test_open_speakers_never_get_to_play_the_microphone(speech, gain, delay_ms):
    guard, _, played = converse(speech[: 2 * RATE], room(delay_ms, delay_ms), lambda _: gain)
    assert guard.muted
    assert not played[LEAD_IN + HISS :].any()


@pytest.mark.parametrize("leak", [0, 0.01])
def test_headphones_get_the_sound_unchanged(speech, leak):
    guard, offered, played = converse(speech, room(0, 50), lambda _: leak)
    assert not guard.muted
    assert np.array_equal(played[TEST_BLOCKS:], offered[TEST_BLOCKS:])


@pytest.mark.parametrize(("gain", "delay_ms"), [(1.5, 40), (4, 60), (2, 250)])
def test_speakers_that_come_on_later_are_muted_within_a_moment(speech, gain, delay_ms):
    guard, _, played = converse(speech[: 7 * RATE], room(1, delay_ms), lambda seconds: gain * (seconds > 3))
    assert guard.muted
    assert (np.abs(played).max(axis=1) > 0.7).sum() <= 50


@pytest.mark.parametrize("hz", [50, 120, 1000])
def test_a_steady_buzz_is_not_taken_for_an_echo(speech, hz):
    buzz = 0.02 * np.sign(np.sin(2 * np.pi * hz * np.arange(4 * RATE) / RATE))
    guard, offered, played = converse(speech[: 4 * RATE] + buzz, room(0, 50), lambda _: 0)
    assert not guard.muted
    assert np.array_equal(played[TEST_BLOCKS:], offered[TEST_BLOCKS:])


@pytest.mark.parametrize("seed", range(5))
def test_generated_noise_is_not_taken_for_the_hiss(seed):
    noise = np.concatenate([np.zeros(30 * BLOCK), sounds.noise(RATE, seed) / 20])
    assert not converse(noise, room(0, 50), lambda _: 0)[0].muted
