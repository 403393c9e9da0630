from contextlib import closing

import numpy as np
import pytest
import soundfile

from voxsieve.app.errors import UserError
from voxsieve.app.live import recorder as recorder_module
from voxsieve.app.live.recorder import Recorder

SOUND = np.random.default_rng(0).uniform(-0.9, 0.9, 1000).astype(np.float32)


def test_the_file_is_whole_after_every_write(tmp_path):
    with closing(Recorder(tmp_path / "call.WAV")) as recorder:
        for count in (1, 2, 3):
            recorder.write(SOUND, 8000)
            assert soundfile.read(tmp_path / "call.WAV")[0] == pytest.approx(np.tile(SOUND, count), abs=2e-5)


def test_sound_over_full_scale_does_not_wrap_around(tmp_path):
    with closing(Recorder(tmp_path / "call.wav")) as recorder:
        recorder.write(np.array([1.0, 1.5, -1.5], np.float32), 8000)
    assert soundfile.read(tmp_path / "call.wav")[0] == pytest.approx([1, 1, -1], abs=1e-4)


def test_a_new_rate_or_a_full_file_goes_on_under_a_free_name(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_module, "MAX_FRAMES", 2500)
    (tmp_path / "call-2.wav").write_text("mine")
    with closing(Recorder(tmp_path / "call.wav", replace=True)) as recorder:
        for samplerate in (8000, 8000, 8000, 16000):
            recorder.write(SOUND, samplerate)
    parts = [soundfile.info(tmp_path / f"call{number}.wav") for number in ("", "-3", "-4")]
    assert [(part.frames, part.samplerate) for part in parts] == [(2000, 8000), (1000, 8000), (1000, 16000)]
    assert (tmp_path / "call-2.wav").read_text() == "mine"


def test_an_old_file_is_replaced_only_when_asked_and_only_by_sound(tmp_path):
    path = tmp_path / "call.wav"
    path.write_text("mine")
    with pytest.raises(UserError, match="already exists"):
        Recorder(path)
    Recorder(path, replace=True).close()
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "cause"), [("call.mp3", r"must end in \.wav"), ("no/call.wav", "does not exist")]
)
def test_a_path_that_will_not_do_is_refused_at_once(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        Recorder(tmp_path / name)
