"""The engine with a file for its source and no output, so on its own clock."""

import os
import time
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import sounds
from rig import lag, wait_for, worker

from voxsieve.app.errors import UserError
from voxsieve.app.live.engine import SNAPSHOT_SECONDS, Engine
from voxsieve.app.live.model import Route, Snapshot, State
from voxsieve.dsp import Dictionary, Kind, Settings

RATE = 16_000


@pytest.fixture(scope="module")
def noisy():
    clean = sounds.speech(RATE)
    return sounds.mix(clean, sounds.noise(len(clean)), 3)


@pytest.fixture(scope="module")
def route(noisy, tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "noisy.wav"
    soundfile.write(path, noisy, RATE, "FLOAT")
    return Route(path, output=None)


@pytest.fixture(scope="module")
def shared_engine(compiled):
    with Engine(detail=True) as engine:
        yield engine


@pytest.fixture
def engine(shared_engine, route):
    engine = shared_engine
    engine.settings, engine.dictionary, engine.paused = Settings(), None, False
    engine.start(route)
    wait_for(lambda: engine.health().state is State.RUNNING)
    engine.snapshot()
    yield engine
    engine.stop()


def take(engine, seconds):
    parts = []

    def enough():
        parts.append(engine.snapshot())
        return sum(len(part.enhanced) for part in parts) >= seconds * RATE

    wait_for(enough)
    return Snapshot.join([part for part in parts if len(part.enhanced)])


def test_snapshots_carry_the_file_in_real_time_with_its_fit(engine, noisy):
    started = time.monotonic()
    snapshot = take(engine, 1.5)
    assert time.monotonic() - started > 1
    assert snapshot.activations.shape == (len(snapshot.enhanced) // snapshot.hop_samples, len(snapshot.kinds))
    assert snapshot.insight.strongest
    assert snapshot.removed.std() > 0.1 * snapshot.original.std()
    piece = snapshot.original[-RATE:]
    assert piece == pytest.approx(noisy[lag(noisy, piece) :][:RATE], abs=1e-4)
    health = engine.health()
    assert (health.source, health.duration, health.problem) == ("noisy.wav", len(noisy) / RATE, "")
    assert health.output_db < health.input_db < 0 < health.load


def test_sound_that_nobody_takes_does_not_pile_up(engine):
    wait_for(lambda: engine.health().position > SNAPSHOT_SECONDS + 0.5)
    assert RATE < len(engine.snapshot().enhanced) <= SNAPSHOT_SECONDS * RATE


def test_settings_and_dictionary_change_while_it_runs(engine):
    engine.dictionary = Dictionary.default().with_noise(sounds.noise(2 * RATE) / 20, RATE, name="fan")
    wait_for(lambda: Kind.MY_NOISE in take(engine, 0.01).kinds)
    engine.settings = Settings(strength_db=0)
    wait_for(lambda: np.abs(take(engine, 0.2).removed).max() < 1e-4)


def test_a_file_pauses_seeks_and_loops(engine):
    engine.paused = True
    engine.seek(5)
    time.sleep(0.4)
    assert engine.health().position == pytest.approx(5, abs=0.011)
    engine.loop((5, 5.2))
    engine.paused = False
    take(engine, 0.8)
    assert 5 <= engine.health().position <= 5.2
    assert engine.health().dropouts == 0


def test_a_capture_is_the_unprocessed_source(engine, noisy):
    take(engine, 0.1)
    audio, samplerate = engine.capture(0.5).result(60)
    assert (len(audio), samplerate) == (RATE // 2, RATE)
    assert audio == pytest.approx(noisy[lag(noisy, audio) :][: len(audio)], abs=1e-4)


def test_a_capture_fails_when_the_source_stops(engine):
    capture = engine.capture(30)
    engine.stop()
    with pytest.raises(UserError, match="stopped"):
        capture.result(0)


def test_a_recording_is_the_enhanced_sound(engine, tmp_path):
    engine.start_recording(tmp_path / "take.wav")
    wait_for(lambda: engine.health().recorded > 0.5)
    engine.stop_recording()
    recorded, enhanced = soundfile.read(tmp_path / "take.wav")[0], take(engine, 0.5).enhanced
    assert engine.health().recorded is None
    assert recorded[: RATE // 4] == pytest.approx(enhanced[lag(enhanced, recorded) :][: RATE // 4], abs=1e-4)


def test_a_recording_never_replaces_the_file_that_plays(engine, route, tmp_path):
    os.link(route.source, tmp_path / "link.wav")
    with pytest.raises(UserError, match="is never overwritten"):
        engine.start_recording(tmp_path / "link.wav", replace=True)


def test_a_recording_that_cannot_be_written_ends_and_the_sound_goes_on(engine, tmp_path):
    engine.paused = True
    engine.seek(0)
    time.sleep(0.3)
    (folder := tmp_path / "stick").mkdir()
    engine.start_recording(folder / "take.wav")
    folder.rename(tmp_path / "unplugged")
    engine.paused = False
    assert "the recording has stopped" in wait_for(lambda: engine.health().problem)
    assert (engine.health().state, engine.health().recorded) == (State.RUNNING, None)


def test_an_unreadable_file_fails_with_its_name_and_the_next_one_plays(engine, route, tmp_path):
    (tmp_path / "notes.wav").write_text("not sound")
    engine.start(replace(route, source=tmp_path / "notes.wav"))
    wait_for(lambda: engine.health().state is State.FAILED)
    assert "notes.wav" in engine.health().problem
    engine.start(route)
    wait_for(lambda: engine.health().position > 0)


def test_a_killed_child_is_replaced_by_one_that_carries_on(engine):
    engine.settings = Settings(strength_db=0)
    engine.seek(4)
    wait_for(lambda: engine.health().position > 4.1)
    worker().kill()
    assert "starting again" in wait_for(lambda: engine.health().problem)
    wait_for(lambda: engine.health().state is State.RUNNING)
    assert engine.health().position > 4
    engine.snapshot()
    assert np.abs(take(engine, 0.2).removed).max() < 1e-4
