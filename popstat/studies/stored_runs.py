"""A folder's runs, as the analyses read them."""

from collections.abc import Mapping, Sequence
from typing import Any

from evolve import Population, Problem
from popstat.evidence.evaluator import translated
from popstat.store import Folder
from popstat.store.archive import Archive
from popstat.store.layout import DATA, archive_file


class StoredRuns(Sequence[Mapping[int, Population]]):
    """A folder's runs, each read when it is used, in the problem's language if there is a problem."""

    def __init__(self, folder: Folder, runs: int, problem: Problem | None) -> None:
        self._folder = folder
        self._runs = range(runs)
        self._problem = problem

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, run: Any) -> Any:
        content = self._folder.read(archive_file(DATA, self._runs[run]))
        return Archive(content) if self._problem is None else _TranslatedArchive(content, self._problem)


class _TranslatedArchive(Archive):
    """A packed run whose populations come in a problem's language."""

    def __init__(self, content: bytes, problem: Problem) -> None:
        super().__init__(content)
        self._language = problem.language

    def __getitem__(self, generation: int) -> Population:
        return translated(super().__getitem__(generation), self._language)
