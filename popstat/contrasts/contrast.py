"""What `contrast` returns. matplotlib is slow to import, so it waits until something is drawn."""

from evolve.errors import printable
from popstat.results import contrast
from popstat.results.contrast import KIND, TABLES, ContrastTables


class Contrast(ContrastTables):
    """A contrast's tables, with the ways to show them. `print` gives the summary."""

    @property
    def headline(self) -> str:
        """What differs, in words."""
        return printable(contrast.headline(self))

    def summary(self) -> str:
        """The set-ups, what differs and the main measures, as plain text that fits a screen."""
        return printable(contrast.summary(self))

    def report(self, figures: bool = True) -> None:
        """Write the tables into the folder, and with `figures` the figures and report.html too."""
        with self.folder.redrawing(KIND, figures):
            for name in TABLES:
                self.folder.write_table(f"{name}.csv", getattr(self, name))
            if figures:
                from popstat.report.contrast_page import write_contrast_report

                write_contrast_report(self)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from popstat.report.contrast_page import contrast_html

        return contrast_html(self)
