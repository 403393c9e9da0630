from contextlib import closing

import numpy as np
import pytest
import soundfile

from voxsieve.app.errors import UserError
from voxsieve.app.live.file_loop import FileLoop

RATE = 8000


@pytest.fixture
def player(tmp_path):
    """Of a two-second stereo file whose mono mix is its own time in seconds."""
    clock = np.arange(2 * RATE) / RATE
    soundfile.write(tmp_path / "clock.wav", np.stack([clock + 0.5, clock - 0.5], axis=1), RATE, "FLOAT")
    with closing(FileLoop(tmp_path / "clock.wav")) as player:
        yield player


def test_a_file_loops_in_mono(player):
    sound = player.read(5 * RATE)
    assert sound[RATE // 2 :: RATE] == pytest.approx([0.5, 1.5, 0.5, 1.5, 0.5])
    assert (player.position, player.duration) == (1, 2)


def test_a_selection_loops(player):
    player.span = (1.0, 1.5)
    assert player.read(2 * RATE)[RATE // 4 :: RATE // 2] == pytest.approx([1.25] * 4)


def test_only_the_last_of_many_seeks_is_heard(player):
    player.read(80)
    for seconds in (0.2, 1.7, 1.0):
        player.seek(seconds)
    assert player.position == 1.0
    assert player.read(400)[-1] == pytest.approx(1.05, abs=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_any_seeks_and_loops_give_whole_blocks_with_no_click(player, seed):
    random = np.random.default_rng(seed)
    blocks = []
    for _ in range(300):
        if random.random() < 0.1:
            player.seek(random.uniform(-1, 3))
        if random.random() < 0.1:
            player.span = tuple(random.uniform(-1, 3, 2))
        blocks.append(player.read(80))
    assert {len(block) for block in blocks} == {80}
    assert np.abs(np.diff(np.concatenate(blocks))).max() < 0.2


@pytest.mark.parametrize("frames", [0, 1, 100])
def test_a_file_too_short_to_loop_is_refused(tmp_path, frames):
    soundfile.write(tmp_path / "blip.wav", np.zeros(frames), RATE)
    with pytest.raises(UserError, match=r"blip\.wav"), closing(FileLoop(tmp_path / "blip.wav")) as player:
        player.read(80)
