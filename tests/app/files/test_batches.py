"""Many files at once, and the promise that no file is lost."""

import gc
import resource
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
import soundfile

from voxsieve.app.errors import UserError
from voxsieve.app.files.budget import Budget
from voxsieve.app.files.enhance import Cancelled, enhance_file
from voxsieve.app.files.guard import Guard
from voxsieve.app.samples import save_sample
from voxsieve.assets import DEFAULT_DICTIONARY
from voxsieve.dsp import Dictionary, Settings


def record(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, np.random.default_rng(0).uniform(-0.1, 0.1, 4000), 16000)


def files(folder="."):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_a_tree_is_mirrored_without_hidden_files_documents_or_loops(cli):
    record("raw/a.wav", "raw/day 2/B.FLAC", "raw/._a.wav", "elsewhere/c.ogg")
    Path("raw/notes.txt").write_text("not audio")
    Path("raw/linked").symlink_to("../elsewhere")
    Path("raw/day 2/loop").symlink_to("..")
    assert (
        cli.succeeds("enhance raw -o clean --residual noise").err
        == "voxsieve: 3 enhanced, 0 skipped, 0 failed\n"
    )
    assert files("clean") == files("noise") == ["a.wav", "day 2/B.FLAC", "linked/c.ogg"]


def test_several_folders_keep_their_names_and_format_converts(cli):
    record("mon/take.wav", "tue/take.wav", "take.aiff")
    cli.succeeds("enhance mon tue/ take.aiff ./take.aiff -o clean --format flac")
    assert files("clean") == ["mon/take.flac", "take.flac", "tue/take.flac"]
    assert soundfile.info("clean/take.flac").format == "FLAC"


def test_one_file_goes_into_a_folder_that_exists_or_ends_in_a_slash(cli):
    record("a.wav")
    cli.succeeds("enhance a.wav -o new/ --plot new/")
    cli.succeeds("enhance a.wav -o new --format ogg")
    assert files("new") == ["a.ogg", "a.png", "a.wav"]


def test_bad_files_do_not_stop_the_rest_and_a_rerun_skips_the_finished(cli):
    record("raw/a.wav", "raw/memo.wav")
    Path("raw/b.wav").write_text("not audio")
    Path("raw/memo.m4a").write_text("nor this")
    outcome = cli.run("enhance raw -o raw/clean --jobs 2")
    assert outcome.status == 1
    assert "raw/b.wav: not audio" in outcome.err
    assert "raw/memo.m4a: not audio" in outcome.err
    assert outcome.err.endswith("2 enhanced, 0 skipped, 2 failed\n")

    Path("raw/memo.m4a").unlink()
    record("raw/b.wav")
    finished = Path("raw/clean/a.wav").stat()
    assert "1 enhanced, 2 skipped, 0 failed" in cli.succeeds("enhance raw -o raw/clean --skip-existing").err
    assert Path("raw/clean/a.wav").stat().st_ino == finished.st_ino
    assert files("raw/clean") == ["a.wav", "b.wav", "memo.wav"]


@pytest.mark.parametrize(
    "name",
    ["TAKE.WAV", "my take [1].wav", "Zoë 日本.wav", "-old.wav", "-h.wav", "{0}%s.wav", "x" * 245 + ".wav"],
)
def test_any_name_works_and_is_printed_as_typed(cli, name):
    record(name)
    words = f"enhance {shlex.quote(name)} -o {shlex.quote('-2' + name)}"
    cli.succeeds(words)
    assert files() == sorted([name, "-2" + name])
    assert cli.refuses(words) == f"voxsieve: -2{name}: already exists; --force replaces it\n"


def test_a_name_with_control_characters_or_stray_bytes_works_and_stays_on_one_line(cli):
    record("a.wav")
    name = "a\n\x1b[2J\udce9.wav"
    Path("a.wav").rename(name)
    cli.succeeds(f"enhance '{name}' -o out/")
    assert files("out") == [name]
    assert r"out/a\n\x1b[2J\udce9.wav" in cli.refuses(f"enhance '{name}' -o out/")


def test_a_missing_folder_or_one_file_for_many_gets_one_line(cli):
    record("a.wav", "b.wav")
    Path("empty").mkdir()
    assert "none/a.wav: the folder none does not exist" in cli.refuses("enhance a.wav -o none/a.wav")
    assert "the folder none does not exist" in cli.refuses("enhance a.wav b.wav -o none/clean")
    assert "need a folder" in cli.refuses("enhance a.wav b.wav -o out.wav")
    assert "empty: the folder holds no audio" in cli.refuses("enhance empty -o clean")
    assert files() == ["a.wav", "b.wav"]


def test_only_force_replaces_a_file_and_it_stays_private(cli):
    record("a.wav")
    Path("out.wav").write_text("precious")
    Path("out.wav").chmod(0o600)
    assert "--force" in cli.refuses("enhance a.wav -o out.wav")
    assert "--force" in cli.refuses("enhance a.wav -o new.wav --residual out.wav")
    assert (files(), Path("out.wav").read_text()) == (["a.wav", "out.wav"], "precious")
    cli.succeeds("enhance a.wav -o out.wav --force")
    assert soundfile.info("out.wav").frames == 4000
    assert Path("out.wav").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "words",
    [
        *[f"in.wav -o {name}" for name in ("in.wav", "./", "soft.wav", "hard.wav", "here/in.wav")],
        "in.wav -o out.wav --residual soft.wav",
        "other.wav -o in.wav --noise in.wav",
    ],
)
def test_an_input_is_never_overwritten(cli, take, words):
    shutil.copy("in.wav", "other.wav")
    Path("soft.wav").symlink_to("in.wav")
    Path("hard.wav").hardlink_to("in.wav")
    Path("here").symlink_to(".")
    assert "never overwritten" in cli.refuses(f"enhance {words} --force")
    assert Path("in.wav").read_bytes() == Path("other.wav").read_bytes()


