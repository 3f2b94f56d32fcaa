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
    """Open the results folder `path`, and return the `Study`, `Comparison` or `Contrast` that it holds."""
    folder = Folder.open(path)
    if folder.manifest["kind"] == REPRODUCTION:
        raise InputError(f"{folder.path} holds several comparisons; name one of its subfolders")
    if folder.manifest["kind"] == CONTRAST:
        return Contrast(folder)
    if folder.manifest["kind"] == KIND_OF_FIT:
        raise InputError(
            f"{folder.path} holds a fitted model, whose report cannot be redrawn; "
            "repeat `popstat fit`, or open the model with Model.load"
        )
    return Comparison(folder) if folder.manifest["kind"] == COMPARISON else Study(folder)


def redraw(
    path: PathLike,
    *,
    problem: Any = None,
    experiments: int | None = None,
    commutative: Names | None = None,
    figures: bool = True,
    jobs: int | None = None,
    progress: bool = False,
) -> Study | Comparison | Contrast:
    """Write a results folder's tables, figures and report again, from its stored runs, as `popstat report` does.

    A study's findings are tested if they have not been yet. They are tested again if you give `problem`,
    `experiments` or `commutative`.

    Args:
        path: The results folder.
        problem: The problem that the runs were solving, as for `study`. A built-in one need not be named.
        experiments: The evaluations that may be spent on testing findings by changing programs.
        commutative: The functions whose arguments may be swapped, or `none`.
        figures: Whether to draw the figures and report.html, besides the tables.
        jobs: The processes that draw the figures; by default one for each core.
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
        result.report(figures=figures, jobs=jobs)
    return result
