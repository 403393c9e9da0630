"""Channels that carry the same sound share a gain, and others are cleaned as if alone."""

import numpy as np
import pytest
import sounds
from sounds import mix, noise, rms, si_sdr

from voxsieve.dsp import Settings, enhance
from voxsieve.dsp.channels import channel_groups

RATE = 16_000
FRAMES = 8 * RATE
HOST, GUEST = (voice[:FRAMES] / rms(voice) / 20 for voice in (sounds.speech(), sounds.other_speech()))
TURNS = np.arange(FRAMES) // (2 * RATE) % 2
SILENCE = np.zeros(FRAMES)


def hissing(*channels, level=0.003):
    return np.column_stack([one + level * noise(FRAMES, seed) for seed, one in enumerate(channels)]).astype(
        np.float32
    )


def in_turns(bleed):
    host, guest = HOST * TURNS, GUEST * (1 - TURNS)
    return hissing(host + bleed * guest, guest + bleed * host)


@pytest.mark.parametrize(
    ("audio", "groups"),
    [
        pytest.param(
            np.outer(mix(HOST, noise(FRAMES), 5), [1, -0.05]), [(0, 1)], id="one microphone, panned"
        ),
        pytest.param(hissing(HOST, 0.7 * np.roll(HOST, 20), level=0.02), [(0, 1)], id="a spaced pair"),
        pytest.param(in_turns(0.7), [(0, 1)], id="two talkers in a stereo image"),
        pytest.param(in_turns(0.15), [(0,), (1,)], id="two hosts who bleed"),
        pytest.param(hissing(HOST, GUEST), [(0,), (1,)], id="two hosts at once"),
        pytest.param(
            hissing(HOST, mix(HOST, noise(FRAMES, 7), 0), level=0), [(0,), (1,)], id="noise on one side"
        ),
        pytest.param(hissing(HOST, GUEST, HOST, GUEST), [(0, 2), (1, 3)], id="two pairs"),
        pytest.param(hissing(SILENCE, HOST, SILENCE, level=0), [(0, 1, 2)], id="dead channels"),
    ],
)
@pytest.mark.parametrize("level", [1e-9, 1, 1e9])
def test_channels_are_grouped_by_what_they_carry_at_any_level(audio, groups, level):
    assert channel_groups((level * audio).astype(np.float32), RATE, "auto") == groups


def test_a_clean_channel_beside_a_noisy_one_is_as_if_cleaned_alone_unless_linked():
    audio = np.column_stack([HOST, 2 * noise(FRAMES) * rms(HOST)])
    alone = enhance(HOST, RATE)
    np.testing.assert_allclose(enhance(audio, RATE)[:, 0], alone, atol=1e-6)
    assert si_sdr(alone, enhance(audio, RATE, channels="linked")[:, 0]) < 40


def test_a_stereo_image_holds_unless_apart():
    """One gain for both treats their difference as it does their sum."""
    middle, side = mix(HOST, noise(FRAMES), 10), 0.005 * noise(FRAMES, 1)
    audio = np.column_stack([middle + side, middle - side])
    np.testing.assert_array_equal(enhance(audio, RATE), enhance(audio, RATE, channels="linked"))
    np.testing.assert_allclose(
        enhance(audio, RATE, channels="apart")[:, 1], enhance(audio[:, 1], RATE), atol=1e-6
    )


def test_groups_may_change_from_piece_to_piece_and_be_many():
    linked, apart = hissing(*[HOST] * 5)[::2], hissing(*(np.roll(HOST, RATE * n) for n in range(5)))[::2]
    audio = np.concatenate([np.resize(linked, (30 * 8000, 5)), apart[: 4 * 8000]])
    assert len(channel_groups(audio[30 * 8000 :], 8000, "auto")) == 5
    np.testing.assert_array_equal(enhance(audio, 8000, settings=Settings(strength_db=0)), audio)
