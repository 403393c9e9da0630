"""The window: lays the panels out and joins them to the engine."""

from contextlib import suppress
from itertools import cycle
from pathlib import Path

from PyQt6.QtCore import QByteArray, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PyQt6.QtWidgets import QScrollArea, QWidget

from voxsieve.app.errors import UserError, printable
from voxsieve.app.gui.devices_panel import DevicesPanel
from voxsieve.app.gui.dialogs import confirm
from voxsieve.app.gui.export import Exporter, PreviewButton
from voxsieve.app.gui.fit_panel import ExemplarsPanel, WindowPanel
from voxsieve.app.gui.notice import Notice
from voxsieve.app.gui.player import Player
from voxsieve.app.gui.preset_picker import PresetPicker
from voxsieve.app.gui.solver_panel import SolverPanel
from voxsieve.app.gui.sound_panel import SoundPanel
from voxsieve.app.gui.state import Layout, WindowState, save_state
from voxsieve.app.gui.stray_banner import StrayBanner
from voxsieve.app.gui.tasks import Tasks
from voxsieve.app.gui.teach_panel import TeachPanel
from voxsieve.app.gui.teacher import Teacher
from voxsieve.app.gui.timeline import Timeline
from voxsieve.app.gui.top_bar import TopBar
from voxsieve.app.gui.transport import Transport
from voxsieve.app.gui.tuning import Tuning
from voxsieve.app.gui.widgets import Card, column, holder, row
from voxsieve.app.live.engine import Engine
from voxsieve.app.live.model import Health, Snapshot, State
from voxsieve.assets import DEMO_CLIP

SIZE = 1260, 660  # leaves room for a title bar and a task bar on a 1280x720 screen
SIDE_WIDTH, FIT_HEIGHT = 268, 124
COMPARE = "Press 2 to hear the original, 1 for the enhanced speech and 3 for the removed noise."


class Window(QWidget):
    def __init__(self, engine: Engine, state: WindowState, file: Path | None = None) -> None:
        """Plays `file`; else shows the last file, paused; else plays the demo clip."""
        super().__init__()
        self.notice = notice = Notice()
        self._tasks = tasks = Tasks(notice.complain)
        self.player = player = Player(engine, tasks, state.devices)
        self.tuning = tuning = Tuning(engine, tasks)
        teacher = Teacher(tuning, tasks, notice)

        self._insight_turns = cycle([True, False])  # five a second is as fast as they can be read
        self.timeline = Timeline()
        self.mel_window, self.exemplars, self.solver = WindowPanel(), ExemplarsPanel(), SolverPanel(tuning)
        self.transport = Transport(player, tasks, teacher)
        self._exporter = Exporter(player, tuning, tasks, notice)
        self._file_bar = Card()
        self._file_bar.fill(
            row(self.transport, PreviewButton(player, self.transport, tuning, tasks, notice), self._exporter)
        )
        self._sound = SoundPanel(tuning, PresetPicker(tuning, notice))
        self._strays = StrayBanner(engine.recall_strays)
        self._lay_out(
            TopBar(player, tuning, notice),
            TeachPanel(player, tuning, teacher, notice),
            DevicesPanel(player, tasks),
        )

        player.processed.connect(self._show_snapshot)
        player.reported.connect(self._show_health)
        player.source_changed.connect(self._show_source)
        player.source_changed.connect(self.solver.start_afresh)
        self._show_source()
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()
        self._restore(state, file)
        player.switching.connect(notice.dismiss)

    def _lay_out(self, top_bar: TopBar, teach: TeachPanel, devices: DevicesPanel) -> None:
        fit = holder(cards := row(self.mel_window, self.exemplars, self.solver))
        fit.setFixedHeight(FIT_HEIGHT)
        for place, stretch in enumerate([19, 52, 29]):
            cards.setStretch(place, stretch)
        pictures = Card()
        pictures.fill(self.timeline).setContentsMargins(4, 4, 4, 2)
        side = QScrollArea()
        side.setWidget(holder(panels := column(self._sound, teach, devices)))
        panels.setStretch(1, 1)
        side.setWidgetResizable(True)
        side.setFixedWidth(SIDE_WIDTH)
        side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        middle = row(column(pictures, fit), side)
        foot = row(self.notice, self._exporter.progress)
        foot.setStretch(0, 1)
        self.setLayout(layout := column(top_bar, self._strays, self._file_bar, middle, foot))
        layout.setStretch(3, 1)
        layout.setContentsMargins(8, 7, 8, 7)

    def _restore(self, state: WindowState, file: Path | None) -> None:
        self.resize(*SIZE)
        self.restoreGeometry(QByteArray.fromHex(state.window.geometry.encode()))
        self._sound.more.setChecked(state.window.advanced)
        self.tuning.use(state.sound)
        last = Path(state.window.file)
        if file is None and last.is_file():
            self.player.open(last, paused=True)
        else:
            self.player.open(file or DEMO_CLIP)

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self.timeline.show_snapshot(snapshot)
        if snapshot.insight and next(self._insight_turns):
            for panel in (self.mel_window, self.exemplars, self.solver):
                panel.show_insight(snapshot.insight)

    def _show_health(self, health: Health) -> None:
        self.solver.show_health(health)
        problem = health.problem.replace("from `voxsieve devices`", "under Devices")
        if health.howling:
            problem += ", then switch the microphone off and on"
        self.notice.set_standing(problem, self._hint(health))
        self._strays.show_strays(health.strays)

    def _hint(self, health: Health) -> str:
        player = self.player
        if health.compiling:
            return "Compiling for this computer, which takes some seconds. Later runs start at once."
        if health.state is State.STARTING:
            return "Starting…"
        if player.on_microphone:
            offer = (
                f"Other programs can choose “{health.virtual_mic}” as their microphone."
                if health.virtual_mic
                else ""
            )
            return f"The microphone is on. {offer or (COMPARE if health.output else '')}"
        if not player.file:
            return "The microphone is off. Switch it on, or open or drop a recording."
        if player.engine.paused:
            return "Paused. Press Space to play."
        return f"Playing {player.own_file.name if player.own_file else 'the demo clip'}. {COMPARE}"

    def _show_source(self) -> None:
        own_file = self.player.own_file
        self._file_bar.setVisible(self.player.file is not None)
        self.setWindowTitle(f"{printable(own_file.name)} - voxsieve" if own_file else "voxsieve")

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Keys that are no shortcuts, as the control in focus must get them first."""
        actions = {
            " ": self.transport.toggle_play,
            "[": self.transport.start_selection_here,
            "]": self.transport.end_selection_here,
        }
        if event and self.player.file and (action := actions.get(event.text())):
            action()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _file_in(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (path := _file_in(event)):
            self.player.open(path)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event and event.spontaneous() and self._exporter.running:
            event.ignore()
            confirm(self, "An export is running. Cancel it and quit?", self.close)
            return
        self.player.close()
        geometry = self.saveGeometry().data().hex()
        layout = Layout(str(self.player.own_file or ""), self._sound.more.isChecked(), geometry)
        with suppress(UserError):  # with no folder to write in, there is just nothing to restore
            save_state(WindowState(self.tuning.preset, self.player.devices, layout))
        self.hide()
        self._tasks.close()


def _file_in(event: QDropEvent) -> Path | None:
    data = event.mimeData()
    files = [url.toLocalFile() for url in data.urls() if url.isLocalFile()] if data else []
    return Path(files[0]) if files else None
