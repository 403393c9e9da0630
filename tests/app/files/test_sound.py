"""What comes out of `voxsieve enhance`, for ordinary audio and for the kinds that trip denoisers."""

from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
import sounds
from matplotlib.axes import Axes
from matplotlib.image import imread

from voxsieve.app.files.limiter import limited
from voxsieve.dsp import enhance


def enhanced(cli, audio, samplerate=16000, subtype="FLOAT", options=""):
    soundfile.write("given.wav", audio, samplerate, subtype)
    assert cli.succeeds(f"enhance given.wav -o out.wav --force {options}").err == ""
    return soundfile.read("out.wav")[0]


def test_noisy_speech_comes_out_cleaner_with_no_delay_as_from_the_library(cli, take):
    noisy = soundfile.read("in.wav")[0]
    out = enhanced(cli, noisy, subtype="PCM_16")
    assert sounds.si_sdr(take, out) > sounds.si_sdr(take, noisy) + 3
    np.testing.assert_allclose(out, enhance(noisy, 16000), atol=2**-16, rtol=0)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "ULAW", "ALAW"])
def test_strength_0_returns_every_sample(cli, take, subtype):
    out = enhanced(cli, soundfile.read("in.wav")[0], subtype=subtype, options="--strength 0")
    np.testing.assert_array_equal(out, soundfile.read("given.wav")[0])


@pytest.mark.parametrize("samplerate", [8000, 22050, 44100, 192000])
@pytest.mark.parametrize("frames", [0, 1, 101, 4411, 22051])
def test_exactly_as_many_samples_come_out(cli, samplerate, frames):
    audio = np.random.default_rng(frames).uniform(-0.5, 0.5, (frames, 2))
    assert enhanced(cli, audio, samplerate, "PCM_16", "--residual noise.flac").shape == (frames, 2)
    assert soundfile.info("out.wav").samplerate == samplerate


def test_silence_stays_silence(cli):
    np.testing.assert_array_equal(enhanced(cli, np.zeros(20000)), np.zeros(20000))


@pytest.mark.parametrize("fault", [np.zeros(16000), [np.nan], [np.inf, -np.inf], [3e38]])
def test_sound_is_normal_after_a_gap_or_a_sample_that_is_no_number(cli, take, fault):
    noisy = soundfile.read("in.wav")[0]
    usual = enhanced(cli, np.concatenate([noisy, noisy]))[-len(take) :]
    out = enhanced(cli, np.concatenate([noisy, fault, noisy]), options="--residual noise.wav")
    assert np.isfinite(out).all()
    assert np.isfinite(soundfile.read("noise.wav")[0]).all()
    assert sounds.si_sdr(take, out[-len(take) :]) > sounds.si_sdr(take, usual) - 1.5


def square_wave():
    """Speech clipped nearly square, for a plain square wave is removed as noise."""
    return (60 * sounds.speech(16000)[:32000]).clip(-1, 1)


def overdriven_stereo():
    speech = sounds.speech(16000)[:48000]
    noisy = sounds.mix(speech, sounds.noise(len(speech)), 10)
    return np.outer(noisy / np.abs(noisy).max(), [6, -4]).clip(-1, 1)


@pytest.mark.parametrize("loud", [square_wave, overdriven_stereo])
def test_loud_audio_neither_wraps_around_nor_clicks(cli, loud):
    out = enhanced(cli, loud(), subtype="PCM_16").reshape(len(loud()), -1)
    unbounded = enhance(soundfile.read("given.wav", always_2d=True)[0], 16000)
    audible = np.abs(unbounded[:, 0]) > 0.1
    gain, moments = out[audible, 0] / unbounded[audible, 0], np.flatnonzero(audible)
    assert np.abs(unbounded).max() > 1
    assert gain.min() > 0.5
    assert np.abs(np.diff(gain) / np.diff(moments)).max() < 0.002


