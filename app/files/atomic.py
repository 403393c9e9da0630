"""Files that appear whole or not at all."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files import FileName


def check_parent(path: FileName) -> None:
    with blaming(path):
        if not Path(path).parent.is_dir():
            raise UserError(f"{path}: the folder {Path(path).parent} does not exist")


def check_target(path: FileName, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a path that `whole_or_nothing` would refuse."""
    check_parent(path)
    target = Path(path)
    with blaming(path):
        if target.exists() and not target.is_file():
            raise UserError(f"{path}: is a folder or a device, not a file")
        if os.path.lexists(path) and not overwrite:
            raise UserError(f"{path}: already exists; --force replaces it")


def _allowed_mode(source: FileName, group: int) -> int:
    """The permissions that leave a file of that group no more open to others than `source`."""
    with blaming(source):
        status = os.fstat(0) if source == "-" else Path(source).stat()
    if not stat.S_ISREG(status.st_mode):
        return 0o777
    others = status.st_mode & 0o007
    return 0o700 | (status.st_mode & 0o070 if status.st_gid == group else others << 3) | others


@contextmanager
def whole_or_nothing(
    path: FileName, *, overwrite: bool = False, made_from: Iterable[FileName] = ()
) -> Iterator[BinaryIO]:
    """Yield a hidden file beside `path` that takes its place only if the block ends without an exception.

    It is no more open than the file that it replaces, or than any that it is `made_from`.
    """
    check_target(path, overwrite=overwrite)
    target = Path(os.path.realpath(path))  # write through a link, not over it
    draft = target.with_name(f".voxsieve-{os.urandom(6).hex()}.part")
    with blaming(path):
        file = draft.open("x+b")
    try:
        with blaming(path):
            status = draft.stat()
            mode = stat.S_IMODE((target.stat() if target.exists() else status).st_mode)
            for source in made_from:
                mode &= _allowed_mode(source, status.st_gid)
            if mode != stat.S_IMODE(status.st_mode):
                with suppress(PermissionError):  # a disk that has no permissions, such as a recorder's card
                    draft.chmod(mode)
        yield file
        with blaming(path):
            file.flush()
            os.fsync(file.fileno())
            file.close()
            check_target(path, overwrite=overwrite)  # another program may have made it meanwhile
            draft.replace(target)
    finally:
        with suppress(OSError):  # a full disk fails once more as the buffer is flushed
            file.close()
        draft.unlink(missing_ok=True)
