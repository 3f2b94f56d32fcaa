"""The results folder: a manifest, one file for each finished task, and the tables drawn from them."""

import gzip
import io
import json
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, SupportsIndex

import pandas as pd

from evolve.errors import InputError, warn
from popstat.store.lock import locked
from popstat.store.manifest import FORMAT, MANIFEST, read_manifest
from popstat.store.places import OtherResults, choose_place
from popstat.store.writing import Content, PathLike, replace_file
from popstat.version import __version__

_PARTIAL = ".partial"
_LIBRARIES = ("deap", "pgmpy", "numba", "numpy", "pandas")
_REMEDY = "; repeat the command that made the folder"
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)

Conflict = Callable[["Folder"], str | None]


class Folder:
    """A results folder. Only the process that holds the lock writes, and every file appears whole or not at all."""

    def __init__(self, path: PathLike | None) -> None:
        """Without a path, a temporary folder that lasts as long as this object."""
        self.temporary = path is None
        self.path = Path(tempfile.mkdtemp(prefix="popstat-") if path is None else path).expanduser()
        self.manifest: dict[str, Any] = {}
        self._out = self.path if path is None else path
        self._written: set[str] = set()
        self._whole: set[tuple[str, int]] = set()  # names and checksums, since a test unpacks the whole file
        if self.temporary:
            weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A temporary folder goes with its object, so a copy or a pickle carries the files."""
        if not self.temporary:
            return super().__reduce_ex__(protocol)
        files = (file for file in self.path.rglob("[!.]*") if file.is_file())
        return _refilled, ({file.relative_to(self.path).as_posix(): file.read_bytes() for file in files},)

    @classmethod
    def open(cls, path: PathLike) -> "Folder":
        folder = cls(path)
        folder.manifest = read_manifest(folder.path)
        return folder

    def choose(self, kind: str, settings: Mapping[str, Any], conflict: Conflict | None = None) -> None:
        """Refuse a folder that holds other results or, if it is a default one, move on. Nothing is made.

        `conflict` takes a folder with this kind and these settings, and says why its results
        are other ones all the same, if they are.
        """
        asked = json.loads(json.dumps({"kind": kind, **settings}, default=_plain))
        self.path = choose_place(self._out, partial(_check_place, asked, conflict))

    @contextmanager
    def claim(
        self, kind: str, settings: Mapping[str, Any], conflict: Conflict | None = None
    ) -> Iterator[None]:
        """`choose` the folder and hold its lock. A new one is given up if the block fails with nothing stored."""
        self.choose(kind, settings, conflict)
        self._out = self.path
        is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        with self.locked():
            self.choose(kind, settings, conflict)  # another command may have come between
            if self.has(MANIFEST):
                self.manifest = read_manifest(self.path)
                self.note(format=FORMAT)  # what is added now may be past an older release
            else:
                versions = {"popstat": __version__} | {name: version(name) for name in _LIBRARIES}
                self.note(format=FORMAT, kind=kind, settings=settings, versions=versions)
            try:
                yield
            except BaseException:
                if _names(self.path) == {MANIFEST}:
                    (self.path / MANIFEST).unlink()
                    if is_new:
                        with suppress(OSError):
                            (self.path / ".lock").unlink(missing_ok=True)
                            self.path.rmdir()
                raise

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path)

    def note(self, **entries: Any) -> None:
        """Add entries to the manifest."""
        text = json.dumps(self.manifest | entries, indent=2, default=_plain)
        # Writing the same again would outdate the report.
        if text != json.dumps(self.manifest, indent=2) or not self.has(MANIFEST):
            self.write(MANIFEST, text.encode())
        self.manifest = json.loads(text)

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def finished(self, name: str, expected: bool = False) -> bool:
        """Whether a task's file is there and whole. One that is damaged, or `expected` and missing, is named."""
        try:
            return (expected or self.has(name)) and bool(self.read(name))
        except InputError as error:
            warn(f"{str(error).removesuffix(_REMEDY)}; making it again", stacklevel=2)
            return False

    def missing(self, names: Iterable[str]) -> list[int]:
        """The places of those tasks' files that are not `finished`."""
        return [place for place, name in enumerate(names) if not self.finished(name)]

    def write(self, name: str, content: Content) -> None:
        """A link in the file's place is replaced, not followed, since a folder may come from someone else."""
        replace_file(self.path / name, content, self.path / _PARTIAL)
        self._written.add(name)

    def keep(self, names: Iterable[str]) -> None:
        """These files count as written again."""
        self._written.update(names)

    def remove_stale(self, names: Iterable[str]) -> None:
        """Remove those of these files that an earlier command wrote, and this one has not written again."""
        for name in set(names) - self._written:
            (self.path / name).unlink(missing_ok=True)

    def read(self, name: str) -> bytes:
        """A task's file (`.npz` or `.json.gz`), after its checksums are tested."""
        if not self.has(name):
            raise InputError(f"{self.path / name} is missing{_REMEDY}")
        content = (self.path / name).read_bytes()
        if (tested := (name, zlib.crc32(content))) in self._whole:
            return content
        try:
            whole = (
                not zipfile.ZipFile(io.BytesIO(content)).testzip()
                if name.endswith(".npz")
                else gzip.decompress(content)
            )
        except _DAMAGE:
            whole = False
        if not whole:
            raise InputError(f"{self.path / name} is damaged{_REMEDY}")
        self._whole.add(tested)
        return content

    def write_record(self, name: str, record: Any) -> None:
        """Store a task's plain result (dicts, lists, numbers, text, arrays) under a `.json.gz` name."""
        self.write(name, encoded(record))

    def read_record(self, name: str) -> Any:
        return json.loads(gzip.decompress(self.read(name)))

    def write_table(self, name: str, table: pd.DataFrame | Iterable[pd.DataFrame]) -> None:
        """Write a table, whole or in parts, as CSV in which no text passes for a spreadsheet formula."""
        parts = [table] if isinstance(table, pd.DataFrame) else table
        self.write(name, (as_csv(part, header=not index) for index, part in enumerate(parts)))


