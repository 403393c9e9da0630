"""There is one window. A second `voxsieve` hands it its file and options. This module does not load Qt."""

import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from voxsieve.app.errors import UserError
from voxsieve.app.presets import Preset
from voxsieve.app.remote import Remote, ask
from voxsieve.app.samples import SampleKind, list_samples

NAME = "window"
PATIENCE_SECONDS = 30  # the first may still be loading


def claim_or_hand_over(args: Namespace) -> Remote | None:
    """None once the first window has taken over."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (remote := Remote.claim(NAME)):
        if (answer := ask(NAME, "open", PATIENCE_SECONDS, **_portable(args))) is not None:
            if "error" in answer:
                raise UserError(answer["error"])
            return None
        if time.monotonic() > deadline:
            raise UserError("another voxsieve window is open, and does not answer; end it first")
        time.sleep(0.05)  # it is just starting, or just ending
    return remote


def _portable(args: Namespace) -> dict[str, Any]:
    """The arguments as plain data, meaning the same in any folder."""
    taught = anchored(Preset(voice=tuple(args.voice), noise=tuple(args.noise), dictionary=args.dictionary))
    options = vars(args) | {"voice": taught.voice, "noise": taught.noise, "dictionary": taught.dictionary}
    options["model"] = _whole(args.model)
    plain = {
        name: str(value.absolute()) if isinstance(value, Path) else value for name, value in options.items()
    }
    return {name: value for name, value in plain.items() if name != "run"}


def anchored(preset: Preset) -> Preset:
    """Files by their whole paths, so that a saved preset means the same in any folder."""

    def samples(kind: SampleKind, names: tuple[str, ...]) -> tuple[str, ...]:
        files = {name for name in names if Path(name).is_file()}.difference(list_samples(kind))
        return tuple(dict.fromkeys(str(Path(name).absolute()) if name in files else name for name in names))

    return replace(
        preset,
        settings=replace(preset.settings, model=_whole(preset.settings.model)),
        voice=samples("voice", preset.voice),
        noise=samples("noise", preset.noise),
        dictionary=_whole(preset.dictionary),
    )


def _whole(path: str | None) -> str | None:
    return path and str(Path(path).absolute())
