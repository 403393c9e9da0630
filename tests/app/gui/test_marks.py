"""Marks, and that what is shown, played, exported and copied as a command are one and the same."""

import re
import shlex
import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile
import sounds
from PyQt6.QtCore import Qt
from rig import lag

from voxsieve.app.cli import main
from voxsieve.app.files.reader import AudioReader
from voxsieve.app.gui.pictures.columns import SPECTRA, ColumnMaker
from voxsieve.app.marks import Mark, marks_path
from voxsieve.app.quoting import shell_line
from voxsieve.app.samples import save_sample
from voxsieve.dsp import Kind, pieces

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
WINDOWS_WORD = re.compile(r"""'(?:''|[^'])*'|"[^"]*"|\S+""")


def test_marks_are_drawn_removed_undone_and_come_back_with_their_own_file(user, noisy_file, noise_file):
    def tab_colour(moment):
        return user.window.file_view.grab().toImage().pixelColor(user.point_at(moment, y=2)).name()

    user.open(noisy_file)
    marker, blank = user.window.marker, tab_colour(1)
    noise, voice, kept = Mark("noise", 0.2, 1.8), Mark("voice", 2.5, 5), Mark("keep", 5.25, 5.75)
    for name, mark in {"Mark as noise": noise, "Mark as voice": voice, "Leave alone": kept}.items():
        user.mark(name, mark.start, mark.end)
    user.wait_for_lane(Kind.MY_VOICE)
    assert len({blank, tab_colour(1), tab_colour(4), tab_colour(5.6)}) == 4
    assert user.find("Only my voice").isEnabled()

    user.click_at(4, y=8)
    user.press(Key.Key_Delete)
    assert marker.marks == {noise, kept} and tab_colour(4) == blank
    user.wait_for_lane(Kind.MY_VOICE, False)
    for marks in {noise, voice, kept}, {noise, voice}:
        user.press(Key.Key_Z, modifier=CONTROL)
        assert marker.marks == marks
    user.press(Key.Key_Y, modifier=CONTROL)

    user.open(noise_file)
    assert not user.window.marker.marks and not user.window.file_view.atoms[Kind.MY_NOISE].isVisible()
    user.open(noisy_file.rename(noisy_file.with_name("moved.wav")))
    assert user.window.marker.marks == {noise, voice, kept}
    user.wait_for_lane(Kind.MY_NOISE)


def test_a_guest_marked_as_noise_is_removed_once_the_host_is_marked_as_voice(user, save):
    def guest_level():
        user.settle()
        user.wait_until(lambda: user.engine.health().position > 6)
        user.watch(0.2)
        original, enhanced = user.hear(1)
        return sounds.rms(enhanced) / sounds.rms(original)

    user.play(save("talk.wav", np.concatenate([sounds.other_speech()[:96_000], sounds.speech()[:48_000]])))
    user.mark("Mark as noise", 7, 8)
    user.wait_for_notice("as no voice to keep is taught")
    assert guest_level() > 0.8
    user.mark("Mark as voice", 0, 6)
    user.wait_for_notice("someone is talking in this sample, and will be removed")
    user.select(7, 8)
    assert guest_level() < 0.5


def test_one_bark_is_widened_and_a_voice_mark_needs_a_voice(user, noisy_file):
    user.open(noisy_file)
    user.mark("Mark as noise", 1, 1.1)
    user.wait_for_notice("widened")
    user.select(0, 1.5)
    user.press(Key.Key_V)
    user.wait_for_notice("Nothing was marked: no voice in this sample")
    assert user.window.marker.marks == {Mark("noise", 0.795, 1.305)}


@pytest.mark.parametrize("text", ["noise = [", "version = 2", "keep = [[3, 1]]"])
def test_damaged_or_newer_marks_get_a_message_and_are_not_overwritten(user, save, text):
    (path := marks_path(source := save("short.wav", sounds.speech()[:8000]))).parent.mkdir(parents=True)
    path.write_text(text)
    user.open(source)
    user.mark("Leave alone", 0.1, 0.2)
    user.wait_for_notice(path.name)
    assert path.read_text() == text


