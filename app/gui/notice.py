"""The line at the foot of the window, where errors and hints appear."""

from collections.abc import Iterator
from contextlib import contextmanager

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QFrame

from voxsieve.app.errors import UserError, printable
from voxsieve.app.gui import theme
from voxsieve.app.gui.widgets import button, flat, label, row

NEWS_MS = 8000


class Notice(QFrame):
    """Shows the latest error or piece of news; else the engine's problem, while it lasts; else a hint."""

    def __init__(self) -> None:
        super().__init__()
        self._message = self._problem = self._hint = ""
        self._is_error = False
        self._expiry = QTimer(self)
        self._expiry.timeout.connect(self.dismiss)
        self._label = label()
        self._label.setWordWrap(True)
        self._label.setMinimumSize(1, 20)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._dismiss = flat(button("Dismiss", "Hide this message", self.dismiss, key="Esc"))
        self.setObjectName("notice")
        self.setLayout(layout := row(self._label, self._dismiss))
        layout.setStretch(0, 1)
        layout.setContentsMargins(10, 3, 6, 3)

    @property
    def text(self) -> str:
        return self._label.text()

    def tell(self, news: str) -> None:
        self._message, self._is_error = news, False
        self._expiry.start(NEWS_MS)
        self._refresh()

    def complain(self, error: BaseException | str) -> None:
        """The message stays until it is dismissed or another comes."""
        self._message, self._is_error = str(error), True
        self._expiry.stop()
        self._refresh()

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.complain(error)

    def dismiss(self) -> None:
        self._message = ""
        self._expiry.stop()
        self._refresh()

    def set_standing(self, problem: str, hint: str) -> None:
        if (problem, hint) != (self._problem, self._hint):
            self._problem, self._hint = problem, hint
            self._refresh()

    def _refresh(self) -> None:
        is_bad = self._is_error if self._message else bool(self._problem)
        text = printable(self._message or self._problem or self._hint)
        self._label.setText(f"⚠  {text}" if is_bad else text)
        self._dismiss.setVisible(bool(self._message))
        self.setStyleSheet(f"#notice {{ background: {theme.WARNING if is_bad else theme.NEWS}; }}")
