"""The documented commands, from folders of recordings to a model that voxsieve runs."""

import csv
import importlib
import shutil
import sys

import numpy as np
import pytest
import soundfile
import sounds
import torch
from scipy import signal

from training.export import OneRun, OneStream, weights_in
from training.loss import Loss
from training.model import GainNetwork
from training.shards import FEATURE_STEP, PAST_SAMPLES
from voxsieve.assets import GAIN_MODEL
from voxsieve.dsp import Dictionary, Settings, enhance
from voxsieve.dsp.gain.features import FEATURES, GROUP_INPUTS
from voxsieve.dsp.gain.model import Judge, gain_model
from voxsieve.dsp.spectrum.framing import Framer, Framing
from voxsieve.dsp.spectrum.mel import MelBands
from voxsieve.dsp.spectrum.synthesis import Synthesiser

RATE = 16_000


def run(command, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [command, *map(str, arguments)])
        importlib.import_module(f"training.{command}").main()


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A folder with a corpus, mixtures of it, and a run of four steps."""
    work = tmp_path_factory.mktemp("training")
    for name, clips in {
        "speech": [sounds.speech(), sounds.more_speech(), sounds.other_speech()],
        "noise": [0.1 * sounds.noise(5 * RATE), 0.1 * sounds.clatter(5)],
    }.items():
        (work / name).mkdir()
        for number in range(24):
            soundfile.write(work / name / f"{number}.flac", clips[number % len(clips)], RATE)
    corpus = "--speech", work / "speech", "--noise", f"{work / 'noise'}=2"
    run("mixtures", *corpus, "-o", work / "mixtures", "--shards", 1, "--minutes", 2, "--model", GAIN_MODEL)
    run("mixtures", *corpus, "-o", work / "held back", "--shards", 1, "--minutes", 0.2, "--held-back")
    run("train", work / "mixtures", work / "run.pt", "--steps", 40, "--stop-at", 4, "--batch", 2)
    return work


def test_a_run_carries_on_learns_and_exports_a_model_that_voxsieve_uses(work, tmp_path, capsys):
    shutil.copy(work / "run.pt", tmp_path)
    options = "--steps", 40, "--batch", 2, "--validation", work / "held back", "--validate-every", 15
    run("train", work / "mixtures", tmp_path / "run.pt", *options)
    reports = [line.split() for line in capsys.readouterr().out.splitlines() if "held back" in line]
    assert [words[1] for words in reports] == ["15:", "30:", "40:"]
    assert float(reports[-1][5].rstrip(",")) < float(reports[0][5].rstrip(","))

    run("export", tmp_path / "run.pt", "-o", tmp_path / "model.zip")
    speech = sounds.speech()[: 2 * RATE]
    own = enhance(speech, RATE, settings=Settings(model=tmp_path / "model.zip"))
    assert np.isfinite(own).all()
    assert not np.allclose(own, enhance(speech, RATE), atol=1e-3)


def test_several_models_export_as_their_mean(work, tmp_path):
    run("export", work / "run.pt", GAIN_MODEL, "-o", tmp_path / "mean.zip")
    first, second = torch.load(work / "run.pt")["average"], weights_in(GAIN_MODEL)
    for name, mean in weights_in(tmp_path / "mean.zip").items():
        np.testing.assert_allclose(mean.float(), (first[name] + second[name]) / 2, rtol=2e-3, atol=1e-6)


def test_a_model_trained_without_the_fit_is_deaf_to_it(work, tmp_path):
    options = "--start-from", GAIN_MODEL, "--steps", 2, "--batch", 2, "--without-fit"
    run("train", work / "mixtures", tmp_path / "run.pt", *options)
    run("export", tmp_path / "run.pt", "-o", tmp_path / "model.zip")
    speech, settings = sounds.speech()[: 2 * RATE], Settings(model=tmp_path / "model.zip")
    taught = Dictionary.default().with_noise(sounds.other_speech(), RATE)
    np.testing.assert_array_equal(*(enhance(speech, RATE, own, settings) for own in (None, taught)))


def test_the_built_in_model_and_a_fresh_export_of_it_agree_with_torch(work, tmp_path):
    run("train", work / "mixtures", tmp_path / "run.pt", "--start-from", GAIN_MODEL, "--steps", 0)
    run("export", tmp_path / "run.pt", "-o", tmp_path / "model.zip")
    model = GainNetwork().requires_grad_(False)
    model.load_state_dict(weights_in(GAIN_MODEL))
    features = np.load(work / "mixtures/0000.npy")["features"][:4].reshape(-1, FEATURES) * np.float32(
        FEATURE_STEP
    )
    gains, probabilities, impressions, *_ = OneStream(model)(
        torch.tensor(features.take(GROUP_INPUTS, axis=1))
    )
    for path in None, str(tmp_path / "model.zip"):
        verdict = Judge(gain_model(path)).judge(features)
        late = gain_model(path).reconsider(verdict.impressions)
        for ours, expected in (
            (verdict.gains, gains),
            (verdict[1], probabilities),
            (late, OneRun(model)(impressions)),
        ):
            assert np.abs(ours - expected.numpy()).mean() < 0.01  # its LSTMs work in 8 bits


def test_the_loss_hears_what_the_enhancer_would_play():
    random, framing = np.random.default_rng(0), Framing(RATE)
    audio, gains = sounds.noise(50 * framing.hop_samples), random.random((50, 96), np.float32)
    synthesiser = Synthesiser(framing, MelBands(Dictionary.default().band_hz, framing), 1, 0)
    played = synthesiser.separate(*Framer(framing, 1).analyse(audio[:, None]), 0.01 + 0.99 * gains, 0)[
        0, :, 0
    ]
    padded = torch.tensor(np.pad(audio, (PAST_SAMPLES, 0)))
    heard = Loss(torch.device("cpu")).enhanced(padded[None], torch.tensor(gains)[None])[0]
    assert sounds.si_sdr(played[framing.hop_samples :], heard.numpy()) > 30


def test_teaching_cases_keep_each_sample_apart_from_its_mixture(tmp_path):
    hiss = np.random.default_rng(0).uniform(-1, 1, 22 * RATE)
    for name in "speech", "noise":
        (tmp_path / name).mkdir()
        for number in range(24):
            soundfile.write(tmp_path / name / f"{number}.wav", hiss, RATE)
    run("cases", "--speech", tmp_path / "speech", "--noise", tmp_path / "noise", "-o", tmp_path, "--cases", 3)
    cases = list(csv.DictReader((tmp_path / "cases.csv").read_text().splitlines()))
    assert [case["kind"] for case in cases] == ["noise", "noise", "talker"]
    for case in cases:
        clean, sample = (soundfile.read(tmp_path / case[name])[0] for name in ("clean", "voice_sample"))
        assert len(clean) == 7 * RATE < len(sample)
        assert signal.correlate(sample, clean).max() < 0.03 * (clean @ clean)


def test_the_stock_dictionary_can_be_built_from_any_folders(work, tmp_path):
    run("stock", "--speech", work / "speech", "--noise", work / "noise", "-o", tmp_path / "stock.npz")
    speech = sounds.speech()[: 4 * RATE]
    noisy = sounds.mix(speech, sounds.noise(len(speech)), 0)
    assert sounds.si_sdr(speech, enhance(noisy, RATE, Dictionary.load(tmp_path / "stock.npz"))) > 4
