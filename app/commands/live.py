"""`voxsieve live`: clean the microphone with no window."""

from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.options import add_sound_options, dictionary_for, preset_from

if TYPE_CHECKING:
    from voxsieve.app.live.engine import Engine
    from voxsieve.app.live.status import Console

REDRAW_SECONDS = 0.2


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "DEVICE is any part of a name from `voxsieve devices`. Ctrl-C stops."
    parser.add_argument(
        "--input", default="", metavar="DEVICE", help="the microphone, or an audio file to loop in its place"
    )
    playback = parser.add_mutually_exclusive_group()
    playback.add_argument("--output", metavar="DEVICE", help="where to play the result")
    playback.add_argument("--no-output", action="store_true", help="play nothing, as when only recording")
    parser.add_argument(
        "--virtual-mic",
        action="store_true",
        help="give other programs the result as a microphone; nothing is played unless --output is given",
    )
    parser.add_argument("--record", type=Path, metavar="FILE.wav", help="also save the result")
    parser.add_argument("--force", action="store_true", help="let --record replace an existing file")
    add_sound_options(parser)


def run(args: Namespace) -> int:
    from voxsieve.app.live.engine import Engine
    from voxsieve.app.live.model import DEFAULT, Route
    from voxsieve.app.live.status import Console, await_start

    preset = preset_from(args)
    output = DEFAULT if args.output is None and not (args.virtual_mic or args.no_output) else args.output
    with Engine(preset.settings) as engine, Console() as console:
        if preset.voice or preset.noise or preset.dictionary:
            engine.dictionary = dictionary_for(preset)
        engine.start(Route(_source(args.input), output, args.virtual_mic))
        if args.record:
            engine.start_recording(args.record, replace=args.force)
        await_start(engine)
        with suppress(KeyboardInterrupt):  # the usual way to stop
            _watch(engine, console)
        if args.record:
            if (seconds := engine.health().recorded) is None:
                console.say(engine.health().problem)
                return 1
            console.say(f"recorded {seconds:.1f} s in {args.record}")
    return 0


def _source(text: str) -> str | Path:
    from voxsieve.app.files.formats import CONTAINERS

    path = Path(text)
    with blaming(text):  # a bare word is a device, even beside a file of that name
        is_file = path.suffix[1:].lower() in CONTAINERS or (text != path.stem and path.is_file())
    return path if is_file else text


def _watch(engine: Engine, console: Console) -> None:
    from voxsieve.app.live.model import State
    from voxsieve.app.live.status import route_text, status_text

    while True:
        health = engine.health()
        if health.state is State.FAILED:
            raise UserError(health.problem)
        if health.source and health.state is State.RUNNING and not health.problem:
            console.say(route_text(health))
        elif health.problem:
            console.say(health.problem)
        console.show(status_text(health) if health.source else "waiting")
        time.sleep(REDRAW_SECONDS)
