"""--keep, --loudness, --raw, and how times are written."""

import math
import random
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import sounds

from voxsieve import Enhancer
from voxsieve.app.files.values import clock, parse_stretch


@pytest.mark.parametrize(
    ("text", "stretch"),
    [
        ("1:30-1:42", (90, 102)),
        ("1:02:03.5-62:04", (3723.5, 3724)),
        ("90 \N{EN DASH} 1:42", (90, 102)),
        ("1:30-", (90, math.inf)),
        ("-.5", (0, 0.5)),
        ("1:30", (1, 30)),
        (":2.5", (0, 2.5)),
        ("5:", (5, math.inf)),
    ],
)
def test_times_are_minutes_beside_a_dash_and_seconds_beside_a_colon(text, stretch):
    assert parse_stretch(text) == stretch


@pytest.mark.parametrize(
    "text", ["", "5", "1:42-1:30", "1:75-2:00", "1:5-2:00", "1:30:1:42", "1,5-2", "nan-"]
)
def test_an_unclear_time_is_refused(cli, text):
    assert "such as 1:30-1:42" in cli.refuses(f"enhance a.wav -o b.wav '--keep={text}'")


def test_any_text_is_a_stretch_that_runs_forward_or_a_message():
    chance, understood = random.Random(0), 0
    for _ in range(20_000):
        try:
            start_s, end_s = parse_stretch("".join(chance.choices("0159::-.٣ e", k=chance.randrange(12))))
        except ValueError as error:
            assert "START-END" in str(error)
        else:
            understood += 1
            assert 0 <= start_s < end_s
    assert understood > 100


@pytest.mark.parametrize("seconds", [0, 59.96, 61.5, 3599.97, 36_061.2])
def test_a_time_that_is_printed_can_be_typed(seconds):
    assert parse_stretch(f"{clock(seconds)}-")[0] == pytest.approx(seconds, abs=0.05)


def test_kept_stretches_are_untouched_and_the_rest_is_cleaned_with_no_click(cli, take):
    cli.succeeds("enhance in.wav -o all.wav")
    keep = "--keep 0-0:00.5 --keep 1:1.5 --keep 1.2-1.4 --keep 2.8-"
    cli.succeeds(f"enhance in.wav -o out.wav {keep} --residual noise.wav")
    given, cleaned, out, noise = (soundfile.read(f"{name}.wav")[0] for name in ("in", "all", "out", "noise"))
    for kept in (np.s_[:8000], np.s_[16000:24000], np.s_[44800:]):
        np.testing.assert_array_equal(out[kept], given[kept])
    for rest in (np.s_[8800:15200], np.s_[24800:44000]):
        np.testing.assert_array_equal(out[rest], cleaned[rest])
    np.testing.assert_array_equal(out + noise, given)
    moments = np.flatnonzero(np.abs(given - cleaned) > 0.01)
    share = (out - cleaned)[moments] / (given - cleaned)[moments]
    assert np.abs(np.diff(share) / np.diff(moments)).max() < 0.01
    assert "has nothing at 90 s" in cli.refuses("enhance in.wav -o late.wav --keep 1:30-1:42")


def measured(shell, name):
    """Loudness and true peak, by another program."""
    report = shell(f"ffmpeg -nostats -i {name} -af aresample=48000,ebur128=peak=true -f null - 2>&1").decode()
    return [float(re.findall(rf"{label}: +(\S+)", report)[-1]) for label in ("I", "Peak")]


@pytest.mark.parametrize(
    ("samplerate", "gains", "lufs", "target"),
    [
        (16000, [1], -23, "b.wav"),
        (44100, [0.01, 0.005], -16, "b.mp3"),
        (48000, [1], -14, "b.flac"),
        (48000, [0.2, 0.2, 1, 1, 0.5, 0.5], -24, "b.wav"),
    ],
)
def test_loudness_is_reached_without_clipping(cli, shell, samplerate, gains, lufs, target):
    speech = sounds.speech(samplerate)[: 5 * samplerate]
    audio = np.outer(sounds.mix(speech, sounds.noise(len(speech)), 20), gains)
    soundfile.write("a.wav", audio, samplerate, "PCM_24", format="WAVEX")
    assert cli.succeeds(f"enhance a.wav -o {target} --loudness {lufs}").err == ""
    loudness, peak_db = measured(shell, target)
    assert loudness == pytest.approx(lufs, abs=0.5 if target == "b.mp3" else 0.2)
    assert peak_db < 0
    assert sorted(path.name for path in Path().iterdir()) == ["a.wav", target]


def test_a_loudness_out_of_reach_is_said_and_silence_stays_silence(cli, take, shell):
    message = cli.succeeds("enhance in.wav -o out.wav --loudness -5").err
    assert measured(shell, "out.wav")[0] == pytest.approx(
        float(re.search(r"reaches (\S+)", message)[1]), abs=0.2
    )
    soundfile.write("in.wav", np.zeros(16000), 16000)
    assert "too quiet" in cli.succeeds("enhance in.wav -o out.wav --loudness -16 --force").err
    assert not soundfile.read("out.wav")[0].any()
    assert "from -50 to -5 LUFS" in cli.refuses("enhance in.wav -o out.wav --loudness 16")


@pytest.mark.parametrize(("form", "dtype", "scale"), [("s16le", "<i2", 32768), ("f32le", "<f4", 1)])
@pytest.mark.parametrize("frames", [0, 1, 40_001])
def test_raw_audio_gives_the_live_result_aligned_and_as_long(cli, take, form, dtype, scale, frames):
    noisy = soundfile.read("in.wav", dtype="float32")[0][:frames]
    (noisy * scale).astype(dtype).tofile("in.raw")
    assert cli.succeeds(f"enhance in.raw -o out.raw --raw {form}:16000:1").err == ""
    enhancer = Enhancer(16000)
    live = np.concatenate([enhancer.process(noisy), enhancer.flush()])[enhancer.latency :]
    np.testing.assert_allclose(np.fromfile("out.raw", dtype) / scale, live, atol=2**-15, rtol=0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in.raw --raw s16le:16000:2", "ends part way through a sample"),
        ("in.wav --raw s16le:16000:1", "it is a WAV file"),
        ("in.raw --raw s16le:16000", "such as s16le:16000:1"),
        ("in.raw --raw s16le:16:1", "--raw: the sample rate must be"),
        ("in.raw --raw s16le:16000:65", "the limit is 64 channels"),
        ("in.raw --raw s16le:16000:1 --loudness -16", "--loudness does not work with --raw"),
    ],
)
def test_a_mistake_with_raw_gets_one_line(cli, take, words, cause):
    Path("in.raw").write_bytes(bytes(1002))
    assert cause in cli.refuses(f"enhance {words} -o out.raw")


@pytest.mark.parametrize("words", ["in.wav -o out.wav", "in.raw -o out.raw --raw s16le:16000:2"])
def test_a_channel_does_not_hear_its_unrelated_neighbour_unless_linked(cli, take, words):
    noisy = soundfile.read("in.wav", dtype="int16")[0]

    def left(neighbour, option=""):
        audio = np.column_stack([noisy, (3000 * sounds.noise(len(noisy), neighbour)).astype(np.int16)])
        soundfile.write("in.wav", audio, 16000)
        audio.tofile("in.raw")
        cli.succeeds(f"enhance {words} --force {option}")
        return np.fromfile(words.split()[2], np.int16)[-2 * len(noisy) :: 2]

    np.testing.assert_array_equal(left(1), left(2))
    assert not np.array_equal(left(1), left(1, "--channels linked"))
