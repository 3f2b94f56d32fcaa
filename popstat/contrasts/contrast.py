"""What `contrast` returns. matplotlib is slow to import, so it waits until something is drawn."""

from evolve.errors import printable
from popstat.results import contrast
from popstat.results.contrast import KIND, TABLES, ContrastTables
from popstat.results.last_report import LastReport
from popstat.results.reported import Reported
from popstat.workers import Workers


class Contrast(ContrastTables, Reported):
    """A contrast's tables, with the ways to show them. `print` gives the summary."""

    @property
    def headline(self) -> str:
        """What differs, in words."""
        return printable(contrast.headline(self))

    def summary(self) -> str:
        """The set-ups, what differs and the main measures, as plain text that fits a screen."""
        return self._current_summary()

    def report(self, figures: bool = True, jobs: int | None = 1) -> None:
        """Write the tables into the folder. What would come out the same is left as it is.

        Args:
            figures: Whether to draw the figures and report.html too.
            jobs: The processes that draw the figures; None is one for each core.
        """
        self._report(KIND, Workers(jobs), figures)

    def _summary(self) -> str:
        return contrast.summary(self)

    def _write_tables(self) -> None:
        for name in TABLES:
            self.folder.write_table(f"{name}.csv", getattr(self, name))

    def _draw(self, last: LastReport, workers: Workers) -> None:
        from popstat.report.contrast_page import draw_contrast

        draw_contrast(self, last, workers, meanwhile=self._write_tables)

    def _write_page(self) -> None:
        from popstat.report.contrast_page import write_contrast_report

        write_contrast_report(self)

    def _repr_html_(self) -> str:
        from popstat.report.contrast_page import contrast_html

        return contrast_html(self)