@pytest.mark.parametrize("seed", range(5))
def test_the_limiter_holds_full_scale_smoothly_however_the_audio_is_cut(seed):
    random = np.random.default_rng(seed)
    audio = random.uniform(0.2, 0.9, (9000, 2)).astype(np.float32)
    audio[random.integers(4000, size=6), 0] = random.uniform(-2, 2, 6)
    audio[0] = 1.5
    out = np.concatenate(list(limited(np.split(audio, np.sort(random.integers(9000, size=30))), 8000, 2)))
    np.testing.assert_allclose(out, np.concatenate(list(limited([audio], 8000, 2))), atol=1e-6)
    assert np.abs(out).max() <= 1 + 1e-6
    assert np.abs(np.diff(out[:, 1] / audio[:, 1])).max() < 1 / 399
    np.testing.assert_array_equal(out[4400:], audio[4400:])


def test_floats_past_full_scale_are_kept_and_never_clipped_into_another_format(cli, take):
    noisy = soundfile.read("in.wav")[0]
    out = enhanced(cli, noisy * 8 / np.abs(noisy).max())
    assert np.abs(out).max() > 4
    assert sounds.si_sdr(enhanced(cli, noisy * 16 / np.abs(noisy).max()), out) > 30
    assert "would clip; use .wav" in cli.refuses("enhance given.wav -o out.flac")


@pytest.mark.parametrize(
    ("extension", "subtype"),
    [
        *[("wav", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW", "ALAW")],
        *[("flac", "PCM_16"), ("flac", "PCM_24"), ("aiff", "PCM_S8"), ("aiff", "PCM_24")],
    ],
)
def test_the_residual_and_the_output_add_up_to_the_input_exactly(cli, extension, subtype):
    audio = np.round(overdriven_stereo() * 2**23) / 2**23
    if subtype == "PCM_32":
        audio = audio * 0.999999
    soundfile.write(f"in.{extension}", audio, 16000, subtype)
    cli.succeeds(f"enhance in.{extension} -o out.{extension} --residual noise.{extension}")
    given, out, noise = (soundfile.read(f"{name}.{extension}")[0] for name in ("in", "out", "noise"))
    assert noise.std() > 0.01
    np.testing.assert_array_equal(out + noise, given)


def test_a_cheap_microphones_offset_dead_channel_and_low_level_do_no_harm(cli, take):
    noisy = soundfile.read("in.wav")[0]
    out = enhanced(cli, np.column_stack([0.1 * (noisy + noisy.std()), 0 * noisy]), subtype="PCM_16")
    assert not out[:, 1].any()
    assert sounds.si_sdr(take - take.mean(), out[:, 0] - out[:, 0].mean()) > sounds.si_sdr(take, noisy) + 2


def test_a_file_of_several_pieces_is_the_same_on_any_number_of_cores(cli, take):
    audio = np.tile(soundfile.read("in.wav")[0][::2], 12)
    one = enhanced(cli, audio, 8000, "PCM_16", "--jobs 1")
    two = enhanced(cli, audio, 8000, "PCM_16", "--jobs 2 --residual noise.wav")
    np.testing.assert_array_equal(one, two)
    np.testing.assert_array_equal(two + soundfile.read("noise.wav")[0], audio)


def test_the_plot_shows_less_after_than_before(cli, take):
    assert cli.succeeds("enhance in.wav -o out.wav --plot plot.png").err == ""
    picture = imread("plot.png")[:, 200:1200, :3]
    before, after, activations = picture[80:260], picture[370:550], picture[660:830]
    assert after.mean() < 0.9 * before.mean()
    assert activations.std() > 0.02


def test_the_plot_names_what_is_learned_as_kinds_of_their_own(cli, take, monkeypatch):
    labels = Mock()
    monkeypatch.setattr(Axes, "set_yticks", labels)
    cli.succeeds("enhance in.wav -o out.wav --plot plot.png")
    assert {"learned voice", "learned noise"} <= set(labels.call_args.args[-1])


@pytest.mark.parametrize("frames", [0, 1, 3000])
def test_even_nothing_can_be_plotted(cli, frames):
    enhanced(cli, np.zeros(frames), options="--plot plot.png")
    assert imread("plot.png").shape[:2] == (900, 1400)
