"""Makes mixtures, and passes each through voxsieve's own fit to get its features."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from training.corpus import add_corpus_options, load_corpus
from training.scenes import Director, Scene
from training.shards import (
    CHUNK,
    CHUNK_FRAMES,
    CHUNK_SAMPLES,
    FEATURE_STEP,
    FRAMING,
    PAST_SAMPLES,
    write_shard,
)
from training.sound import SAMPLERATE, Random
from voxsieve.dsp import Dictionary, Kind, Recording, Settings
from voxsieve.dsp.dictionary.dictionary import Teaching
from voxsieve.dsp.dictionary.exemplars import mel_frames
from voxsieve.dsp.dictionary.samples import Sample, noise_cuttings
from voxsieve.dsp.fit.fitter import Fitter
from voxsieve.dsp.fit.learning import LESSON_FRAMES, Learner
from voxsieve.dsp.gain.features import FROM_THE_FIT, FeatureMaker
from voxsieve.dsp.gain.model import GainModel, Judge
from voxsieve.dsp.separator import wishes_for
from voxsieve.dsp.spectrum.mel import ROLL_OFF, Windower

SHARD_MINUTES = 60
CLEANED, LEARNING, WITHOUT_FIT, OWN_DICTIONARY, OTHER_SOLVER = 0.5, 0.7, 0.1, 0.03, 0.06  # how often
FULL_TOP = 0.15  # of the mixtures get back what resampling took from the corpus's top bands
SPEAKING_POWER = 1e-3  # of a frame, above the rumble, where speech has 1


def shard(
    director: Director, dictionary: Dictionary, model: GainModel | None, random: Random, minutes: float
) -> np.ndarray:
    own = Dictionary.build(
        *([Recording(audio, SAMPLERATE, "") for audio in director.collection(side)] for side in (True, False))
    )
    mixtures, frames = [], 0
    while frames < minutes * 6000:
        # Learning needs time to show what it is worth.
        chunks = random.choice([2, 4, 6], p=(0.68, 0.22, 0.1)) if model else 2
        scene = director.scene(chunks * CHUNK_FRAMES / 100)
        features = _features(scene, own if random.random() < OWN_DICTIONARY else dictionary, model, random)
        mixtures.append(_chunks(scene, features))
        frames += len(features)
    return np.concatenate(mixtures)


def _features(scene: Scene, dictionary: Dictionary, model: GainModel | None, random: Random) -> np.ndarray:
    def mels_of(audio: np.ndarray) -> np.ndarray:
        return mel_frames(Recording(audio, SAMPLERATE, ""), dictionary.band_hz)

    taught = dictionary.teaching
    if scene.voice_sample is not None:
        mels = mels_of(scene.voice_sample)
        gains = model.gains_without_fit(mels) if model and random.random() < CLEANED else np.ones_like(mels)
        dictionary = dictionary.with_voice_in(Sample(mels, gains, dictionary.band_hz), "")
        taught = dictionary.teaching
    if scene.noise_sample is not None:
        mels = mels_of(scene.noise_sample)
        # Taken at its word, so that the model also meets the mistakes that get past the checks.
        cuttings = noise_cuttings(mels, dictionary.band_hz, "", is_talk=scene.remove_talker)
        dictionary = dictionary.extended(cuttings, Kind.MY_NOISE)
        taught |= Teaching.TALKER if scene.remove_talker else Teaching.NOISE
    wishes = wishes_for(taught, scene.only_my_voice)
    # Other dictionaries have other prices.
    by_kind = np.exp(random.normal(0, 0.012, dictionary.kinds.max() + 1)).astype(np.float32)
    dictionary = replace(dictionary, teaching=taught, prices=dictionary.prices * by_kind[dictionary.kinds])
    settings = Settings()
    if random.random() < OTHER_SOLVER:
        settings = Settings(iterations=int(random.integers(1, 9)), method=random.choice(["dna", "em"]))

    mels = mels_of(scene.noisy)
    bands = int(np.searchsorted(dictionary.band_hz, 4000 if scene.top_hz == 4000 else np.inf))
    mels[:, bands:] = 0
    if random.random() < FULL_TOP:
        mels[:, -len(ROLL_OFF) :] /= ROLL_OFF ** random.uniform(0.3, 1)
    fitter, maker, learner = (
        Fitter(dictionary, bands),
        FeatureMaker(),
        Learner(dictionary.weighting.window_weights),
    )
    judge = Judge(model) if model and (len(mels) > 2 * CHUNK_FRAMES or random.random() < LEARNING) else None
    pieces = []
    for windows in np.split(Windower().windows(mels), len(mels) // LESSON_FRAMES):
        pieces.append(maker.features(fitter.splits(windows, settings), wishes))
        if judge and (changed := learner.hear(windows[:, 0], judge.judge(pieces[-1]).gains)) is not None:
            fitter.write_learned(learner.windows, changed)
    features = np.concatenate(pieces)
    if not judge and not any(wishes) and random.random() < (0.6 if model else WITHOUT_FIT):
        features[:, FROM_THE_FIT] = 0
    return features


def _chunks(scene: Scene, features: np.ndarray) -> np.ndarray:
    chunks = np.zeros(len(features) // CHUNK_FRAMES, CHUNK)
    # A quiet reply must count as much as the loud question.
    noisy, clean = scene.noisy / scene.levels, scene.clean / scene.levels
    for name, audio in ("noisy", noisy), ("clean", clean):
        stretches = sliding_window_view(np.pad(audio, (PAST_SAMPLES, 0)), CHUNK_SAMPLES)
        chunks[name] = stretches[:: CHUNK_SAMPLES - PAST_SAMPLES].clip(-6e4, 6e4)
    chunks["features"] = np.round(features / FEATURE_STEP).reshape(chunks["features"].shape)
    above_rumble = signal.sosfilt(signal.butter(2, 200, "high", output="sos", fs=SAMPLERATE), clean)
    powers = np.mean(above_rumble.reshape(-1, FRAMING.hop_samples) ** 2, axis=1)
    chunks["speaking"] = (np.convolve(powers, np.ones(5) / 5, "same") > SPEAKING_POWER).reshape(
        len(chunks), -1
    )
    chunks["place"] = np.arange(len(chunks))
    chunks["followers"] = chunks["place"][::-1]
    return chunks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_options(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help="a folder; shards that it has already are kept")
    add("--shards", type=int, default=8, help="how many the folder should hold; each takes 0.55 GB an hour")
    add("--minutes", type=float, default=SHARD_MINUTES, help="of sound in each shard")
    add("--held-back", action="store_true", help="use the speakers and noises that are kept for validation")
    add("--model", type=Path, help="a gain model to learn with as it listens; with none, nothing is learned")
    add("--dictionary", type=Path, help="in place of the stock one")
    args = parser.parse_args()

    corpus = load_corpus(args, args.held_back)
    dictionary = Dictionary.load(args.dictionary) if args.dictionary else Dictionary.default()
    model = GainModel(args.model) if args.model else None
    args.output.mkdir(parents=True, exist_ok=True)
    for number in range(args.shards):
        path, random = args.output / f"{number:04}.npy", np.random.default_rng([args.held_back, number])
        if not path.exists():
            write_shard(path, shard(Director(corpus, random), dictionary, model, random, args.minutes))
            print(path, flush=True)


if __name__ == "__main__":
    main()
