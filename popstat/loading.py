"""Stored results, opened again."""

from typing import Any

from evolve import InputError
from popstat.comparisons.comparison import Comparison
from popstat.contrasts.contrast import Contrast
from popstat.estimators.model import KIND_OF_FOLDER as KIND_OF_FIT
from popstat.options import Names
from popstat.results.comparison import KIND as COMPARISON
from popstat.results.contrast import KIND as CONTRAST
from popstat.store import Folder, PathLike
from popstat.studies.study import Study
from popstat.studies.verdicts import replace_verdicts

REPRODUCTION = "reproduction"  # the kind of a folder whose runs are in its subfolders


def load(path: PathLike) -> Study | Comparison | Contrast:
    """The Study, Comparison or Contrast in the results folder `path`."""
    folder = Folder.open(path)
    if folder.manifest["kind"] == REPRODUCTION:
        raise InputError(f"{folder.path} holds several comparisons; name one of its subfolders")
    if folder.manifest["kind"] == CONTRAST:
        return Contrast(folder)
    if folder.manifest["kind"] == KIND_OF_FIT:
        raise InputError(f"{folder.path} holds a fitted model, which has no report; open it with Model.load")
    return Comparison(folder) if folder.manifest["kind"] == COMPARISON else Study(folder)


def redraw(
    path: PathLike,
    *,
    problem: Any = None,
    experiments: int | None = None,
    commutative: Names | None = None,
    figures: bool = True,
    progress: bool = False,
) -> Study | Comparison | Contrast:
    """Write a results folder's tables, figures and report again, from its stored runs.

    A study without verdicts gets them, and so does one for which any option is given.

    Args:
        path: The results folder.
        problem: The problem that a study's runs faced, as for `study`. A built-in one need not be named.
        experiments: The most evaluations that experiments may take.
        commutative: The functions whose arguments may be swapped, or `none`.
        figures: Whether to draw the figures and report.html, besides the tables.
        progress: Whether to show a progress bar for experiments that take a while.
    """
    result = load(path)
    options = {"problem": problem, "experiments": experiments, "commutative": commutative}
    given = {name: value for name, value in options.items() if value is not None}
    if given and not isinstance(result, Study):
        raise InputError(
            f"{next(iter(given))} applies to a study, and {path} holds a {result.folder.manifest['kind']}"
        )
    with result.folder.locked():
        if isinstance(result, Study) and (given or "evidence" not in result.folder.manifest):
            replace_verdicts(result.folder, progress, **given)
        result.report(figures=figures)
    return result
