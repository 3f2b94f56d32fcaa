"""A fit's figure and its report.html."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from popstat.plots.fits import plot_calibration, plot_curve, plot_front, plot_predictions, plot_residuals
from popstat.plots.style import evenly_spaced
from popstat.report.figures import saved_panels
from popstat.report.frame import write_page
from popstat.store import Folder

MOST_DOTS = 1000
MOST_CHANCES = 50_000


def fit_report(
    files: Mapping[str, bytes],
    front: pd.DataFrame,
    rows: pd.DataFrame,
    target: str,
    measure: str,
    curve: tuple[str, Callable[[np.ndarray], np.ndarray]] | None,
    **values: Any,
) -> dict[str, bytes]:
    """A fit's `files`, with the report and its figure. `rows` are as the plots take them; `values` fill the page.

    A formula of one variable has a `curve`: that variable's column, and the formula as a function of it.
    """
    folder = Folder(None)  # a fit's own folder takes all its files at once, or none
    for name, content in files.items():
        folder.write(name, content)
    has_classes = "class" in rows
    drawn = rows.iloc[evenly_spaced(len(rows), MOST_CHANCES if has_classes else MOST_DOTS)]
    heights = [2.3] * (2 if has_classes else 4 if curve else 3)
    with saved_panels(folder, "figures/fit", drawn.reset_index(allow_duplicates=True), heights) as panels:
        if curve:
            column, formula = curve
            plot_curve(drawn, formula, (column, target), panels.pop(0).subplots())
        plot_front(front, measure, panels[0].subplots())
        if has_classes:
            plot_calibration(drawn, panels[1].subplots())
        else:
            plot_predictions(drawn, panels[1].subplots())
            plot_residuals(drawn, panels[2].subplots())
    columns = {"class": "class", "size": "size", "train_error": "training", "test_error": "held out"}
    shown = front.filter(columns).rename(columns=columns)
    shown = shown.assign(chosen=front.chosen.map({True: "yes", False: ""}), formula=front.formula)
    write_page(
        folder,
        "fit",
        title=f"A formula for {target}",
        front=shown,
        measure=measure,
        has_classes=has_classes,
        has_curve=curve is not None,
        has_error_bars="error_bar" in rows,
        has_weights="weight" in rows,
        has_outliers=not has_classes and rows.outlier.any(),
        sample=len(drawn) if len(drawn) < len(rows) else 0,
        **values,
    )
    written = (file for file in folder.path.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder.path).as_posix(): file.read_bytes() for file in written}
