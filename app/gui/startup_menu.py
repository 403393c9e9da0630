"""How voxsieve starts: at login, from the launcher, and with or without the microphone."""

from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from voxsieve.app.desktop import launcher, login_item
from voxsieve.app.desktop.entry import Entry
from voxsieve.app.gui.notice import Notice


class StartupMenu(QMenu):
    def __init__(self, parent: QWidget, notice: Notice) -> None:
        super().__init__(parent)
        self._notice = notice
        self._entries = {
            self._add("Start at login"): login_item(),
            self._add("List voxsieve among my programs"): launcher(),
        }
        for action, entry in self._entries.items():
            action.triggered.connect(partial(self._switch, entry))
        self.reopen_microphone = self._add("Open the microphone at start, if it was left on")
        self.aboutToShow.connect(self._show_entries)

    def _add(self, text: str) -> QAction:
        action = QAction(text, self)
        action.setCheckable(True)
        self.addAction(action)
        return action

    def _show_entries(self) -> None:
        for action, entry in self._entries.items():
            action.setChecked(entry.exists)

    def _switch(self, entry: Entry, on: bool) -> None:
        with self._notice.catching():
            (entry.add if on else entry.remove)()
