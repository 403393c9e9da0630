import numpy as np
import pytest
from PyQt6.QtGui import QColor

from voxsieve.app.colours import KIND_COLOURS
from voxsieve.app.gui import theme
from voxsieve.app.gui.columns import ATOM_ROWS, SPECTRUM_ROWS, AtomPooler, ColumnMaker
from voxsieve.app.gui.lanes import COLUMNS, Lane
from voxsieve.dsp import Kind


def brightness(pixels):
    return pixels.copy().view(np.uint8).reshape(*pixels.shape, 4)[..., :3].mean()


@pytest.mark.parametrize("samplerate", [8_000, 16_000, 22_050, 44_100, 48_000, 192_000])
def test_a_tone_shows_at_its_frequency_and_level(samplerate):
    hop = round(samplerate / 100)
    maker = ColumnMaker(samplerate, hop)
    tone = 0.1 * np.sin(2 * np.pi * 2000 * np.arange(10 * hop) / samplerate, dtype=np.float32)
    spectra_db, peaks = maker.push(tone, np.zeros_like(tone))
    original, enhanced, removed = spectra_db[..., -1]
    assert original.argmax() == pytest.approx(maker.height_of(2000) * SPECTRUM_ROWS, abs=1.5)
    assert [original.max(), enhanced.max()] == pytest.approx([-20, -20], abs=1)
    assert removed.max() < -120
    assert peaks[:, -1] == pytest.approx([0.1, 0.1, 0], abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_columns_do_not_depend_on_how_the_sound_is_cut(seed):
    random = np.random.default_rng(seed)
    sound = random.standard_normal((2, 50 * 160), np.float32)
    cuts = 160 * np.sort(random.choice(np.arange(1, 50), 8, replace=False))
    maker = ColumnMaker(16_000, 160)
    pieces = [maker.push(*piece).spectra_db for piece in np.split(sound, cuts, axis=1)]
    whole = ColumnMaker(16_000, 160).push(*sound).spectra_db
    np.testing.assert_allclose(np.concatenate(pieces, axis=-1), whole, atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_each_active_atom_among_thousands_shows_under_its_own_kind(seed):
    random = np.random.default_rng(seed)
    kinds = random.choice([0, 2, 4], 14_000)
    activations = np.zeros((4, len(kinds)), np.float32)
    active = random.choice(len(kinds), 30, replace=False)
    activations[:, active] = random.uniform(1, 2, 30)
    shares, counts = AtomPooler(kinds, len(Kind)).pool(activations)
    assert shares.shape == (len(Kind), ATOM_ROWS, 4)
    assert list(counts) == list(np.bincount(kinds[active], minlength=len(Kind)))
    expected = np.bincount(kinds, activations[0], len(Kind)) / activations[0].sum()
    np.testing.assert_allclose(shares[..., 0].sum(axis=1), expected, rtol=1e-5)


def test_silence_has_no_active_atoms():
    shares, counts = AtomPooler(np.array([0, 2]), len(Kind)).pool(np.zeros((3, 2), np.float32))
    assert not shares.any() and not counts.any()


def test_a_lane_keeps_the_newest_columns_in_order(qapp):
    history = np.random.default_rng(0).integers(2**32, size=(5, 900), dtype=np.uint32)
    lane = Lane(5)
    for columns in np.split(history, [1, 4, 200, 399, 400, 650], axis=1):
        lane.scroll_in(columns)
    np.testing.assert_array_equal(lane.pixels, history[:, -COLUMNS:])


def test_the_heat_scale_can_be_read_by_lightness_alone():
    grey = [QColor(int(rgb)).getRgbF()[:3] @ np.array([0.21, 0.72, 0.07]) for rgb in theme.HEAT[::16]]
    assert (np.diff(grey) > 0).all()
    assert len(set(KIND_COLOURS.values())) == len(Kind)


def test_with_no_sound_card_the_demo_clip_still_shows(user):
    window = user.start()
    user.watch(1.5)
    original, enhanced, removed = (brightness(lane.pixels[:, -100:]) for lane in window.timeline.spectra)
    assert original > enhanced > 15 and removed > 15
    assert (window.timeline.waves.pixels == QColor(theme.SPEECH).rgb()).any()
    shown = [kind for kind, lane in window.timeline.atoms.items() if lane.isVisible()]
    assert Kind.STOCK_SPEECH in shown and Kind.MY_VOICE not in shown
    assert int(window.timeline.active.text.split()[2]) > 0
    user.wait_until(lambda: user.find("Exemplar 1").lines[:1] == ("stock speech",))
    assert user.find("Input level").db > -50
    assert user.find("Frame").value.endswith(" ms")

    lane = window.timeline.spectra[0]
    near_now = window.timeline.mapFromScene(lane.mapToScene(lane.width() - 10, lane.height() / 2))
    assert window.timeline.grab().toImage().pixelColor(near_now).red() > 60
