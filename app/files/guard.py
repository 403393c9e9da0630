"""The one check that a command never writes over a file that it reads. Importing it loads nothing heavy."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from voxsieve import assets
from voxsieve.app.errors import UserError
from voxsieve.app.files import FileName
from voxsieve.app.presets import Preset
from voxsieve.app.samples import locate_sample

STANDARD_INPUT, STANDARD_OUTPUT = 0, 1


class Guard:
    """Knows `inputs`, the samples, dictionary and model that `preset` names, and voxsieve's own files.

    It goes by identity, so no link or spelling gets past. `-` is the file that a stream is redirected to.
    """

    def __init__(self, inputs: Iterable[FileName] = (), preset: Preset | None = None) -> None:
        preset = preset or Preset()
        read = [
            *Path(assets.__file__).parent.iterdir(),
            *(locate_sample("voice", name) for name in preset.voice),
            *(locate_sample("noise", name) for name in preset.noise),
            *filter(None, [preset.dictionary, preset.settings.model]),
            *inputs,
        ]
        self._read = {identity: name for name in read if (identity := _identity(name, STANDARD_INPUT))}

    def check(self, *outputs: FileName) -> None:
        """Raise a UserError if any of them is a file being read."""
        for output in outputs:
            if (identity := _identity(output, STANDARD_OUTPUT)) in self._read:
                raise UserError(f"{output}: is the input {self._read[identity]}, which is never overwritten")


def _identity(name: FileName, stream: int) -> tuple[int, int] | None:
    try:
        status = os.fstat(stream) if name == "-" else Path(name).stat()
    except (OSError, ValueError):  # nothing there to lose; whoever opens it reports the cause
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
