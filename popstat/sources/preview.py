"""The reading step alone, as `--dry-run` does it."""

from typing import Any

from popstat.options import Names
from popstat.sources.problems import coded_table, table_problem
from popstat.sources.reading import Hints, Reading
from popstat.sources.runs import read_runs


def preview(
    *sources: Any,
    target: str | None = None,
    ignore: Names = (),
    weights: str | None = None,
    error_bars: str | None = None,
    hints: Hints | None = None,
) -> Reading:
    """Show how inputs would be read, as `--dry-run` does. Print the result to see it. Nothing is run or written.

    Args:
        *sources: Logs of programs, as for `analyze`. If `target` is given, tables of data.
        target: The tables' column to predict.
        ignore: The tables' columns to leave out.
        weights: Their column of weights, as for `fit`.
        error_bars: Their column of error bars, as for `fit`.
        hints: A `Hints`, to correct how they are read.
    """
    reading = Reading(hints)
    if target is None:
        read_runs(*sources, reading=reading)
        return reading
    for table in sources:
        if weights is None and error_bars is None:
            table_problem(table, target, ignore, reading=reading)
        else:
            coded_table(table, target, ignore, reading, weights=weights, error_bars=error_bars)
    return reading
