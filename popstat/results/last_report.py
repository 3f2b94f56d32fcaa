"""What a folder's report was last made from, so that nothing in it is made again while that is unchanged."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zlib import crc32

from evolve.fingerprint import data_fingerprint
from popstat.store.drawn import drawn_files, figure_files
from popstat.store.folder import Folder

_FILE = ".last-report.json"
_LIBRARIES = ("jinja2", "matplotlib", "numpy", "pandas", "pgmpy", "scipy")
_PACKAGES = [Path(__file__).parents[2] / name for name in ("evolve", "popstat")]
_SOURCES = (".py", ".html", ".css", ".js")
# Taken on import, since an upgrade may replace the files under a running process.
_CODE = data_fingerprint(
    file.read_bytes()
    for package in _PACKAGES
    for file in sorted(package.rglob("*"))
    if file.suffix in _SOURCES
)


class LastReport:
    """The record of a folder's last report. A file counts as unchanged while its size and its times of change are.

    No copy or archive keeps all of those. So a folder that comes from someone else is drawn afresh, and none of
    its drawings gets into a new page.
    """

    def __init__(self, folder: Folder, missing_runs: Sequence[str]) -> None:
        self._folder = folder
        # The result in hand may have been read long ago, and the folder's record is then of another result.
        self._result = data_fingerprint([json.dumps(folder.manifest), *missing_runs])
        self._held: dict[str, Any] = {}
        self._figures: dict[str, str] = {}
        with suppress(OSError, ValueError):
            held = json.loads((folder.path / _FILE).read_bytes())
            self._held = held if isinstance(held, dict) and held.get("code") == self._code else {}

    @property
    def summary(self) -> str | None:
        """The result's summary, if nothing has changed since."""
        is_unchanged = self._held.get("result") == self._result and self._held.get("files") == self._stamps()
        return self._held.get("summary") if is_unchanged else None

    def is_current(self, figures: bool) -> bool:
        """Whether the tables, and any `figures` with their page, would come out as they are."""
        return self.summary is not None and (not figures or self._held.get("style") == _style())

    def lacks(self, name: str, data: str) -> bool:
        """Whether a figure must be drawn, given a fingerprint of its `data`. If not, its files are kept."""
        self._figures[name] = key = data_fingerprint([data, _style()])
        if self._held.get("figures", {}).get(name) != key or not self._is_untouched(name):
            return True
        self._folder.keep(figure_files(name))
        return False

    @contextmanager
    def redrawing(self, kind: str, figures: bool) -> Iterator[None]:
        """The block writes the tables and any `figures`. The drawn files that it leaves out are then removed.

        Without `figures`, the earlier ones stay as long as no table has changed.
        """
        before = None if figures else self._table_checksums()
        yield
        if figures or before != self._table_checksums():
            self._folder.remove_stale(drawn_files(self._folder.path, kind))

    def replace(self, summary: str, figures: bool) -> None:
        """Once the report is whole."""
        kept = {name: key for name, key in self._held.get("figures", {}).items() if self._is_untouched(name)}
        record: Mapping[str, Any] = {
            "code": self._code,
            "result": self._result,
            "files": self._stamps(),
            "style": _style() if figures else None,
            "figures": kept | self._figures,
            "summary": summary,
        }
        self._folder.write(_FILE, json.dumps(record))

    def _is_untouched(self, figure: str) -> bool:
        stamps = self._held.get("files", {})
        return all(stamps.get(file) == _stamp(self._folder.path / file) for file in figure_files(figure))

    @cached_property
    def _code(self) -> str:
        return data_fingerprint([_CODE, *map(version, _LIBRARIES)])

    def _stamps(self) -> dict[str, list[int]]:
        root = self._folder.path
        return {
            file.relative_to(root).as_posix(): _stamp(file) for file in root.rglob("[!.]*") if file.is_file()
        }

    def _table_checksums(self) -> dict[Path, int]:
        return {path: crc32(path.read_bytes()) for path in self._folder.path.glob("*.csv") if path.is_file()}


def _stamp(file: Path) -> list[int]:
    try:
        status = file.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def drawing_settings() -> dict[str, Any]:
    """The user's settings for matplotlib. Which backend shows figures has no effect on files."""
    import matplotlib

    names = (name for name in matplotlib.rcParams if not name.startswith(("backend", "interactive")))
    return {name: matplotlib.rcParams[name] for name in names}


def _style() -> str:
    return data_fingerprint([repr(drawing_settings())])
