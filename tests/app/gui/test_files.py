import numpy as np
import pytest
import soundfile
import sounds
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent

from voxsieve.app.cli import main
from voxsieve.app.files.reader import AudioReader
from voxsieve.app.gui.overview import read_outline
from voxsieve.app.gui.tasks import Task
from voxsieve.app.presets import Preset, save_preset
from voxsieve.app.samples import list_samples, load_sample
from voxsieve.dsp import Dictionary, Kind, enhance

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture
def ramp_file(save):
    """Each sample is a hundredth of its time in seconds, so the sound tells where the playhead is."""
    return save("ramp.wav", np.arange(40 * 16_000) / 16_000 / 100)


def within(start, end):
    return lambda original, _: start - 0.02 < 100 * original.min() and 100 * original.max() < end + 0.02


def test_a_click_seeks_and_space_pauses(user, ramp_file):
    user.play(ramp_file)
    overview = user.find("Position")
    user.qtbot.mouseClick(overview, LEFT, pos=QPoint(overview.width() * 3 // 4, 5))
    user.wait_to_hear(within(29.8, 36), seconds=0.05)
    user.press(Key.Key_Space)
    assert user.find("Play or pause").text() == "Play"
    user.press(Key.Key_Home, on="Position")
    user.qtbot.wait(300)
    assert user.engine.health().position < 0.2
    user.press(Key.Key_Space)
    user.wait_to_hear(within(0, 10))


def test_a_dragged_selection_loops(user, ramp_file):
    user.play(ramp_file)
    overview = user.find("Position")
    width = overview.width()
    user.qtbot.mousePress(overview, LEFT, pos=QPoint(width // 2 + 8, 5))
    user.qtbot.mouseRelease(overview, LEFT, pos=QPoint(width // 2, 5))
    start, end = user.window.transport.selection
    assert (start, end) == pytest.approx((20, 20 + 40 * 8 / width), abs=0.1)
    user.press(Key.Key_L)
    user.wait_to_hear(within(start, end))
    assert within(start, end)(*user.hear(1.5 * (end - start)))
    user.click("Clear selection")
    user.wait_to_hear(within(end + 0.1, 40))


def test_brackets_select_at_the_playhead(user, ramp_file):
    user.play(ramp_file)
    user.press(Key.Key_Space)
    for key in (Key.Key_Home, Key.Key_PageUp, Key.Key_BracketLeft, Key.Key_Right, Key.Key_BracketRight):
        user.press(key, on="Position")
    assert user.window.transport.selection == pytest.approx((10, 11), abs=0.1)


def test_a_dropped_file_plays_and_a_bad_one_gets_a_message(user, qapp, ramp_file, tmp_path):
    window = user.start()
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(ramp_file))])
    rest = (Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    qapp.sendEvent(window, QDragEnterEvent(QPoint(300, 300), *rest))
    qapp.sendEvent(window, QDropEvent(QPointF(300, 300), *rest))
    user.wait_to_hear(within(0, 40))

    (bad := tmp_path / "<b>notes & [more].wav").write_text("not sound")
    user.click("Open file")
    user.answer(bad)
    user.wait_for_notice("<b>notes & [more].wav: not audio")
    assert window.player.file.path == ramp_file
    assert within(0, 40)(*user.hear(0.1))


def test_a_missing_file_at_the_start_gets_a_message(user, tmp_path):
    user.start(tmp_path / "gone.wav")
    user.wait_for_notice("gone.wav: No such file")
    assert not user.find("Export").isVisible()


def test_the_outline_of_a_long_file_reads_only_a_small_part_of_it(tmp_path, monkeypatch):
    with soundfile.SoundFile(path := tmp_path / "hour.wav", "w", 8_000, 1, "PCM_U8") as file:
        for level in (0.25, 0.5):
            file.write(np.full(1800 * 8_000, level, np.float32))
    counts, read = [], AudioReader.read
    monkeypatch.setattr(AudioReader, "read", lambda self, frames: counts.append(frames) or read(self, frames))
    assert read_outline(path, Task())[[0, 490, 510, -1]] == pytest.approx([0.5, 0.5, 1, 1])
    assert sum(counts) < 3600 * 8_000 / 3


def test_a_talker_marked_as_noise_is_removed_until_switched_off_or_deleted(user, save):
    def is_kept(original, enhanced):
        return sounds.rms(enhanced) > 0.7 * sounds.rms(original)

    def is_removed(original, enhanced):
        return sounds.rms(enhanced) < 0.5 * sounds.rms(original)

    talker = sounds.speech()
    user.play(save("talk.wav", talker), "--voice", save("me.wav", sounds.other_speech(16_000)))
    user.select(1, 2)
    user.click("Loop")
    user.wait_to_hear(is_kept, seconds=1)
    user.click("Mark as noise")
    user.wait_for_atoms(lambda snapshot: Kind.MY_NOISE in snapshot.kinds)
    user.wait_for_notice("someone is talking in this sample, and will be removed")
    user.wait_to_hear(is_removed, seconds=1)
    assert user.window.timeline.atoms[Kind.MY_NOISE].isVisible()
    stored, _ = load_sample("noise", "talk noise 1")
    np.testing.assert_allclose(stored[:, 0], talker[16_000:32_000], atol=1e-6)

    user.press(Key.Key_Home, on="Learned samples")
    user.press(Key.Key_Space, on="Learned samples")
    user.wait_for_atoms(lambda snapshot: Kind.MY_NOISE not in snapshot.kinds)
    user.press(Key.Key_Space, on="Learned samples")
    user.wait_for_atoms(lambda snapshot: Kind.MY_NOISE in snapshot.kinds)

    user.click("Delete sample")
    user.answer(False)
    assert list_samples("noise") == ["talk noise 1"]
    user.click("Delete sample")
    user.answer(True)
    user.wait_for_atoms(lambda snapshot: Kind.MY_NOISE not in snapshot.kinds)
    assert list_samples("noise") == [] and user.find("Learned samples").count() == 1  # the voice


def test_a_stretch_too_short_to_learn_is_refused_and_not_stored(user, noisy_file):
    user.play(noisy_file)
    user.select(1, 1.1)
    user.click("Mark as noise")
    user.wait_for_notice("Nothing was learned")
    assert list_samples("noise") == []


def test_learning_never_listens_to_a_file_or_opens_the_microphone(user):
    window = user.start()
    user.click("Learn noise")
    user.wait_for_notice("switch that on first")
    assert not window.player.on_microphone and not user.find("Countdown").isVisible()


def test_a_sample_that_is_gone_gets_a_message_and_the_others_are_kept(user, noise_file, monkeypatch):
    monkeypatch.chdir(noise_file.parent)
    user.start("--noise", "lost", "--noise", noise_file.name)
    user.wait_for_notice("lost: no such file")
    user.wait_for_atoms(lambda snapshot: Kind.MY_NOISE in snapshot.kinds)
    assert user.window.tuning.preset.noise == (str(noise_file),)


def test_a_new_sample_never_takes_a_name_that_a_preset_uses(user, noisy_file):
    save_preset("old", Preset(noise=("talk noise 1",)))
    user.play(noisy_file)
    user.select(0, 2)
    user.click("Mark as noise")
    user.wait_for_notice("Learned “talk noise 2”")


def test_a_dictionary_of_ones_own_can_be_left_again(user, tmp_path):
    Dictionary.default().with_voice(sounds.speech(), 16_000).save(tmp_path / "own.npz")
    user.start("--dictionary", tmp_path / "own.npz")
    user.wait_for_atoms(lambda snapshot: Kind.MY_VOICE in snapshot.kinds)
    user.click("Use stock dictionary")
    user.wait_for_atoms(lambda snapshot: Kind.MY_VOICE not in snapshot.kinds)


def test_the_export_equals_the_command_line_with_the_same_settings(user, noisy_file, tmp_path):
    user.play(noisy_file)
    user.press(Key.Key_PageDown, on="Strength")
    user.select(0, 2)
    user.click("Mark as noise")
    user.wait_for_notice("Learned")
    user.click("Export")
    user.answer(tmp_path / "window.flac")
    user.wait_for_notice("Exported")
    options = ["--strength", str(user.engine.settings.strength_db), "--noise", "talk noise 1"]
    assert main(["enhance", str(noisy_file), "-o", str(tmp_path / "command.flac"), *options]) == 0
    assert (tmp_path / "window.flac").read_bytes() == (tmp_path / "command.flac").read_bytes()


def test_a_cancelled_export_leaves_no_file(user, save, tmp_path):
    source = save("long.wav", np.tile(0.03 * sounds.noise(80_000), 30), 8_000)
    user.play(source, "--iterations", 30)
    user.click("Export")
    user.answer(tmp_path / "clean.wav")
    user.click("Cancel export")
    user.wait_until(lambda: not user.find("Export progress").isVisible())
    assert list(tmp_path.iterdir()) == [source]
    assert user.find("Export").isEnabled()


def test_the_preview_plays_what_the_export_will_hold_until_a_setting_changes(user, noisy_file):
    audio, samplerate = soundfile.read(noisy_file, dtype="float32")
    exported = enhance(audio, samplerate)

    def is_the_export(original, enhanced):
        start = np.abs(np.lib.stride_tricks.sliding_window_view(audio, 16) - original[:16]).sum(1).argmin()
        return np.allclose(enhanced[:800], exported[start : start + 800], atol=1e-5)

    user.play(noisy_file)
    user.select(2.5, 5.5)
    user.click("Preview export")
    user.wait_to_hear(is_the_export)
    user.press(Key.Key_Home, on="Strength")
    user.wait_to_hear(lambda original, enhanced: np.allclose(original, enhanced, atol=1e-6))
    assert not user.find("Preview export").isChecked()
