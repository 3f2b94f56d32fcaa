"""Where results go, so that those of other data are never replaced."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from evolve import InputError
from popstat.store.writing import PathLike


class OtherResults(InputError):
    """The place for results holds those of other data or settings, or files of the user's."""


class DefaultOut(os.PathLike[str]):
    """An `out` that the user did not name. It gives way to other results, as `NAME.2`, `NAME.3` and so on.

    A hyphen would make the second folder of the suite `nguyen` the first of the problem `nguyen-2`.
    """

    def __init__(self, name: str, suffix: str = "") -> None:
        self._name, self._suffix = Path(name), suffix
        self.first = self.path = self._numbered(1)

    def __fspath__(self) -> str:
        return str(self.path)

    def move(self, check: Callable[[Path], None]) -> None:
        """To the first place in use that `check` accepts, or else to the first that is free."""
        pattern = re.compile(rf"{re.escape(self._name.name)}\.(\d+){re.escape(self._suffix)}")
        found = (pattern.fullmatch(path.name) for path in self._name.parent.glob("*"))
        numbers = sorted({1, *(int(match[1]) for match in found if match)})
        for path in filter(os.path.exists, map(self._numbered, numbers)):
            with suppress(OtherResults):
                check(path)
                self.path = path
                return
        self.path = next(path for path in map(self._numbered, count(1)) if not os.path.lexists(path))

    def _numbered(self, number: int) -> Path:
        return Path(f"{self._name}{f'.{number}' if number > 1 else ''}{self._suffix}")


def choose_place(out: PathLike, check: Callable[[Path], None]) -> Path:
    """The path to write to. `check` raises `OtherResults` for one that must be left alone."""
    if isinstance(out, DefaultOut):
        out.move(check)
    else:
        check(Path(out).expanduser())
    return Path(out).expanduser()
