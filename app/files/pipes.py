"""Pipes pass through temporary files, so that they are read and written exactly as files are."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files import FileName
from voxsieve.app.files.plan import Job


@dataclass(frozen=True)
class Spool:
    """A temporary file that goes by its pipe's name in messages."""

    name: str
    path: Path

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return self.name


def is_pipe(name: FileName) -> bool:
    with blaming(name):
        return name == "-" or Path(name).is_fifo()


def spool(job: Job, extension: str, stack: ExitStack) -> Spool | None:
    """Swap the job's pipes for files that last as long as `stack`. Returns the one to `send`, if any."""
    output = None
    for kind, path in job.outputs.items():
        if path == "-":
            if os.isatty(1):
                raise UserError("standard output: is a terminal; pipe it to a program or a file")
            output = job.outputs[kind] = _new("standard output", f"output.{extension}", stack)
    if is_pipe(job.source):
        is_standard = job.source == "-"
        copy = _new("standard input" if is_standard else str(job.source), "input", stack)
        with blaming(copy), open(0 if is_standard else job.source, "rb", closefd=not is_standard) as pipe:
            if pipe.isatty():
                raise ValueError("is a terminal; pipe audio into it")
            with blaming(f"{copy}: copying it to {copy.path}"), copy.path.open("wb") as file:
                shutil.copyfileobj(pipe, file)
        job.source = copy
    return output


def _new(name: str, file_name: str, stack: ExitStack) -> Spool:
    from tempfile import TemporaryDirectory

    with blaming(name):
        return Spool(name, Path(stack.enter_context(TemporaryDirectory(prefix="voxsieve-")), file_name))


def send(output: Spool) -> None:
    # A file object of its own, or Python would report a broken pipe once more as it exits.
    with blaming(output), output.path.open("rb") as copy, open(1, "wb", closefd=False) as pipe:
        shutil.copyfileobj(copy, pipe)
