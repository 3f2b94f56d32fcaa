"""A study while it is being made, and what it tells the user before it has any networks."""

import sys
from collections.abc import Iterable
from typing import Any

from popstat.results.passages import Passage, passage_lines
from popstat.results.solution import SolutionText
from popstat.results.study import StudyTables
from popstat.store import Folder
from popstat.store.records import RunEvidence

_FIRST = "First findings, on how the runs went:"


class UnfinishedStudy(StudyTables):
    """Only its diagnosis and its solution can be read. `contents` are what the manifest will say."""

    def __init__(self, folder: Folder, contents: dict[str, Any], on_runs: RunEvidence) -> None:
        planned = Folder(folder.path)
        planned.manifest = folder.manifest | {"solution": None} | contents
        if "advice" not in contents:
            planned.manifest.pop("advice", None)  # it is about an earlier command's runs
        super().__init__(planned)
        self._evidence: Any = on_runs

    def tell_flaws(self) -> list[str]:
        """Those that the runs alone show. It is too early to say that there are none."""
        if self.diagnosis.empty:
            return []
        _tell(_FIRST, map(Passage, self.diagnosed.flaws))
        return self.diagnosed.flaws

    def tell_other_flaws(self, told: list[str]) -> None:
        """The reference solution may show that a function is missing."""
        if flaws := [flaw for flaw in self.diagnosed.flaws if flaw not in told]:
            _tell("More on how the runs went:" if told else _FIRST, map(Passage, flaws))

    def tell_parts(self) -> None:
        _tell("What a solution needs:", SolutionText(self).findings[:2])

    def tell_advice(self) -> None:
        _tell("What to change:", [passage for passage in self.diagnosed.passages if passage.is_advice])


def _tell(heading: str, passages: Iterable[Passage]) -> None:
    """It goes with the progress bars, so that the output holds each finding only once."""
    lines = [line for passage in passages for line in passage_lines(passage, ["Command"])]
    print("", heading, *lines, "", sep="\n", file=sys.stderr, flush=True)
