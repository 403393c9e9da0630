"""The warning that a call has been moved off the virtual microphone. No other message can cover it."""

from collections.abc import Callable

from PyQt6.QtWidgets import QFrame

from voxsieve.app.errors import printable
from voxsieve.app.gui import theme
from voxsieve.app.gui.widgets import button, label, row, sentence
from voxsieve.app.live.steering import stray_warning


class StrayBanner(QFrame):
    def __init__(self, recall: Callable[[], object]) -> None:
        super().__init__()
        self._label = label()
        self._label.setWordWrap(True)
        move_back = button("Move it back", "Put it on the virtual microphone again", recall, key="Ctrl+K")
        self.setObjectName("notice")
        self.setStyleSheet(f"#notice {{ background: {theme.WARNING}; }}")
        self.setLayout(layout := row(self._label, move_back))
        layout.setStretch(0, 1)
        layout.setContentsMargins(10, 3, 6, 3)
        self.hide()

    def show_strays(self, strays: tuple[str, ...]) -> bool:
        """Returns whether the warning has just appeared."""
        appears = bool(strays) and self.isHidden()
        if strays:
            self._label.setText(f"⚠  {sentence(printable(stray_warning(strays)))}")
        self.setVisible(bool(strays))
        return appears
