"""What the results of a study, a comparison and a contrast share: a summary, and a report in their folder."""

from abc import ABC, abstractmethod

from evolve.errors import printable
from popstat.results.last_report import LastReport
from popstat.store import Folder
from popstat.workers import Workers


class Reported(ABC):
    """A result whose report is written only where its folder has changed."""

    folder: Folder
    _lacks_runs = False  # they may have been added since, and the folder's record is then of another result

    def _report(self, kind: str, workers: Workers, figures: bool) -> None:
        last = LastReport(self.folder)
        if not self._lacks_runs and last.is_current(figures):
            return
        with last.redrawing(kind, figures):
            if figures:
                self._draw(last, workers)
            else:
                self._write_tables()
        if figures:
            self._write_page()
        if not self._lacks_runs:
            last.replace(self._summary(), figures)

    def _current_summary(self) -> str:
        stored = None if self.folder.temporary or self._lacks_runs else LastReport(self.folder).summary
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
