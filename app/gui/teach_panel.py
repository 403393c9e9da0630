"""Learning from the microphone, and the list of what has been learned."""

import math
import time
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from PyQt6.QtCore import QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QProgressBar, QSizePolicy

from voxsieve.app.colours import KIND_COLOURS
from voxsieve.app.gui.dialogs import confirm
from voxsieve.app.gui.notice import Notice
from voxsieve.app.gui.player import Player
from voxsieve.app.gui.teacher import Teacher
from voxsieve.app.gui.tuning import Tuning
from voxsieve.app.gui.widgets import Card, button, described, flat, heading, holder, label, row
from voxsieve.app.live.model import Capture
from voxsieve.app.samples import SampleKind, delete_sample, list_samples
from voxsieve.dsp import Kind


class Lesson(NamedTuple):
    title: str
    seconds: float
    instruction: str
    atoms: Kind


LESSONS: dict[SampleKind, Lesson] = {
    "noise": Lesson("Learn noise", 6, "Stay quiet", Kind.MY_NOISE),
    "voice": Lesson("Learn my voice", 20, "Keep talking", Kind.MY_VOICE),
}


class Listening(NamedTuple):
    kind: SampleKind
    capture: Future[Capture]
    ends: float


class TeachPanel(Card):
    def __init__(self, player: Player, tuning: Tuning, teacher: Teacher, notice: Notice) -> None:
        super().__init__()
        self._player, self._tuning, self._teacher, self._notice = player, tuning, teacher, notice
        self._listening: Listening | None = None
        noise = button(
            LESSONS["noise"].title,
            "Listen to the room for a few seconds while you stay quiet",
            lambda: self._listen("noise"),
            key="Ctrl+N",
        )
        voice = button(
            LESSONS["voice"].title,
            "Listen to you talk, in a quiet place",
            lambda: self._listen("voice"),
            key="Ctrl+L",
        )
        self._lessons = holder(row(noise, voice, spacing=4))
        self._countdown = described(QProgressBar(), "Countdown", "The time left to listen")
        cancel = button("Cancel", "Stop listening, and learn nothing", self._stop, name="Cancel learning")
        self._counting = holder(row(self._countdown, cancel, spacing=4))
        self._counting.hide()
        self._samples = described(QListWidget(), "Learned samples", "Tick a sample to use it")
        self._samples.setMinimumHeight(56)
        self._samples.setIconSize(QSize(10, 10))
        self._samples.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._samples.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._samples.itemChanged.connect(self._switch)
        self._empty = label(
            "Nothing learned yet. A few seconds of your own noise or voice sharpen the result.", "muted"
        )
        self._empty.setWordWrap(True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._samples.setLayout(row(self._empty))
        self._empty.setMargin(6)
        self._delete = button("Delete", "Delete the chosen sample", self._ask_to_delete, name="Delete sample")
        self._stock = button(
            "Use stock dictionary",
            "A dictionary of your own is in use; go back to the one that voxsieve comes with",
            lambda: tuning.use(replace(tuning.preset, dictionary=None)),
        )
        self._samples.currentRowChanged.connect(lambda at: self._delete.setEnabled(at >= 0))
        self.fill(
            row(heading("Teach"), None, flat(self._stock), flat(self._delete)),
            self._lessons,
            self._counting,
            self._samples,
        ).setStretchFactor(self._samples, 1)
        player.reported.connect(self._count_down)
        # Queued, as the list must not be rebuilt from inside one of its own items' signals.
        tuning.taught.connect(self._list, Qt.ConnectionType.QueuedConnection)
        self._list()

    def _listen(self, kind: SampleKind) -> None:
        if not self._player.on_microphone:
            self._notice.tell(
                "Learning listens to the microphone, so switch that on first. "
                "In a file, select a stretch with no speech and press Mark as noise."
            )
            return
        seconds = LESSONS[kind].seconds
        self._listening = Listening(kind, self._player.engine.capture(seconds), time.monotonic() + seconds)
        self._lessons.hide()
        self._counting.show()
        self._count_down()

    def _count_down(self) -> None:
        if self._listening is None:
            return
        kind, capture, ends = self._listening
        if capture.done():
            self._teacher.learn(kind, f"my {kind}", capture.result)
            self._stop()
            return
        left, lesson = max(0, ends - time.monotonic()), LESSONS[kind]
        self._countdown.setValue(round(100 * (1 - left / lesson.seconds)))
        self._countdown.setFormat(f"{lesson.instruction}: {math.ceil(left)} s")

    def _stop(self) -> None:
        if self._listening:
            self._listening.capture.cancel()
        self._listening = None
        self._counting.hide()
        self._lessons.show()

    def _list(self) -> None:
        chosen = self._samples.currentRow()
        with QSignalBlocker(self._samples):
            self._samples.clear()
            for kind, lesson in LESSONS.items():
                in_use = getattr(self._tuning.preset, kind)
                for name in dict.fromkeys([*list_samples(kind), *in_use]):
                    item = QListWidgetItem(name, self._samples)
                    item.setData(Qt.ItemDataRole.UserRole, kind)
                    item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{name}, {kind} sample")
                    item.setData(Qt.ItemDataRole.DecorationRole, QColor(KIND_COLOURS[lesson.atoms]))
                    item.setCheckState(Qt.CheckState.Checked if name in in_use else Qt.CheckState.Unchecked)
            self._samples.setCurrentRow(min(chosen, self._samples.count() - 1))
        self._stock.setVisible(self._tuning.preset.dictionary is not None)
        self._empty.setVisible(self._samples.count() == 0)
        self._delete.setEnabled(self._samples.currentRow() >= 0)

    def _switch(self, item: QListWidgetItem) -> None:
        on = item.checkState() is Qt.CheckState.Checked
        self._tuning.switch_sample(item.data(Qt.ItemDataRole.UserRole), item.text(), on)

    def _ask_to_delete(self) -> None:
        if item := self._samples.currentItem():
            kind, name = item.data(Qt.ItemDataRole.UserRole), item.text()
            confirm(self, f"Delete the {kind} sample “{name}” for good?", lambda: self._remove(kind, name))

    def _remove(self, kind: SampleKind, name: str) -> None:
        with self._notice.catching():
            delete_sample(kind, name)
            self._tuning.switch_sample(kind, name, False)
        self._list()
