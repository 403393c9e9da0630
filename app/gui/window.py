"""The window: lays the panels out and joins them to the engine."""

from contextlib import suppress
from itertools import cycle
from pathlib import Path

from PyQt6.QtCore import QByteArray, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QHideEvent,
    QKeyEvent,
    QShowEvent,
)
from PyQt6.QtWidgets import QScrollArea, QWidget

from voxsieve.app.errors import UserError, printable
from voxsieve.app.gui.devices_panel import DevicesPanel
from voxsieve.app.gui.dialogs import confirm
from voxsieve.app.gui.export import Exporter, PreviewButton
from voxsieve.app.gui.fit_panel import ExemplarsPanel, WindowPanel
from voxsieve.app.gui.hints import hint
from voxsieve.app.gui.notice import Notice
from voxsieve.app.gui.player import Player
from voxsieve.app.gui.preset_picker import PresetPicker
from voxsieve.app.gui.solver_panel import SolverPanel
from voxsieve.app.gui.sound_panel import SoundPanel
from voxsieve.app.gui.startup_menu import StartupMenu
from voxsieve.app.gui.state import Call, Layout, WindowState, save_state
from voxsieve.app.gui.stray_banner import StrayBanner
from voxsieve.app.gui.tasks import Tasks
from voxsieve.app.gui.teach_panel import TeachPanel
from voxsieve.app.gui.teacher import Teacher
from voxsieve.app.gui.timeline import Timeline
from voxsieve.app.gui.top_bar import TopBar
from voxsieve.app.gui.transport import Transport
from voxsieve.app.gui.tray import Tray
from voxsieve.app.gui.tuning import Tuning
from voxsieve.app.gui.widgets import Card, column, holder, row
from voxsieve.app.live.engine import Engine
from voxsieve.app.live.model import Health, Snapshot
from voxsieve.assets import DEMO_CLIP

SIZE = 1260, 660  # leaves room for a title bar and a task bar on a 1280x720 screen
SIDE_WIDTH, FIT_HEIGHT = 268, 124
SAVE_MS = 500  # after a change, as a window that is left on all day may never be closed


class Window(QWidget):
    ended = pyqtSignal()

    def __init__(self, engine: Engine, state: WindowState, file: Path | None, *, quietly: bool) -> None:
        """Plays `file`; else comes back as it was left, paused; else plays the demo, unless `quietly`."""
        super().__init__()
        self._ended = False
        self.notice = notice = Notice()
        self._tasks = tasks = Tasks(notice.complain)
        self.player = player = Player(engine, tasks, state.devices)
        self.tuning = tuning = Tuning(engine, tasks)
        tuning.remarked.connect(notice.tell)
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
        self._sound = SoundPanel(tuning, presets := PresetPicker(tuning, notice))
        self._startup = StartupMenu(self, notice)
        self.tray = Tray(self, player, presets, self.come_forward)
        self._strays = StrayBanner(engine.recall_strays)
        self._lay_out(
            TopBar(player, tuning, notice),
            TeachPanel(player, tuning, teacher, notice),
            DevicesPanel(player, tasks, self._startup),
        )

        player.processed.connect(self._show_snapshot)
        player.reported.connect(self._show_health)
        player.source_changed.connect(self._show_source)
        player.source_changed.connect(self.solver.start_afresh)
        self._show_source()
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocus()
        self._restore(state, file, quietly)
        player.switching.connect(notice.dismiss)
        self._saving = QTimer(self)
        self._saving.setSingleShot(True)
        self._saving.timeout.connect(self._save)
        for change in (player.switched, tuning.changed, self._startup.reopen_microphone.toggled):
            change.connect(lambda: self._saving.start(SAVE_MS))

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

    def _restore(self, state: WindowState, file: Path | None, quietly: bool) -> None:
        self.resize(*SIZE)
        self.restoreGeometry(QByteArray.fromHex(state.window.geometry.encode()))
        self._sound.more.setChecked(state.window.advanced)
        self.tuning.use(state.sound)
        player, call, last = self.player, state.call, Path(state.window.file)
        player.engine.muted, player.engine.bypassed = call.muted, call.bypassed
        self._startup.reopen_microphone.setChecked(call.reopen_microphone)
        player.use_microphone(file is None and call.microphone_on and call.reopen_microphone)
        if file:
            player.open(file)
        elif last.is_file():
            player.open(last, paused=True)
        elif not (state.window.geometry or quietly or player.on_microphone):  # a first run
            player.open(DEMO_CLIP)

    def _save(self) -> None:
        player, engine = self.player, self.player.engine
        geometry = self.saveGeometry().data().hex()
        layout = Layout(str(player.file.path if player.file else ""), self._sound.more.isChecked(), geometry)
        reopen = self._startup.reopen_microphone.isChecked()
        call = Call(player.on_microphone, engine.muted, engine.bypassed, reopen)
        with suppress(UserError):  # with no folder to write in, there is just nothing to restore
            save_state(WindowState(self.tuning.preset, player.devices, layout, call))

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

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
        self.notice.set_standing(problem, hint(self.player, health))
        if self._strays.show_strays(health.strays) and not self.tray.isSystemTrayAvailable():
            self.come_forward()  # there is no other way to tell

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

    def showEvent(self, event: QShowEvent | None) -> None:
        self.player.set_seen(True)

    def hideEvent(self, event: QHideEvent | None) -> None:
        """Also when it is minimised."""
        if not self._ended:
            self.player.set_seen(False)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """The title bar's button is the one spontaneous close. Quit, a signal and logging out just end."""
        app = QGuiApplication.instance()
        logging_out = isinstance(app, QGuiApplication) and app.isSavingSession()
        if event and event.spontaneous() and not logging_out and self._stays_for_now():
            event.ignore()
        elif not self._ended:
            self._ended = True
            self._saving.stop()
            self.player.close()
            self._save()
            self.tray.hide()
            self.hide()
            self._tasks.close()
            self.ended.emit()

    def _stays_for_now(self) -> bool:
        player = self.player
        in_a_call = bool(player.health.listeners) or (player.on_microphone and player.devices.virtual_mic)
        if in_a_call and self.tray.isSystemTrayAvailable():
            self.hide()
        elif self._exporter.running:
            confirm(self, "An export is running. Cancel it and quit?", self.close)
        elif in_a_call:
            confirm(self, "Programs that use the virtual microphone will hear silence. Quit?", self.close)
        else:
            return False
        return True


def _file_in(event: QDropEvent) -> Path | None:
    data = event.mimeData()
    files = [url.toLocalFile() for url in data.urls() if url.isLocalFile()] if data else []
    return Path(files[0]) if files else None