def _check_place(asked: Mapping[str, Any], conflict: Conflict | None, path: Path) -> None:
    if path.is_file():
        raise OtherResults(f"{path} is a file, not a folder")
    if not (path / MANIFEST).is_file():
        if _names(path):
            raise OtherResults(
                f"{path} holds other files and no {MANIFEST}; restore that file, or choose another folder"
            )
        return
    try:
        manifest = read_manifest(path)
    except InputError as error:  # someone else's, a damaged one or a newer popstat's
        raise OtherResults(str(error)) from None
    held = {"kind": manifest["kind"], **manifest["settings"]}
    names = sorted({**asked, **held}, key=lambda name: name == "code")  # a setting is the plainer cause
    changed = [name for name in names if held.get(name) != asked.get(name)]
    causes = [_difference(name, held.get(name), asked.get(name)) for name in changed]
    if not causes and conflict and (cause := conflict(Folder.open(path))):
        causes.append(cause)
    if causes:
        raise OtherResults(f"{path} holds another {held['kind']} ({causes[0]}); choose another folder")


def _names(folder: Path) -> set[str]:
    """Without hidden files, such as locks."""
    return {file.name for file in folder.glob("[!.]*")}


def encoded(record: Any) -> bytes:
    """The content of a record's file."""
    return gzip.compress(json.dumps(record, default=_plain, separators=(",", ":")).encode(), 3, mtime=0)


def _refilled(files: Mapping[str, bytes]) -> Folder:
    folder = Folder(None)
    for name, content in files.items():
        folder.write(name, content)
    folder.manifest = read_manifest(folder.path)
    return folder


def _difference(name: str, held: Any, asked: Any) -> str:
    """`code` and `data` are fingerprints, and `problem` is a name with a fingerprint after `#`."""
    if name == "code":
        return "its runs were made by other code: yours, popstat's or a library's"
    if name == "data":
        return "it was made from other data"
    if name == "problem":
        held, asked = (str(problem).rpartition("#")[0] for problem in (held, asked))
        if held == asked:
            return f"the data, arguments or code of {held} have changed, or popstat has"
    if name == "guide":  # which is recorded only when it is off
        return f"it was made {'with' if held is None else 'without'} the guide"
    return f"{name} is {held} there, not {asked}"


def _plain(value: Any) -> Any:
    return value.tolist()  # numpy's arrays and scalars


def as_csv(table: pd.DataFrame, header: bool) -> bytes:
    table = table.copy()
    for column in table.select_dtypes(["object", "string", "category"]):
        cells = table[column].astype(object)
        risky = {cell: text for cell in cells.unique() if (text := _as_text(cell)) is not cell}
        table[column] = cells.where(~cells.isin(risky), cells.map(risky))
    return table.rename(columns=_as_text).to_csv(index=False, header=header, lineterminator="\n").encode()


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and pd.isna(pd.to_numeric(cell, errors="coerce")) else cell
