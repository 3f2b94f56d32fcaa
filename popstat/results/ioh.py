"""A comparison's curves in IOHprofiler's format, which IOHinspector loads."""

import json
from collections.abc import Iterator

from popstat.results.comparison import ComparisonTables
from popstat.store.records import RunRecord
from popstat.version import __version__

_COLUMNS = ["evaluations", "raw_y"]


def ioh_files(comparison: ComparisonTables) -> Iterator[tuple[str, str]]:
    """The name and text of each file. Problems and algorithms go by number, and are named inside."""
    results = comparison.results
    numbers = results.assign(
        function=results.problem.factorize()[0] + 1, number=results.algorithm.factorize()[0] + 1
    )
    for (function, number), rows in numbers.groupby(["function", "number"]):
        records = [comparison.records[row] for row in rows.index]
        stem = f"IOHprofiler_f{function}_a{number}"
        runs = [_described(run, record) for run, record in zip(rows.run, records, strict=True)]
        description = {
            "version": __version__,
            "suite": "popstat",
            "function_id": int(function),
            "function_name": rows.problem.iloc[0],
            "maximization": False,
            "algorithm": {"name": rows.algorithm.iloc[0], "info": ""},
            "attributes": _COLUMNS,
            "scenarios": [{"dimension": 1, "path": f"{stem}.dat", "runs": runs}],
        }
        yield f"{stem}.json", json.dumps(description)
        yield f"{stem}.dat", "".join(map(_lines, records))


def _points(record: RunRecord) -> dict[int, float]:
    """The reader knows a new run by its evaluation 1, so that is listed even if it gave no result."""
    return {1: float("inf")} | dict(record["curve"])


def _described(run: int, record: RunRecord) -> dict[str, object]:
    evaluations, error = _points(record).popitem()
    return {
        "instance": run + 1,
        "evals": record["evaluations"],
        "best": {"evals": evaluations, "y": error, "x": []},
    }


def _lines(record: RunRecord) -> str:
    points = _points(record)
    points.setdefault(max(record["evaluations"], 1), min(points.values()))
    return "".join(f"{first} {second}\n" for first, second in [_COLUMNS, *points.items()])
