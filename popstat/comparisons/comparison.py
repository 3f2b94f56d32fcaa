"""What `compare` returns. matplotlib is slow to import, so it waits until something is drawn."""

from typing import Self

from evolve.errors import printable
from popstat.results import standings, typeset, winners
from popstat.results.comparison import KIND, ComparisonTables
from popstat.results.ioh import ioh_files
from popstat.results.last_report import LastReport
from popstat.results.latex_tables import latex_table
from popstat.results.reported import Reported
from popstat.store import Folder, PathLike
from popstat.workers import Workers


class Comparison(ComparisonTables, Reported):
    """A comparison's tables, with the ways to show them. `print` gives the summary."""

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The comparison in the results folder `path`."""
        return cls(Folder.open(path))

    @property
    def headline(self) -> str:
        """Who wins, by how much, and how surely."""
        return printable(winners.headline(self))

    def report(self, figures: bool = True, jobs: int | None = 1) -> None:
        """Write the tables into the folder. What would come out the same is left as it is.

        Args:
            figures: Whether to draw the figures and report.html too.
            jobs: The processes that draw the figures; None is one for each core.
        """
        self._report(KIND, Workers(jobs), figures)

    def _draw(self, last: LastReport, workers: Workers) -> None:
        from popstat.report.overviews import draw_comparison

        draw_comparison(self, last, workers, meanwhile=self._write_tables)

    def _write_page(self) -> None:
        from popstat.report.comparison_page import write_comparison_report

        write_comparison_report(self)

    def _write_tables(self) -> None:
        folder = self.folder
        for name in ("results", "curves", "tests", "best", "changes", "ranks", "targets"):
            folder.write_table(f"{name}.csv", getattr(self, name))
        folder.write_table("summary.csv", self.standings)
        folder.write("summary.tex", latex_table(standings.brief(self, self.problems)).encode())
        programs = typeset.latex_programs(self.best, self.best_formula, self.is_maximized)
        folder.write("best.tex", programs.encode())
        marks = standings.league_marks(self)
        folder.write_table("league.csv", marks)
        folder.write("league.tex", typeset.latex_league(marks, self.ranks, self.unit).encode())
        for name, text in ioh_files(self):
            folder.write(f"ioh/{name}", text)

    def summary(self) -> str:
        """What was compared, who wins and the standings, as plain text that fits a screen."""
        return self._current_summary()

    def _summary(self) -> str:
        return winners.summary(self) if self.records else "<Comparison of no runs>"

    def _repr_html_(self) -> str | None:
        from popstat.report.comparison_page import comparison_html

        return comparison_html(self) if self.records else None
