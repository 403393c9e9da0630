"""Teaching never makes it worse."""

import numpy as np
import pytest
import sounds
import soxr
from sounds import level_db, si_sdr

from voxsieve.dsp import Dictionary, Settings, enhance
from voxsieve.dsp.dictionary.exemplars import SAMPLE_ATOMS

RATE = 16_000
STOCK = Dictionary.default()
SPEECH, MY_SAMPLE, OTHER = sounds.speech()[: 5 * RATE], sounds.more_speech(), sounds.other_speech()
FAN = sounds.noise(8 * RATE, seed=1)
NOISY = sounds.mix(SPEECH, sounds.noise(len(SPEECH)), 5)


def taught(voice, noise):
    dictionary = STOCK if voice is None else STOCK.with_voice(voice, RATE)
    return dictionary if noise is None else dictionary.with_noise(noise, RATE)


@pytest.mark.parametrize(
    ("voice", "noise"),
    [
        (MY_SAMPLE, OTHER),
        (OTHER, None),
        (OTHER, sounds.clatter(8)),
        (None, SPEECH),
        (None, NOISY),
        (FAN, MY_SAMPLE),
        (MY_SAMPLE, NOISY),
    ],
    ids=["absent talker", "guest", "both stale", "me as noise", "all as noise", "swapped", "me as both"],
)
def test_stale_or_wrong_samples_keep_the_speech_and_still_remove_the_noise(voice, noise):
    untaught, output = enhance(NOISY, RATE), enhance(NOISY, RATE, taught(voice, noise))
    assert level_db(SPEECH, output) > level_db(SPEECH, untaught) - 1
    assert si_sdr(SPEECH, output) > si_sdr(SPEECH, untaught) - 1


@pytest.mark.parametrize("voice", [sounds.speech(), OTHER], ids=["low", "other"])
@pytest.mark.parametrize("snr_db", [5, 30])
@pytest.mark.parametrize("start", [1, 6])
def test_a_stretch_of_a_monologue_survives_being_marked_as_noise(voice, snr_db, start):
    noisy = sounds.mix(voice, sounds.noise(len(voice)), snr_db)
    marked = np.s_[start * RATE : (start + 3) * RATE]
    assert level_db(voice[marked], enhance(noisy, RATE, taught(None, noisy[marked]))[marked]) > -2


def test_a_sample_with_no_voice_in_it_teaches_no_voice():
    assert STOCK.with_voice(FAN, RATE) is STOCK


def test_a_voice_sample_with_the_rooms_noise_in_it_works_as_well_as_a_clean_one():
    in_the_room = sounds.mix(MY_SAMPLE, sounds.noise(len(MY_SAMPLE), seed=2), 10)
    clean, noisy = (
        si_sdr(SPEECH, enhance(NOISY, RATE, taught(own, None))) for own in (MY_SAMPLE, in_the_room)
    )
    assert noisy > clean - 0.3


def test_a_named_talker_who_is_alone_is_kept_while_no_voice_is_taught():
    guest = OTHER[: 4 * RATE]
    assert level_db(guest, enhance(guest, RATE, taught(None, OTHER[len(guest) :]))) > -1


def test_a_named_talker_who_takes_a_turn_is_removed_once_a_voice_is_taught():
    unsure, sure = (enhance(np.r_[OTHER, SPEECH], RATE, taught(voice, SPEECH)) for voice in (None, OTHER))
    assert level_db(SPEECH, unsure[len(OTHER) :]) > -2
    assert level_db(OTHER, sure[: len(OTHER)]) > -1
    assert level_db(SPEECH, sure[len(OTHER) :]) < -6


def test_a_named_talker_who_talks_over_another_is_turned_down_though_no_voice_is_taught():
    other = soxr.resample(OTHER, 1.4 * RATE, RATE)[: len(SPEECH)]
    both = sounds.mix(other, SPEECH, 0)
    assert (
        si_sdr(other, enhance(both, RATE, taught(None, MY_SAMPLE))) > si_sdr(other, enhance(both, RATE)) + 2
    )


def test_a_short_sample_of_a_talker_gives_nearly_as_many_atoms_as_a_long_one():
    short, long = (len(taught(None, OTHER[: seconds * RATE])) - len(STOCK) for seconds in (4, 9))
    assert 0.8 * long < short <= SAMPLE_ATOMS


def test_only_my_voice_turns_down_another_talker_who_is_otherwise_kept():
    guest = sounds.mix(SPEECH, soxr.resample(OTHER, 1.4 * RATE, RATE)[: len(SPEECH)], 0) - SPEECH
    mine = taught(MY_SAMPLE, None)
    kept, only = (
        enhance(np.r_[SPEECH, guest], RATE, mine, Settings(only_my_voice=only)) for only in (False, True)
    )
    assert level_db(guest, kept[len(SPEECH) :]) > -1 > level_db(guest, only[len(SPEECH) :])
    assert level_db(SPEECH, only[: len(SPEECH)]) > -2


@pytest.mark.xfail(reason="the gain model does not tell these two men apart well enough")
def test_only_my_voice_removes_a_talker_with_a_voice_like_mine():
    guest = sounds.mix(SPEECH, OTHER[: len(SPEECH)], 0) - SPEECH
    output = enhance(np.r_[SPEECH, guest], RATE, taught(MY_SAMPLE, None), Settings(only_my_voice=True))
    assert level_db(guest, output[len(SPEECH) :]) < -6


def test_only_my_voice_removes_nobody_while_no_voice_is_taught():
    np.testing.assert_array_equal(
        enhance(NOISY, RATE, settings=Settings(only_my_voice=True)), enhance(NOISY, RATE)
    )
