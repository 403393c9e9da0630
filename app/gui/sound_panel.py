"""The sliders and switches of the sound."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QCheckBox, QSlider, QWidget

from voxsieve.app.gui.preset_picker import PresetPicker
from voxsieve.app.gui.tuning import Tuning
from voxsieve.app.gui.widgets import (
    Card,
    button,
    column,
    described,
    flat,
    heading,
    holder,
    label,
    one_of,
    row,
    sentence,
)
from voxsieve.dsp.settings import CHOICES, CONTROLS, SWITCHES, Settings

ADVANCED = ("iterations", "lookahead_ms")
LABELS = {"learn": "Keep learning", "only_my_voice": "Only my voice"}


class SettingSlider(QWidget):
    """One of `CONTROLS`, with its name, its value and a button that resets it."""

    def __init__(self, name: str, on_change: Callable[[str, float], object]) -> None:
        super().__init__()
        self._control = control = CONTROLS[name]
        default = getattr(Settings, name)
        tip = f"{control.help[0].upper()}{control.help[1:]}."
        self._slider = described(QSlider(Qt.Orientation.Horizontal), control.label, tip)
        self._slider.setRange(self._steps(control.low), self._steps(control.high))
        self._slider.setPageStep(max(1, self._slider.maximum() // 10))
        self._slider.valueChanged.connect(
            lambda steps: on_change(name, type(default)(round(steps * control.step, 6)))
        )
        self._value = label()
        self._value.setFixedWidth(50)  # so that a drag never lays the window out again
        self._value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._reset = button(
            "↺",
            f"Reset to {self._spell(default)}",
            lambda: on_change(name, default),
            name=f"Reset {control.label.lower()}",
        )
        self.setToolTip(tip)
        self.setLayout(
            column(row(label(control.label), None, self._value, flat(self._reset)), self._slider, spacing=0)
        )

    def _steps(self, value: float) -> int:
        return round(value / self._control.step)

    def _spell(self, value: float) -> str:
        return f"{value:g} {self._control.unit}".strip() if self._control.step >= 1 else f"{value:.2f}"

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self._slider):
            self._slider.setValue(self._steps(value))
        self._value.setText(self._spell(value))


class SoundPanel(Card):
    def __init__(self, tuning: Tuning, presets: PresetPicker) -> None:
        super().__init__()
        self._tuning = tuning
        self._sliders = {
            name: SettingSlider(name, lambda name, value: tuning.adjust(**{name: value})) for name in CONTROLS
        }
        self._switches = {name: self._switch(name) for name in SWITCHES}
        self._gains = {
            gain: button(
                gain.title(),
                sentence(CHOICES["gain"][1]),
                partial(tuning.adjust, gain=gain),
                name=f"Gain from the {gain}",
                checkable=True,
            )
            for gain in CHOICES["gain"][0]
        }
        gain_row = row(label("Gain"), None, one_of(self, *self._gains.values()))
        self._advanced = holder(column(*(self._sliders[name] for name in ADVANCED), gain_row, spacing=5))
        self.more = button(
            "", "Show iterations, look-ahead and gain", lambda: None, name="Advanced", checkable=True
        )
        self.more.toggled.connect(self._show_advanced)
        reset = button(
            "Reset all",
            "Put every setting back to its default",
            lambda: tuning.use(replace(tuning.preset, settings=Settings())),
        )
        self.fill(
            row(heading("Sound"), None, flat(reset)),
            presets,
            *(slider for name, slider in self._sliders.items() if name not in ADVANCED),
            row(*self._switches.values()),
            row(flat(self.more), None),
            self._advanced,
        )
        tuning.changed.connect(self._show_settings)
        self._show_advanced(False)

    def _switch(self, name: str) -> QCheckBox:
        switch = described(QCheckBox(LABELS[name]), LABELS[name], sentence(SWITCHES[name]))
        switch.clicked.connect(lambda on: self._tuning.adjust(**{name: on}))
        return switch

    def _show_advanced(self, shown: bool) -> None:
        self.more.setText("▾ Advanced" if shown else "▸ Advanced")
        self._advanced.setVisible(shown)

    def _show_settings(self) -> None:
        preset = self._tuning.preset
        for name, slider in self._sliders.items():
            slider.show_value(getattr(preset.settings, name))
        for name, switch in self._switches.items():
            switch.setChecked(getattr(preset.settings, name))
        self._gains[preset.settings.gain].setChecked(True)
        may_have_voice = preset.voice or preset.dictionary or preset.settings.only_my_voice
        self._switches["only_my_voice"].setEnabled(bool(may_have_voice))
