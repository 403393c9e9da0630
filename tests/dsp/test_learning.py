import numpy as np
import sounds
from sounds import level_db, live, si_sdr

from voxsieve.dsp import Dictionary, Enhancer, Kind, Settings, enhance
from voxsieve.dsp.fit import learning

RATE = 16_000
SPEECH = sounds.speech()
EARLIER = np.resize(np.pad(sounds.more_speech(), (0, 2 * RATE)), 30 * RATE)
SCENE = sounds.mix(np.concatenate([EARLIER, SPEECH]), sounds.clatter(40), 0)
LEARNED = [Kind.LEARNED_VOICE, Kind.LEARNED_NOISE]


def counts(enhancer):
    return [np.count_nonzero(enhancer.learned().kinds == kind) for kind in LEARNED]


def listened(audio, **settings):
    enhancer = Enhancer(RATE, settings=Settings(**settings))
    enhancer.process(audio)
    return enhancer


def test_a_noise_that_has_been_heard_for_a_while_goes_better():
    without, learnt = (si_sdr(SPEECH, live(SCENE, learn=learn)[-len(SPEECH) :]) for learn in (False, True))
    assert learnt > without + 0.3


def test_the_start_of_a_file_gains_from_what_comes_later():
    first = np.s_[: 5 * RATE]
    without, learnt = (
        si_sdr(EARLIER[first], enhance(SCENE, RATE, settings=Settings(learn=learn))[first])
        for learn in (False, True)
    )
    assert learnt > without


def test_a_new_speaker_is_not_turned_down_by_what_was_learned():
    guest = sounds.other_speech()
    talk = np.concatenate([SCENE, sounds.mix(guest, sounds.noise(len(guest)), 15)])
    without, learnt = (level_db(guest, live(talk, learn=learn)[len(SCENE) :]) for learn in (False, True))
    assert learnt > without - 0.3


def test_learned_atoms_are_their_own_kinds_and_are_bounded():
    enhancer = listened(np.tile(SCENE, 2)[: -7 * RATE])
    assert all(0 < count <= 256 for count in counts(enhancer))
    assert len(enhancer.activations) == len(Enhancer(RATE).activations)
    assert enhancer.activations[np.isin(enhancer.kinds, LEARNED)].any()
    assert enhancer.is_speech[enhancer.kinds == Kind.LEARNED_VOICE].all()


def test_steady_noise_takes_few_atoms_and_none_as_a_voice():
    voices, noises = counts(listened(sounds.noise(20 * RATE)))
    assert voices <= 2
    assert 0 < noises < 40


def test_atoms_that_go_unmatched_are_forgotten(monkeypatch):
    monkeypatch.setattr(learning, "FORGET_LESSONS", 3)
    enhancer = listened(SCENE[: 3 * RATE])
    assert sum(counts(enhancer))
    enhancer.process(np.zeros(6 * RATE))
    assert counts(enhancer) == [0, 0]


def test_reset_forgets_and_learning_can_be_off():
    enhancer = listened(SCENE[: 5 * RATE])
    enhancer.reset()
    assert counts(enhancer) == counts(listened(SCENE[: 5 * RATE], learn=False)) == [0, 0]


def test_what_was_learned_outlives_a_change_of_dictionary():
    enhancer = listened(SCENE[: 10 * RATE])
    before = counts(enhancer)
    enhancer.dictionary = Dictionary.default().with_noise(sounds.noise(RATE), RATE)
    enhancer.process(SCENE[10 * RATE :][: RATE // 2])
    assert counts(enhancer) == before
    assert enhancer.activations[np.isin(enhancer.kinds, LEARNED)].any()


def test_what_was_learned_can_be_saved_and_helps_another_stream(tmp_path):
    listened(SCENE[: len(EARLIER)]).learned().save(tmp_path / "learned")
    saved, later = Dictionary.load(tmp_path / "learned"), SCENE[len(EARLIER) :]
    assert "learned noise" in saved.describe()
    assert si_sdr(SPEECH, live(later, RATE, saved, learn=False)) > si_sdr(SPEECH, live(later, learn=False))
