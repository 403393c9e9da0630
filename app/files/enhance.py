"""One file in, one cleaned file out. `voxsieve enhance` and the window's export both come here."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event

from voxsieve.app.files.atomic import whole_or_nothing
from voxsieve.app.files.formats import Encoding
from voxsieve.app.files.reader import AudioReader
from voxsieve.app.files.writer import AudioWriter
from voxsieve.dsp import Dictionary, Settings, enhance_blocks


class Cancelled(Exception):
    """The job was cancelled, and left nothing behind."""


def enhance_file(
    source: str | Path,
    target: str | Path,
    dictionary: Dictionary,
    settings: Settings,
    *,
    overwrite: bool = False,
    progress: Callable[[float], object] | None = None,
    cancel: Event | None = None,
) -> None:
    """Raises UserError or Cancelled. `progress` hears the share done, 0 to 1, in the calling thread."""
    with AudioReader(source) as reader, whole_or_nothing(target, overwrite=overwrite) as file:
        encoding = Encoding(reader.samplerate, reader.channels, Path(target).suffix[1:].upper(), "PCM_16")
        pieces = enhance_blocks(reader.blocks(), reader.samplerate, dictionary, settings)
        with AudioWriter(file, target, encoding) as writer, closing(pieces):
            done = 0
            for piece in pieces:
                if cancel and cancel.is_set():
                    raise Cancelled
                writer.write(piece)
                done += len(piece)
                if progress:
                    progress(done / max(reader.frames, 1))