@pytest.mark.parametrize(("seed", "samplerate", "subtype"), [(0, 16_000, "FLOAT"), (1, 22_050, "PCM_24")])
def test_what_is_shown_and_played_is_what_export_and_the_command_write(
    user, qapp, tmp_path, monkeypatch, seed, samplerate, subtype
):
    monkeypatch.setattr(pieces, "PIECE_SECONDS", 4)
    random = np.random.default_rng(seed)
    hosts = [
        np.pad(voice(samplerate)[: 5 * samplerate], (samplerate, 0))
        for voice in (sounds.speech, sounds.other_speech)
    ]
    audio = np.column_stack([sounds.mix(host / host.max(), sounds.noise(len(host)), 10) for host in hosts])
    soundfile.write(source := tmp_path / "-it's $HOME; [a].wav", (2 * audio).clip(-1, 1), samplerate, subtype)
    save_sample("noise", "--a 'fan'", sounds.clatter(1), 16_000)
    strength, speech, noise = random.integers(10, 50), *random.random(2).round(2)
    sliders = "--strength", strength, "--speech-sparsity", speech, "--noise-sparsity", noise
    user.open(source, "--noise=--a 'fan'", *sliders, *(["--gain", "fit", "--no-learn"] if seed else []))
    for name, (start, end) in {
        "Mark as noise": (0, 0.9),
        "Mark as voice": (1, 4),
        "Leave alone": (4.5, 5),
    }.items():
        user.mark(name, start + round(random.uniform(0, 0.05), 3), end)
    user.press(Key.Key_Space, on="Only my voice")
    user.settle()

    user.export(target := tmp_path / "clean one.wav")
    user.wait_for_notice("Exported")
    exported = soundfile.read(target, dtype="float32")[0]
    target.unlink()
    user.click("Copy as command")
    assert main(words_of(qapp.clipboard().text())[1:]) == 0
    np.testing.assert_array_equal(soundfile.read(target, dtype="float32")[0], exported)

    file, maker = user.window.player.file, ColumnMaker(samplerate)
    supplied = file.sound(0, file.frames, user.window.cleaning.recipe, threading.Event())
    np.testing.assert_allclose(supplied[:, 0], exported, atol=1e-5)
    padded = np.pad(exported, ((maker.margin // 2, maker.margin), (0, 0)))
    shown = user.window.file_view.drawer.atlas.look(0, 5.9, 1000).shades.values[:, SPECTRA[1]]
    wanted = maker.columns(padded[None], 1).shades[: len(shown), SPECTRA[0]]
    assert np.abs(shown - wanted.astype(int)).max() <= 1

    user.click_at(3.7)
    user.press(Key.Key_Space)
    played, mix = user.hear(0.6)[1], exported.mean(axis=1)
    np.testing.assert_allclose(played, mix[lag(mix, played) :][: len(played)], atol=1e-5)


def words_of(line):
    if sys.platform == "win32":
        return [
            word[1:-1].replace("''", "'") if word[0] in "\"'" else word for word in WINDOWS_WORD.findall(line)
        ]
    return shlex.split(line)


def test_format_bitrate_and_loudness_are_exported_copied_and_remembered(user, qapp, noisy_file, tmp_path):
    user.open(noisy_file, "--only-my-voice")  # which does nothing with no voice, and the command would refuse
    user.export(tmp_path / "episode", format="MP3", bitrate="48", loudness="-16")
    user.wait_for_notice("Exported")
    with AudioReader(tmp_path / "episode.mp3") as reader:
        assert reader.encoding.bitrate == pytest.approx(48_000, rel=0.05)
    by_the_window = (tmp_path / "episode.mp3").read_bytes()
    user.click("Copy as command")
    assert (words := words_of(qapp.clipboard().text()))[-2:] == ["--bitrate=48", "--loudness=-16"]
    assert main([*words[1:], "--force"]) == 0 and (tmp_path / "episode.mp3").read_bytes() == by_the_window

    user.open(noisy_file)
    user.click("Export")
    assert user.find("Format").currentText() == "WAV" and not user.find("Bitrate").isEnabled()
    assert user.find("Loudness").currentText() == "-16 LUFS for a podcast"


def test_a_cancelled_export_leaves_no_file(user, save, tmp_path):
    source = save("long.wav", np.tile(0.03 * sounds.noise(80_000), 30), 8_000)
    user.play(source, "--iterations", 30)
    user.export(tmp_path / "clean.wav")
    user.click("Cancel export")
    user.wait_until(lambda: not user.find("Export progress").isVisible())
    assert list(tmp_path.iterdir()) == [source]
    assert user.find("Export").isEnabled()


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
@pytest.mark.parametrize("seed", range(3))
def test_a_shell_takes_any_copied_word_as_text(seed):
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list("a é'\"$`\\!*;&|<>(){}~#=-\n\x1b"), 6)) for _ in range(50)]
    line = shell_line(["printf", "%s\\0", *words])
    assert line.isprintable()
    assert subprocess.check_output(["bash", "-c", line]).decode().split("\0")[:-1] == words


def test_on_windows_a_word_is_quoted_for_both_shells_where_it_can_be():
    words = ["voxsieve", r"C:\talk.wav", r"C:\Q & A.wav", "--noise=Bob's $5"]
    assert shell_line(words, windows=True) == r"""voxsieve C:\talk.wav "C:\Q & A.wav" '--noise=Bob''s $5'"""
