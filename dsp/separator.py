"""Mel windows in, band gains out: joins the fit, the gain and learning."""

import functools
from typing import NamedTuple

import numpy as np

from voxsieve.dsp.dictionary.dictionary import Teaching
from voxsieve.dsp.fit.fitter import Fitter
from voxsieve.dsp.fit.learning import Learner
from voxsieve.dsp.floats import Floats
from voxsieve.dsp.gain.features import FeatureMaker, Wishes
from voxsieve.dsp.gain.lookahead import Lookahead
from voxsieve.dsp.gain.model import Judge, Verdict, gain_model
from voxsieve.dsp.gain.plain import PlainGain
from voxsieve.dsp.gain.strength import NO_PRESENCE, adjusted
from voxsieve.dsp.settings import Settings


class Workings(NamedTuple):
    """A run of frames before the listener's settings, to show. One row for each frame."""

    chosen: Floats  # the gains in use, as late as the look-ahead
    other: Floats  # what the gain that is not in use makes of the same fit, with no look-ahead
    leans: Floats
    presence: Floats  # the model's probability of speech


class Separator:
    """All that is remembered of one stream. One thread at a time."""

    def __init__(self, fitter: Fitter, settings: Settings) -> None:
        self.fitter, self.learner = fitter, Learner(fitter.dictionary.weighting.window_weights)
        self.speech_probability = 0.0
        self.workings: list[Workings] | None = None  # if it is a list, `gains` adds to it
        self._judge: Judge | None = None
        self._onlooker: Judge | None = None  # the model, while it is only shown
        self._features, self._plain = FeatureMaker(), PlainGain()
        self._choose(settings, 0)

    def use(self, fitter: Fitter) -> None:
        """Change the dictionary, and keep the background and what was learned."""
        fitter.carry_on_from(self.fitter)
        self.fitter = fitter
        self.recall(self.learner)

    def recall(self, learner: Learner) -> None:
        self.learner = learner
        self.fitter.write_learned(learner.windows, np.arange(len(learner.windows)))

    def gains(self, windows: Floats, settings: Settings, lookahead_frames: int) -> Floats:
        """(hops, slots, bands) in; (hops, bands) out, `lookahead_frames` late."""
        first = self.learner.frames_to_lesson
        if len(windows) > first:
            parts = windows[:first], windows[first:]
            return np.concatenate([self.gains(part, settings, lookahead_frames) for part in parts])
        if (settings.gain, settings.model, lookahead_frames) != self._chosen:
            self._choose(settings, lookahead_frames)

        splits = self.fitter.splits(windows, settings)
        if self._judge:
            gains, probabilities, held = self._verdict(self._judge, splits, settings)
            self.speech_probability, presence = float(probabilities[-1]), probabilities
        else:
            gains = held = self._plain.gains(splits)
            presence = NO_PRESENCE
            powers = np.square(windows[-1, 0], dtype=float)
            self.speech_probability = float(gains[-1] ** 2 @ powers / (powers.sum() + 1e-300))

        changed = self.learner.hear(windows[:, 0], gains, settings.learn)
        if changed is not None:
            self.fitter.write_learned(self.learner.windows, changed)
        leans = splits["lean"].copy()
        if lookahead_frames:
            gains, leans, presence = self._lookahead.late(held, leans, presence)
        if self.workings is not None:
            if self._judge:
                other = self._plain.gains(splits)
            else:
                self._onlooker = self._onlooker or Judge(gain_model(settings.model))
                other, probabilities, _ = self._verdict(self._onlooker, splits, settings)
            self.workings.append(Workings(gains.copy(), other.copy(), leans, probabilities.flatten()))
        return adjusted(gains, leans, presence, float(settings.strength_db))

    def _verdict(self, judge: Judge, splits: np.ndarray, settings: Settings) -> Verdict:
        wishes = wishes_for(self.fitter.dictionary.teaching, settings.only_my_voice)
        return judge.judge(self._features.features(splits, wishes))

    def _choose(self, settings: Settings, lookahead_frames: int) -> None:
        self._chosen = settings.gain, settings.model, lookahead_frames
        model = gain_model(settings.model) if settings.gain == "model" else None
        if not (self._judge and self._judge.model is model):
            self._judge = Judge(model) if model else None
        self._onlooker = None
        self._lookahead: Lookahead = Lookahead(lookahead_frames, model.reconsider if model else np.asarray)


@functools.cache
def wishes_for(taught: Teaching, only_my_voice: bool) -> Wishes:
    voice, talker = Teaching.VOICE in taught, Teaching.TALKER in taught
    return Wishes(voice, talker or Teaching.NOISE in taught, talker, voice and only_my_voice)
