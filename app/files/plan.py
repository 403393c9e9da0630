"""Decides which file becomes which, and finds every clash before any work starts."""

# os.path keeps names as they were typed, and answers False where pathlib would raise.
# ruff: noqa: PTH100, PTH110, PTH112, PTH113, PTH116, PTH118, PTH202, PTH207, PTH208

import glob
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files import FileName
from voxsieve.app.files.atomic import check_parent, check_target
from voxsieve.app.files.formats import CONTAINERS, container_for, extension
from voxsieve.app.files.guard import Guard

# Those that are read but not written become WAV, or if they may hold a picture, Matroska.
VIDEO_EXTENSIONS = {"3gp", "avi", "flv", "m2ts", "mpeg", "mpg", "mts", "mxf", "wmv"}
AUDIO_EXTENSIONS = {"aac", "ac3", "amr", "ape", "mp2", "snd", "sph", "voc", "wave", "wma", "wv"}
MEDIA_EXTENSIONS = {*CONTAINERS, *VIDEO_EXTENSIONS, *AUDIO_EXTENSIONS}


@dataclass
class FileTask:
    """`outputs` holds "target", and maybe "residual" and "plot". A task with a `problem` must not run."""

    source: FileName
    outputs: dict[str, FileName] = field(default_factory=dict)
    problem: str | None = None

    @property
    def size(self) -> int:
        return os.path.getsize(self.source) if os.path.isfile(self.source) else 0

    def is_finished(self) -> bool:
        return all(path != "-" and os.path.isfile(path) for path in self.outputs.values())

    def check(self, *, overwrite: bool) -> None:
        """Raise a UserError for what can be known without reading any audio."""
        if self.problem:
            raise UserError(self.problem)
        if self.source != "-":
            with blaming(self.source):
                os.stat(self.source)
        for path in self.outputs.values():
            if path != "-" and os.path.lexists(path):
                check_target(path, overwrite=overwrite)


def recordings_in(folder: str, output_folders: Iterable[str] = ()) -> list[str]:
    """The recordings in a folder tree, by name. Hidden files and an earlier run's outputs are left out."""
    barred = {os.path.realpath(output) for output in output_folders} - {os.path.realpath(folder)}
    if found := list(_walk(folder, barred)):
        return found
    raise UserError(f"{folder}: the folder holds no audio files")


def _walk(folder: str, barred: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in barred:
        return
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        yield folder  # to be reported, like a file that cannot be opened
        return
    for name in names:
        path = os.path.join(folder, name)
        if os.path.isdir(path):
            yield from _walk(path, barred | {real})  # a link may lead back up
        elif extension(name) in MEDIA_EXTENSIONS:
            yield path


def expanded(names: Iterable[str]) -> list[str]:
    """With `*` and `?` filled in, which Windows leaves to each program. A file so named comes first."""
    return [
        path
        for name in names
        for path in (not os.path.lexists(name) and sorted(glob.glob(name.replace("[", "[[]")))) or [name]
    ]


def names_a_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or os.path.isdir(name)


def plan(inputs: Sequence[str], places: dict[str, str], audio_extension: str | None) -> list[FileTask]:
    """One task for each recording. `places` gives a file or a folder for each kind of output."""
    inputs = list({os.path.abspath(name): name for name in inputs}.values())
    is_batch = len(inputs) > 1 or os.path.isdir(inputs[0])
    folders = {kind: place for kind, place in places.items() if is_batch or names_a_folder(place)}
    for kind, place in places.items():
        check_parent(place)
        if kind in folders:
            _check_folder(place)
        else:
            _check_file(kind, place, audio_extension)

    tasks = []
    for source, relative in _sources(inputs, list(folders.values())):
        task = FileTask(source, dict(places))
        for kind, folder in folders.items():
            name = _renamed(relative, "png" if kind == "plot" else audio_extension)
            task.outputs[kind] = os.path.join(folder, name)
        tasks.append(task)
    return tasks


def _renamed(relative: Path, wanted: str | None) -> str:
    if wanted is None and extension(relative) in CONTAINERS:
        return str(relative)
    stem = relative.with_suffix("") if extension(relative) in MEDIA_EXTENSIONS else relative
    return f"{stem}.{wanted or ('mkv' if extension(relative) in VIDEO_EXTENSIONS else 'wav')}"


def _sources(inputs: Sequence[str], output_folders: list[str]) -> Iterator[tuple[str, Path]]:
    """Each recording, and its path below an output folder."""
    for name in inputs:
        own_name = Path(os.path.abspath(name)).name
        if not os.path.isdir(name):
            yield name, Path(own_name)
            continue
        for path in recordings_in(name, output_folders):
            is_mirrored_whole = len(inputs) > 1 or path == name
            yield path, Path(own_name if is_mirrored_whole else "", os.path.relpath(path, name))


def _check_folder(place: str) -> None:
    looks_like_a_file = place == "-" or os.path.exists(place) or extension(place) in (*CONTAINERS, "png")
    if looks_like_a_file and not names_a_folder(place):
        raise UserError(f"{place}: several inputs need a folder, not one file")


def _check_file(kind: str, place: str, audio_extension: str | None) -> None:
    if kind == "plot":
        if extension(place) != "png":
            raise UserError(f"{place}: a plot's name must end in .png")
    elif place != "-":
        if not extension(place):
            raise UserError(f"{place}: add an extension such as .wav for a file, or a / for a folder")
        container_for(place)
        if audio_extension not in (None, extension(place)):
            raise UserError(f"{place}: its extension disagrees with --format {audio_extension}")


def mark_clashes(tasks: Sequence[FileTask], guard: Guard) -> None:
    """Give a problem to each task that would write over a file being read, or share an output's name."""
    writers = defaultdict(list)
    for task in tasks:
        try:
            guard.check(*task.outputs.values())
        except UserError as error:
            task.problem = str(error)
        for path in task.outputs.values():
            # Many disks take names that differ only in case or accent encoding for the same.
            writers[unicodedata.normalize("NFC", os.path.realpath(path)).casefold()].append((task, path))
    for sharers in writers.values():
        for (task, path), (other, _) in zip(sharers, sharers[1:] + sharers[:1], strict=True):
            if other is not task:
                task.problem = f"{task.source}: its output {path} would also be that of {other.source}"
            elif len(sharers) > 1:
                task.problem = f"{path}: is given for two different outputs"
