"""Whether a solution's parts are followed rightly, and whether the claims about them and about the scale hold.

python benchmarks/parts.py [SECTION ...] [--seed 2000]

The sections are twin, null, planted, scale and studies. Seeds under 2000 were used while the method was written.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from contests import markdown
from diagnosis import findings, share

import popstat
from evolve import Language, Numeric, parse
from evolve.programs.functions import function_set
from popstat.evidence.behaviour import fingerprints
from popstat.evidence.fates import FAVOURED, follow_parts

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from plain_parts import LAWS, both_fates, evolved

SMALL = "gp:population=100:max_height=5"
SOLUTION = parse(["(+ (* (* a b) (+ b c)) (sin c))"])
SHAPES = ("a*b+c", "a*b/c", "a/(b+c)", "a*sin(b)", "(a+b)*c")


class Arbitrary(Numeric):
    """Programs can be run on inputs, but their errors are made up, anew for each run."""

    def __init__(self, kind, rng):
        inputs = dict(zip("abc", rng.uniform(1, 5, (3, 40)), strict=True))
        language = Language.of(function_set("+,-,*,%,sin,exp"), inputs)
        super().__init__(kind, language, (inputs, np.zeros(40)))
        self.salt = rng.integers(2**63, dtype=np.uint64) * np.uint64(2) + np.uint64(1)

    def errors(self, programs):
        luck = programs.hashes * self.salt / 2.0**64
        if self.name == "by behaviour":
            return fingerprints(self.training.interpreter(programs)) * self.salt / 2.0**64
        if self.name == "by size":
            return luck + abs(programs.sizes - 25) / 5
        if self.name == "planted":
            texts = map(programs.text, range(len(programs)))
            return luck - 0.3 * np.array(["(* a b)" in text or "(* b a)" in text for text in texts])
        return luck


def arbitrary_study(kind, seed):
    problems = [Arbitrary(kind, np.random.default_rng([seed, run])) for run in range(10)]
    runs = [evolved(problem, SMALL, 1, 8, 10 * seed + run)[0] for run, problem in enumerate(problems)]
    return pd.DataFrame(follow_parts(SOLUTION, runs, problems[0], True)["parts"]).set_index("part")


def law(formula, seed, **options):
    row = pd.DataFrame({"name": ["law"], "formula": [formula], "variables": ["a:1:5;b:1:5;c:1:5"]})
    return popstat.formulas(row, scaling=None, seed=seed, **options)[0]


def twin(seed):
    rows = []
    for formula, (ranges, *_) in LAWS.items():
        pairs = [both_fates(formula, "gp:population=300:max_height=6", 10, 8, seed + k) for k in range(4)]
        equal = [ours == plain for pair in pairs for ours, plain in zip(*pair, strict=True)]
        rows.append(
            (
                f"`{formula}`",
                " to ".join(ranges.split(";")[0].split(":")[1:]),
                f"{sum(equal)} of {len(equal)}",
            )
        )
    return pd.DataFrame(rows, columns=["law", "range of a", "parts with equal counts"])


def null(seed):
    rows = []
    for kind in "by spelling", "by size", "by behaviour":
        tables = [arbitrary_study(kind, seed + k) for k in range(200)]
        favoured = [(table.selection == FAVOURED).any() for table in tables]
        rows.append((kind, share(favoured), share([table.imitated.any() for table in tables])))
    return pd.DataFrame(rows, columns=["random errors", "any part favoured", "any imitation"])


def planted(seed):
    rewarded = [arbitrary_study("planted", seed + k).selection["(* a b)"] == FAVOURED for k in range(20)]
    imitated = []
    for k in range(20):
        problem = law("a*b+c", seed + k, functions="+,-,sin,cos")
        runs = evolved(problem, "gp:population=200:max_height=5", 10, 8, seed + k)
        table = follow_parts(parse(["(+ (* a b) c)"]), runs, problem, True)["parts"]
        imitated.append(table["imitation"][0] in ("(+ a b)", "(+ b a)"))
    rows = [("a reward for `(* a b)`", "it is favoured", share(rewarded))]
    rows.append(("a b + c, without `*`", "`(+ a b)` imitates `(* a b)`", share(imitated)))
    return pd.DataFrame(rows, columns=["problem", "right answer", "given in"])


def scale(seed):
    problems = {
        "37.5 f + 400": lambda shape, k: law(f"37.5*({shape})+400", k),
        "f itself": law,
        "37.5 f + 400, shuffled": lambda shape, k: law(f"37.5*({shape})+400", k).shuffled(
            np.random.default_rng(k)
        ),
    }
    rows = []
    for name, problem in problems.items():
        studies = ((problem(shape, k), k) for shape in SHAPES for k in range(seed, seed + 4))
        named = ["scale" in findings(one, "gp:population=500:max_height=5", 10, k)[0] for one, k in studies]
        rows.append((name, share(named)))
    return pd.DataFrame(rows, columns=["target", "`scale` is named in"])


def studies(seed):
    tables = []
    for name in "multiplexer", "loan", "email-domain":
        study = popstat.study(name, views="local", controls=(), trial_runs=0, seed=seed, jobs=1)
        parts = study.parts[study.parts.drawn]
        tables.append(parts.assign(problem=name, part="`" + parts.part + "`"))
    return pd.concat(tables)[["problem", "part", "made", "kept", "verdict", "selection"]]


if __name__ == "__main__":
    sections = {section.__name__: section for section in (twin, null, planted, scale, studies)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--seed", type=int, default=2000)
    options = parser.parse_args()
    for name in options.sections:
        print(markdown(sections[name](options.seed)), flush=True)
