"""The window on an X server, between a microphone and speakers. test_start.py runs this under Xvfb."""

import numpy as np
import pytest
import sounds
from PyQt6.QtCore import Qt
from rig import SAMPLERATE, Rig

from voxsieve.app.gui.teach_panel import LESSONS
from voxsieve.app.samples import list_samples, load_sample
from voxsieve.dsp import Kind

Key = Qt.Key
NOISE_RMS = 0.03


@pytest.fixture(scope="module")
def sound_system():
    with Rig() as rig:
        rig.add_speakers("phones", "Headphones")
        yield rig


@pytest.fixture
def play(sound_system):
    """Play a sound into the microphone, over and over until the test ends."""
    players = []
    yield lambda audio: players.append(sound_system.play(np.resize(audio, 180 * SAMPLERATE)))
    for player in players:
        player.kill()


@pytest.fixture
def carries(user, sound_system):
    """Wait until a source carries sound at this level, in dB relative to the noise at the microphone."""

    def carries(source, lowest_db, highest_db):
        def does():
            level = sounds.rms(np.append(tape.audio[-SAMPLERATE // 2 :], 0)) / NOISE_RMS
            assert len(tape.audio) > SAMPLERATE // 2 and lowest_db < 20 * np.log10(level + 1e-12) < highest_db

        with sound_system.listen(source) as tape:
            user.qtbot.waitUntil(does, timeout=60_000)

    return carries


def switch_microphone_on(user):
    user.start()
    user.click("Microphone")
    user.wait_until(lambda: user.engine.health().source == "Fake microphone")


def test_the_controls_change_what_the_speakers_and_the_virtual_microphone_carry(user, qapp, play, carries):
    assert qapp.platformName() == "xcb"
    play(NOISE_RMS * sounds.noise(10 * SAMPLERATE))
    switch_microphone_on(user)
    user.press(Key.Key_2)
    carries("speakers.monitor", -1.5, 1.5)
    user.press(Key.Key_1)
    carries("speakers.monitor", -45, -10)
    user.press(Key.Key_3)
    carries("speakers.monitor", -3, 1.5)
    user.press(Key.Key_Home, on="Strength")
    carries("speakers.monitor", -np.inf, -60)
    user.press(Key.Key_1)
    carries("speakers.monitor", -1.5, 1.5)

    outputs = user.find("Output device")
    user.wait_until(lambda: outputs.findText("Headphones") > 0)
    user.qtbot.keyClicks(outputs, "H")
    carries("phones.monitor", -1.5, 1.5)

    user.click("Reset strength")
    user.press(Key.Key_Space, on="Hear myself")
    user.press(Key.Key_Space, on="Virtual microphone")
    user.wait_for_notice("Other programs can choose")
    carries(user.engine.health().virtual_mic, -45, -10)
    carries("phones.monitor", -np.inf, -100)


def test_a_call_gets_silence_while_the_microphone_is_off_or_a_file_plays(user, play, carries, sound_system):
    play(NOISE_RMS * sounds.noise(10 * SAMPLERATE))
    switch_microphone_on(user)
    user.press(Key.Key_Space, on="Virtual microphone")
    user.wait_for_notice("Other programs can choose")
    with sound_system.listen("voxsieve", "call") as call:
        for control in ("Microphone", "Demo"):
            user.wait_until(lambda: call.wait(0.1).any())
            user.click(control)
            user.wait_until(lambda: not call.wait(0.3).any())
            assert not call.wait(1).any()
            assert sound_system.streams("source-outputs")["call"][1] == "voxsieve"
            user.click("Microphone")


def test_a_call_that_the_system_moves_is_told_of_and_moved_back_by_one_click(user, sound_system):
    switch_microphone_on(user)
    user.press(Key.Key_Space, on="Virtual microphone")
    user.wait_for_notice("Other programs can choose")
    with sound_system.listen("voxsieve", "<b>call</b>"):
        user.wait_until(lambda: user.engine.health().listeners)
        sound_system.set_default("source", "voxsieve")
        sound_system.set_default("source", "mic.source")
        user.click("Move it back")
        user.wait_until(lambda: not user.find("Move it back").isVisible())
        assert sound_system.streams("source-outputs")["<b>call</b>"][1] == "voxsieve"


@pytest.mark.parametrize(
    ("kind", "atoms", "sound"),
    [
        ("noise", Kind.MY_NOISE, lambda: NOISE_RMS * sounds.noise(10 * SAMPLERATE)),
        ("voice", Kind.MY_VOICE, lambda: sounds.speech(SAMPLERATE)),
    ],
)
def test_learning_counts_down_and_is_used_at_once(user, play, monkeypatch, kind, atoms, sound):
    play(sound())
    switch_microphone_on(user)
    user.wait_to_hear(lambda original, _: sounds.rms(original) > 0.01)
    user.click(LESSONS[kind].title)
    assert user.find("Countdown").text().endswith(f": {LESSONS[kind].seconds} s")
    user.click("Cancel learning")

    monkeypatch.setitem(LESSONS, kind, LESSONS[kind]._replace(seconds=2))
    user.click(LESSONS[kind].title)
    user.wait_for_notice("Learned")
    user.wait_for_atoms(lambda snapshot: atoms in snapshot.kinds)
    assert list_samples(kind) == [user.find("Learned samples").item(0).text()] == [f"my {kind} 1"]
    audio, samplerate = load_sample(kind, f"my {kind} 1")
    assert len(audio) == 2 * samplerate
