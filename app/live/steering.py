"""What `voxsieve ctl`, the keys of `voxsieve live` and the tray do to an engine, and how they tell of it."""

from typing import Any

from voxsieve.app.live.engine import Engine


def steer(engine: Engine, action: str) -> dict[str, Any]:
    """Carry out the action, if it is one, and say how things stand."""
    match action:
        case "mute" | "unmute":
            engine.muted = action == "mute"
        case "bypass" | "clean":
            engine.bypassed = action == "bypass"
        case "recall":
            engine.recall_strays()
    health = engine.health()
    notes = [stray_warning(health.strays), health.problem] if action != "recall" else []
    return {
        "mode": mode(engine),
        "muted": engine.muted,
        "bypassed": engine.bypassed,
        "source": health.source,
        "listeners": health.listeners,
        "notes": [note for note in notes if note],
    }


def mode(engine: Engine) -> str:
    """What a call gets: "on", "bypassed", or silence because it is "muted" or the microphone is "off"."""
    route = engine.route
    if engine.muted:
        return "muted"
    if route is None or route.source is None or route.private:
        return "off"
    return "bypassed" if engine.bypassed else "on"


def stray_warning(strays: tuple[str, ...]) -> str:
    if not strays:
        return ""
    return f"the system moved {programs(strays)} to another microphone, which is neither cleaned nor muted"


def farewell(virtual_mic: str, listeners: tuple[str, ...]) -> str:
    return f'the virtual microphone "{virtual_mic}" stays, silent, while it is used by {programs(listeners)}'


def programs(names: tuple[str, ...]) -> str:
    return " and ".join(f'"{name}"' for name in names)
