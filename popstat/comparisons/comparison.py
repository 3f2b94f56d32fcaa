"""What `compare` returns. matplotlib is slow to import, so it waits until something is drawn."""

import re
from typing import Self

from evolve.errors import printable
from popstat.results import typeset, winners
from popstat.results.comparison import ComparisonTables
from popstat.results.ioh import ioh_files
from popstat.store import Folder, PathLike
from popstat.store.folder import as_csv
from popstat.store.layout import figure_files

_PAGE_FILES = ("report.html", "ranks.tex", "tests.tex")
_IOH_FILE = re.compile(r"ioh/IOHprofiler_f\d+_a\d+\.(json|dat)")


class Comparison(ComparisonTables):
    """A comparison's tables, with the ways to show them. `print` gives the summary."""

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The comparison in the results folder `path`."""
        return cls(Folder.open(path))

    @property
    def headline(self) -> str:
        """Who wins, by how much, and how surely."""
        return printable(winners.headline(self))

    def report(self, figures: bool = True) -> None:
        """Write the tables into the folder, and with `figures` those and report.html too."""
        folder = self.folder
        if not figures and not self._is_as_written():
            folder.remove([*_PAGE_FILES, *self._drawn_figures()])
        self._write_tables()
        if figures:
            from popstat.report.comparison_page import write_comparison_report
            from popstat.report.overviews import save_figures

            with folder.redrawing(self._drawn_figures()):
                save_figures(self)
            with folder.redrawing(_PAGE_FILES):
                write_comparison_report(self)

    def _is_as_written(self) -> bool:
        path = self.folder.path / "results.csv"
        return path.exists() and path.read_bytes() == as_csv(self.results, header=True)

    def _drawn_figures(self) -> list[str]:
        """Of this command or an earlier one. A problem's two figures are known by the second's name."""
        names = {"ranks", "targets", "places"}
        for path in self.folder.path.glob("figures/*"):
            if found := re.fullmatch(r"(\d+-[A-Za-z0-9-]+)-trees", path.stem):
                names |= {found[0], found[1]}
        return figure_files(*(f"figures/{name}" for name in names))

    def _write_tables(self) -> None:
        folder = self.folder
        for name in ("results", "curves", "tests", "best", "changes", "ranks", "targets"):
            folder.write_table(f"{name}.csv", getattr(self, name))
        folder.write_table("summary.csv", self.standings)
        folder.write("summary.tex", typeset.latex_table(typeset.brief(self.standings, self.unit)).encode())
        folder.write("best.tex", typeset.latex_programs(self.best).encode())
        marks = typeset.marked(self.standings, self.tests, self.unit)
        folder.write_table("league.csv", marks)
        folder.write("league.tex", typeset.latex_league(marks, self.ranks, self.unit).encode())
        earlier = (f"ioh/{path.name}" for path in folder.path.glob("ioh/*"))
        with folder.redrawing(filter(_IOH_FILE.fullmatch, earlier)):
            for name, text in ioh_files(self):
                folder.write(f"ioh/{name}", text)

    def summary(self) -> str:
        """The verdicts, the standings and the pairs that differ, as plain text."""
        return str(winners.summary(self)) if self.records else "<Comparison of no runs>"

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str | None:
        from popstat.report.displays import comparison_html

        return comparison_html(self) if self.records else None
