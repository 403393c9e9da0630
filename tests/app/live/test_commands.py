"""`voxsieve live`, `devices` and `record`, as a user runs them."""

import signal

import pytest
import soundfile
from rig import SAMPLERATE, wait_for

from voxsieve.app.cli import main
from voxsieve.app.samples import list_samples, load_sample
from voxsieve.assets import DEMO_CLIP


def has_virtual_mic(rig):
    return "voxsieve" in rig.pactl("list", "short", "modules")


def refusal(capsys, *words):
    assert main(words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_devices_lists_names_and_defaults(rig, capsys):
    rig.add_speakers("usb", "Écouteurs")
    assert main(["devices"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert {"  Fake microphone  (default)", "  Fake speakers  (default)", "  Écouteurs"} <= set(lines)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_however_it_ends_the_recording_is_readable_and_nothing_stays(rig, live, talk, tmp_path, how, status):
    rig.play(talk.looped)
    path = tmp_path / "call.wav"
    run = live("--virtual-mic", "--record", path)
    run.says("dropouts")
    wait_for(lambda: path.exists() and path.stat().st_size > 5 * SAMPLERATE)
    assert has_virtual_mic(rig)
    assert "voxsieve playback" not in rig.streams("sink-inputs")
    assert run.end(how) == status
    assert not has_virtual_mic(rig)
    assert talk.gain_db(soundfile.read(path)[0][SAMPLERATE:]) > 1


def test_it_ends_on_sigterm_with_a_frozen_server_and_the_next_run_clears_up(rig, live):
    run = live("--virtual-mic")
    run.says("cleaning")
    with rig.frozen():
        run.says("does not answer")
        assert run.end(signal.SIGTERM) == 0
    assert has_virtual_mic(rig)

    run = live()
    run.says("only zeros")
    assert not has_virtual_mic(rig)


def test_a_second_voxsieve_leaves_the_first_one_its_virtual_microphone(rig, live, capsys):
    live("--virtual-mic").says("cleaning")
    assert "another voxsieve" in refusal(capsys, "live", "--virtual-mic")
    assert has_virtual_mic(rig)


def test_a_recorded_sample_teaches_a_live_run_on_a_file(rig, live, talk, capsys):
    rig.play(talk.looped)
    assert main(["record", "noise", "my fan", "--seconds", "1"]) == 0
    assert "--noise='my fan'" in capsys.readouterr().out
    audio, samplerate = load_sample("noise", "my fan")
    assert len(audio) == samplerate == SAMPLERATE
    assert audio.std() > 0.2 * talk.noisy.std()
    assert "--force" in refusal(capsys, "record", "noise", "my fan")
    live("--noise", "my fan", "--input", DEMO_CLIP).says(f'cleaning "{DEMO_CLIP.name}" into "Fake speakers"')


def test_a_silent_sample_is_not_stored(rig, capsys):
    assert main(["record", "voice", "me", "--seconds", "1"]) == 1
    assert "nothing was stored" in capsys.readouterr().err
    assert list_samples("voice") == []


def test_a_wrong_device_name_gets_one_line(rig, capsys):
    assert 'no microphone "yeti"' in refusal(capsys, "live", "--input", "yeti")


def test_no_sound_device_gets_one_line(rig, capsys):
    rig.kill_server()
    assert "no microphone was found; plug one in" in refusal(capsys, "live")
    assert "no sound device was found" in refusal(capsys, "devices")


def test_missing_portaudio_gets_one_line(rig, capsys, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "apt install libportaudio2" in refusal(capsys, "live")
