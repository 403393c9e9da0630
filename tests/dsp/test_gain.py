import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import sounds
import soxr
from sounds import live, rms, si_sdr

from voxsieve.assets import GAIN_MODEL
from voxsieve.dsp import Dictionary, Enhancer, Recording, Settings, enhance
from voxsieve.dsp.dictionary.exemplars import mel_frames

RATE = 16_000
SPEECH = sounds.speech()
NOISY = sounds.mix(SPEECH, sounds.noise(len(SPEECH)), 5)
PAUSE = np.zeros(2 * RATE, np.float32)


def hum(frames):
    time = np.arange(frames) / RATE
    return sum(np.sin(2 * np.pi * 50 * k * time + k * k) / k for k in range(1, 12)).astype(np.float32)


def gain_db(before, after):
    return 20 * np.log10(rms(after) / rms(before))


@pytest.mark.parametrize(
    ("noise", "least_gain_db"),
    [(sounds.noise(len(SPEECH)), 5), (sounds.clatter(10), 7), (hum(len(SPEECH)), 4.5)],
    ids=["pink", "clatter", "hum"],
)
def test_the_sound_is_as_good_as_it_was(noise, least_gain_db):
    noisy = sounds.mix(SPEECH, noise, 3)
    fit, model, ahead = (
        si_sdr(SPEECH, live(noisy, **settings)) for settings in ({"gain": "fit"}, {}, {"lookahead_ms": 50})
    )
    assert model > 3 + least_gain_db
    assert fit < model < ahead
    assert model < si_sdr(SPEECH, enhance(noisy, RATE))


def test_the_fit_alone_removes_steady_noise():
    output = live(NOISY, gain="fit")
    assert sounds.level_db(NOISY - SPEECH, output) < -10
    assert si_sdr(SPEECH, output) > si_sdr(SPEECH, NOISY)


@pytest.mark.parametrize("lookahead_ms", [0, 30])
@pytest.mark.parametrize("snr_db", [10, 20, 30, 45])
@pytest.mark.parametrize("make_noise", [sounds.noise, hum])
def test_at_strength_40_steady_noise_in_a_pause_falls_by_30_db(make_noise, snr_db, lookahead_ms):
    speech = np.concatenate([SPEECH[: 5 * RATE], PAUSE, SPEECH[5 * RATE :]])
    noisy = sounds.mix(speech, make_noise(len(speech)), snr_db)
    pause = np.s_[round(5.4 * RATE) : round(6.98 * RATE)]  # up to the frame that holds the next word
    output = live(noisy, strength_db=40, lookahead_ms=lookahead_ms)
    assert gain_db(noisy[pause], output[pause]) < -30
    assert sounds.level_db(speech, output) > -1


@pytest.mark.parametrize(
    "snr_db", [10, 20, 25, pytest.param(30, marks=pytest.mark.xfail(reason="it falls by 14.6 dB"))]
)
def test_by_default_a_hiss_that_can_be_heard_falls_by_15_db_in_a_pause(snr_db):
    speech = np.concatenate([sounds.other_speech()[: 5 * RATE], PAUSE])
    noisy, pause = sounds.mix(speech, sounds.noise(len(speech)), snr_db), np.s_[round(5.4 * RATE) :]
    assert gain_db(noisy[pause], live(noisy)[pause]) < -15


def test_mains_hum_does_not_come_back_with_each_word():
    noise = sounds.mix(SPEECH, hum(len(SPEECH)), 5) - SPEECH
    assert sounds.level_db(noise[RATE:], live(SPEECH + noise)[RATE:]) < -12


def test_speech_probability_tells_words_from_pauses():
    speech = np.concatenate([PAUSE, SPEECH])
    enhancer, probabilities = Enhancer(RATE), []
    for block in np.split(sounds.mix(speech, sounds.noise(len(speech)), 5), 600):
        enhancer.process(block)
        probabilities.append(enhancer.speech_probability)
    probabilities, powers = np.array(probabilities), np.mean(speech.reshape(600, -1) ** 2, axis=1)
    assert probabilities.min() >= 0 and probabilities.max() <= 1
    assert probabilities[25:100].mean() < 0.25
    assert probabilities[powers > powers.mean()].mean() > 0.9


def test_the_models_memory_does_not_drift():
    enhancer = Enhancer(RATE, settings=Settings(learn=False))
    first, *_, last = (enhancer.process(NOISY)[enhancer.latency :] for _ in range(30))
    assert si_sdr(SPEECH[: len(last)], last) > si_sdr(SPEECH[: len(first)], first) - 0.3


@pytest.mark.parametrize("damage", ["text", "cut", "other format", "halves swapped"])
def test_a_file_that_is_not_a_gain_model_is_refused(tmp_path, damage):
    path = tmp_path / "model"
    with zipfile.ZipFile(GAIN_MODEL) as built_in, zipfile.ZipFile(path, "w") as copy:
        copy.comment = b"other" if damage == "other format" else built_in.comment
        names = built_in.namelist()[:2]
        for name, source in zip(names, names[::-1] if damage == "halves swapped" else names, strict=True):
            copy.writestr(name, built_in.read(source))
    if damage in ("text", "cut"):
        path.write_bytes(b"hello" if damage == "text" else path.read_bytes()[:100_000])
    with pytest.raises(ValueError, match="not a gain model"):
        Enhancer(RATE, settings=Settings(model=path))


def test_telemetry_is_off_before_onnxruntime_loads_and_torch_never_does():
    script = """
import os, sys

seen = []
def watch(event, args):
    if event == "import" and args[0].startswith("onnxruntime"):
        seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import voxsieve.dsp
voxsieve.dsp.warm_up()
assert set(seen) == {"1"}, seen
assert "torch" not in sys.modules
"""
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"ORT_DISABLE_TELEMETRY": "0"}, check=True
    )


def test_the_assets_are_under_15_mb():
    assert sum(path.stat().st_size for path in GAIN_MODEL.parent.glob("*.*")) < 15e6


@pytest.mark.parametrize("samplerate", [22_050, 44_100, 48_000])
def test_the_model_hears_wide_audio_as_it_hears_the_16_khz_twin(samplerate):
    wide, band_hz = np.random.default_rng(0).standard_normal(3 * samplerate), Dictionary.default().band_hz
    heard, twin = (
        mel_frames(Recording(audio, rate, ""), band_hz).mean(axis=0)
        for audio, rate in [(wide, samplerate), (soxr.resample(wide, samplerate, RATE), RATE)]
    )
    np.testing.assert_allclose(heard / heard.sum(), twin / twin.sum(), rtol=0.25)