def test_a_stored_sample_and_the_files_that_ship_with_voxsieve_are_never_overwritten(cli, take):
    Path("stored.flac").symlink_to(save_sample("voice", "me", take, 16000))
    assert "never overwritten" in cli.refuses("enhance in.wav -o stored.flac --voice me --force")
    Path("model.wav").touch()
    assert "never overwritten" in cli.refuses("enhance in.wav -o model.wav --model model.wav --force")
    with pytest.raises(UserError, match="never overwritten"):
        Guard().check(DEFAULT_DICTIONARY)


def test_one_inputs_output_never_overwrites_another_input(cli):
    record("a.wav", "a.flac")
    before = Path("a.flac").read_bytes()
    assert cli.run("enhance a.wav a.flac -o . --format flac --force").status == 1
    assert Path("a.flac").read_bytes() == before


@pytest.mark.parametrize("pair", ["x/a.wav y/a.wav", "x/a.wav y/A.wav", "x/a.wav x/a.flac"])
def test_two_inputs_never_share_an_output(cli, pair):
    record("b.wav", *pair.split())
    outcome = cli.run(f"enhance {pair} b.wav -o clean --format wav --force")
    assert outcome.status == 1
    assert outcome.err.count("would also be that of") == 2
    assert files("clean") == ["b.wav"]
    assert "two different outputs" in cli.refuses("enhance b.wav -o c.wav --residual ./c.wav")


@contextmanager
def room_for(size):
    """Writes past `size` bytes into a file fail, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("target", ["out.wav", "out.flac", "out.mp3", "out.ogg", "out.m4a", "out.mkv"])
def test_a_disk_that_fills_even_at_the_last_byte_leaves_the_old_file(cli, take, target):
    with soundfile.SoundFile("tagged.wav", "w", 16000, 1) as file:
        file.title = "title"
        file.write(take)
    for source in ("in.wav", "tagged.wav"):
        cli.succeeds(f"enhance {source} -o {target} --force")
        old = Path(target).read_bytes()
        for size in (len(old) // 2, len(old) - 1):
            with room_for(size):
                message = cli.refuses(f"enhance {source} -o {target} --force")
            assert message.startswith(f"voxsieve: {target}: ")
            assert "File too large" in message
            assert (files(), Path(target).read_bytes()) == (["in.wav", target, "tagged.wav"], old)


def test_an_export_reports_progress_can_be_cancelled_and_spares_its_source(take):
    sound = Dictionary.default(), Settings()
    shares, cancel = [], Event()
    enhance_file("in.wav", "out.wav", *sound, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(Cancelled):
        enhance_file("in.wav", "cancelled.wav", *sound, progress=lambda _: cancel.set(), cancel=cancel)
    with pytest.raises(UserError, match="never overwritten"):
        enhance_file("in.wav", "./in.wav", *sound, overwrite=True)
    assert files() == ["in.wav", "out.wav"]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
def test_an_output_is_never_more_open_than_its_input(cli, take, mode):
    Path("in.wav").chmod(mode)
    Path("old.flac").touch(0o666)
    cli.succeeds("enhance in.wav -o out.mp3 --residual old.flac --force")
    assert Path("out.mp3").stat().st_mode & 0o077 == Path("old.flac").stat().st_mode & 0o077 == mode & 0o077


def test_patterns_are_filled_in_where_the_shell_has_not(cli):
    record("take [1]/a.wav", "take [1]/b.wav", "take [1]/c.flac", "x?.wav", "xy.wav")
    cli.succeeds("enhance 'take [1]/*.wav' 'x?.wav' -o clean")
    assert files("clean") == ["a.wav", "b.wav", "x?.wav"]
    assert "*.ogg: No such file" in cli.refuses("enhance '*.ogg' -o none/")


def test_a_batch_leaves_no_file_open(cli):
    record(*(f"raw/{number}.{kind}" for number in range(3) for kind in ("wav", "flac", "mp3", "ogg")))
    Path("raw/bad.wav").write_text("not audio")
    gc.disable()  # which would close what was forgotten
    try:
        before = psutil.Process().num_fds()
        assert "12 enhanced" in cli.run("enhance raw -o clean --residual noise").err
        assert psutil.Process().num_fds() <= before
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (MemoryError(), "not enough memory to clean in.wav"),
        (RuntimeError("can't start new thread"), "not enough memory to clean in.wav"),
        (ValueError("shapes differ"), "an internal error, not a fault of in.wav"),
    ],
)
def test_too_little_memory_or_an_internal_error_gets_one_line_that_blames_no_file(
    cli, take, monkeypatch, fault, message
):
    monkeypatch.setattr("voxsieve.app.files.enhance.enhance_blocks", Mock(side_effect=fault))
    assert cli.refuses("enhance in.wav -o out.wav").startswith(f"voxsieve: {message}")
    assert files() == ["in.wav"]


def test_a_batch_runs_short_files_side_by_side_and_wide_ones_in_turn(workdir):
    record("short.wav")
    soundfile.write("wide.wav", np.zeros((4 * 48000, 64), np.int16), 48000, "PCM_U8")
    budget, started = Budget(cores=8), Event()

    def start_wide():
        with budget.share_for("wide.wav"):
            started.set()

    with budget.share_for("short.wav") as one, budget.share_for("short.wav") as other:
        assert one == other == 1
    with budget.share_for("wide.wav"):
        (thread := Thread(target=start_wide)).start()
        assert not started.wait(0.3)
    thread.join()
    assert started.is_set()
