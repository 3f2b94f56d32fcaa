"""What the results of a study, a comparison and a contrast share: a summary, and a report in their folder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from evolve.errors import printable
from popstat.results.last_report import LastReport
from popstat.store import Folder
from popstat.workers import Workers


class Reported(ABC):
    """A result whose report is written only where its folder has changed."""

    folder: Folder
    _missing_runs: Sequence[str] = ()  # when the result was read

    def _report(self, kind: str, workers: Workers, figures: bool) -> None:
        last = self._last_report()
        if last.is_current(figures):
            return
        with last.redrawing(kind, figures):
            if figures:
                self._draw(last, workers)
            else:
                self._write_tables()
        if figures:
            self._write_page()
        last.replace(self._summary(), figures)

    def _last_report(self) -> LastReport:
        return LastReport(self.folder, self._missing_runs)

    def _current_summary(self) -> str:
        stored = None if self.folder.temporary else self._last_report().summary
        return printable(stored or self._summary())

    @abstractmethod
    def _summary(self) -> str: ...

    @abstractmethod
    def _write_tables(self) -> None: ...

    @abstractmethod
    def _draw(self, last: LastReport, workers: Workers) -> None:
        """The figures that the `last` report lacks, and the tables."""

    @abstractmethod
    def _write_page(self) -> None: ...

    def __repr__(self) -> str:
        return self._current_summary()
