"""Random scenes: what is heard, what should be left of it, and the samples that a user has taught."""

from typing import NamedTuple

import numpy as np

from training import noises, voices
from training.corpus import Clip, Corpus
from training.lessons import UNTAUGHT, Lesson, Sound, draw_lesson
from training.sound import (
    GRID_HZ,
    SAMPLERATE,
    Random,
    amplitude,
    at_level,
    colour,
    filtered,
    hiss,
    log_uniform,
    response,
    room,
    samples,
    wander,
)
from training.voices import Source

# How often a scene has each of these.
MADE_UP_NOISE, VOICE_LIKE_NOISE = 0.38, 0.4  # the second where a talker is named, and nobody is to be removed
SEQUEL, SEQUEL_SECONDS = 0.3, 6
GUEST, GUEST_OF_TAUGHT_VOICE, NOBODY, NEW_TONE = 0.13, 0.2, 0.03, 0.55
CLEAN_RUMBLE, NOISY_RUMBLE, DRAUGHT = 0.5, 0.25, 0.22
LOUDEST_CLEAN_RUMBLE_DB = -18
FITFUL_NOISE = 0.14
MUTED_START = 0.12
NOISY_SAMPLE, VOICE_IN_NOISE_SAMPLE = 0.3, 0.06


class Cast(NamedTuple):
    me: Source
    talker: Source
    stranger: Source
    guest: Source
    place: Source


class Scene(NamedTuple):
    noisy: np.ndarray
    clean: np.ndarray
    levels: np.ndarray  # of whoever is speaking
    top_hz: float
    voice_sample: np.ndarray | None
    noise_sample: np.ndarray | None
    remove_talker: bool
    only_my_voice: bool

    def then(self, sequel: "Scene", level_db: float) -> "Scene":
        """With what was taught for this scene."""
        noisy, clean, levels = (
            np.concatenate([own, amplitude(level_db) * other])
            for own, other in zip(self[:3], sequel[:3], strict=True)
        )
        return self._replace(noisy=noisy, clean=clean, levels=levels, top_hz=max(self.top_hz, sequel.top_hz))


