"""Whatever a voice does, it keeps its level within 2 dB in light noise."""

import io

import numpy as np
import pytest
import soundfile
import sounds
import soxr
from scipy import signal
from sounds import level_db, live, rms

from voxsieve.dsp import enhance

RATE = 16_000
SPEECH = sounds.speech()
BEFORE = SPEECH[: 3 * RATE]  # each feat follows ordinary speech
RANDOM = np.random.default_rng(0)


def whisper():
    """Each 20 ms of the speech's own vocal tract, by linear prediction, blown through with noise."""
    out, window = np.zeros(len(SPEECH)), np.hanning(640)
    bright = signal.lfilter([1, -0.95], 1, SPEECH)
    for start in range(0, len(SPEECH) - 640, 320):
        frame = bright[start : start + 640] * window
        lags = np.correlate(frame, frame, "full")[639:656]
        tract = np.linalg.solve(
            lags[abs(np.arange(16) - np.arange(16)[:, None])] + 1e-9 * np.eye(16), lags[1:]
        )
        breath = signal.lfilter([1], [1, *-tract], RANDOM.standard_normal(640))
        out[start : start + 640] += breath * window * (rms(frame) / rms(breath))
    return out


def laughter():
    ha = [sounds.vowel(0.12, pitch, 0.04) * np.hanning(1920) for pitch in np.linspace(300, 220, 9)]
    return np.concatenate(
        [np.pad(one + 0.1 * RANDOM.standard_normal(1920) * np.hanning(1920), (0, 1200)) for one in ha]
    )


def sibilants():
    hiss = signal.sosfilt(signal.butter(4, 4000, "high", fs=RATE, output="sos"), RANDOM.standard_normal(4000))
    return np.concatenate([np.r_[0.5 * hiss * signal.windows.tukey(4000), sounds.vowel(0.2, 110)]] * 4)


def in_a_hall():
    tail = RANDOM.standard_normal(RATE * 6 // 10) * np.exp(-7 * np.linspace(0, 1, RATE * 6 // 10))
    return signal.fftconvolve(SPEECH, np.r_[1, tail / np.linalg.norm(tail)])[: len(SPEECH)]


def through_a_codec():
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(SPEECH, RATE, 8000), 8000, "GSM610", format="WAV")
    file.seek(0)
    return soxr.resample(soundfile.read(file)[0], 8000, RATE)


FEATS = {
    "a held note": sounds.vowel(5, 125),
    "a sung note": sounds.vowel(4, 330, 0.02, (400, 900, 2700)),
    "a child's pitch": soxr.resample(SPEECH, 1.7 * RATE, RATE),
    "whispering": whisper(),
    "laughter": laughter(),
    "sibilants": sibilants(),
    "a reverberant room": in_a_hall(),
    "a codec": through_a_codec(),
    "clipping": SPEECH.clip(-rms(SPEECH), rms(SPEECH)),
}
WAYS = pytest.mark.parametrize("way", [live, enhance])


@WAYS
@pytest.mark.parametrize("name", FEATS)
def test_the_voice_is_kept(name, way):
    feat = FEATS[name] * (rms(SPEECH) / rms(FEATS[name]))
    voice = np.concatenate([BEFORE, feat], dtype=np.float32)
    output = way(sounds.mix(voice, sounds.noise(len(voice)), 25), RATE)[len(BEFORE) :]
    assert level_db(feat, output) > -2
    assert level_db(feat[-RATE:], output[-RATE:]) > -2


@WAYS
def test_the_first_second_of_a_reply_30_db_quieter_is_kept(way):
    other = sounds.other_speech()
    reply = other[np.argmax(np.abs(other) > 0.03) :][: 2 * RATE]
    reply = reply * (0.03 * rms(SPEECH) / rms(reply))
    talk = np.concatenate([SPEECH[: 7 * RATE], np.zeros(RATE // 3, np.float32), reply])
    output = way(talk + 0.1 * rms(reply) * sounds.noise(len(talk)), RATE)[-len(reply) :]
    assert level_db(reply[:RATE], output[:RATE]) > -2
