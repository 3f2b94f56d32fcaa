"""The papers' figures and claims, reproduced."""

import inspect
from importlib import import_module
from typing import Any

import pandas as pd

from evolve.errors import check_choice


def reproduce(paper: str, **options: Any) -> pd.DataFrame:
    """Repeat a paper's experiments, draw its figures, and check its claims.

    Args:
        paper: `hemberg`, for the study of dependencies and operator-free GP by Hemberg et al. (2012). Or
            `looks`, for Looks's BOA programming.
        **options: `out` is the results folder, and `runs` the number of runs of each experiment. The others are
            those of `popstat reproduce --help`.

    Returns:
        A row for each of the paper's claims, with the columns `claim`, `found` and `verdict`.
    """
    check_choice("paper", paper, ("hemberg", "looks"))
    repeat = import_module(f"{__name__}.{paper}").reproduce
    for name in options:
        check_choice(f"{paper} option", name, inspect.signature(repeat).parameters)
    return repeat(**options)
