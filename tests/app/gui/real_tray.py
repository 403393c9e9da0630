"""A call, with and without a system tray. test_start.py runs this on an X server."""

import pytest
import sounds
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from rig import SAMPLERATE, Rig
from screen import press_close_button, tray

from voxsieve.app.presets import Preset, save_preset
from voxsieve.dsp import Settings


@pytest.fixture(scope="module")
def sound_system():
    with Rig() as rig:
        rig.play(0.03 * sounds.noise(180 * SAMPLERATE))
        yield rig


@pytest.fixture
def call(user, sound_system):
    save_preset("quiet & <b>", Preset(Settings(strength_db=40)))
    user.start()
    user.click("Microphone")
    user.press(Qt.Key.Key_Space, on="Virtual microphone")
    user.wait_for_notice("Other programs can choose")
    with sound_system.listen("voxsieve", "Meeting") as tape:
        user.wait_for_notice("Meeting can hear it")
        yield tape


def await_no_tray(user):
    user.wait_until(lambda: not user.window.tray.isSystemTrayAvailable())


def choose(user, text):
    (action,) = [each for each in user.window.tray.menu.findChildren(QAction) if each.text() == text]
    action.trigger()


def test_closing_during_a_call_goes_to_the_tray_which_has_the_switches(user, call):
    window, pictures = user.window, {}

    def shows(mode, lowest, highest):
        user.wait_until(lambda: lowest <= sounds.rms(call.wait(0.2)) <= highest)
        assert mode in window.tray.toolTip()
        pictures[mode] = window.tray.icon().pixmap(16).toImage()

    with tray():
        press_close_button(window)
        user.wait_until(window.isHidden)
        assert window.tray.isVisible() and not user.engine.detail
        shows("cleaned", 1e-5, 0.015)
        choose(user, "Bypass")
        shows("bypassed", 0.025, 0.035)
        choose(user, "Mute")
        shows("muted", 0, 0)
        assert pictures["cleaned"] != pictures["bypassed"] != pictures["muted"] != pictures["cleaned"]
        choose(user, "quiet && <b>")
        assert user.engine.settings.strength_db == 40

        choose(user, "Show the window")
        assert user.find("Mute").isChecked() and user.find("Bypass").isChecked()
        assert user.watch(0.5)[-1].activations.size
        with user.qtbot.waitSignal(window.ended):
            choose(user, "Quit")


def test_with_no_tray_closing_during_a_call_asks_first(user, call):
    window = user.window
    await_no_tray(user)
    for quitting in (False, True):
        press_close_button(window)
        user.wait_until(user.dialogs)
        user.answer(quitting)
        assert window.isVisible() != quitting
        user.wait_until(lambda quitting=quitting: call.wait(0.2).any() != quitting)


def test_closing_outside_a_call_quits(user):
    with tray(), user.qtbot.waitSignal(user.start().ended, timeout=60_000):
        press_close_button(user.window)


def test_at_login_it_starts_in_the_tray_if_there_is_one_and_plays_nothing(user):
    with tray():
        assert user.start("--tray").isHidden()
    assert user.engine.route is None
    await_no_tray(user)
    assert not user.start("--tray").isHidden()  # minimising it takes a window manager
