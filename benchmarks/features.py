"""Every feature through the command line and through Python, on a small input and on ten times that.

python benchmarks/features.py [WORD...]    (only the features whose names hold one of the words)

Each figure is a fresh process on one core, with its start-up. The command line also writes the report.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from commands import popstat, python
from planting import gp_shapes

STUDY = {"runs": 3, "generations": 4, "population": 500, "controls": "none", "jobs": 1}
COMPARE = {"algorithms": "gp,ofgp,boap,patterns", "runs": 2, "evaluations": 5000, "jobs": 1}
FIT = {"target": "y", "evaluations": 20_000}


class Call(NamedTuple):
    verb: str
    arguments: list[str]
    options: dict

    def line(self, out: str) -> str:
        options = self.options if self.verb == "predict" else self.options | {"out": out}
        flags = (f"--{name.replace('_', '-')} {value}" for name, value in options.items())
        return " ".join([self.verb, *self.arguments, *flags])

    def code(self) -> str:
        ending = "" if self.verb == "predict" else ".summary()"
        return f"import popstat; popstat.{self.verb}(*{self.arguments}, **{self.options}){ending}"


def write_table(path: str, rows: int, columns: int) -> str:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")
    table.eval("y = x0 * x1 - x2").to_csv(path, index=False)
    return path


def calls(folder: Path, scale: int) -> dict[str, Call]:
    """Each command's results are in `folder`, under the first word of its name and its place in the list."""
    (programs,) = gp_shapes(5000 * scale, seed=1, generations=(0,))
    listed = folder / "programs.txt"
    listed.write_text("\n".join(map(programs.text, range(len(programs)))))
    long = write_table(f"{folder}/long.csv", 2000 * scale, 4)
    wide = write_table(f"{folder}/wide.csv", 500, 20 * scale)
    new = write_table(f"{folder}/new.csv", 50_000 * scale, 4)
    studies = [f"{folder}/study{place}" for place in (1, 2)]
    return {
        "study, population": Call("study", ["ripple"], STUDY | {"population": 2000 * scale}),
        "study, runs": Call("study", ["ripple"], STUDY | {"runs": 3 * scale}),
        "study, generations": Call("study", ["ripple"], STUDY | {"generations": 10 * scale}),
        "study, a table's rows": Call("study", [long], STUDY | {"target": "y"}),
        "study, a table's columns": Call("study", [wide], STUDY | {"target": "y"}),
        "study, resamples": Call("study", ["ripple"], STUDY | {"bootstrap": 10 * scale}),
        "fit, a table's rows": Call("fit", [long], FIT),
        "fit, a table's columns": Call("fit", [wide], FIT),
        "predict, rows": Call("predict", [f"{folder}/fit6", new], {}),
        "contrast, runs and generations": Call("contrast", studies, {}),
        "analyze, programs": Call("analyze", [str(listed)], {"jobs": 1}),
        "compare, evaluations": Call("compare", ["ripple"], COMPARE | {"evaluations": 5000 * scale}),
        "compare, runs": Call("compare", ["ripple"], COMPARE | {"runs": 2 * scale}),
        "learn, programs": Call("learn", [str(listed)], {"jobs": 1}),
        "learn, evaluations": Call("learn", ["ripple"], {"runs": 3, "evaluations": 5000 * scale, "jobs": 1}),
    }


def main(words: list[str]) -> None:
    print(f"--help: {min(popstat('--help').seconds for _ in range(5)):.2f} s")
    print("| feature | command | ten times | Python | ten times |")
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        sized = {small: calls(Path(small), 1), large: calls(Path(large), 10)}
        for place, (feature, call) in enumerate(sized[small].items()):
            if words and not any(word in feature for word in words):
                continue
            python("-c", call.code())  # compiles
            costs = [popstat(sized[at][feature].line(f"{at}/{call.verb}{place}")) for at in sized]
            costs += [python("-c", sized[at][feature].code()) for at in sized]
            print("", feature, *(f"{s:.1f} s, {mb:.0f} MB" for s, mb in costs), "", sep=" | ", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
