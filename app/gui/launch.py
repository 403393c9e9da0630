"""Runs the window as a program."""

import os
import signal
import sys
import traceback
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import QtMsgType, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

from voxsieve.app.errors import UserError
from voxsieve.app.gui import theme
from voxsieve.app.gui.state import WindowState, load_state
from voxsieve.app.gui.system import NO_DISPLAY
from voxsieve.app.gui.window import Window
from voxsieve.app.live.engine import Engine
from voxsieve.app.options import preset_from
from voxsieve.app.presets import Preset
from voxsieve.app.samples import SampleKind, list_samples


def open_window(engine: Engine, args: Namespace) -> Window:
    """The last state, with the command's options laid over it."""
    try:
        state, complaint = load_state(), ""
    except UserError as error:
        state, complaint = (
            WindowState(),
            f"{error}. Nothing is remembered until you mend or delete this file.",
        )
    window = Window(engine, replace(state, sound=_anchored(preset_from(args, state.sound))), args.file)
    if complaint:
        window.notice.complain(complaint)
    window.show()
    return window


def _anchored(preset: Preset) -> Preset:
    """Files by their whole paths, so that a saved preset means the same in any folder."""

    def anchored(kind: SampleKind, names: tuple[str, ...]) -> tuple[str, ...]:
        files = {name for name in names if Path(name).is_file()}.difference(list_samples(kind))
        return tuple(dict.fromkeys(str(Path(name).absolute()) if name in files else name for name in names))

    return replace(
        preset,
        voice=anchored("voice", preset.voice),
        noise=anchored("noise", preset.noise),
        dictionary=preset.dictionary and str(Path(preset.dictionary).absolute()),
    )


def start_qt() -> QApplication:
    qInstallMessageHandler(_exit_if_fatal)
    app = QApplication(["voxsieve"])
    qInstallMessageHandler(None)
    theme.apply(app)
    return app


def _exit_if_fatal(level: QtMsgType, *_: object) -> None:
    if level is QtMsgType.QtFatalMsg:  # the display is named but does not answer; Qt would abort on return
        print(f"voxsieve: {NO_DISPLAY}", file=sys.stderr, flush=True)
        os._exit(1)


def run_window(engine: Engine, args: Namespace) -> int:
    app = start_qt()
    window = open_window(engine, args)

    def show_bug(_kind: object, error: BaseException, _trace: object) -> None:
        traceback.print_exception(error)
        window.notice.complain(f"Something went wrong inside voxsieve: {error!r}")

    sys.excepthook = show_bug
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.exit())
    app.exec()
    window.close()
    return 0
