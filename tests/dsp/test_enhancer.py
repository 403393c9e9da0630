import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import sounds
from sounds import live, rms, si_sdr

from voxsieve.dsp import Dictionary, Enhancer, Kind, Settings

RATE = 16_000
RATES = [8000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000, 192_000]
SPEECH = sounds.speech()
NOISY = sounds.mix(SPEECH, sounds.noise(len(SPEECH)), 5)


def decibels(audio, reference):
    return 20 * np.log10(rms(audio) / rms(reference))


def band(audio, samplerate, low_hz):
    spectrum = np.fft.rfft(audio)
    return np.fft.irfft(spectrum * (np.fft.rfftfreq(len(audio), 1 / samplerate) >= low_hz))


@pytest.mark.parametrize("samplerate", RATES)
def test_noise_goes_at_every_rate(samplerate):
    speech = sounds.speech(samplerate)[: 5 * samplerate]
    noisy = sounds.mix(speech, sounds.noise(len(speech)), 5)
    assert si_sdr(speech, live(noisy, samplerate)) > si_sdr(speech, noisy) + 2


def test_clean_speech_is_left_alone():
    assert si_sdr(band(SPEECH, RATE, 70), band(live(SPEECH), RATE, 70)) > 20  # rumble does go


@pytest.mark.parametrize("settings", [Settings(), Settings(lookahead_ms=30), Settings(gain="fit")])
@pytest.mark.parametrize("seed", range(3))
def test_any_chunking_gives_the_same_output(seed, settings):
    audio = np.stack([NOISY, NOISY[::-1]], axis=1)[: 3 * RATE]
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(audio), 10 ** (seed + 1)))
    enhancer = Enhancer(22_050, settings=settings)
    chunked = np.concatenate([enhancer.process(block) for block in np.split(audio, cuts)])
    np.testing.assert_allclose(chunked, Enhancer(22_050, settings=settings).process(audio), atol=1e-6)


def test_a_capture_thread_and_a_solver_thread_give_what_process_gives():
    whole, halves = Enhancer(RATE), Enhancer(RATE)
    with ThreadPoolExecutor(1) as solver:
        rendering = [solver.submit(halves.render, halves.analyse(block)) for block in np.split(NOISY, 1600)]
    rendered, hop = np.concatenate([each.result()[0] for each in rendering]), whole.hop_samples
    np.testing.assert_array_equal(rendered[:-hop, 0], whole.process(NOISY)[hop:])


def test_another_thread_may_change_settings_and_dictionary_at_any_moment():
    enhancer, random, stock = Enhancer(RATE), np.random.default_rng(0), Dictionary.default()
    dictionaries = stock, stock.with_noise(sounds.noise(RATE, seed=3), RATE)
    with ThreadPoolExecutor(1) as solver:
        running = solver.submit(lambda: [enhancer.process(block) for block in np.split(NOISY, 1000)])
        for turn in itertools.takewhile(lambda _: not running.done(), itertools.count()):
            enhancer.dictionary = dictionaries[turn % 2]
            enhancer.settings = Settings(gain=("model", "fit")[turn % 3 == 0], noise_sparsity=random.random())
    output = np.concatenate(running.result())[enhancer.latency :]
    assert turn > 5
    assert si_sdr(SPEECH[: len(output)], output) > si_sdr(SPEECH, NOISY)


@pytest.mark.parametrize("samplerate", RATES)
@pytest.mark.parametrize("lookahead_ms", [0, 30])
def test_strength_0_returns_the_input_exactly_latency_late(samplerate, lookahead_ms):
    enhancer = Enhancer(samplerate, settings=Settings(strength_db=0, lookahead_ms=lookahead_ms))
    assert enhancer.latency <= (20 + lookahead_ms) * samplerate / 1000
    output = np.concatenate([enhancer.process(NOISY[:9999]), enhancer.flush()])
    np.testing.assert_array_equal(output, np.pad(NOISY[:9999], (enhancer.latency, 0)))


@pytest.mark.parametrize("strength_db", [6, 12, 20])
def test_strength_bounds_the_attenuation(strength_db):
    noise = 0.1 * sounds.noise(4 * RATE)
    reduction = -decibels(live(noise, strength_db=strength_db)[RATE:], noise[RATE:])
    assert 0.7 * strength_db < reduction <= strength_db + 0.05


