"""`voxsieve gui [FILE]`: the window."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from voxsieve.app.options import add_sound_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a recording to play and tune")
    add_sound_options(parser)


def run(args: Namespace) -> int:
    from voxsieve.app.gui.system import check_system
    from voxsieve.app.live.engine import Engine

    check_system()
    with Engine(detail=True) as engine:  # first, so that its process loads while Qt does
        from voxsieve.app.gui.launch import run_window

        return run_window(engine, args)
