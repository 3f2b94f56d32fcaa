"""Check the standard problems against other people's versions of them.

    python benchmarks/standard_problems.py classic_formulas.csv [--ant DEAP/examples/gp/ant.py TRAIL]

The table is deep-symbolic-optimization's, with the columns name, variables, expression, train_spec and test_spec.

It differs from ours in these places, and ECJ agrees with us in all that it has:

- It has no row for koza-1, nor for korns-13 to 15.
- It has 20 cases for nguyen-9 to 12, and 100 for korns-1 to 12.
- Its keijzer-4 has steps of 0.1, and its keijzer-5 has the ranges of y and z exchanged.
- Its keijzer-6 has the target x(x + 1)/2, and the test grids of keijzer-8 and 9 start at 1.
- Its korns-7 has a factor that is a hundredth of ours.
- Its vladislavleva-1 is tested from -0.5 to 10.5 in steps of 0.05, and its vladislavleva-7 has y outside the
  sine.
"""

import argparse
import json
import random
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from deap import gp

from evolve import parse
from evolve.problems import find_problem
from evolve.problems.standard import BENCHMARKS, Benchmark, Grid, Uniform
from evolve.problems.targets import TargetFormula


def differences(ours: Benchmark, row: Any) -> Iterator[str]:
    variables = [f"x{k + 1}" for k in range(row.variables)]
    points = np.array(ours.train.points(np.random.default_rng(0)))
    values = TargetFormula(ours.formula, list("xyzvw"))(dict(zip("xyzvw", points, strict=False)))
    if not np.allclose(
        values, TargetFormula(row.expression, variables)(dict(zip(variables, points, strict=True)))
    ):
        yield f"target {row.expression}, ours {ours.formula}"
    for part, sampling, text in ("train", ours.train, row.train_spec), ("test", ours.test, row.test_spec):
        specs = json.loads(text) if isinstance(text, str) else None
        if (specs and [specs.get(name) or specs["all"] for name in variables]) != as_specs(sampling):
            yield f"{part} {text}, ours {sampling}"


def as_specs(sampling: Uniform | Grid | None) -> list[dict[str, list[float]]] | None:
    if isinstance(sampling, Uniform):
        return [{"U": [*span, sampling.cases]} for span in sampling.spans]
    return sampling and [{"E": list(axis)} for axis in sampling.axes]


def check_ant(example: str, trail: str, count: int = 500) -> None:
    theirs = runpy.run_path(example)
    theirs["ant"].parse_matrix(Path(trail).read_text().splitlines())
    random.seed(0)
    trees = [gp.PrimitiveTree(gp.genHalfAndHalf(theirs["pset"], 1, 5)) for _ in range(count)]
    eaten = np.array([theirs["evalArtificialAnt"](tree)[0] for tree in trees])
    same = eaten == 89 - find_problem("ant").errors(parse(map(str, trees)))
    print(
        f"ant: {same.sum()} of {count} random programs eat the same, from {eaten.min()} to {eaten.max()} pieces"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--ant", nargs=2, metavar=("EXAMPLE", "TRAIL"))
    args = parser.parse_args()
    rows = {row.name.lower(): row for row in pd.read_csv(args.table).itertuples()}
    for name, ours in BENCHMARKS.items():
        for difference in differences(ours, rows[name]) if name in rows else ["not in the table"]:
            print(f"{name}: {difference}")
    if args.ant:
        check_ant(*args.ant)


if __name__ == "__main__":
    main()
