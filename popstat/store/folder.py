"""The results folder: a manifest, one file for each finished task, and the tables drawn from them."""

import gzip
import io
import json
import shutil
import tempfile
import warnings
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, SupportsIndex

import pandas as pd

from evolve import InputError
from popstat.store.lock import locked
from popstat.store.writing import Content, PathLike, replace_file
from popstat.version import __version__

FORMAT = 2
MANIFEST = "manifest.json"
_PARTIAL = ".partial"
_LIBRARIES = ("deap", "pgmpy", "numba", "numpy", "pandas")
_REMEDY = "; repeat the command that made the folder"
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


class OtherResults(InputError):
    """The place for results holds those of other data or settings, or files of the user's."""


class Folder:
    """Only the process that holds the lock writes, and every file appears whole or not at all."""

    def __init__(self, path: PathLike | None) -> None:
        """Without a path, a temporary folder that lasts as long as this object."""
        self.temporary = path is None
        self.path = Path(tempfile.mkdtemp(prefix="popstat-") if path is None else path).expanduser()
        self.manifest: dict[str, Any] = {}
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
        folder._read_manifest()
        return folder

    @contextmanager
    def claim(self, kind: str, settings: Mapping[str, Any]) -> Iterator[None]:
        """Hold the lock on a folder that is new, or that has results of this kind with these settings."""
        settings = json.loads(json.dumps(settings, default=_plain))
        if self.path.is_file():
            raise OtherResults(f"{self.path} is a file, not a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.has(MANIFEST) and any(not file.name.startswith(".") for file in self.path.iterdir()):
            raise OtherResults(
                f"{self.path} holds other files and no {MANIFEST}; restore that, or choose another"
            )
        with self.locked():
            if self.has(MANIFEST):
                self._read_manifest()
                self._check_identity(kind, settings)
                self.note(format=FORMAT)  # what is added now may be past an older release
            else:
                versions = {"popstat": __version__} | {name: version(name) for name in _LIBRARIES}
                self.note(format=FORMAT, kind=kind, settings=settings, versions=versions)
            yield

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path)

    def note(self, **entries: Any) -> None:
        """Add entries to the manifest."""
        text = json.dumps(self.manifest | entries, indent=2, default=_plain)
        self.write(MANIFEST, text.encode())
        self.manifest = json.loads(text)

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def finished(self, name: str, expected: bool = False) -> bool:
        """Whether a task's file is there and whole. One that is damaged, or `expected` and missing, is named."""
        try:
            return (expected or self.has(name)) and bool(self.read(name))
        except InputError as error:
            warnings.warn(f"{str(error).removesuffix(_REMEDY)}; making it again", stacklevel=2)
            return False

    def write(self, name: str, content: Content) -> None:
        """A link in the file's place is replaced, not followed, since a folder may come from someone else."""
        replace_file(self.path / name, content, self.path / _PARTIAL)

    def read(self, name: str) -> bytes:
        """A task's file (`.npz` or `.json.gz`), after its checksums are tested."""
        if not self.has(name):
            raise InputError(f"{self.path / name} is missing{_REMEDY}")
        content = (self.path / name).read_bytes()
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

    def _read_manifest(self) -> None:
        path = self.path / MANIFEST
        if not self.has(MANIFEST):
            raise InputError(f"{self.path} is not a results folder: it has no {MANIFEST}")
        try:
            self.manifest = json.loads(path.read_bytes())
            newer = self.manifest["format"] > FORMAT
            self.manifest["kind"], self.manifest["settings"]
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path} is damaged, or is not popstat's; restore it, or choose another folder"
            ) from None
        if newer:
            raise InputError(
                f"{path} has format {self.manifest['format']}, from a newer popstat; upgrade to open it"
            )

    def _check_identity(self, kind: str, settings: Mapping[str, Any]) -> None:
        held = {"kind": self.manifest["kind"], **self.manifest["settings"]}
        asked = {"kind": kind, **settings}
        for name in sorted(asked | held, key=lambda name: name == "code"):  # a setting is the plainer cause
            if held.get(name) != (value := asked.get(name)):
                difference = _difference(name, held.get(name), value)
                raise OtherResults(
                    f"{self.path} holds another {held['kind']} ({difference}); choose another folder"
                )


def encoded(record: Any) -> bytes:
    """The content of a record's file."""
    return gzip.compress(json.dumps(record, default=_plain, separators=(",", ":")).encode(), 3, mtime=0)


def _refilled(files: Mapping[str, bytes]) -> Folder:
    folder = Folder(None)
    for name, content in files.items():
        folder.write(name, content)
    folder._read_manifest()
    return folder


def _difference(name: str, held: Any, asked: Any) -> str:
    """`code` and `data` are stamps, and `problem` is a name with a stamp after `#`."""
    if name == "code":
        return "its runs were made by other code: yours, popstat's or a library's"
    if name == "data":
        return "it was made from other data"
    if name == "problem":
        held, asked = (str(problem).rpartition("#")[0] for problem in (held, asked))
        if held == asked:
            return f"the data, arguments or code of {held} have changed, or popstat has"
    return f"{name} is {held} there, not {asked}"


def _plain(value: Any) -> Any:
    return value.tolist()  # numpy's arrays and scalars


def as_csv(table: pd.DataFrame, header: bool) -> bytes:
    table = table.copy()
    for column in table.select_dtypes(["object", "string", "category"]):
        table[column] = table[column].map({cell: _as_text(cell) for cell in table[column].unique()})
    return table.rename(columns=_as_text).to_csv(index=False, header=header, lineterminator="\n").encode()


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and pd.isna(pd.to_numeric(cell, errors="coerce")) else cell
