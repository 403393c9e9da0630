"""The settings and taught samples in use, kept in step with the engine."""

from dataclasses import replace
from typing import Any, NamedTuple

from PyQt6.QtCore import QObject, pyqtSignal

from voxsieve.app.errors import UserError
from voxsieve.app.gui.tasks import Task, Tasks
from voxsieve.app.live.engine import Engine
from voxsieve.app.options import dictionary_for
from voxsieve.app.presets import Preset
from voxsieve.app.samples import SampleKind
from voxsieve.dsp import Dictionary


class Taught(NamedTuple):
    dictionary: Dictionary
    preset: Preset  # what the dictionary holds
    error: UserError | None = None  # why that is less than was asked for


class Tuning(QObject):
    changed = pyqtSignal()
    taught = pyqtSignal()  # other samples are in use, or the stored ones changed

    def __init__(self, engine: Engine, tasks: Tasks) -> None:
        super().__init__()
        self.preset = Preset()
        self._engine, self._tasks = engine, tasks
        self._teaching: Task | None = None

    def use(self, preset: Preset) -> None:
        """Settings are heard at once, and samples when they have been read."""
        before, self.preset = self.preset, preset
        self._engine.settings = preset.settings
        if replace(before, settings=preset.settings) != preset:
            if self._teaching:
                self._teaching.cancel()
            self._teaching = self._tasks.start(lambda _: _teach_what_loads(preset), self._teach)
            self.taught.emit()
        self.changed.emit()

    def adjust(self, **settings: Any) -> None:
        self.use(replace(self.preset, settings=replace(self.preset.settings, **settings)))

    def switch_sample(self, kind: SampleKind, name: str, on: bool) -> None:
        others = tuple(other for other in getattr(self.preset, kind) if other != name)
        names: dict[str, Any] = {kind: (*others, name) if on else others}
        self.use(replace(self.preset, **names))

    def _teach(self, outcome: Taught) -> None:
        self._engine.dictionary = outcome.dictionary
        if outcome.error:
            self.preset = replace(outcome.preset, settings=self.preset.settings)
            self.taught.emit()
            self.changed.emit()
            raise outcome.error


def _teach_what_loads(preset: Preset) -> Taught:
    """A sample or dictionary that is gone or damaged is left out, and does not take the rest with it."""
    try:
        return Taught(dictionary_for(preset), preset)
    except UserError as error:
        usable = replace(
            preset,
            voice=tuple(name for name in preset.voice if _loads(Preset(voice=(name,)))),
            noise=tuple(name for name in preset.noise if _loads(Preset(noise=(name,)))),
            dictionary=preset.dictionary if _loads(Preset(dictionary=preset.dictionary)) else None,
        )
        if usable == preset:  # each loads, but together they are too many
            usable = replace(preset, voice=(), noise=())
        return Taught(dictionary_for(usable), usable, error)


def _loads(preset: Preset) -> bool:
    try:
        dictionary_for(preset)
    except UserError:
        return False
    return True
