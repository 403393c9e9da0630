"""Pipes pass through temporary files, so that they are read and written exactly as files are."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files import FileName
from voxsieve.app.files.spool import Spool

STANDARD_OUTPUT = "standard output"


def is_pipe(name: FileName) -> bool:
    with blaming(name):
        return name == "-" or Path(name).is_fifo()


def input_name(name: FileName) -> str:
    return "standard input" if name == "-" else str(name)


def open_input(name: FileName) -> BinaryIO:
    """A file, a named pipe, or `-`."""
    with blaming(input_name(name)):
        if name == "-" and os.isatty(0):
            raise ValueError("is a terminal; pipe audio into it")
        return open(0 if name == "-" else name, "rb", closefd=name != "-")


def open_output() -> BinaryIO:
    """Standard output, as an object of its own, or Python would report a broken pipe again as it exits."""
    if os.isatty(1):
        raise UserError(f"{STANDARD_OUTPUT}: is a terminal; pipe it to a program or a file")
    with blaming(STANDARD_OUTPUT):
        return open(1, "wb", closefd=False)


def received(name: FileName, stack: ExitStack) -> Spool:
    """All that the pipe holds, for as long as `stack` lasts."""
    spool = _new(input_name(name), name, "", stack)
    with open_input(name) as pipe, blaming(f"{spool}: copying it to a temporary file"):
        shutil.copyfileobj(pipe, spool.file)
        spool.file.flush()
    return spool


def to_send(extension: str, stack: ExitStack) -> Spool:
    open_output().close()  # refuse a terminal before any work
    return _new(STANDARD_OUTPUT, "-", extension, stack)


def send(output: Spool) -> None:
    with blaming(output), output.view() as copy, open_output() as pipe:
        shutil.copyfileobj(copy, pipe)


def _new(name: str, pipe: FileName, extension: str, stack: ExitStack) -> Spool:
    from tempfile import TemporaryFile

    with blaming(name):
        return Spool(name, pipe, stack.enter_context(TemporaryFile(prefix="voxsieve-")), extension)
