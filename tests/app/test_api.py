"""What `import voxsieve` gives."""

import subprocess
import sys
from importlib.metadata import version

import pytest
import soundfile
import sounds

import voxsieve
import voxsieve.dsp


def test_the_names_are_those_of_dsp_and_the_version_is_the_installed_one():
    for name in ("enhance", "Enhancer", "Dictionary", "Settings"):
        assert getattr(voxsieve, name) is getattr(voxsieve.dsp, name)
    assert set(voxsieve.__all__) <= set(dir(voxsieve))
    assert voxsieve.__version__ == version("voxsieve")


def test_the_import_loads_nothing_heavy_and_no_name_loads_qt():
    program = (
        "import sys, voxsieve; assert 'numpy' not in sys.modules;"
        "from voxsieve import *; assert not {'PyQt6', 'sounddevice', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_file_needs_only_two_names(take, workdir):
    assert voxsieve.enhance_file(workdir / "in.wav", "out.flac") == []
    noisy, clean = soundfile.read("in.wav")[0], soundfile.read("out.flac")[0]
    assert sounds.si_sdr(take, clean) > sounds.si_sdr(take, noisy) + 3
    with pytest.raises(voxsieve.UserError, match="already exists"):
        voxsieve.enhance_file("in.wav", "out.flac")


@pytest.mark.parametrize(
    "mistake",
    [
        {"keep": (0, 1)},
        {"keep": [(2, 1)]},
        {"loudness_lufs": 16},
        {"bitrate_kbps": 128_000},
        {"residual": "out.wav"},
    ],
)
def test_a_mistaken_argument_is_a_value_error_and_writes_nothing(take, workdir, mistake):
    with pytest.raises(ValueError, match="must be"):
        voxsieve.enhance_file("in.wav", "out.wav", **mistake)
    assert [path.name for path in workdir.iterdir()] == ["in.wav"]
