"""The commands that a new user types first, in seconds on the clock. Each is the median of a few rounds.

python benchmarks/everyday.py [--against CHECKOUT] [--rounds 3]

They use every core, so the machine should be idle. With another checkout, the two take turns.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from features import write_table

HERE = Path(__file__).resolve().parent.parent
COMPARE = "compare pagie --algorithms gp,ofgp,boap,patterns --runs 5 --evaluations 5000"
# How a line of output begins, if it opens these findings.
OPENINGS = {"its diagnosis": "First findings", "its parts": "What a solution needs"}


class Checkout:
    """Its commands run in a scratch folder. At first, none of its kernels is compiled."""

    def __init__(self, path, scratch):
        self.scratch = Path(scratch)
        self.environment = os.environ | {"PYTHONPATH": str(path), "NUMBA_CACHE_DIR": f"{scratch}/kernels"}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        subprocess.run([sys.executable, "-m", "compileall", "-q", "popstat", "evolve"], cwd=path, check=True)

    def times(self, line):
        """When each of the `OPENINGS` came, or else the end; and the end."""
        command, start, seen = [sys.executable, "-m", "popstat", *line.split()], time.perf_counter(), {}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd=self.scratch, env=self.environment, **streams) as process:
            for printed in process.stdout:
                seen |= {
                    name: time.perf_counter() - start
                    for name, text in OPENINGS.items()
                    if printed.startswith(text)
                }
        if process.returncode:
            sys.exit(f"popstat {line} failed: {printed}")
        end = time.perf_counter() - start
        return dict.fromkeys(OPENINGS, end) | seen, end

    def seconds(self, line):
        return self.times(line)[1]

    def first_use(self):
        row = {"a first compare, with nothing compiled": self.seconds(f"{COMPARE} --out first-compare")}
        row["a first study, after that"] = self.seconds("study --out first-study")
        write_table(self.scratch / "table.csv", 200, 4)
        self.seconds("fit table.csv --target y --out fit")
        return row

    def later_use(self, number):
        early, end = self.times(f"study --out study{number}")
        row = {f"the default study: {name}": seconds for name, seconds in early.items()}
        row["the default study: all of it"] = end
        row["the same command again"] = self.seconds(f"study --out study{number}")
        row["report, with nothing changed"] = self.seconds(f"report study{number}")
        for figure in (self.scratch / f"study{number}/figures").iterdir():
            figure.unlink()
        row["report, with every figure to draw"] = self.seconds(f"report study{number}")
        row["compare"] = self.seconds(f"{COMPARE} --out compare{number}")
        row["predict, on 200 rows"] = self.seconds("predict fit table.csv")
        return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
        checkouts = {"ours": Checkout(HERE, ours)}
        if args.against:
            checkouts["theirs"] = Checkout(args.against.resolve(), theirs)
        rows = {name: [checkout.first_use()] for name, checkout in checkouts.items()}
        for number in range(args.rounds):
            for name, checkout in checkouts.items():
                rows[name].append(checkout.later_use(number))
    table = pd.DataFrame({name: pd.DataFrame(own).median() for name, own in rows.items()})
    print((table.eval("ratio = theirs / ours") if args.against else table).round(2).to_string())