def test_speech_and_noise_add_up_to_the_input():
    recorded, enhancer = (np.round(NOISY * 32768) / 32768).astype(np.float32), Enhancer(RATE)
    speech, noise = enhancer.separate(recorded)
    np.testing.assert_array_equal((speech + noise)[enhancer.latency :], recorded[: -enhancer.latency])


@pytest.mark.parametrize("level", [2.0**-20, 1e-3, 30_000])
def test_the_result_does_not_depend_on_level(level):
    assert si_sdr(live(NOISY), live(NOISY * np.float32(level))) > 30


def test_channels_share_one_gain():
    output = live(np.stack([NOISY, -0.5 * NOISY], axis=1))
    np.testing.assert_allclose(output[:, 1], -0.5 * output[:, 0], atol=1e-6)
    assert si_sdr(live(NOISY), output[:, 0]) > 30


def test_speech_above_8_khz_survives():
    speech = sounds.speech(48_000)
    treble = np.fft.irfft(np.roll(np.fft.rfft(band(speech, 48_000, 4000)), 4000 * 10)).astype(np.float32)
    noisy = sounds.mix(speech + treble, sounds.noise(len(speech)), 40)
    assert decibels(band(live(noisy, 48_000), 48_000, 8500), band(treble, 48_000, 8500)) > -3


@pytest.mark.parametrize("damage", [np.zeros(2 * RATE), [np.nan], [np.inf, -np.inf], [3e38], [1e-40] * RATE])
def test_silence_and_broken_samples_do_not_poison_what_follows(damage):
    cut = 3 * RATE
    output = live(np.concatenate([NOISY[:cut], damage, NOISY[cut:]], dtype=np.float32))
    assert np.isfinite(output).all()
    assert si_sdr(SPEECH[cut:], output[cut + len(damage) :]) > si_sdr(SPEECH[cut:], live(NOISY)[cut:]) - 0.7


def test_silence_stays_silent():
    assert not live(np.zeros(RATE, np.float32)).any()


