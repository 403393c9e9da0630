"""A live run in a terminal: shows its health, and obeys keys and `voxsieve ctl`."""

import time
from itertools import count
from typing import NoReturn

from voxsieve.app.errors import UserError
from voxsieve.app.live.engine import Engine
from voxsieve.app.live.keys import keyboard
from voxsieve.app.live.model import Health, State
from voxsieve.app.live.status import Console, route_text, status_text
from voxsieve.app.live.steering import mode, steer, stray_warning
from voxsieve.app.remote import Remote

REDRAW_SECONDS = 0.25
KEYS = "keys: m mutes, b bypasses, Ctrl-C stops"
MODES = {"muted": "muted", "bypassed": "bypassed: the sound is not cleaned"}


def claim_remote() -> Remote:
    return next(filter(None, (Remote.claim(f"live-{number}") for number in count(1))))


def obey_remote(engine: Engine, remote: Remote) -> None:
    """From now on, so that it can be muted while it is still starting."""
    remote.serve(lambda request: request.answer.set_result(steer(engine, request.action)))


def attend(engine: Engine, console: Console) -> NoReturn:
    """Ends by Ctrl-C, or by a fault that trying again would not mend."""
    with keyboard() as pressed:
        if pressed:
            console.say(KEYS)
        cure = "press r to bring it back" if pressed else "`voxsieve ctl recall` brings it back"
        while True:
            _show(engine, console, cure)
            if not pressed:
                time.sleep(REDRAW_SECONDS)
                continue
            for key in pressed(REDRAW_SECONDS):
                steer(engine, _action(engine, key.lower()))


def _action(engine: Engine, key: str) -> str:
    actions = {"m": "unmute" if engine.muted else "mute", "b": "clean" if engine.bypassed else "bypass"}
    return (actions | {"r": "recall"}).get(key, "status")


def _show(engine: Engine, console: Console, cure: str) -> None:
    health = engine.health()
    if health.state is State.FAILED:
        raise UserError(health.problem)
    if news := _news(health, MODES.get(now := mode(engine), ""), cure):
        console.say(news)
    status = status_text(health) if health.source else "waiting"
    console.show(f"{now.upper()}  {status}" if now in MODES else status)


def _news(health: Health, switched: str, cure: str) -> str:
    warning = f"{stray_warning(health.strays)}; {cure}" if health.strays else ""
    if warning or health.problem:
        return "; ".join(filter(None, (warning, health.problem)))
    return switched or (route_text(health) if health.source and health.state is State.RUNNING else "")