class Director:
    """Makes up scenes. One random generator decides all."""

    def __init__(self, corpus: Corpus, random: Random) -> None:
        self._corpus, self._random = corpus, random

        def talk(random: Random, length: int) -> np.ndarray:
            return voices.talker(random, corpus.speech.draw(random, 10).audio).play(random, length)

        clips = {
            maker: [at_level(0, maker(random, talk)) for _ in range(count)]
            for maker, count in noises.MAKERS.items()
        }
        self._made_up, self._voice_like = (
            [clip for maker in makers for clip in clips[maker]] for makers in (clips, noises.VOICE_LIKE)
        )

    def scene(self, seconds: float) -> Scene:
        """Some go on with another talker in another place, where all that was heard or taught is stale."""
        lesson = draw_lesson(self._random)
        scene = self._scene(seconds, lesson)
        while not lesson.asks_for_removal and self._chance(SEQUEL):
            scene = scene.then(self._scene(SEQUEL_SECONDS, UNTAUGHT), self._random.normal(0, 6))
        return scene

    def collection(self, speech: bool) -> list[np.ndarray]:
        """Recordings for a dictionary of a user's own."""
        shelf = self._corpus.speech if speech else self._corpus.noise
        clips: list[Clip] = [shelf.draw(self._random) for _ in range(self._random.integers(2, 14))]
        return [clip.audio[: samples(20)].astype(np.float32) for clip in clips]

    def _scene(self, seconds: float, lesson: Lesson) -> Scene:
        random, length, cast = self._random, samples(seconds), self._cast(seconds, lesson)
        clean, talk, levels = self._voices(cast, lesson, length)
        marked = talk if lesson.intruder else clean
        if lesson == Lesson(noise=Sound.STRETCH) and self._chance(NEW_TONE):
            # A few seconds cannot tell a new tone of voice from a new person, so both are kept.
            marked = self._speech(cast.guest, length, plain=True)
            clean, marked = self._turns(clean, marked, me_first=True, overlap=False)
            clean += marked
        if self._chance(CLEAN_RUMBLE) and clean.any():
            level_db = random.uniform(-45, LOUDEST_CLEAN_RUMBLE_DB)
            clean += levels * self._rumble(length, level_db, top_hz=120 if level_db < -28 else 40)
        noise = levels.min() * self._noise(cast.place, length, -self._snr_db(lesson)) + talk

        top_hz = random.choice([4000, random.uniform(3400, 7500), 8000], p=(0.04, 0.06, 0.9))
        if top_hz < SAMPLERATE / 2:  # a telephone, a headset or a codec
            line = response(1 / (1 + (GRID_HZ / top_hz / 0.95) ** random.uniform(30, 100)))
            clean, noise = filtered(clean, line), filtered(noise, line)
        if self._chance(MUTED_START):
            self._mute_start(clean, noise)

        noisy, voice_sample, noise_sample = clean + noise, None, None
        if lesson.voice:
            voice_sample = self._sample(lesson.voice, cast)
        if lesson.noise is Sound.STRETCH:
            noise_sample = self._stretch(noisy, marked)
        elif lesson.noise:
            noise_sample = self._sample(lesson.noise, cast)
        remove_talker = self._is_taken_for_a_talker(lesson)
        return Scene(
            noisy, clean, levels, top_hz, voice_sample, noise_sample, remove_talker, lesson.only_my_voice
        )

    def _cast(self, seconds: float, lesson: Lesson) -> Cast:
        random, shelf, taught = self._random, self._corpus.speech, lesson != UNTAUGHT
        clip = shelf.draw(random, (20 if self._chance(0.6) else 12) if taught else seconds - 6)
        me, talker, stranger, guest = (
            voices.talker(random, own.audio, seconds * taught)
            for own in (clip, *(shelf.draw(random, 12, but=clip) for _ in range(3)))
        )
        if lesson.noise is Sound.IMPOSTOR:
            return Cast(me, talker, stranger, guest, self._impostor(seconds))
        # Such a noise must not pass for a second person, over whom a named talker would be removed.
        voice_like = lesson.names_a_talker and not lesson.intruder and self._chance(VOICE_LIKE_NOISE)
        place = self._place(seconds, seconds * (Sound.PLACE in (lesson.voice, lesson.noise)), voice_like)
        return Cast(me, talker, stranger, guest, place)

    def _voices(self, cast: Cast, lesson: Lesson, length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The wanted speech, the unwanted, and the level of whoever speaks."""
        only, levels = lesson.only_my_voice, np.ones(length, np.float32)
        clean, talk = self._speech(cast.me, length, plain=lesson.asks_for_removal), np.zeros_like(levels)
        if lesson.intruder:
            talk = amplitude(self._random.uniform(-10, 3)) * self._speech(cast.talker, length, plain=True)
        if lesson.intruder and lesson.noise is Sound.STRETCH:
            clean, talk = self._turns(clean, talk, me_first=True, overlap=False)
        elif lesson.intruder and lesson.voice and self._chance(0.45 if only else 0.25):
            # Without "only my voice", a stranger who speaks first may be a guest.
            clean, talk = self._turns(clean, talk, self._chance(0.55 if only else 0.85), self._chance(0.35))
        elif (
            not only
            and lesson.noise is not Sound.STRETCH
            and self._chance(GUEST_OF_TAUGHT_VOICE if lesson.voice else GUEST)
        ):
            clean, levels = self._conversation(clean, self._speech(cast.guest, length, plain=True))
        elif self._chance(NOBODY):
            clean[:] = 0
        return clean, levels * talk, levels

    def _snr_db(self, lesson: Lesson) -> float:
        if lesson.intruder:
            nearly_clean = 0.6
        elif lesson.asks_for_removal:
            nearly_clean = 0.25
        else:  # nobody teaches a noise that cannot be heard
            nearly_clean = 0.03 if lesson.noise else 0.17
        if self._chance(nearly_clean):
            return log_uniform(self._random, 22, 65)
        return self._random.uniform(-5, 22 if lesson == UNTAUGHT else 14)

    def _mute_start(self, clean: np.ndarray, noise: np.ndarray) -> None:
        """By a microphone's button, or more often by a gate that opens for the first word."""
        start = samples(self._random.uniform(0.1, 1.5))
        if self._chance(0.8):
            noise *= amplitude(-30 * self._chance(0.5))
            start = max(start + int(np.argmax(np.abs(clean[start:]) > 1)) - samples(0.015), 0)
        clean[:start] = noise[:start] = 0

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _speech(self, talker: Source, length: int, plain: bool) -> np.ndarray:
        random, speech = self._random, talker.play(self._random, length)
        if not plain and self._chance(0.03):
            speech = voices.whispered(random, speech)
        elif not plain and self._chance(0.08):
            speech = voices.with_feat(random, speech, talker.taps)
        if self._chance(0.025):
            limit = random.uniform(0.8, 3)
            speech = at_level(0, speech.clip(-limit, limit))
        return voices.with_pauses(random, speech)

    def _conversation(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two wanted voices, mostly in turn, and the level of whoever speaks."""
        random, levels = self._random, np.ones(len(first), np.float32)
        if self._chance(0.5):
            first, second = second, first
        if self._chance(0.15):
            return first + amplitude(random.uniform(-8, 0)) * second, levels
        end = voices.quietest(first, int(random.integers(SAMPLERATE, len(first) - 2 * SAMPLERATE)))
        gap = samples(random.uniform(0.1, 0.7))
        both = np.concatenate([voices.faded(first[:end]), np.zeros(gap, np.float32), second])[: len(first)]
        level = amplitude(random.uniform(-36, -12) if self._chance(0.55) else random.uniform(-10, 20))
        levels[end:] = level
        levels[end : end + gap] = np.geomspace(1, level, gap)
        return both * levels, levels

    def _turns(
        self, mine: np.ndarray, theirs: np.ndarray, me_first: bool, overlap: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The wanted voice is silent on one side of a change, so that the unwanted one is heard alone."""
        change = voices.quietest(mine, int(self._random.uniform(0.25, 0.7) * len(mine)))
        after = np.interp(np.arange(len(mine)), (change, change + samples(0.02)), (0, 1)).astype(np.float32)
        my_turn = 1 - after if me_first else after
        if not overlap:
            theirs = theirs * (1 - my_turn)
        return mine * my_turn, theirs * amplitude(self._random.uniform(-6, 3))

    def _place(self, seconds: float, kept_apart: float, voice_like: bool = False) -> Source:
        random = self._random
        if voice_like or self._chance(MADE_UP_NOISE):
            clips = self._voice_like if voice_like else self._made_up
            audio = clips[random.integers(len(clips))]
        else:
            audio = self._corpus.noise.draw(
                random, max(0.7 * seconds, 4) if seconds > 6 or kept_apart else 0
            ).audio
        taps = response(colour(random, random.normal(-0.3, 1.5), random.uniform(0, 4)))
        if self._chance(0.25):
            taps = np.convolve(
                taps[:128], room(random, log_uniform(random, 0.3, 3), random.uniform(0.2, 0.8))
            )
        # A small corpus is soon known by heart, and then a sample has nothing to teach.
        speed = log_uniform(random, *((0.45, 2) if self._chance(0.3) else (0.7, 1.35)))
        return voices.source(random, audio[::-1] if self._chance(0.12) else audio, speed, taps, kept_apart)

    def _impostor(self, seconds: float) -> Source:
        """A noise so like a voice that only its sample tells it from one: speech, backwards and off pitch."""
        random = self._random
        speed = random.uniform(0.4, 0.65) if self._chance(0.4) else random.uniform(1.5, 2.3)
        taps = np.convolve(
            response(colour(random, 0, 5))[:128], room(random, log_uniform(random, 0.2, 3), 0.5)
        )
        return voices.source(random, self._corpus.speech.draw(random, 20).audio[::-1], speed, taps, seconds)

    def _noise(self, place: Source, length: int, level_db: float) -> np.ndarray:
        random, noise = self._random, place.play(self._random, length)
        if self._chance(FITFUL_NOISE):  # with a quiet room in between, which must not lull the model
            swell = wander(random, log_uniform(random, 0.7, 4) * length / SAMPLERATE, length)
            noise *= np.clip(random.uniform(2, 12) * (swell - np.quantile(swell, 0.65)), 0.002, 1)
            if self._chance(0.6):
                return at_level(level_db, noise)
        elif self._chance(0.1):  # it starts or stops
            step = np.arange(length, dtype=np.float32) < random.integers(length)
            noise *= np.where(step == self._chance(0.3), 1, amplitude(random.uniform(-40, -10)))
        for _ in range(random.choice(3, p=(0.45, 0.4, 0.15))):
            noise += amplitude(random.uniform(-28, -2)) * self._place(0, 0).play(random, length)
        if self._chance(NOISY_RUMBLE) and level_db > -25:  # a fainter one is like the clean side's
            noise += self._rumble(length, random.uniform(-12, 12), top_hz=120)
        noise = at_level(level_db, noise)
        if self._chance(DRAUGHT):  # too deep to hear, and loud even in a quiet room
            swell = np.exp(random.uniform(0, 0.5) * wander(random, 2 * length / SAMPLERATE, length))
            noise += swell * self._rumble(
                length, random.triangular(LOUDEST_CLEAN_RUMBLE_DB, -15, 5), top_hz=30
            )
        return noise

    def _rumble(self, length: int, level_db: float, top_hz: float) -> np.ndarray:
        """The floor of every real room and microphone."""
        random = self._random
        gains = (1 + GRID_HZ / log_uniform(random, 12, top_hz)) ** -random.uniform(1, 2.5)
        return at_level(level_db, hiss(random, length, gains + log_uniform(random, 1e-4, 5e-3)))

    def _sample(self, sound: Sound, cast: Cast) -> np.ndarray:
        """Recorded on another day, so in a slightly different colour."""
        random = self._random
        people = {Sound.ME: cast.me, Sound.TALKER: cast.talker, Sound.STRANGER: cast.stranger}
        own = people.get(sound) or (self._place(0, 0) if sound is Sound.ELSEWHERE else cast.place)
        most = samples((30 if sound in people else 10) * random.uniform(0.6, 1.2))
        length = max(min(round(len(own.sample) / own.speed), most), SAMPLERATE)
        sample = own.play(random, length, sample=True)
        if sound in people and self._chance(NOISY_SAMPLE):
            sample += amplitude(random.uniform(-30, -5)) * cast.place.play(random, length, sample=True)
        elif sound is Sound.PLACE and self._chance(VOICE_IN_NOISE_SAMPLE):
            sample += amplitude(random.uniform(-5, 8)) * cast.me.play(random, length, sample=True)
        return filtered(sample, response(colour(random, random.normal(0, 0.4), random.uniform(0, 1.5))))

    def _stretch(self, noisy: np.ndarray, speech: np.ndarray) -> np.ndarray:
        """A few seconds of the scene, from the while in which `speech` is heard."""
        heard = np.flatnonzero(np.abs(speech) >= 0.1 * np.abs(speech).max())
        length = max(min(samples(self._random.uniform(2, 8)), heard[-1] - heard[0]), SAMPLERATE)
        end = int(self._random.integers(min(heard[0] + length, heard[-1]), heard[-1] + 1))
        return noisy[max(end - length, 0) :][:length]

    def _is_taken_for_a_talker(self, lesson: Lesson) -> bool:
        """An animal or a crowd may be, and speech in much noise may not."""
        if lesson.names_a_talker:
            return lesson.intruder or self._chance(0.75 if lesson.noise is Sound.STRETCH else 1)
        return lesson.noise is not None and self._chance(0.5 if lesson.noise is Sound.IMPOSTOR else 0.05)
