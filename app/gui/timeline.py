"""The scrolling pictures on one time axis: waveforms, three spectrograms and the activations."""

from typing import TypeVar

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QResizeEvent

from voxsieve.app.colours import KIND_COLOURS
from voxsieve.app.gui import theme
from voxsieve.app.gui.columns import ATOM_ROWS, SPECTRUM_ROWS, AtomPooler, ColumnMaker
from voxsieve.app.gui.lanes import (
    SCALE_WIDTH,
    SPAN_SECONDS,
    WAVE_ROWS,
    Caption,
    Lane,
    Picture,
    Scale,
    waveform,
)
from voxsieve.app.live.model import Snapshot
from voxsieve.dsp import Kind

FLOOR_DB, CEILING_DB = -90, -10
HZ_TICKS = np.array([500, 2000, 6000])
FULL_SHARE = 0.06  # a row of atoms that explains this much of a frame is at its brightest
COUNT_EVERY = 8  # snapshots; faster numbers cannot be read

AXIS, PICTURE, KEY, KEY_SCALE = range(4)  # the layout's columns
WAVE_ROW, SPECTRA_ROW, ATOMS_ROW = 0, 1, 4
ROW_SHARES = 0.14, 0.2, 0.2, 0.2, 0.26  # Qt's stretch factors go wrong beside an item that spans rows
TIME_SCALE_HEIGHT, GAP = 18, 3

Level = TypeVar("Level", float, np.ndarray)


