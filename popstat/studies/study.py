"""What `study` and `analyze` return. Drawing and pgmpy are slow to import, so each waits until it is used."""

from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from evolve.errors import InputError, printable, warn
from popstat.options import Names
from popstat.profile import Profile
from popstat.results import explanations, findings, following, story
from popstat.results.ancestry import ANCESTRY_TABLES
from popstat.results.explanations import Explanation
from popstat.results.last_report import LastReport
from popstat.results.reported import Reported
from popstat.results.study import TABLES, StudyTables
from popstat.store import PathLike
from popstat.store.layout import PROFILE
from popstat.store.records import Evidence
from popstat.studies.verdicts import built_in_procedure
from popstat.workers import Workers

if TYPE_CHECKING:
    from pgmpy.base import DAG
    from pgmpy.models import DiscreteBayesianNetwork

    from popstat.report.explorer import Explorer


class Study(StudyTables, Reported):
    """A study's tables, with the ways to show, explain and export them."""

    @cached_property
    def _evidence(self) -> Evidence:
        if "evidence" in self.folder.manifest:
            return super()._evidence
        return built_in_procedure(self.folder).evidence(self.folder, self.runs)  # none were stored

    @property
    def headline(self) -> str:
        """The verdicts in words."""
        return printable(findings.headline(self))

    def summary(self) -> str:
        """The problem, the set-up and the best program, then the answers to four questions, on one screen."""
        return self._current_summary()

    def report(self, jobs: int | None = 1, figures: bool = True) -> None:
        """Write the tables and the profile into the folder. What would come out the same is left as it is.

        Args:
            jobs: The processes that draw the figures; None is one for each core.
            figures: Whether to draw the figures and report.html too.
        """
        self._report("study", Workers(jobs), figures)

    def _summary(self) -> str:
        return story.summary(self)

    def _draw(self, last: LastReport, workers: Workers) -> None:
        from popstat.report.gallery import draw_study

        draw_study(self, last, workers, meanwhile=self._write_tables)

    def _write_page(self) -> None:
        from popstat.report.study_page import write_study_report

        write_study_report(self)

    def _write_tables(self) -> None:
        for name in TABLES:
            self.folder.write_table(f"{name}.csv", self.batches(name))
        for name in ANCESTRY_TABLES if self.has_parents else ():
            self.folder.write_table(f"{name}.csv", getattr(self, name))
        self._write_profile()

    def _write_profile(self) -> None:
        """Roles that were typed into the file carry over."""
        path, profile = self.folder.path / PROFILE, self.profile
        try:
            held = Profile.load(path).prior if path.exists() and path.stat().st_size else None
            if held and held.stated:
                profile = profile.with_roles(held.stated)
        except InputError as error:
            warn(f"{path} was edited, so it is left as it is ({error}); delete it to get a new one")
        else:
            self.folder.write(PROFILE, profile.to_json())

    def follow(self, fragment: str, commutative: Names | None = None) -> pd.DataFrame:
        """The `share` of the programs that hold a fragment, by `run` and `generation`.

        Args:
            fragment: Such as `(sin _)` or `mul(x, _)`, where `_` is any subtree.
            commutative: The functions whose arguments match in any order, or `none`. By default, those that
                the study used for its blocks.
        """
        commutative = self.commutative if commutative is None else commutative
        return following.follow(list(self.archives()), fragment, commutative)

    def network(self, run: int = 0, generation: int | None = None, view: str | None = None) -> "DAG":
        """One learned network, as a pgmpy DAG whose edges carry `relation` and `bits`.

        Args:
            run: Counted from 0.
            generation: By default the run's last.
            view: By default the study's first.
        """
        from popstat.report.network import Network
        from popstat.results import exports

        return exports.network(self, run, generation, view, Network)

    def explain(
        self,
        source: str | None = None,
        target: str | None = None,
        run: int = 0,
        generation: int | None = None,
        view: str | None = None,
    ) -> Explanation:
        """The combinations of symbols behind an edge, with example programs.

        Args:
            source: A position such as `r.0`, or a relative in the view `local`. By default, the strongest edge.
            target: The other end. By default, that of the strongest edge at `source`.
            run: Counted from 0.
            generation: By default the run's last.
            view: By default the one that is least misled by tree shape.
        """
        return explanations.explain(self, source, target, run, generation, view)

    def explorer(self, view: str | None = None, runs: list[int] | None = None) -> "Explorer":
        """In a notebook, the report's explorer of networks and blocks. `slider` is another name for it.

        Args:
            view: The one that it opens on. By default, the one that is least misled by tree shape.
            runs: Those that it offers, counted from 0. By default, all.
        """
        from popstat.report.explorer import Explorer

        return Explorer(self, view, runs)

    slider = explorer

    def model(
        self, run: int = 0, generation: int | None = None, view: str | None = None
    ) -> "DiscreteBayesianNetwork":
        """The same as `network` with its conditional tables fitted, for pgmpy's inference and sampling."""
        from popstat.results import exports

        return exports.fit_model(self, run, generation, view)

    def export(
        self, path: PathLike, run: int = 0, generation: int | None = None, view: str | None = None
    ) -> None:
        """Write `network` to the new file `path` as `.graphml` or `.dot`, or its fitted `model` as `.bif`."""
        from popstat.results import exports

        exports.export(self, path, run, generation, view)

    def _repr_html_(self) -> str:
        from popstat.report.displays import study_html

        return study_html(self)