@pytest.mark.parametrize("floor", [0, 1e-4, 3e-3])
@pytest.mark.parametrize("voice", [SPEECH, sounds.other_speech()], ids=["low", "other"])
def test_a_word_onset_after_silence_survives(voice, floor):
    words = voice[np.argmax(np.abs(voice) > 0.05) - 200 :]
    audio = np.pad(words, (2 * RATE, 0))
    output = live(audio + floor * sounds.noise(len(audio)))[2 * RATE :]
    assert decibels(output[: RATE // 5], words[: RATE // 5]) > -2


def test_a_start_in_mid_word_recovers_within_2_s():
    start = int(np.argmax(np.abs(SPEECH[: 4 * RATE])))
    later = np.s_[start + 2 * RATE : start + 4 * RATE]
    cold = np.pad(live(NOISY[start:]), (start, 0))
    assert si_sdr(SPEECH[later], cold[later]) > si_sdr(SPEECH[later], live(NOISY)[later]) - 1


@pytest.mark.parametrize("change_db", [-25, 25])
def test_a_change_of_noise_is_followed_within_2_s(change_db):
    earlier = sounds.mix(SPEECH, np.diff(sounds.noise(len(SPEECH) + 1, seed=1)), 5 + change_db)
    changed = np.concatenate([earlier[: 4 * RATE], NOISY[4 * RATE :]])
    later = np.s_[6 * RATE : 8 * RATE]
    assert si_sdr(SPEECH[later], live(changed)[later]) > si_sdr(SPEECH[later], live(NOISY)[later]) - 1


@pytest.mark.parametrize(
    ("frames", "gain"), [(1600, 100), (1, 1e7), (3 * RATE, 30)], ids=["bump", "spike", "loud talker"]
)
def test_speech_is_back_at_its_level_soon_after_something_far_louder(frames, gain):
    disturbed, later = NOISY.copy(), np.s_[6 * RATE :]
    disturbed[3 * RATE - frames : 3 * RATE] *= gain
    assert decibels(live(disturbed)[later], live(NOISY)[later]) > -1


@pytest.mark.parametrize("gain", ["model", "fit"])
@pytest.mark.parametrize(("name", "direction"), [("speech_sparsity", -1), ("noise_sparsity", 1)])
def test_sparsity_steadily_cuts_its_own_atoms_and_moves_the_noise_between_words(name, direction, gain):
    powers = np.mean(SPEECH.reshape(-1, 320) ** 2, axis=1)
    pauses = np.repeat(powers < powers.max() / 300, 320)
    counts, levels = [], []
    for sparsity in (0, 0.25, 0.5, 0.75, 1):
        enhancer, active, blocks = Enhancer(RATE, settings=Settings(gain=gain, **{name: sparsity})), [], []
        own = enhancer.is_speech == (name == "speech_sparsity")
        for block in np.split(NOISY, 100):
            blocks.append(enhancer.process(block))
            active.append(np.count_nonzero(enhancer.activations[own]))
        output = np.concatenate([*blocks, enhancer.flush()])[enhancer.latency :]
        counts.append(np.mean(active))
        levels.append(direction * decibels(output[pauses], NOISY[pauses]))
        assert gain == "fit" or si_sdr(SPEECH, output) > 6.5
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > 3 * counts[-1]
    assert np.diff(levels).min() > 0.5
    assert levels[-1] - levels[0] > 4


@pytest.mark.xfail(reason="the fit alone explains too little of this low voice as speech")
def test_the_fit_alone_is_usable_at_the_highest_speech_sparsity():
    assert si_sdr(SPEECH, live(NOISY, gain="fit", speech_sparsity=1)) > si_sdr(SPEECH, NOISY)


def test_changing_settings_makes_no_click():
    tone = np.sin(2 * np.pi * 213 * np.arange(2 * RATE) / RATE).astype(np.float32)
    enhancer, random, parts = Enhancer(RATE), np.random.default_rng(0), []
    for block in np.split(tone, 25):
        parts.append(enhancer.separate(block))
        enhancer.settings = replace(
            enhancer.settings, strength_db=random.choice([0, 40]), lookahead_ms=random.choice([0, 50])
        )
    assert np.abs(np.diff(np.concatenate(parts, axis=1), 2)[:, RATE // 10 :]).max() < 0.02


def test_reset_forgets_the_stream():
    enhancer = Enhancer(RATE)
    enhancer.process(np.stack([NOISY[::-1]] * 2, axis=1))
    enhancer.reset()
    np.testing.assert_array_equal(enhancer.process(NOISY), Enhancer(RATE).process(NOISY))


def test_insight_shows_a_fit_that_explains_the_window():
    enhancer = Enhancer(RATE)
    assert enhancer.insight().strongest == []
    enhancer.process(NOISY[: int(np.argmax(np.abs(SPEECH))) + 400])
    insight, activations = enhancer.insight(4), enhancer.activations
    assert activations.shape == enhancer.is_speech.shape
    assert activations[enhancer.is_speech].sum() > 0.3 * activations.sum()
    assert activations[~enhancer.is_speech].any()
    assert np.corrcoef(insight.window.ravel(), (insight.speech + insight.noise).ravel())[0, 1] > 0.8
    assert Kind.STOCK_SPEECH in [exemplar.kind for exemplar in insight.strongest]


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (np.zeros((2, 16_000), np.float32), "transpose"),
        (np.zeros(100, np.int32), "int32"),
        (np.zeros((4, 4, 4), np.float32), "shape"),
        (np.zeros((100, 2), np.float32), "channel"),
    ],
)
def test_a_wrong_array_is_named(block, cause):
    enhancer = Enhancer(RATE)
    enhancer.process(NOISY[:100])
    with pytest.raises(ValueError, match=cause):
        enhancer.process(block)


@pytest.mark.parametrize("samplerate", [0, 7999, 192_001, np.nan, "16000"])
def test_a_rate_out_of_range_is_refused(samplerate):
    with pytest.raises(ValueError, match="sample rate"):
        Enhancer(samplerate)


@pytest.mark.parametrize(
    "wrong",
    [
        {"strength_db": -1},
        {"speech_sparsity": 1.1},
        {"noise_sparsity": np.nan},
        {"iterations": 2.5},
        {"method": "x"},
        {"gain": "wiener"},
        {"learn": "no"},
        {"model": 3},
    ],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Settings(**wrong)
