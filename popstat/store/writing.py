"""The one way in which a file is written: whole, or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

PathLike = str | os.PathLike[str]
Content = str | bytes | Iterable[bytes]


def write_file(path: PathLike, content: Content) -> None:
    """Write a file that the user named, and the folders above it. If that fails, the old file is as it was.

    Text is written as UTF-8. A link stays a link, and the file that it points to is replaced. A file that is
    replaced keeps its permissions, and one that is read-only is refused.
    """
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():  # a pipe or a device, which holds nothing that could be lost
        path.write_bytes(b"".join(_parts(content)))
        return
    check_writable(path)
    target = Path(os.path.realpath(path))
    replace_file(target, content, target.with_name(f".partial-{uuid.uuid4().hex}"))


def check_writable(path: Path) -> None:
    """Raise now what writing `path` would raise after the work is done."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest != path and not nearest.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(nearest))
    if not os.access(nearest, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def replace_file(target: Path, content: Content, partial: Path) -> None:
    """Write `partial`, which no other writer may be using, and rename it to `target`."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            if target.is_file():
                with suppress(OSError):  # some file systems have no permissions
                    shutil.copymode(target, partial)
            file.writelines(_parts(content))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _parts(content: Content) -> Iterable[bytes]:
    if isinstance(content, str):
        return [content.encode()]
    return [content] if isinstance(content, bytes) else content
