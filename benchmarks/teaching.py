"""Measures wrong samples, talkers who take turns, learning and the sparsity sliders.

The sliders take any folder of pairs. The rest need one with cases.csv, at 16 kHz.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from measures import RATE, between_words_db, mean_of, scores, speech_level_db
from pairs import Pair, pairs_in, read
from quality import file, live, taught

from voxsieve.dsp import Dictionary, Enhancer, Settings

EARLIER_SECONDS = 40


def sound(path: Path) -> np.ndarray:
    return read(path)[0]


def noise_cases(pairs: list[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.group.endswith("noise")]


def mixed(speech: np.ndarray, noise: np.ndarray, pair: Pair) -> tuple[np.ndarray, np.ndarray]:
    """Other stretches of a pair's speech and noise, at the pair's levels: the clean and the noisy sound."""
    clean = sound(pair.clean)
    speech = speech * (clean.std() / speech.std())
    return speech, speech + np.resize(noise, len(speech)) * ((sound(pair.noisy) - clean).std() / noise.std())


def wrong_samples(pairs: list[Pair]) -> None:
    cases = noise_cases(pairs)
    voices = sorted({pair.voice_sample for pair in cases})

    def stranger(pair: Pair, turn: int) -> Path:
        return [voice for voice in voices if voice != pair.voice_sample][turn]

    def elsewhere(pair: Pair, turn: int) -> Path:
        return cases[(cases.index(pair) + 1 + 3 * turn) % len(cases)].noise_sample

    def in_the_room(pair: Pair) -> Dictionary:
        voice, noise = sound(pair.voice_sample), sound(pair.noise_sample)
        sample = voice + np.resize(noise, len(voice)) * (0.3 * voice.std() / noise.std())
        return Dictionary.default().with_voice(sample, RATE).with_noise(noise, RATE)

    def marked_by_mistake(audio: np.ndarray) -> Dictionary:
        return Dictionary.default().with_noise(audio[2 * RATE : 5 * RATE], RATE)

    lessons = {
        "nothing": lambda pair: [taught(None, None)],
        "the right voice and noise": lambda pair: [taught(pair.voice_sample, pair.noise_sample)],
        "the same, with that noise 10 dB under the voice sample": lambda pair: [in_the_room(pair)],
        "another noise": lambda pair: [taught(None, elsewhere(pair, n)) for n in range(2)],
        "another voice, so that the speaker is a guest": lambda pair: [taught(stranger(pair, 0), None)],
        "another voice and another noise": lambda pair: [
            taught(stranger(pair, n), elsewhere(pair, n)) for n in range(2)
        ],
        "the right voice and an absent talker": lambda pair: [taught(pair.voice_sample, stranger(pair, 1))],
        "another voice and an absent talker": lambda pair: [taught(stranger(pair, 2), stranger(pair, 3))],
        "the speaker as noise": lambda pair: [taught(None, pair.voice_sample)],
        "3 s of the mixture itself as noise": lambda pair: [marked_by_mistake(sound(pair.noisy))],
        "the speaker as voice and as noise": lambda pair: [taught(pair.voice_sample, pair.clean)],
        "swapped": lambda pair: [taught(pair.noise_sample, pair.voice_sample)],
    }
    print("| taught | pairings | PESQ-wb / STOI / SI-SDR | speech level: mean, least |\n|---|---|---|---|")
    for name, lesson in lessons.items():
        outputs = [
            (sound(pair.clean), file(sound(pair.noisy), RATE, own)) for pair in cases for own in lesson(pair)
        ]
        levels, mean = (
            [speech_level_db(*both) for both in outputs],
            mean_of([scores(*both) for both in outputs]),
        )
        print(
            f"| {name} | {len(outputs)} | {mean} | {np.mean(levels):.1f}, {min(levels):.1f} dB |", flush=True
        )


def turns(pairs: list[Pair]) -> None:
    """The wanted voice alone, and then the other talker alone."""
    print("| removed by | | my level: mean, least | theirs: median, most |\n|---|---|---|---|")
    for only, way in itertools.product((False, True), (live, file)):
        levels = []
        for pair in (pair for pair in pairs if pair.group.endswith("talker")):
            mine, theirs = sound(pair.clean), sound(pair.noisy) - sound(pair.clean)
            dictionary = taught(pair.voice_sample, None if only else pair.noise_sample)
            first, second = np.split(way(np.r_[mine, theirs], RATE, dictionary, only_my_voice=only), 2)
            levels.append([speech_level_db(mine, first), 20 * np.log10(second.std() / theirs.std())])
        my, their = np.transpose(levels)
        cells = f"{my.mean():.1f}, {my.min():.1f} dB | {np.median(their):.1f}, {their.max():.1f} dB"
        print(f"| {'only my voice' if only else 'a sample'} | {way.__name__} | {cells} |", flush=True)


def learning(pairs: list[Pair]) -> None:
    """Each case is scored after 40 s of other sound."""
    cases = noise_cases(pairs)
    print("| after 40 s of | | without learning | with learning |\n|---|---|---|---|")
    for name, voice_shift, noise_shift in ("the same scene", 0, 0), ("another talker and noise", 1, 3):
        scenes = []
        for index, pair in enumerate(cases):
            voice = sound(cases[(index + voice_shift) % len(cases)].voice_sample)
            noise = sound(cases[(index + noise_shift) % len(cases)].noise_sample)
            _, earlier = mixed(np.resize(voice, EARLIER_SECONDS * RATE), noise, pair)
            scenes.append((sound(pair.clean), np.concatenate([earlier, sound(pair.noisy)])))
        for way in live, file:
            means = (
                mean_of(
                    [scores(clean, way(noisy, RATE, learn=learn)[-len(clean) :]) for clean, noisy in scenes]
                )
                for learn in (False, True)
            )
            print(f"| {name} | {way.__name__} | {' | '.join(means)} |", flush=True)


def hour(pairs: list[Pair]) -> None:
    """One stream in which the talker and the noise change every half minute."""
    cases, random = noise_cases(pairs), np.random.default_rng(0)
    enhancers = {learn: Enhancer(RATE, settings=Settings(learn=learn)) for learn in (False, True)}
    rows: dict[bool, list] = {learn: [] for learn in enhancers}
    for talker, place in random.integers(len(cases), size=(120, 2)):
        voice = np.resize(sound(cases[talker].voice_sample), 30 * RATE)
        clean, noisy = mixed(voice, sound(cases[place].noise_sample), cases[place])
        for learn, enhancer in enhancers.items():
            output = enhancer.process(noisy)[enhancer.latency :]
            start = np.s_[: 8 * RATE]
            rows[learn].append(
                [*scores(clean[start], output[start]), speech_level_db(clean[: len(output)], output)]
            )
    print("| first 8 s of each scene | first half hour | second | speech level: mean, least |")
    print("|---|---|---|---|")
    for learn, own in rows.items():
        levels = np.array(own)[:, -1]
        cells = mean_of(own[:60]), mean_of(own[60:]), f"{levels.mean():.1f}, {levels.min():.1f} dB"
        print(f"| learn={learn} | {' | '.join(cells)} |")


def sliders(pairs: list[Pair]) -> None:
    print(
        "| gain | slider | at | PESQ-wb / STOI / SI-SDR | between words, dB | its active atoms |\n"
        + "|---" * 6
        + "|"
    )
    for gain, side, sparsity in itertools.product(
        ("model", "fit"), ("speech", "noise"), np.linspace(0, 1, 5)
    ):
        rows = []
        for pair in pairs:
            clean, noisy, blocks, counts = sound(pair.clean), sound(pair.noisy), [], []
            enhancer = Enhancer(RATE, settings=Settings(gain=gain, **{f"{side}_sparsity": sparsity}))
            own = enhancer.is_speech == (side == "speech")
            for block in np.array_split(noisy, len(noisy) // (RATE // 5)):
                blocks.append(enhancer.process(block))
                counts.append(np.count_nonzero(enhancer.activations[own]))
            output = np.concatenate([*blocks, enhancer.flush()])[enhancer.latency :]
            rows.append([*scores(clean, output), between_words_db(clean, noisy, output), np.mean(counts)])
        level, atoms = np.nanmean(rows, axis=0)[-2:]
        print(f"| {gain} | {side} | {sparsity:g} | {mean_of(rows)} | {level:.1f} | {atoms:.1f} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (wrong_samples, turns, learning, hour, sliders)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use only every Nth pair")
    args = parser.parse_args()
    parts[args.part](pairs_in(args.folder)[:: args.every])


if __name__ == "__main__":
    main()