class Timeline(pg.GraphicsLayoutWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Waveforms, spectrograms and activations of the last seconds")
        self.setBackground(theme.PANEL)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setInteractive(False)
        self.setAcceptDrops(False)
        self._column_maker: ColumnMaker | None = None
        self._pooler: AtomPooler | None = None
        self._snapshots = 0

        self.waves = Lane(WAVE_ROWS, "Waveform")
        self.spectra = [Lane(SPECTRUM_ROWS, title) for title in ("Input", "Enhanced speech", "Removed noise")]
        self.atoms = {kind: Lane(ATOM_ROWS) for kind in Kind}
        self.counts = {kind: Caption(KIND_COLOURS[kind], kind.label) for kind in Kind}
        self._hz_scales = [Scale("left", []) for _ in self.spectra]
        self._atom_lanes, self._atom_captions = pg.GraphicsLayout(), pg.GraphicsLayout()
        self.active = Caption(theme.MUTED, alignment=Qt.AlignmentFlag.AlignCenter)
        self._lay_out()
        self._show_kinds([Kind.STOCK_SPEECH, Kind.STOCK_NOISE, Kind.ADAPTIVE_NOISE])
        self.setMinimumHeight(300)

    def _lay_out(self) -> None:
        grid = self.ci.layout
        grid.setContentsMargins(0, GAP, 0, 0)
        grid.setHorizontalSpacing(4)
        grid.setVerticalSpacing(GAP)
        for column, width in {AXIS: SCALE_WIDTH, KEY: 10, KEY_SCALE: 100}.items():
            grid.setColumnFixedWidth(column, width)

        legend = pg.GraphicsLayout()
        legend.addItem(Caption(theme.MUTED, "■ input"), 0, 0)
        legend.addItem(Caption(theme.SPEECH, "■ enhanced"), 1, 0)
        self.addItem(self.waves, WAVE_ROW, PICTURE)
        self.addItem(legend, WAVE_ROW, KEY, colspan=2)
        self.addItem(Scale("left", [(0.25, "-0.25"), (0.75, "0.25")]), WAVE_ROW, AXIS)

        for row, (lane, scale) in enumerate(zip(self.spectra, self._hz_scales, strict=True), SPECTRA_ROW):
            self.addItem(scale, row, AXIS)
            self.addItem(lane, row, PICTURE)
        key = Picture(len(theme.HEAT), 1)
        key.pixels[:, 0] = theme.HEAT
        levels = range(FLOOR_DB + 10, CEILING_DB, 10)
        self.addItem(key, SPECTRA_ROW, KEY, rowspan=3)
        self.addItem(Scale("right", [(_heat(db), f"{db} dB") for db in levels]), SPECTRA_ROW, KEY_SCALE, 3)

        self.addItem(self.active, ATOMS_ROW, AXIS)
        self.addItem(self._atom_lanes, ATOMS_ROW, PICTURE)
        self.addItem(self._atom_captions, ATOMS_ROW, KEY, colspan=2)
        for inner in (legend, self._atom_lanes, self._atom_captions):
            inner.layout.setContentsMargins(0, 0, 0, 0)
            inner.layout.setSpacing(1)

        seconds = [(1 - ago / SPAN_SECONDS, f"-{ago} s" if ago else "now") for ago in range(SPAN_SECONDS + 1)]
        self.addItem(Scale("bottom", seconds), ATOMS_ROW + 1, PICTURE)
        grid.setRowFixedHeight(ATOMS_ROW + 1, TIME_SCALE_HEIGHT)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if event:  # pyqtgraph also calls this itself, before there is a layout
            free = self.height() - TIME_SCALE_HEIGHT - GAP * (len(ROW_SHARES) + 1)
            for row, share in enumerate(ROW_SHARES):
                self.ci.layout.setRowFixedHeight(row, int(free * share))
        super().resizeEvent(event)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if len(snapshot.enhanced):
            self._show_sound(snapshot)
            self._show_atoms(snapshot)

    def _show_sound(self, snapshot: Snapshot) -> None:
        if self._column_maker is None or self._column_maker.samplerate != snapshot.samplerate:
            self._change_rate(analyser := ColumnMaker(snapshot.samplerate, snapshot.hop_samples))
            self._column_maker = analyser
        spectra_db, peaks = self._column_maker.push(snapshot.enhanced, snapshot.removed)
        for lane, columns in zip(self.spectra, theme.shade(theme.HEAT, _heat(spectra_db)), strict=True):
            lane.scroll_in(columns)
        self.waves.scroll_in(waveform(peaks[0], peaks[1]))

    def _change_rate(self, analyser: ColumnMaker) -> None:
        shown = HZ_TICKS[analyser.top_hz > HZ_TICKS]
        labels = [f"{hz} Hz" if hz < 1000 else f"{hz // 1000} kHz" for hz in shown]
        for lane, scale in zip(self.spectra, self._hz_scales, strict=True):
            lane.clear()  # the old columns were drawn to another scale
            scale.setTicks([list(zip(analyser.height_of(shown), labels, strict=True))])

    def _show_atoms(self, snapshot: Snapshot) -> None:
        if self._pooler is None or not np.array_equal(self._pooler.kinds, snapshot.kinds):
            self._pooler = AtomPooler(snapshot.kinds, len(Kind))
            self._show_kinds([kind for kind in Kind if self._pooler.totals[kind]])
        shares, active = self._pooler.pool(snapshot.activations)
        brightness = np.sqrt(shares / FULL_SHARE)
        for kind, lane in self.atoms.items():
            if lane.isVisible():
                lane.scroll_in(theme.shade(theme.KIND_RAMPS[kind], brightness[kind]))
        if self._snapshots % COUNT_EVERY == 0:
            for kind, caption in self.counts.items():
                caption.show_text(f"{kind.label}  {active[kind]:.0f}")
            self.active.show_text(f"Active\natoms\n{active.sum():.0f} of\n{len(snapshot.kinds)}")
        self._snapshots += 1

    def _show_kinds(self, kinds: list[Kind]) -> None:
        for layout, items in ((self._atom_lanes, self.atoms), (self._atom_captions, self.counts)):
            layout.clear()
            for row, kind in enumerate(kinds):
                layout.addItem(items[kind], row, 0)
        for kind, lane in self.atoms.items():
            lane.setVisible(kind in kinds)
            if kind not in kinds:
                lane.clear()


def _heat(db: Level) -> Level:
    return (db - FLOOR_DB) / (CEILING_DB - FLOOR_DB)
