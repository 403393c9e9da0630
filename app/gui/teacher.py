"""Turns a stretch of sound into a stored sample that is in use."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.gui.notice import Notice
from voxsieve.app.gui.tasks import Tasks
from voxsieve.app.gui.tuning import Tuning
from voxsieve.app.live.model import Capture
from voxsieve.app.presets import load_presets
from voxsieve.app.samples import SampleKind, sample_path, save_sample
from voxsieve.app.vetting import vet_sample


class Teacher:
    def __init__(self, tuning: Tuning, tasks: Tasks, notice: Notice) -> None:
        self._tuning, self._tasks, self._notice = tuning, tasks, notice

    def learn(self, kind: SampleKind, stem: str, fetch: Callable[[], Capture]) -> None:
        """`fetch` runs on another thread. The sample's name is `stem` and the first free number."""
        self._tasks.start(lambda _: _store(kind, stem, fetch()), lambda name: self._use(kind, name))

    def _use(self, kind: SampleKind, name: str) -> None:
        self._tuning.switch_sample(kind, name, True)
        self._notice.tell(f"Learned “{name}”. Untick it under Teach to hear what it changes.")


def _store(kind: SampleKind, stem: str, sound: Capture) -> str:
    with blaming("Nothing was learned"):
        vet_sample(kind, *sound)
    taken = set[str]()
    with suppress(UserError):  # a preset that names a deleted sample must not come to mean another
        taken.update(*(getattr(preset, kind) for preset in load_presets().values()))
    names = (f"{stem} {number}" for number in count(1))
    name = next(name for name in names if name not in taken and not sample_path(kind, name).exists())
    save_sample(kind, name, *sound)
    return name
